/* Noisy copies of a tile's points, conditioned on the mixture.
 *
 * With diagonal covariances the rule of nem.h applies to each feature. With full ones the condition
 * is n' P n <= 2 n' P (mean - y) for every component, P its precision. Noise that fails it is
 * shortened until it passes, or dropped if it is of the screened kind. */
#ifndef EMFIT_GMM_NOISE_H
#define EMFIT_GMM_NOISE_H

#include "kernels/algorithms/nem.h"
#include "kernels/models/gmm/arrays.h"

TEAM_FUNCTION void prepare_noise(const fit_slot *slot) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    const int features = gmm.sizes.features;
    const double *means = SLOT_ARRAY(slot, trial) + gmm_mean_at(&gmm.sizes, 0);
    TEAM_FOR (a, features) {
        double lowest = means[a], highest = means[a];
        for (int i = a; i < gmm.sizes.components * features; i += features) {
            gmm.noise_means[i] = (real)means[i];
            lowest = min_double(lowest, means[i]);
            highest = max_double(highest, means[i]);
        }
        gmm.lowest_mean[a] = (real)lowest;
        gmm.highest_mean[a] = (real)highest;
    }
    team_sync();
}

/* The largest share of a point's noise, up to all of it, that meets the full condition. */
TEAM_FUNCTION double allowed_share(const gmm_arrays *gmm, const real *point, const real *noise) {
    const int features = gmm->sizes.features;
    double share = 1;
    for (int k = 0; k < gmm->sizes.components; k++) {
        const real *mean = gmm->noise_means + k * features;
        double length = 0, approach = 0;
        for (int a = 0; a < features; a++) {
            const real *row = whitener_of(gmm, k) + packed_size(a);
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

TEAM_FUNCTION void draw_noise(const fit_slot *slot, const fit_state *state, const gmm_arrays *gmm,
                              int row, const real *point, real *noise) {
    const int kind = slot->job->settings.noise_kind;
    const bool truncated = kind == NOISE_TRUNCATED || kind == NOISE_MULTIPLICATIVE;
    const random_stream stream = nem_stream(slot, state);
    for (int a = 0; a < gmm->sizes.features; a++) {
        const double value = point[a * TILE_STRIDE];
        const double bound = nem_bound(value, gmm->lowest_mean[a], gmm->highest_mean[a]);
        const bool bounded = truncated || (kind == NOISE_SCREENED && !gmm->sizes.full);
        double draw = 0;
        if (!bounded || bound != 0)
            draw = nem_draw(random_uniform(&stream, row, a), nem_scale(slot, state, a, value),
                            truncated, bound);
        noise[a * TILE_STRIDE] = bounded && !nem_within_bound(draw, bound) ? 0 : (real)draw;
    }
}

/* Each thread writes the points of its own lane, so no barrier is needed. */
TEAM_FUNCTION void add_noise(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                             real *noisy) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    const int kind = slot->job->settings.noise_kind;
    TEAM_FOR (i, tile->count) {
        draw_noise(slot, state, &gmm, tile->first_row + i, tile->x + i, noisy + i);
        double share = 1;
        if (gmm.sizes.full && kind != NOISE_BLIND)
            share = allowed_share(&gmm, tile->x + i, noisy + i);
        if (kind == NOISE_SCREENED && share < 1)
            share = 0;
        for (int at = i; at < gmm.sizes.features * TILE_STRIDE; at += TILE_STRIDE)
            noisy[at] = (real)(tile->x[at] + share * noisy[at]);
    }
}

#endif
