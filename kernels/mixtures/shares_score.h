/* The score of probabilities that sum to 1, such as weights or a row of a chain. By Fisher's
 * identity it is each one's expected count over itself. The counts lie `stride` apart. */
#ifndef EMFIT_MIXTURES_SHARES_SCORE_H
#define EMFIT_MIXTURES_SHARES_SCORE_H

#include "kernels/engine/model.h"

/* For `count` probabilities from `first` on, in runs of `length`. Each free one grows in proportion
 * to itself, at the cost of the largest free one in its run. */
TEAM_INLINE void add_share_directions(const fit_slot *slot, int first, int count, int length,
                                      const double *counts, int stride) {
    const double *trial = SLOT_ARRAY(slot, trial);
    TEAM_FOR (i, count) {
        const int own = first + i, run = own - i % length;
        int largest = -1;
        TEAM_ROLLED
        for (int other = run; other < run + length; other++) {
            if (!is_held(slot->job, other) && (largest < 0 || trial[other] > trial[largest]))
                largest = other;
        }
        if (is_held(slot->job, own) || own == largest)
            continue;
        const bool is_zero = !(trial[own] > 0);
        double *direction =
            add_direction(slot, own, DIRECTION_BOUNDED, is_zero ? 0 : counts[i * stride]);
        direction[own] = is_zero ? 1 : trial[own];
        direction[largest] = -direction[own];
    }
}

TEAM_INLINE void score_shares(const fit_slot *slot, int first, int count, const double *counts,
                              int stride, double *score) {
    const double *shares = SLOT_ARRAY(slot, trial) + first;
    TEAM_FOR (i, count)
        score[first + i] = shares[i] > 1e-100 ? counts[i * stride] / shares[i] : 0;
}

#endif
