/* Decides which of a start's clusters belong to one state, when a state has several components.
 * EM seldom moves a component from one state to another, and k-means++ puts distant clusters next
 * to each other. Rows of one state are followed by rows of the same distribution, so clusters go
 * together when their following rows have like means and mean squares. */
#ifndef EMFIT_HMM_GROUPING_H
#define EMFIT_HMM_GROUPING_H

#include "kernels/mixtures/step.h"

/* The other starts keep their own order. */
TEAM_INLINE bool is_grouping(const fit_slot *slot, const fit_state *state) {
    const partition_state *partition = &state->partition;
    return slot->shape.group > 1 && partition->method == BY_GREEDY_KMEANS && partition->count == 0;
}

/* A cluster's statistics: its count, then for each feature the sums of the following values and of
 * their squares less 1. Over all the data both are about 0. */
TEAM_INLINE int following_size(const fit_slot *slot) {
    return 1 + 2 * slot->shape.features;
}

TEAM_INLINE double *following_sums(const fit_slot *slot, int cluster) {
    return SLOT_ARRAY(slot, statistics) + cluster * following_size(slot);
}

TEAM_INLINE double following_term(const fit_slot *slot, const fit_state *state, int row, int sum) {
    if (sum == 0 || row + 1 >= state->rows)
        return sum == 0;
    const int feature = (sum - 1) / 2;
    const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
    const double value = (value_at(&values, row + 1) - SLOT_ARRAY(slot, centre)[feature]) /
                         SLOT_ARRAY(slot, scale)[feature];
    return isnan(value) ? 0 : sum % 2 ? value : value * value - 1;
}

/* From the clusters' shares in the first scratch columns. */
TEAM_FUNCTION void sum_following_rows(const fit_slot *slot, const fit_state *state,
                                      const data_tile *tile, double *totals) {
    real *following = scratch_column(slot, slot->shape.components);
    TEAM_ROLLED
    for (int which = 0; which < following_size(slot); which++) {
        TEAM_FOR (i, tile->count)
            following[i] = following_term(slot, state, row_at(tile, i), which);
        TEAM_ROLLED
        for (int k = 0; k < slot->shape.components; k++) {
            lanes sum = lanes_of(0);
            LANES_FOR (i, tile->count)
                sum += lanes_load(scratch_column(slot, k) + i) * lanes_load(following + i);
            team_add(totals + k * following_size(slot) + which, sum);
        }
    }
}

/* The squared distance between two clusters' following moments. With `other` -1, from the data's.
 */
TEAM_INLINE double following_distance(const fit_slot *slot, int cluster, int other) {
    const double *own = following_sums(slot, cluster),
                 *others = following_sums(slot, max_int(other, 0));
    double square = 0;
    TEAM_ROLLED
    for (int a = 1; a < following_size(slot); a++) {
        const double gap =
            own[a] / max_double(own[0], 1) - (other < 0 ? 0 : others[a] / max_double(others[0], 1));
        square += gap * gap;
    }
    return square;
}

TEAM_INLINE void swap_clusters(const fit_slot *slot, int first, int second) {
    const int features = slot->shape.features;
    real *centres = partition_of(slot).centres;
    team_sync();
    TEAM_FOR (a, following_size(slot)) {
        const double sum = following_sums(slot, first)[a];
        following_sums(slot, first)[a] = following_sums(slot, second)[a];
        following_sums(slot, second)[a] = sum;
    }
    TEAM_FOR (a, features) {
        const real centre = centres[first * features + a];
        centres[first * features + a] = centres[second * features + a];
        centres[second * features + a] = centre;
    }
    team_sync();
}

/* Each state takes the most outlying cluster that is left, and then those nearest to it. */
TEAM_FUNCTION void group_clusters(const fit_slot *slot, partition_state *partition) {
    const int clusters = slot->shape.components, group = slot->shape.group;
    TEAM_ROLLED
    for (int place = 0; place < clusters - group; place++) {
        const int leader = place % group ? place - place % group : -1;
        int best = place;
        double least = INFINITY;
        TEAM_ROLLED
        for (int cluster = place; cluster < clusters; cluster++) {
            const double cost = (leader < 0 ? -1 : 1) * following_distance(slot, cluster, leader);
            best = cost < least ? cluster : best;
            least = min_double(cost, least);
        }
        swap_clusters(slot, place, best);
    }
    partition->count = 1;
}

#endif
