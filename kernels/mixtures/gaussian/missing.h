/* Exact EM for rows with holes. For each component in turn the holes get their conditional means,
 * and the code for complete rows runs on that copy of the tile. Its densities then need a
 * correction, and its second moments the conditional covariances. Where features are independent,
 * these are the component's own means and variances; conditional.h has the other case. */
#ifndef EMFIT_GAUSSIAN_MISSING_H
#define EMFIT_GAUSSIAN_MISSING_H

#include "kernels/math/cholesky.h"
#include "kernels/mixtures/gaussian/conditional.h"
#include "kernels/mixtures/prediction.h"

TEAM_INLINE real *corrections_of(const fit_slot *slot, const data_tile *tile) {
    return hole_column(slot, tile->slice.index, slot->shape.features);
}

/* After a component's whitener is made, leaves in its factor's place what the passes read: P of
 * conditional.h, or each feature's correction. One thread. */
TEAM_INLINE void prepare_for_holes(const gaussian_arrays *arrays, int k) {
    double *factor = factor_of(arrays, k);
    ROLLED_FOR (i, arrays->sizes.moments) {
        const double entry = whitener_of(arrays, k)[i];
        factor[i] = arrays->sizes.full ? entry : -log(entry);
    }
    if (arrays->sizes.full)
        cholesky_square(factor, arrays->sizes.features);
}

/* Returns the filled copy for component k, and makes the corrections. */
TEAM_SELDOM const real *fill_for_density(const fit_slot *given, const data_tile *tile, int k) {
    const fit_slot copy = slot_apart(given), *slot = &copy;
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const int features = arrays.sizes.features, count = tile->count;
    const double *each = factor_of(&arrays, k);
    const real *x = tile->x;
    real *corrections = corrections_of(slot, tile);
    TEAM_ROLLED
    LANES_FOR (i, count) {
        lanes sum = lanes_of(0);
        ROLLED_FOR (a, arrays.sizes.full ? 0 : features)
            sum += lanes_select(are_holes(lanes_load(x + a * TILE_STRIDE + i)),
                                lanes_of((real)each[a]), lanes_of(0));
        lanes_store(corrections + i, sum);
    }
    if (!arrays.sizes.full)
        return fill_holes(slot, tile, x, arrays.means + k * features);
    fill_conditionally(slot, tile, x, k, corrections);
    return hole_column(slot, tile->slice.index, 0);
}

TEAM_INLINE void correct_densities(const fit_slot *slot, const data_tile *tile, real *column) {
    const real *corrections = corrections_of(slot, tile);
    TEAM_ROLLED
    LANES_FOR (i, tile->count)
        lanes_store(column + i, lanes_load(column + i) + lanes_load(corrections + i));
}

/* Returns the filled copy of `x` for component k, and adds what its moments lack to `second`. A
 * start has no densities yet, so it takes the group's centre, and the variance of all the data. */
TEAM_SELDOM const real *fill_for_moments(const fit_slot *given, const component_step *step,
                                         const data_tile *tile, const real *x, int k,
                                         double *second) {
    const fit_slot copy = slot_apart(given), *slot = &copy;
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    if (sizes->full && !step->starting) {
        fill_conditionally(slot, tile, x, k, (real *)0);
        add_conditional_covariances(slot, tile->slice.index, k, second);
        return hole_column(slot, tile->slice.index, 0);
    }
    team_sync();
    ROLLED_FOR (a, sizes->features) {
        const double missed = tally_missed(slot, tile, k, a);
        const double variance = step->starting
                                    ? variance_in_slot(slot, a)
                                    : SLOT_ARRAY(slot, trial)[gaussian_variance_at(sizes, k, a)];
        if (team_leads())
            second[diagonal_index(sizes->full, a)] += missed * variance;
    }
    team_sync();
    const real *centres = step->starting ? partition_of(slot).centres : arrays.means;
    return fill_holes(slot, tile, x, centres + k * sizes->features);
}

TEAM_INLINE void gaussian_impute(const fit_slot *slot, const data_tile *tile) {
    ROLLED_FOR (k, slot->shape.components)
        add_to_imputed(slot, tile, k, fill_for_density(slot, tile, k));
}

#endif
