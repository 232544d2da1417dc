/* Gaussian components. With responsibilities r_ik and counts n_k = sum_i r_ik, the updates are
 *
 *   weight_k = n_k / n
 *   mean_k = sum_i r_ik y_i / n_k
 *   covariance_k = sum_i r_ik (y_i - mean_k)(y_i - mean_k)' / n_k
 *
 * mixture.h says what each function of a family does. */
#ifndef EMFIT_GAUSSIAN_FAMILY_H
#define EMFIT_GAUSSIAN_FAMILY_H

#include "kernels/math/moments.h"
#include "kernels/mixtures/gaussian/density.h"
#include "kernels/mixtures/gaussian/maximise.h"
#include "kernels/mixtures/gaussian/noise.h"
#include "kernels/mixtures/gaussian/pair.h"
#include "kernels/mixtures/gaussian/soundness.h"
#include "kernels/mixtures/gaussian/units.h"

/* Any finite value will do. */
#define gaussian_load_tile(slot, tile, totals) ((void)(slot), (void)(tile), (void)(totals))

TEAM_FUNCTION fit_fault gaussian_admit(const fit_slot *slot, fit_state *state) {
    state->loglik_offset = gaussian_loglik_offset(slot, state);
    return check_enough_points(slot, state);
}

TEAM_INLINE bool gaussian_blames_given(int given, fit_fault fault) {
    return fault_reason(fault) == EMFIT_REASON_SMALL_COMPONENT || given & 1 << PART_SPREAD;
}

TEAM_INLINE bool gaussian_shares_spread(const fit_slot *slot) {
    return slot->shape.covariance == COVARIANCE_TIED;
}

TEAM_FUNCTION fit_fault gaussian_prepare(const fit_slot *slot, const run_state *run,
                                         const component_step *changed, int given) {
    if (changed->noisy) {
        prepare_noise(slot);
        return 0;
    }
    mend_weights_after_leap(slot, run);
    const bool at_given_means = is_at_first_start(run) && given & 1 << PART_LOCATION;
    return prepare_densities(slot, changed->first, changed->end, !at_given_means);
}

TEAM_INLINE void gaussian_log_densities(const fit_slot *slot, const data_tile *tile,
                                        real *columns) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    for (int k = 0; k < sizes->components; k++) {
        const distance_task task = {tile->x,
                                    tile->count,
                                    arrays.means + k * sizes->features,
                                    whitener_of(&arrays, k),
                                    (real)arrays.log_scale[k],
                                    columns + k * TILE_STRIDE};
        if (sizes->full)
            tile_distances(task, sizes->features, METRIC_FULL);
        else
            tile_distances(task, sizes->features, METRIC_DIAGONAL);
    }
}

TEAM_INLINE double gaussian_row_constant(UNUSED const fit_slot *slot, const fit_state *state,
                                         UNUSED const data_tile *tile, UNUSED int i) {
    return state->loglik_offset / state->observations;
}

TEAM_INLINE void gaussian_accumulate(const fit_slot *slot, const fit_state *state,
                                     const component_step *step, const data_tile *tile,
                                     double *totals) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    real *noisy = scratch_column(slot, sizes->components);
    if (step->noisy)
        add_noise(slot, state, tile, noisy, totals);
    for (int k = step->first; k < step->end; k++) {
        const moment_task task = {step->noisy ? noisy : tile->x, scratch_column(slot, k),
                                  tile->count,
                                  centres_for(slot, &arrays, step) + k * sizes->features,
                                  totals + gaussian_moments_at(sizes, k)};
        if (sizes->full)
            tile_moments(task, sizes->features, true);
        else
            tile_moments(task, sizes->features, false);
    }
}

/* In single precision each log_scale was rounded the same way for all of its component's points.
 * That error would not average out, so it is put back. */
TEAM_FUNCTION double gaussian_objective(const fit_slot *slot) {
    double lost = 0;
    if (sizeof(real) < sizeof(double)) {
        const gaussian_arrays arrays = gaussian_arrays_of(slot);
        TEAM_FOR (k, arrays.sizes.components)
            lost += SLOT_ARRAY(slot, statistics)[gaussian_moments_at(&arrays.sizes, k)] *
                    (arrays.log_scale[k] - (real)arrays.log_scale[k]);
        lost = team_sum(lost);
    }
    return *SLOT_ARRAY(slot, statistics) + lost;
}

TEAM_FUNCTION void gaussian_remember(const fit_slot *slot) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    TEAM_FOR (k, arrays.sizes.components)
        arrays.counts[k] = SLOT_ARRAY(slot, statistics)[gaussian_moments_at(&arrays.sizes, k)];
    team_sync();
}

#endif
