/* Gaussian parameters in the caller's units. */
#ifndef EMFIT_GAUSSIAN_UNITS_H
#define EMFIT_GAUSSIAN_UNITS_H

#include "kernels/engine/model.h"
#include "kernels/mixtures/gaussian/layout.h"

TEAM_FUNCTION parameter_place gaussian_place(const fit_slot *slot, int part, block_index index) {
    const gaussian_sizes sizes = gaussian_sizes_of(slot->shape);
    const double *scale = SLOT_ARRAY(slot, scale);
    parameter_place place = {gaussian_locate(slot->shape, part, index), false, 0, 1};
    if (part == PART_LOCATION) {
        place.shift = SLOT_ARRAY(slot, centre)[index.j];
        place.scale = scale[index.j];
    } else if (part == PART_SPREAD) {
        place.scale = scale[index.j] * scale[sizes.full ? index.l : index.j];
        place.repeats = (sizes.tied && index.i > 0) || (sizes.full && index.l < index.j);
    }
    return place;
}

#define HALF_LOG_PI 0.57236494292470008707

TEAM_FUNCTION double gaussian_loglik_offset(const fit_slot *slot, const fit_state *state) {
    double sum = 0, missed = 0;
    TEAM_FOR (a, slot->shape.features) {
        const double each = HALF_LOG_PI + log(SLOT_ARRAY(slot, scale)[a]);
        sum += each;
        missed += (state->observations - SLOT_ARRAY(slot, observed)[a]) * each;
    }
    return team_sum(missed) - state->observations * team_sum(sum);
}

/* So that every change is in the data's units, a variance counts as its standard deviation and a
 * covariance is divided by the sum of its two. */
TEAM_FUNCTION double gaussian_distance(const fit_slot *slot, const double *from, const double *to) {
    const gaussian_sizes sizes = gaussian_sizes_of(slot->shape);

    const double *scale = SLOT_ARRAY(slot, scale);
    double largest = 0;
    TEAM_FOR (k, sizes.components) {
        largest = max_double(largest, fabs(to[k] - from[k]));
        for (int a = 0; a < sizes.features; a++) {
            const int mean = gaussian_mean_at(&sizes, k) + a,
                      variance = gaussian_variance_at(&sizes, k, a);
            const double deviation = sqrt(fabs(to[variance]));
            largest = max_double(largest, scale[a] * fabs(to[mean] - from[mean]));
            largest = max_double(largest, scale[a] * fabs(deviation - sqrt(fabs(from[variance]))));
            for (int b = 0; sizes.full && b < a; b++) {
                const double other = scale[b] * sqrt(fabs(to[gaussian_variance_at(&sizes, k, b)]));
                const double change = fabs(to[variance - a + b] - from[variance - a + b]);
                largest = max_double(largest,
                                     scale[a] * scale[b] * change / (scale[a] * deviation + other));
            }
        }
    }
    return team_max(largest);
}

#endif
