/* Noisy copies of a tile's points, conditioned on the mixture.
 *
 * With diagonal covariances the rule of nem.h applies to each feature. With full ones the condition
 * is n' P n <= 2 n' P (mean - y) for every component, P its precision. Noise that fails it is
 * shortened until it passes, or dropped if it is of the screened kind. A row with holes gets none.
 */
#ifndef EMFIT_GAUSSIAN_NOISE_H
#define EMFIT_GAUSSIAN_NOISE_H

#include "kernels/algorithms/nem.h"
#include "kernels/mixtures/gaussian/arrays.h"

TEAM_FUNCTION void prepare_noise(const fit_slot *slot) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const double *means = locations_in(slot, SLOT_ARRAY(slot, trial));
    TEAM_FOR (i, arrays.sizes.components * arrays.sizes.features)
        arrays.noise_means[i] = (real)means[i];
    nem_find_range(slot, means, arrays.lowest_mean, arrays.highest_mean);
}

/* The largest share of a point's noise, up to all of it, that meets the full condition. */
TEAM_FUNCTION double allowed_share(const gaussian_arrays *arrays, const real *point,
                                   const real *noise) {
    const int features = arrays->sizes.features;
    double share = 1;
    for (int k = 0; k < arrays->sizes.components; k++) {
        const real *mean = arrays->noise_means + k * features;
        double length = 0, approach = 0;
        for (int a = 0; a < features; a++) {
            const real *row = whitener_of(arrays, k) + packed_size(a);
            double white_noise = 0, white_gap = 0;
            for (int b = 0; b <= a; b++) {
                white_noise += (double)row[b] * noise[b * TILE_STRIDE];
                white_gap += (double)row[b] * (mean[b] - point[b * TILE_STRIDE]);
            }
            length += white_noise * white_noise;
            approach += white_noise * white_gap;
        }
        if (length > 0)
            share = min_double(share, 2 * approach / length);
    }
    return max_double(share, 0);
}

/* Each thread writes the points of its own lane, so no barrier is needed. */
TEAM_FUNCTION void add_noise(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                             real *noisy, double *totals) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const int kind = slot->job->settings.noise_kind;
    const bool counting = nem_counts_misses(slot, state);
    double misses = 0;
    TEAM_FOR (i, tile->count) {
        if (has_holes(slot) && count_holes(slot, tile->x + i) > 0) {
            TEAM_ROLLED
            for (int at = i; at < arrays.sizes.features * TILE_STRIDE; at += TILE_STRIDE)
                noisy[at] = tile->x[at];
            continue;
        }
        bool met = nem_draw_point(slot, state, arrays.lowest_mean, arrays.highest_mean,
                                  !arrays.sizes.full, row_at(tile, i), tile->x + i, noisy + i);
        double share = 1;
        if (arrays.sizes.full && (kind != NOISE_BLIND || counting)) {
            const double allowed = allowed_share(&arrays, tile->x + i, noisy + i);
            met = allowed == 1 || (kind != NOISE_BLIND && kind != NOISE_SCREENED);
            share = kind == NOISE_BLIND ? 1 : met ? allowed : 0;
        }
        misses += !met && tile->weight[i] > 0;
        for (int at = i; at < arrays.sizes.features * TILE_STRIDE; at += TILE_STRIDE)
            noisy[at] = (real)(tile->x[at] + share * noisy[at]);
    }
    if (counting)
        nem_add_misses(slot, totals, misses);
}

#endif
