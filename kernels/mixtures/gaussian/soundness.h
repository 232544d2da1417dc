/* The likelihood of a mixture is unbounded, so the highest is not always a fit. A fit is sound
 * unless a component holds too few points for what is estimated from them, or is a spike: a few
 * points with a variance far below the pooled within-component variance. The total variance would
 * be the wrong yardstick, since tight and distant clusters are real.
 *
 * With holes, a component of many points may still have few that show a feature, or a direction. So
 * the same goes for each of those. A prior bounds the objective, and makes every fit sound. */
#ifndef EMFIT_GAUSSIAN_SOUNDNESS_H
#define EMFIT_GAUSSIAN_SOUNDNESS_H

#include "kernels/mixtures/gaussian/density.h"
#include "kernels/mixtures/gaussian/maximise.h"

#define SPIKE_COUNT 10.0
#define SPIKE_VARIANCE_RATIO 1e-3

TEAM_INLINE double fewest_points(const fit_job *job, const gaussian_sizes *sizes, int k) {
    if (spread_is_held(job, sizes, k))
        return count_free_coordinates(job, sizes, k) > 0 ? 0.9 : 0;
    const bool own_matrix = sizes->full && !sizes->tied && job->settings.regularize == 0;
    return own_matrix ? sizes->features + 0.9 : 1.9;
}

/* The points behind component k's spread, less those that the tally takes for a feature. */
TEAM_INLINE double spread_points(const fit_slot *slot, const gaussian_arrays *arrays, int tally,
                                 int k, int feature) {
    const bool tied = arrays->sizes.tied;
    double points = 0;
    TEAM_ROLLED
    for (int j = tied ? 0 : k; j < (tied ? arrays->sizes.components : k + 1); j++)
        points += count_without(slot, arrays->counts[j], tally, j, feature);
    return points;
}

/* Those from which its variance in a feature, given the earlier ones, is estimated. */
TEAM_INLINE double points_for_variance(const fit_slot *slot, const gaussian_arrays *arrays, int k,
                                       int feature) {
    const gaussian_sizes *sizes = &arrays->sizes;
    if (!has_holes(slot))
        return arrays->counts[k];
    if (!sizes->spherical)
        return spread_points(slot, arrays, sizes->full ? TALLY_UNSEEN : TALLY_MISSED, k, feature);
    double most = 0;
    ROLLED_FOR (a, sizes->features)
        most = max_double(most, count_without(slot, arrays->counts[k], TALLY_MISSED, k, a));
    return most;
}

/* A variance needs a point more than the means and slopes about which it is taken. */
TEAM_SELDOM fit_fault check_observed_points(const fit_slot *slot, int k) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    const bool has_slopes = sizes->full && slot->job->settings.regularize == 0;
    const double fewest = (sizes->tied && has_slopes ? sizes->components : 1) + 0.9;
    fit_fault fault = 0;
    ROLLED_FOR (a, sizes->features) {
        const bool lacks_mean = !is_held(slot->job, gaussian_mean_at(sizes, k) + a) &&
                                count_without(slot, arrays.counts[k], TALLY_MISSED, k, a) < 0.9;
        const bool has_free_variance = !is_held(slot->job, gaussian_variance_at(sizes, k, a));
        const bool lacks_slopes =
            has_free_variance && has_slopes &&
            spread_points(slot, &arrays, TALLY_MISSED, k, a) < fewest + sizes->features - 1;
        if (lacks_mean || lacks_slopes)
            return fault_of(EMFIT_REASON_SMALL_COMPONENT, a);
        if (has_free_variance &&
            points_for_variance(slot, &arrays, k, a) < fewest + (has_slopes ? a : 0))
            fault = max_int(fault, fault_of(EMFIT_REASON_SMALL_COMPONENT, a));
    }
    return fault;
}

TEAM_INLINE void pool_spreads(const gaussian_arrays *arrays, const double *parameters,
                              double observations) {
    TEAM_FOR (i, arrays->sizes.moments) {
        double sum = 0;
        for (int k = 0; k < arrays->sizes.components; k++)
            sum += arrays->counts[k] * parameters[gaussian_spread_at(&arrays->sizes, k) +
                                                  (arrays->sizes.spherical ? 0 : i)];
        arrays->pooled[i] = sum / observations;
    }
    team_sync();
}

/* A regularised matrix of too few points is thin by the caller's choice. */
TEAM_INLINE bool may_be_spike(const fit_slot *slot, const gaussian_arrays *arrays, int k) {
    const bool lacks_rank = arrays->sizes.full && arrays->counts[k] < arrays->sizes.features + 0.9;
    return (arrays->counts[k] < SPIKE_COUNT || has_holes(slot)) && !lacks_rank &&
           !spread_is_held(slot->job, &arrays->sizes, k);
}

/* Each row of the inverse factor is a direction in which the component has variance 1. Looking
 * along those also finds a few points that lie close to a tilted plane. */
TEAM_INLINE bool is_thin(const fit_slot *slot, const gaussian_arrays *arrays, int k,
                         const double *factor) {
    const bool full = arrays->sizes.full;
    for (int a = 0; a < arrays->sizes.features; a++) {
        const double *row = full ? factor + packed_size(a) : factor;
        double pooled_variance = 0;
        for (int b = full ? 0 : a; b <= a; b++) {
            for (int c = full ? 0 : a; c <= a; c++)
                pooled_variance += row[b] * row[c] * arrays->pooled[full ? packed_index(b, c) : a];
        }
        if (pooled_variance * SPIKE_VARIANCE_RATIO > 1 &&
            points_for_variance(slot, arrays, k, a) < SPIKE_COUNT)
            return true;
    }
    return false;
}

TEAM_FUNCTION fit_fault gaussian_soundness(const fit_slot *slot, const fit_state *state) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    const double *parameters = SLOT_ARRAY(slot, current);
    if (has_prior(slot))
        return 0;
    pool_spreads(&arrays, parameters, state->observations);
    fit_fault fault = 0;
    TEAM_FOR (k, sizes->components) {
        double *factor = arrays.factors + k * sizes->moments;
        if (arrays.counts[k] < fewest_points(slot->job, sizes, k))
            fault = max_int(fault, fault_of(EMFIT_REASON_SMALL_COMPONENT, -1));
        else if (may_be_spike(slot, &arrays, k) &&
                 (invert_spread(slot, sizes, parameters, k, true, factor) ||
                  is_thin(slot, &arrays, k, factor)))
            fault = max_int(fault, fault_of(EMFIT_REASON_SPIKE, -1));
        if (has_holes(slot))
            fault = max_int(fault, check_observed_points(slot, k));
    }
    team_sync();
    return team_max_int(fault);
}

#endif
