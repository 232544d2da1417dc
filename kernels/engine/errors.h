/* Writes a result's standard errors and Wald's intervals. */
#ifndef EMFIT_ENGINE_ERRORS_H
#define EMFIT_ENGINE_ERRORS_H

#include "kernels/algorithms/information.h"
#include "kernels/engine/exchange.h"

#if MODEL_HAS_SCORE || MODEL_KNOWS_ERRORS

/* The value moved by that much, on the scale of its logit, its logarithm or itself. */
TEAM_INLINE double interval_end(const block_shape *shape, block_index index, double value,
                                double move, double shortfall) {
    const bool positive = shape->positive && (shape->length[2] == 1 || index.j == index.l);
    if (!(fabs(move) > 0) || !(positive || shape->simplex))
        return value + move;
    const double rest = positive ? 1 : 1 - value, factor = exp(move / (value * rest));
    if (value * rest == 0)
        return value;
    return positive ? shortfall * value * factor : value / (value + rest / factor);
}

/* A GPU would otherwise work out its addresses in advance, and keep them in registers all through
 * every fit. */
TEAM_INLINE fit_slot slot_set_apart(fit_slot slot) {
    slot.job = team_here(slot.job);
    slot.work = team_here(slot.work);
    slot.data = team_here(slot.data);
    slot.shape = slot.job->shape;
    return slot;
}

TEAM_SELDOM void export_errors(const fit_slot *given, const fit_state *state) {
    const fit_slot apart = slot_set_apart(*given), *slot = &apart;
    const fit_job *job = slot->job;
    double *errors = SLOT_ARRAY(slot, spare);
    const int status = is_sound(&state->best) ? model_errors(slot, state, errors) : EMFIT_SE_NO_FIT;
    const double shortfall = model_noise_shortfall(slot, state);
    const double reach = job->interval_reach * sqrt(shortfall);
    const int families = job->interval_reach > 0 ? 3 : 1; /* errors, low ends and high ends */
    bool lacks_some = false;
    TEAM_ROLLED
    for (int block = 0; block < job->block_count; block++) {
        TEAM_FOR (element, block_size(&job->blocks[block])) {
            const block_index index = block_unravel(&job->blocks[block], element);
            double value = NAN, error = NAN;
            if (status == EMFIT_SE_OK) {
                const parameter_place place =
                    model_place(slot, block, source_of(slot, block, index));
                value =
                    result_value(slot, state, SLOT_ARRAY(slot, best), &state->best, block, index);
                error = is_held(job, place.index) ? 0 : place.scale * errors[place.index];
                lacks_some = lacks_some || isnan(error);
            }
            TEAM_ROLLED
            for (int family = 0; family < families; family++) {
                const array_view *view = &job->far_arrays[family * MAX_BLOCKS + block];
                const double move = (family == 1 ? -reach : reach) * error;
                if (view->data)
                    view_write(
                        view,
                        state->problem * view->stride[0] + element_offset(view->stride + 1, index),
                        family ? interval_end(&job->blocks[block], index, value, move, shortfall)
                               : error);
            }
        }
    }
    export_entry(&job->far_arrays[ARRAY_ERROR_STATUS - FIRST_FAR_ARRAY], state, 0,
                 team_any(lacks_some) ? EMFIT_SE_BOUNDARY : status);
}

#endif
#endif
