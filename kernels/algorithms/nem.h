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
    if (settings->algorithm != ALGORITHM_NEM || updates >= settings->noise_steps ||
        settings->noise == 0)
        return 0;
    return exp(-settings->cooling * log(updates + 1.0));
}

TEAM_INLINE random_stream nem_stream(const fit_slot *slot, const fit_state *state) {
    const random_stream stream = {slot->job->settings.seed, PURPOSE_NOISE,
                                  slot->job->first_problem + state->problem,
                                  state->run.outcome.start, state->run.updates};
    return stream;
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

#endif
