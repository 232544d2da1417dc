/* The score of Poisson components: for a rate, sum_i r_ik (y_i - rate) / rate. */
#ifndef EMFIT_POISSON_SCORE_H
#define EMFIT_POISSON_SCORE_H

#include "kernels/mixtures/poisson/layout.h"
#include "kernels/mixtures/shares_score.h"

TEAM_INLINE const double *poisson_sums_of(const fit_slot *slot, int k) {
    return SLOT_ARRAY(slot, statistics) + poisson_sums_at(slot->shape, k);
}

TEAM_INLINE void poisson_directions(const fit_slot *slot) {
    const model_shape shape = slot->shape;
    add_share_directions(slot, 0, shape.components, shape.mixture_size, poisson_sums_of(slot, 0),
                         1 + shape.features);
    TEAM_FOR (i, shape.components * shape.features) {
        const int own = poisson_rate_at(shape, 0) + i;
        const double rate = SLOT_ARRAY(slot, trial)[own];
        const double count = *poisson_sums_of(slot, i / shape.features);
        if (is_held(slot->job, own))
            continue;
        double *direction = add_direction(slot, own, rate < 1 ? DIRECTION_BOUNDED : DIRECTION_FREE,
                                          count * min_double(rate, 1));
        direction[own] = rate > 1 ? sqrt(rate) : rate > 0 ? rate : 1;
    }
    team_sync();
}

TEAM_INLINE void poisson_score(const fit_slot *slot, double *score) {
    const model_shape shape = slot->shape;
    score_shares(slot, 0, shape.components, poisson_sums_of(slot, 0), 1 + shape.features, score);
    TEAM_FOR (i, shape.components * shape.features) {
        const int own = poisson_rate_at(shape, 0) + i;
        const double rate = SLOT_ARRAY(slot, trial)[own];
        const double *sums = poisson_sums_of(slot, i / shape.features);
        score[own] = rate > 1e-100 ? (sums[1 + i % shape.features] - sums[0] * rate) / rate : 0;
    }
    team_sync();
}

#endif
