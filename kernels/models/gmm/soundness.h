/* The likelihood of a mixture is unbounded, so the highest is not always a fit. A fit is sound
 * unless a component holds too few points for what is estimated from them, or is a spike: a few
 * points with a variance far below the pooled within-component variance. The total variance would
 * be the wrong yardstick, since tight and distant clusters are real. */
#ifndef EMFIT_GMM_SOUNDNESS_H
#define EMFIT_GMM_SOUNDNESS_H

#include "kernels/models/gmm/density.h"
#include "kernels/models/gmm/maximise.h"

#define SPIKE_COUNT 10.0
#define SPIKE_VARIANCE_RATIO 1e-3

TEAM_INLINE double fewest_points(const fit_job *job, const gmm_sizes *sizes, int k) {
    if (spread_is_held(job, sizes, k))
        return count_free_coordinates(job, sizes, k) > 0 ? 0.9 : 0;
    const bool own_matrix = sizes->full && !sizes->tied && job->settings.regularize == 0;
    return own_matrix ? sizes->features + 0.9 : 1.9;
}

TEAM_INLINE void pool_spreads(const gmm_arrays *gmm, const double *parameters,
                              double observations) {
    TEAM_FOR (i, gmm->sizes.moments) {
        double sum = 0;
        for (int k = 0; k < gmm->sizes.components; k++)
            sum += gmm->counts[k] *
                   parameters[gmm_spread_at(&gmm->sizes, k) + (gmm->sizes.spherical ? 0 : i)];
        gmm->pooled[i] = sum / observations;
    }
    team_sync();
}

/* Each row of the inverse factor is a direction in which the component has variance 1. Looking
 * along those also finds a few points that lie close to a tilted plane. */
TEAM_INLINE bool is_thin(const gmm_arrays *gmm, const double *factor) {
    const bool full = gmm->sizes.full;
    for (int a = 0; a < gmm->sizes.features; a++) {
        const double *row = full ? factor + packed_size(a) : factor;
        double pooled_variance = 0;
        for (int b = full ? 0 : a; b <= a; b++) {
            for (int c = full ? 0 : a; c <= a; c++)
                pooled_variance += row[b] * row[c] * gmm->pooled[full ? packed_index(b, c) : a];
        }
        if (pooled_variance * SPIKE_VARIANCE_RATIO > 1)
            return true;
    }
    return false;
}

TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    const gmm_sizes *sizes = &gmm.sizes;
    const double *parameters = SLOT_ARRAY(slot, current);
    pool_spreads(&gmm, parameters, state->observations);
    fit_fault fault = 0;
    TEAM_FOR (k, sizes->components) {
        double *factor = gmm.factors + k * sizes->moments;
        if (gmm.counts[k] < fewest_points(slot->job, sizes, k))
            fault = max_int(fault, fault_of(EMFIT_REASON_SMALL_COMPONENT, -1));
        else if (gmm.counts[k] < SPIKE_COUNT && !spread_is_held(slot->job, sizes, k) &&
                 (invert_spread(slot, sizes, parameters, k, true, factor) || is_thin(&gmm, factor)))
            fault = max_int(fault, fault_of(EMFIT_REASON_SPIKE, -1));
    }
    team_sync();
    return team_max_int(fault);
}

#endif
