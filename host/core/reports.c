/* Which outputs a plan's options call for, so that every client shows the same ones. */
#include "host/core/plan.h"

static const char *criterion_line(const emfit_plan *plan) {
    static const char *const lines[] = {[CRITERION_BIC] = "",
                                        [CRITERION_AIC] = "aic\n",
                                        [CRITERION_ICL] = "icl\n",
                                        [CRITERION_MAP] = "criterion\n"};
    return lines[plan->resolved.criterion];
}

/* Whoever set one of these alone expects outputs, and would get none. */
static emfit_error check_effects(emfit_plan *plan) {
    const option_values *options = &plan->options;
    const int intervals = (int)options->number[OPTION_INTERVALS];
    const bool tests = options->number[OPTION_TEST] != TEST_NONE;
    if (options->text[OPTION_LEVEL] && intervals == INTERVALS_NONE)
        return REFUSE(plan->context, "option level: it needs intervals=wald, or another kind");
    if (options->text[OPTION_BOOTSTRAP] && intervals < INTERVALS_PARAMETRIC && !tests)
        return REFUSE(plan->context,
                      "option bootstrap: it only counts replicates, so it needs "
                      "intervals=parametric, intervals=nonparametric or test=bootstrap");
    if (options->text[OPTION_EXCEEDANCES] && !tests)
        return REFUSE(plan->context, "option exceedances: it needs test=bootstrap");
    return EMFIT_OK;
}

const char *emfit_reported_outputs(emfit_plan *plan) {
    if (emfit_plan_resolve(plan) || check_effects(plan))
        return NULL;
    const double *number = plan->options.number;
    const bool chooses = plan->resolved.candidate_count > 1;
    return emfit_plan_print(
        plan, "%s%s%s%s%s%s", chooses ? "k\n" : "",
        chooses || number[OPTION_CRITERION] != CRITERION_AUTO ? criterion_line(plan) : "",
        number[OPTION_PRIOR] == PRIOR_CONJUGATE ? "objective\n" : "",
        number[OPTION_TEST] != TEST_NONE ? "statistic\np_value\nq_value\ntest_replicates\n" : "",
        number[OPTION_INTERVALS] >= INTERVALS_PARAMETRIC ? "valid_replicates\n" : "",
        number[OPTION_INTERVALS] == INTERVALS_WALD ? "se_status\n" : "");
}

const char *emfit_reported_table(emfit_plan *plan) {
    return emfit_plan_resolve(plan)
               ? NULL
               : emfit_plan_print(plan, "k\nstatus\nfree_parameters\niterations\nloglik\nbic\n%s",
                                  criterion_line(plan));
}
