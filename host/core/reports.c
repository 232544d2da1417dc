/* Which outputs a plan's options call for, so that every client shows the same ones. */
#include "host/core/plan.h"

static const char *criterion_line(const emfit_plan *plan) {
    static const char *const lines[] = {[CRITERION_BIC] = "",
                                        [CRITERION_AIC] = "aic\n",
                                        [CRITERION_ICL] = "icl\n",
                                        [CRITERION_MAP] = "criterion\n"};
    return lines[plan->resolved.criterion];
}

const char *emfit_reported_outputs(emfit_plan *plan) {
    if (emfit_plan_resolve(plan))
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
