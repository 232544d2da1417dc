/* What depends on all of a job, for a caller that cuts it into several calls. */
#include <math.h>
#include <stdlib.h>

#include "host/backends/mode.h"
#include "host/core/plan.h"

static double count_further_fits(const emfit_plan *plan) {
    const double *number = plan->options.number;
    const int bootstraps =
        (number[OPTION_INTERVALS] >= INTERVALS_PARAMETRIC) + (number[OPTION_TEST] != TEST_NONE);
    return number[OPTION_BOOTSTRAP] * bootstraps;
}

emfit_error emfit_choose_device(emfit_plan *plan, int call, int64_t problems, int64_t rows,
                                int *threads) {
    USE_OWN_MODE;
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_allow_change(plan->context, plan));
    if (call != EMFIT_FOR_FIT && call != EMFIT_FOR_PREDICT)
        return REFUSE(plan->context, "call: it must be EMFIT_FOR_FIT or EMFIT_FOR_PREDICT");
    if (problems < 0 || problems > MOST_PROBLEMS || rows < 0)
        return REFUSE(plan->context, "a job has from 0 to 2^40 problems, and no negative rows");
    fit_batch batch;
    int64_t *offsets;
    const emfit_error error = emfit_plan_open(plan, 0, call == EMFIT_FOR_PREDICT, &batch, &offsets);
    free(offsets);
    RETURN_IF_ERROR(error);
    batch.offsets = NULL;
    batch.problems = problems;
    batch.job.rows = problems ? (int)min_int64(rows / problems, MOST_ROWS) : 0;
    batch.further_fits = call == EMFIT_FOR_FIT ? count_further_fits(plan) : 0;
    device_choice device;
    RETURN_IF_ERROR(emfit_device_settle(&batch, &device));
    emfit_device_name(device, plan->device, sizeof plan->device);
    if (threads)
        *threads = batch.threads;
    return EMFIT_OK;
}

static int by_falling_value(const void *a, const void *b) {
    const double first = **(const double *const *)a, second = **(const double *const *)b;
    return (first < second) - (first > second);
}

/* Benjamini and Hochberg (1995): of m p-values in rising order, the i-th becomes the least of
 * m p_j / j from j = i on. */
emfit_error emfit_q_values(const double *p_values, const int64_t *repeats, int64_t count,
                           double *q_values) {
    USE_OWN_MODE;
    if (count < 0 || count > MOST_PROBLEMS || (count > 0 && (!p_values || !q_values)))
        return EMFIT_ERROR_ARGUMENT;
    double family = 0;
    for (int64_t i = 0; i < count; i++) {
        if (repeats && repeats[i] < 1)
            return EMFIT_ERROR_ARGUMENT;
        family += isnan(p_values[i]) ? 0 : repeats ? (double)repeats[i] : 1;
    }
    const double **ranked = (const double **)malloc((count + 1) * sizeof *ranked);
    if (!ranked)
        return EMFIT_ERROR_MEMORY;
    int64_t known = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(p_values[i]))
            q_values[i] = NAN;
        else
            ranked[known++] = p_values + i;
    }
    qsort((void *)ranked, known, sizeof *ranked, by_falling_value);
    double least = 1, rank = family;
    for (int64_t i = 0; i < known; i++) {
        const ptrdiff_t place = ranked[i] - p_values;
        q_values[place] = least = fmin(least, p_values[place] * (family / rank));
        rank -= repeats ? (double)repeats[place] : 1;
    }
    free((void *)ranked);
    return EMFIT_OK;
}
