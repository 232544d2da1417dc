/* The standard errors of a fit of signals. At a maximum, the noise's variance is independent of the
 * other parameters. */
#ifndef EMFIT_SIGNALS_ERRORS_H
#define EMFIT_SIGNALS_ERRORS_H

#include "kernels/models/signals/variances.h"
#include "kernels/models/signals/work.h"

TEAM_FUNCTION int model_errors(const fit_slot *slot, const fit_state *state, double *errors) {
    const signal_scene scene = scene_of(slot, state);
    const double *best = SLOT_ARRAY(slot, best);
    const int noise = noise_place(slot->shape);
    steer_all(&scene, best);
    find_residual(&scene, best, slot->shape.components);
    const int status =
        find_variances(&scene, WORK_ARRAY(slot, joint), best, slot->job->held, errors);
    TEAM_FOR (i, status == EMFIT_SE_OK ? noise + 1 : 0)
        errors[i] = sqrt(best[noise] * (i < noise ? errors[i] / (1 + slot->shape.is_complex)
                                                  : 2 * best[noise] / count_numbers(slot, state)));
    team_sync();
    return status;
}

/* Each other free parameter takes one number's noise out of the residual. */
TEAM_INLINE double model_noise_shortfall(const fit_slot *slot, const fit_state *state) {
    const double numbers = count_numbers(slot, state);
    return is_held(slot->job, noise_place(slot->shape))
               ? 1
               : numbers / max_double(numbers - (slot->job->free_parameters - 1), 1);
}

#endif
