/* Gaussian components. With responsibilities r_ik and counts n_k = sum_i r_ik, the updates are
 *
 *   weight_k = n_k / n
 *   mean_k = sum_i r_ik y_i / n_k
 *   covariance_k = sum_i r_ik (y_i - mean_k)(y_i - mean_k)' / n_k
 *
 * missing.h and prior.h add to these. mixture.h says what each function of a family does. */
#ifndef EMFIT_GAUSSIAN_FAMILY_H
#define EMFIT_GAUSSIAN_FAMILY_H

#include "kernels/math/moments.h"
#include "kernels/mixtures/gaussian/density.h"
#include "kernels/mixtures/gaussian/maximise.h"
#include "kernels/mixtures/gaussian/noise.h"
#include "kernels/mixtures/gaussian/pair.h"
#include "kernels/mixtures/gaussian/score.h"
#include "kernels/mixtures/gaussian/soundness.h"
#include "kernels/mixtures/gaussian/units.h"

TEAM_FUNCTION void gaussian_load_tile(const fit_slot *slot, const data_tile *tile, double *totals) {
    const gaussian_sizes sizes = gaussian_sizes_of(slot->shape);
    if (sizes.full && has_holes(slot))
        sort_by_pattern(slot, tile);
    if (prior_has_correlations(slot, &sizes))
        add_cross_products(slot, tile, totals);
}

TEAM_FUNCTION fit_fault gaussian_admit(const fit_slot *slot, fit_state *state) {
    state->loglik_offset = gaussian_loglik_offset(slot, state);
    if (has_prior(slot))
        choose_prior_scale(slot, state->observations);
    return check_enough_points(slot, state);
}

TEAM_INLINE bool gaussian_blames_given(int given, fit_fault fault) {
    return fault_reason(fault) == EMFIT_REASON_SMALL_COMPONENT || given & 1 << PART_SPREAD;
}

TEAM_INLINE int gaussian_multiplied(const fit_slot *slot) {
    return slot->shape.components;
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
    mend_weights(slot, run);
    const bool at_given_means = is_at_first_start(run) && given & 1 << PART_LOCATION;
    return prepare_densities(slot, changed->first, changed->end, !at_given_means);
}

TEAM_INLINE void gaussian_log_densities(const fit_slot *slot, const data_tile *tile,
                                        real *columns) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    for (int k = 0; k < sizes->components; k++) {
        const distance_task task = {has_holes(slot) ? fill_for_density(slot, tile, k) : tile->x,
                                    tile->count,
                                    arrays.means + k * sizes->features,
                                    whitener_of(&arrays, k),
                                    (real)arrays.log_scale[k],
                                    columns + k * TILE_STRIDE};
        if (sizes->full)
            tile_distances(task, sizes->features, METRIC_FULL);
        else
            tile_distances(task, sizes->features, METRIC_DIAGONAL);
        if (has_holes(slot))
            correct_densities(slot, tile, task.out);
    }
}

/* A prediction does not scale its data. */
TEAM_INLINE double gaussian_row_constant(const fit_slot *slot, const data_tile *tile, int i) {
    return HALF_LOG_PI *
           ((has_holes(slot) ? count_holes(slot, tile->x + i) : 0) - slot->shape.features);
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
        const real *x = step->noisy ? noisy : tile->x;
        double *moments = totals + gaussian_moments_at(sizes, k);
        if (has_holes(slot))
            x = fill_for_moments(slot, step, tile, x, k, moments + 1 + sizes->features);
        const moment_task task = {x, scratch_column(slot, k), tile->count,
                                  centres_for(slot, &arrays, step) + k * sizes->features, moments};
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
    remember_tallies(slot);
    team_sync();
}

#endif
