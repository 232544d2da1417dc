/* Statuses and reasons in words. */
#include "host/core/plan.h"

const char *emfit_status_name(int status) {
    static const char *const names[] = {"converged", "max_iter", "degenerate",
                                        "bad_input", "failed",   "cancelled"};
    return status >= 0 && status <= EMFIT_CANCELLED ? names[status] : NULL;
}

/* With a feature, its name and a colon come first. */
static const char *const reasons[] = {
    [EMFIT_REASON_NONE] = "",
    [EMFIT_REASON_MAX_ITER] = "stopped at the limit on iterations",
    [EMFIT_REASON_CANCELLED] = "cancelled before it finished",
    [EMFIT_REASON_OVERFLOW] = "the log-likelihood overflowed",
    [EMFIT_REASON_SPIKE] = "a component is a spike on a few points",
    [EMFIT_REASON_SMALL_COMPONENT] = "a component holds too few points",
    [EMFIT_REASON_SINGULAR] = "a covariance is singular: tied values or dependent columns",
    [EMFIT_REASON_CONSTANT] = "the values are constant",
    [EMFIT_REASON_BAD_START] =
        ("the start is not valid: it must be finite, with positive weights, "
         "rates and scales, and symmetric, positive definite covariances (equal, if tied)"),
    [EMFIT_REASON_TOO_FEW] =
        "fewer observations than components; a row counts as its sample weight",
    [EMFIT_REASON_RANGE] = "the spread is too large or too small to square in float64",
    [EMFIT_REASON_INFINITE] = "a value is infinite",
    [EMFIT_REASON_MISSING] = "a value is missing",
    [EMFIT_REASON_BAD_WEIGHT] = "a sample weight is negative, missing or too large",
    [EMFIT_REASON_EMPTY] = "no observations",
    [EMFIT_REASON_NOT_A_COUNT] = "a value is negative or not whole, so it is not a count",
    [EMFIT_REASON_NOT_POSITIVE] = "a value is negative, or is observed to be 0",
    [EMFIT_REASON_BAD_CENSORING] =
        "an event is not 0 or 1, or an upper end is missing or below its lower end",
    [EMFIT_REASON_NO_MAXIMUM] = "the censored data leave the likelihood without a maximum",
    [EMFIT_REASON_IMPOSSIBLE] = "the data need a transition, a first state or a rate that is 0",
    [EMFIT_REASON_TWIN_START] = "the start has two identical components, which EM can never part",
    [EMFIT_REASON_WRONG_LENGTH] =
        "its rows are not as many as those of the arrays that the batch shares",
    [EMFIT_REASON_BAD_DESIGN] =
        "the design has a value that is missing, infinite or too large to square",
    [EMFIT_REASON_RANK_DEFICIENT] = "the design's columns are linearly dependent",
    [EMFIT_REASON_INADMISSIBLE] = "the complete-data space has less information than the data",
    [EMFIT_REASON_COINCIDENT] =
        "two components or sources coincide, or a real tone and its mirror image do",
    [EMFIT_REASON_NO_SIGNAL] = "a source has no amplitude, so it has no place",
    [EMFIT_REASON_NEGATIVE] = "a count or a background is negative, missing or infinite",
    [EMFIT_REASON_UNEXPLAINED_COUNTS] =
        "a bin has counts, but the start and the background expect none",
    [EMFIT_REASON_STRAY_COUNTS] = ("a bin that no pixel reaches has counts but no background, so "
                                   "the fit leaves them out"),
    [EMFIT_REASON_UNOBSERVED] = "every value is missing",
    [EMFIT_REASON_CALL_FAILED] = "the call ended in an error",
    [EMFIT_REASON_ROUNDING] =
        "rounding decides the fit: the values are tied, or a few of them dwarf the rest",
};

const char *emfit_plan_reason(emfit_plan *plan, int reason, int feature) {
    if (reason < 0 || reason >= (int)(sizeof reasons / sizeof *reasons))
        return "unknown reason";
    if (!plan || reason == EMFIT_REASON_NONE || feature < 0)
        return reasons[reason];
    feature_label label;
    const bool of_design =
        reason == EMFIT_REASON_BAD_DESIGN || reason == EMFIT_REASON_RANK_DEFICIENT;
    const char *text =
        of_design ? emfit_plan_print(plan, "design column %u: %s", feature + 1U, reasons[reason])
                  : emfit_plan_print(plan, "column %s: %s",
                                     emfit_feature_name(plan, feature, &label), reasons[reason]);
    return text ? text : reasons[reason];
}
