/* Fits two Gaussians to each of three samples of different lengths. One of them cannot be fitted.
 */
#include <emfit.h>
#include <stdio.h>

enum { SAMPLES = 3, K = 2 };

int main(void) {
    /* Sample p has the values from offsets[p] up to offsets[p + 1]. */
    const double x[] = {1, 2, 3, 11, 12, 13, -9, -8, -7, -6, 0, 1, 2, 5, 5, 5, 5, 5};
    const int64_t offsets[SAMPLES + 1] = {0, 6, 13, 18};
    double mean[SAMPLES][K];
    int32_t status[SAMPLES];

    const emfit_array values = emfit_dense_1d(x, EMFIT_FLOAT64, offsets[SAMPLES]),
                      bounds = emfit_dense_1d(offsets, EMFIT_INT64, SAMPLES + 1),
                      means = emfit_dense_2d(mean, EMFIT_FLOAT64, SAMPLES, K),
                      statuses = emfit_dense_1d(status, EMFIT_INT32, SAMPLES);

    emfit_context *context = emfit_context_create();
    emfit_plan *plan = NULL;
    const int failed = emfit_plan_create(context, "gmm", &plan) || emfit_plan_set(plan, "k", "2") ||
                       emfit_plan_input(plan, "values", &values) ||
                       emfit_plan_input(plan, "offsets", &bounds) ||
                       emfit_plan_output(plan, "mean", &means) ||
                       emfit_plan_output(plan, "status", &statuses) || emfit_fit(plan, 0);
    if (failed)
        fprintf(stderr, "%s\n", emfit_message(context));

    for (int p = 0; !failed && p < SAMPLES; p++) {
        if (status[p] == EMFIT_CONVERGED)
            printf("%d: means %.1f and %.1f\n", p, mean[p][0], mean[p][1]);
        else
            printf("%d: %s\n", p, emfit_status_name(status[p]));
    }
    /* prints: 0: means 2.0 and 12.0 */
    /* prints: 1: means -7.5 and 1.0 */
    /* prints: 2: degenerate */

    emfit_plan_destroy(plan);
    emfit_context_destroy(context);
    return failed;
}
