/* The noise of Noisy EM (Osoba, Mitaim and Kosko). Update i draws it afresh, with its scale cooled
 * by i^-cooling.
 *
 * Noise n on a value y makes y more probable under a Gaussian of mean m when n^2 <= 2 n (m - y).
 * That holds for all of a mixture's means when n lies between 0 and twice the distance from y to
 * the nearest point of the means' range. */
#ifndef EMFIT_ALGORITHMS_NEM_H
#define EMFIT_ALGORITHMS_NEM_H

#include "kernels/engine/slot.h"
#include "kernels/math/normal.h"
#include "kernels/math/random.h"

/* The factor on the noise in the update that follows `updates` others; 0 when it is clean. */
TEAM_INLINE double nem_cooling(const fit_settings *settings, int updates) {
    const int noisy_before = updates - settings->clean_steps;
    if (settings->algorithm != ALGORITHM_NEM || noisy_before < 0 ||
        noisy_before >= settings->noise_steps || settings->noise == 0)
        return 0;
    return exp(-settings->cooling * log(noisy_before + 1.0));
}

TEAM_INLINE bool is_first_noisy_update(const fit_slot *slot, const run_state *run) {
    return run->noise_cooling > 0 && run->updates == slot->job->settings.clean_steps;
}

TEAM_INLINE random_stream nem_stream(const fit_slot *slot, const fit_state *state) {
    const random_stream stream = {slot->job->settings.seed, PURPOSE_NOISE,
                                  slot->job->first_problem + state->problem,
                                  state->run.outcome.start, state->run.updates};
    return stream;
}

/* Whether the pass must count the rows whose noise fails the condition. */
TEAM_INLINE bool nem_counts_misses(const fit_slot *slot, const fit_state *state) {
    return is_first_noisy_update(slot, &state->run) && slot->job->arrays[ARRAY_NOISE_MISSES].data;
}

/* `mine` is one thread's count. */
TEAM_INLINE void nem_add_misses(const fit_slot *slot, double *totals, double mine) {
    const double misses = team_sum(mine);
    if (team_leads())
        *noise_misses_in(slot, totals) += misses;
}

/* The noise's standard deviation on a value, both in the slot's units. */
TEAM_INLINE double nem_scale(const fit_slot *slot, const fit_state *state, int feature,
                             double value) {
    const double default_share = 0.5;
    const fit_settings *settings = &slot->job->settings;
    const double scale = SLOT_ARRAY(slot, scale)[feature];
    double size = settings->noise < 0 ? default_share : settings->noise;
    if (settings->noise_kind == NOISE_MULTIPLICATIVE)
        size *= fabs(SLOT_ARRAY(slot, centre)[feature] + scale * value);
    else if (settings->noise < 0)
        size *= SLOT_ARRAY(slot, spread)[feature];
    return size * state->run.noise_cooling / scale;
}

/* The far end of the interval, from 0, in which noise on `value` meets the condition. */
TEAM_INLINE double nem_bound(double value, double lowest_mean, double highest_mean) {
    return 2 * (min_double(max_double(value, lowest_mean), highest_mean) - value);
}

TEAM_INLINE bool nem_within_bound(double noise, double bound) {
    return noise * (noise - bound) <= 0;
}

/* Normal noise of that scale, either unrestricted or `truncated` to between 0 and `bound`. */
TEAM_INLINE double nem_draw(double uniform, double scale, bool truncated, double bound) {
    if (scale == 0)
        return 0;
    const double mass = truncated ? uniform * normal_mass_from_zero(bound / scale) : uniform - 0.5;
    const double noise = scale * normal_quantile_from_zero(mass);
    return truncated && fabs(noise) > fabs(bound) ? bound : noise;
}

/* The lowest and highest of the components' means, feature by feature. */
TEAM_FUNCTION void nem_find_range(const fit_slot *slot, const double *means, real *lowest,
                                  real *highest) {
    const int features = slot->shape.features;
    TEAM_FOR (a, features) {
        double low = means[a], high = means[a];
        for (int i = a; i < slot->shape.components * features; i += features) {
            low = min_double(low, means[i]);
            high = max_double(high, means[i]);
        }
        lowest[a] = (real)low;
        highest[a] = (real)high;
    }
    team_sync();
}

/* Draws one point's noise; both are a row of a tile. Screened noise is screened here only if
 * `by_feature`. Returns whether the draw, before any screening, met the rule in each feature. */
TEAM_FUNCTION bool nem_draw_point(const fit_slot *slot, const fit_state *state, const real *lowest,
                                  const real *highest, bool by_feature, int row, const real *point,
                                  real *noise) {
    const int kind = slot->job->settings.noise_kind;
    const bool truncated = kind == NOISE_TRUNCATED || kind == NOISE_MULTIPLICATIVE;
    const bool bounded = truncated || (kind == NOISE_SCREENED && by_feature);
    const random_stream stream = nem_stream(slot, state);
    bool met = true;
    for (int a = 0; a < slot->shape.features; a++) {
        const double value = point[a * TILE_STRIDE],
                     bound = nem_bound(value, lowest[a], highest[a]);
        double draw = 0;
        if (!bounded || bound != 0)
            draw = nem_draw(random_uniform(&stream, row, a), nem_scale(slot, state, a, value),
                            truncated, bound);
        const bool within = truncated || (bound != 0 && nem_within_bound(draw, bound));
        noise[a * TILE_STRIDE] = bounded && !within ? 0 : (real)draw;
        met = met && within;
    }
    return met;
}

#endif
