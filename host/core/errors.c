/* Whether a fit finds standard errors and Wald's intervals, and whether it can. */
#include "kernels/team/cpu.h"

#include "host/core/plan.h"
#include "kernels/math/normal.h"

/* A slot's matrices then take 12 MB. */
enum { MOST_SCORED_PARAMETERS = 1000 };

static const char *first_bound(const fit_batch *batch, int first, int end) {
    for (int role = first; role < end; role++) {
        if (batch->arrays[role].view.data)
            return batch->arrays[role].name;
    }
    return NULL;
}

emfit_error emfit_settle_errors(emfit_plan *plan, const model_sizes *sizes, fit_batch *batch) {
    const int kind = (int)plan->options.number[OPTION_INTERVALS];
    const char *end = first_bound(batch, ARRAY_LOW, ARRAY_ERROR_STATUS);
    const char *asker = first_bound(batch, ARRAY_ERROR, ARRAY_LOW);
    if (end && kind == INTERVALS_NONE)
        return REFUSE(plan->context, "%s: set the option intervals to say which kind", end);
    asker = asker ? asker : first_bound(batch, ARRAY_ERROR_STATUS, ARRAY_COUNT);
    asker = !asker && kind == INTERVALS_WALD ? end : asker;
    if (!asker)
        return EMFIT_OK;
    if (sizes->why_no_errors)
        return REFUSE(plan->context, "%s: %s", asker, sizes->why_no_errors);
    const double parameters = sizes->parameters - sizes->hidden_parameters;
    if (sizes->has_score && parameters > MOST_SCORED_PARAMETERS)
        return REFUSE(plan->context,
                      "%s: the model has %.0f parameters; the limit for standard errors is %d",
                      asker, parameters, MOST_SCORED_PARAMETERS);
    batch->job.finds_errors = true;
    /* Differences of a score in single precision would have too few digits to invert. */
    batch->precision = PRECISION_FLOAT64;
    if (kind == INTERVALS_WALD)
        batch->job.interval_reach =
            normal_quantile_from_zero(plan->options.number[OPTION_LEVEL] / 2);
    return EMFIT_OK;
}
