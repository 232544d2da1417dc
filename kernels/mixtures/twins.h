/* EM keeps identical components identical, so from such a start it would pass a saddle off as the
 * maximum. A start that is far too wide leads there too: it shares every point alike. */
#ifndef EMFIT_MIXTURES_TWINS_H
#define EMFIT_MIXTURES_TWINS_H

#include "kernels/mixtures/gaussian/maximise.h"

TEAM_INLINE bool same_location(const fit_slot *slot, int k, int other) {
    const int features = slot->shape.features, first = slot->shape.components;
    const double *parameters = SLOT_ARRAY(slot, trial);
    bool same = true;
    for (int a = first; a < first + features && same; a++)
        same = parameters[a + k * features] == parameters[a + other * features] &&
               is_held(slot->job, a + k * features) == is_held(slot->job, a + other * features);
    return same;
}

TEAM_INLINE bool same_spread(const fit_slot *slot, int k, int other) {
    const gaussian_sizes sizes = gaussian_sizes_of(slot->shape);
    const double *own = SLOT_ARRAY(slot, trial) + gaussian_spread_at(&sizes, k);
    const double *others = SLOT_ARRAY(slot, trial) + gaussian_spread_at(&sizes, other);
    bool same = true;
    for (int i = 0; same && i < sizes.spread_size; i++)
        same = fabs(own[i] - others[i]) <= 8 * REAL_EPSILON * fabs(own[i]);
    return same &&
           !spread_is_held(slot->job, &sizes, k) == !spread_is_held(slot->job, &sizes, other);
}

/* Whether the run is about to leave from given locations at which two components are twins. */
TEAM_FUNCTION bool starts_with_twins(const fit_slot *slot, const run_state *run, int given) {
    const fit_settings *settings = &slot->job->settings;
    if (!is_at_first_start(run) || !(given & 1 << PART_LOCATION) || settings->max_iterations == 0)
        return false;
    const bool has_spreads = settings->scaling != SCALING_COUNTS;
    bool twins = false;
    TEAM_FOR (k, slot->shape.components) {
        for (int other = 0; other < k && !twins; other++)
            twins = same_location(slot, k, other) && (!has_spreads || same_spread(slot, k, other));
    }
    return team_any(twins);
}

/* Whether two Gaussians of the last pass agree to a few hundredths of their spread, with nothing
 * held. */
TEAM_INLINE bool have_merged(const fit_slot *slot, int k, int other) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    const real *own = whitener_of(&arrays, k), *others = whitener_of(&arrays, other);
    const double near = 0.04;
    bool merged = true;
    ROLLED_FOR (a, sizes->features) {
        const int diagonal = diagonal_index(sizes->full, a);
        double gap = 0;
        TEAM_ROLLED
        for (int b = sizes->full ? 0 : a; b <= a && merged; b++) {
            const int at = diagonal - a + b;
            gap += own[at] * (arrays.means[k * sizes->features + b] -
                              arrays.means[other * sizes->features + b]);
            merged = fabs((double)(own[at] - others[at])) < near * own[diagonal];
        }
        merged = merged && fabs(gap) < near &&
                 !is_held(slot->job, gaussian_mean_at(sizes, k) + a) &&
                 !is_held(slot->job, gaussian_variance_at(sizes, k, a));
    }
    return merged;
}

/* The Gaussians that have merged with an earlier one, in a run from the caller's start that seems
 * to have converged. A prior or a ridge can make that the true maximum. */
TEAM_FUNCTION int count_merged(const fit_slot *slot, const fit_state *state) {
    const fit_settings *settings = &slot->job->settings;
    if (!blocks_given_to(slot->job, state) || state->run.outcome.fault ||
        settings->scaling == SCALING_COUNTS || has_prior(slot) || settings->regularize > 0)
        return 0;
    int count = 0;
    TEAM_FOR (k, slot->shape.components) {
        bool merged = false;
        TEAM_ROLLED
        for (int other = 0; other < k && !merged; other++)
            merged = have_merged(slot, k, other);
        count += merged;
    }
    return (int)team_sum(count);
}

#endif
