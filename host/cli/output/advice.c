#include "advice.h"

/* A model may have an option that its present form has no use for, so this tries it. */
static bool can_use(const invocation *run, const char *name) {
    if (!emfit_plan_get(run->plan, name))
        return false;
    const char *value = lasting_copy(emfit_plan_get(run->plan, name));
    invocation_set(run, name, value);
    if (emfit_plan_model(run->plan))
        return true;
    invocation_set(run, name, NULL);
    return false;
}

static const char *or_regularize(const invocation *run, const char *advice) {
    return lasting_text("%s%s.", advice, can_use(run, "regularize") ? ", or try --regularize" : "");
}

static bool could_use_prior(const invocation *run) {
    return run->given.call == EMFIT_FOR_FIT && plan_has(run, "prior", "none") &&
           can_use(run, "prior");
}

static const char *or_prior(const invocation *run, const char *advice) {
    return could_use_prior(run)
               ? lasting_text("%s --prior conjugate gives tiny or tied samples a fit.", advice)
               : advice;
}

static const char *with_first_missing(const input_facts *facts, const char *advice) {
    return facts->first_missing
               ? lasting_text("%s The first missing value is in %s.", advice, facts->first_missing)
               : advice;
}

const char *advice_for(const fit_job *job, int reason) {
    const input_facts *facts = job->facts;
    const bool has_k = emfit_plan_get(job->run->plan, "k") != NULL;
    const char *about_column =
        facts->feature_count > 1 ? "Leave the column out with --columns" : "Check the data";
    switch (reason) {
    case EMFIT_REASON_MAX_ITER:
        return "Raise --max-iter or --tol, or go on from these results with --start FILE.";
    case EMFIT_REASON_SPIKE:
    case EMFIT_REASON_SMALL_COMPONENT:
        return or_prior(job->run,
                        or_regularize(job->run, has_k ? "Use a smaller -k or more --restarts"
                                                      : "Check the data"));
    case EMFIT_REASON_SINGULAR:
        return or_prior(job->run, or_regularize(job->run, about_column));
    case EMFIT_REASON_CONSTANT:
        return or_regularize(job->run, about_column);
    case EMFIT_REASON_BAD_START:
    case EMFIT_REASON_IMPOSSIBLE:
        return job->run->given.result ? "Check that the result belongs to these data."
                                      : "Check the values that --start gives.";
    case EMFIT_REASON_TOO_FEW:
        return or_prior(job->run,
                        has_k ? "Try a smaller -k, or check how the data is split into problems."
                              : "Check how the data is split into problems.");
    case EMFIT_REASON_OVERFLOW:
    case EMFIT_REASON_RANGE:
        return "Rescale the data, and look for extreme values.";
    case EMFIT_REASON_MISSING:
        return facts->first_missing
                   ? lasting_text("Fill or remove missing values. The first is in %s.",
                                  facts->first_missing)
                   : "Fill or remove missing values.";
    case EMFIT_REASON_UNOBSERVED:
        return lasting_text("%s.", about_column);
    case EMFIT_REASON_NOT_A_COUNT:
        return "Choose the columns of counts with --columns.";
    case EMFIT_REASON_NOT_POSITIVE:
        return "Write a value that is too small to measure as an interval from 0, with --upper.";
    case EMFIT_REASON_BAD_CENSORING:
        return "An event is 1, TRUE or yes if observed, else 0, FALSE or no. An open upper end is "
               "Inf.";
    case EMFIT_REASON_NO_MAXIMUM:
        return "Check the censoring, pool problems, or hold a parameter with --start and --fix.";
    case EMFIT_REASON_WRONG_LENGTH:
        return "Look for lost or repeated rows, and check how the data is split into problems.";
    case EMFIT_REASON_BAD_DESIGN:
        return with_first_missing(facts, "Fill or remove those rows of the design.");
    case EMFIT_REASON_RANK_DEFICIENT:
        return "Leave out a column that follows from the others, or add rows.";
    case EMFIT_REASON_INADMISSIBLE:
        return "Give a larger --complete-information. emfit rate --show fisher_data has the least.";
    case EMFIT_REASON_ROUNDING:
        return "Look for ties, and for fill values that stand for missing ones.";
    case EMFIT_REASON_COINCIDENT:
    case EMFIT_REASON_NO_SIGNAL:
        return can_use(job->run, "regularize")
                   ? "Check that the variances of --start are in the data's units, or use a "
                     "smaller -k."
                   : "Use a smaller -k, or a --start that keeps the sources apart.";
    case EMFIT_REASON_NEGATIVE:
        return with_first_missing(facts, "Give the counts as measured, with nothing subtracted; "
                                         "--background takes what would be.");
    case EMFIT_REASON_UNEXPLAINED_COUNTS:
        return job->run->given.result ? "Check that the result belongs to these data."
                                      : "Give a --background above 0, or a --start without zeros.";
    case EMFIT_REASON_STRAY_COUNTS:
        return "Give a --background above 0, and check that the bins are in the system's order.";
    default:
        return NULL;
    }
}
