/* A mixture's parameters as the caller sees them: their units, their order and their checks. */
#ifndef EMFIT_GMM_PARAMETERS_H
#define EMFIT_GMM_PARAMETERS_H

#include "kernels/engine/model.h"
#include "kernels/models/gmm/layout.h"

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    const gmm_sizes sizes = gmm_sizes_of(slot->shape);
    const double *scale = SLOT_ARRAY(slot, scale);
    parameter_place place = {gmm_locate(slot->shape, block, index), false, 0, 1};
    if (block == GMM_MEAN) {
        place.shift = SLOT_ARRAY(slot, centre)[index.j];
        place.scale = scale[index.j];
    } else if (block == GMM_SPREAD) {
        place.scale = scale[index.j] * scale[sizes.full ? index.l : index.j];
        place.repeats = (sizes.tied && index.i > 0) || (sizes.full && index.l < index.j);
    }
    return place;
}

TEAM_FUNCTION double model_loglik_offset(const fit_slot *slot, const fit_state *state) {
    const double half_log_pi = 0.57236494292470008707;
    double sum = 0;
    TEAM_FOR (a, slot->shape.features)
        sum += half_log_pi + log(SLOT_ARRAY(slot, scale)[a]);
    return -state->observations * team_sum(sum);
}

TEAM_FUNCTION fit_fault model_check_data(const fit_slot *slot, const fit_state *state) {
    const bool only_evaluates =
        slot->job->settings.max_iterations == 0 && slot->job->given_blocks == (1 << GMM_BLOCKS) - 1;
    const bool too_few = state->observations < slot->shape.components;
    return too_few && !only_evaluates ? fault_of(EMFIT_REASON_TOO_FEW, -1) : 0;
}

/* Weights must be positive, and are scaled unless they already sum to 1. Covariances are checked
 * when they are factored. */
TEAM_FUNCTION bool model_accept_given(const fit_slot *slot) {
    if (!(slot->job->given_blocks & 1 << GMM_WEIGHT))
        return true;
    double *weights = SLOT_ARRAY(slot, trial), total = 0;
    bool bad = false;
    TEAM_FOR (k, slot->shape.components) {
        total += weights[k];
        bad = bad || !(weights[k] > 0);
    }
    total = team_sum(total);
    TEAM_FOR (k, fabs(total - 1) > 1e-12 ? slot->shape.components : 0)
        weights[k] /= total;
    team_sync();
    return !team_any(bad);
}

/* Whether a fault of the first evaluation lies in a block that the caller gave. */
TEAM_INLINE bool model_blames_given(const fit_job *job) {
    return (job->given_blocks & 1 << GMM_SPREAD) != 0;
}

TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k) {
    const gmm_sizes sizes = gmm_sizes_of(slot->shape);
    return parameters[gmm_mean_at(&sizes, k)];
}

/* So that every change is in the data's units, a variance counts as its standard deviation and a
 * covariance is divided by the sum of its two. */
TEAM_FUNCTION double model_step_size(const fit_slot *slot) {
    const gmm_sizes sizes = gmm_sizes_of(slot->shape);
    const double *from = SLOT_ARRAY(slot, current), *to = SLOT_ARRAY(slot, trial);
    const double *scale = SLOT_ARRAY(slot, scale);
    double largest = 0;
    TEAM_FOR (k, sizes.components) {
        largest = max_double(largest, fabs(to[k] - from[k]));
        for (int a = 0; a < sizes.features; a++) {
            const int mean = gmm_mean_at(&sizes, k) + a, variance = gmm_variance_at(&sizes, k, a);
            const double deviation = sqrt(fabs(to[variance]));
            largest = max_double(largest, scale[a] * fabs(to[mean] - from[mean]));
            largest = max_double(largest, scale[a] * fabs(deviation - sqrt(from[variance])));
            for (int b = 0; sizes.full && b < a; b++) {
                const double other = scale[b] * sqrt(fabs(to[gmm_variance_at(&sizes, k, b)]));
                const double change = fabs(to[variance - a + b] - from[variance - a + b]);
                largest = max_double(largest,
                                     scale[a] * scale[b] * change / (scale[a] * deviation + other));
            }
        }
    }
    return team_max(largest);
}

#endif
