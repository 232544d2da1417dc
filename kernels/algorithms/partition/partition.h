/* Splits a problem's points into groups, from which a model makes its start.
 *
 *   quantiles        groups of equal weight along the first principal axis
 *   greedy k-means   greedy k-means++ centres (Arthur and Vassilvitskii), then Lloyd's steps
 *   random centres   plain k-means++ centres, and one of Lloyd's steps
 *
 * Every step is a pass that only adds, so it runs sliced like any other. */
#ifndef EMFIT_ALGORITHMS_PARTITION_H
#define EMFIT_ALGORITHMS_PARTITION_H

#include "kernels/algorithms/partition/quantiles.h"
#include "kernels/algorithms/partition/seeding.h"
#include "kernels/math/moments.h"
#include "kernels/math/responsibility.h"

/* Greedy k-means finds well-separated clusters best, but gives much the same groups each time.
 * Random centres reach the maxima that it never does. */
TEAM_INLINE int method_for_start(int start) {
    return start == 0 ? BY_QUANTILES : start % 3 != 2 ? BY_GREEDY_KMEANS : BY_RANDOM_CENTRES;
}

/* NULL centres are all 0. */
TEAM_FUNCTION void partition_set_centres(const fit_slot *slot, const double *centres) {
    const partition_arrays arrays = partition_of(slot);
    const bool are_rates = slot->job->settings.scaling == SCALING_COUNTS;
    TEAM_FOR (feature, slot->shape.features)
        arrays.ones[feature] = 1;
    TEAM_FOR (i, slot->shape.components * slot->shape.features)
        arrays.centres[i] = (real)(!centres ? 0 : are_rates ? sqrt(fabs(centres[i])) : centres[i]);
    team_sync();
}

/* The groups of that method, or those nearest to `centres` when these are given. */
TEAM_FUNCTION void partition_begin(const fit_slot *slot, partition_state *partition, int method,
                                   const double *centres) {
    partition_set_centres(slot, centres);
    partition->method = centres ? BY_GIVEN_CENTRES : method;
    if (centres || slot->shape.components == 1)
        partition_enter(partition, PARTITION_DONE);
    else if (partition->method == BY_QUANTILES)
        quantiles_begin(slot, partition);
    else
        partition_enter(partition, PARTITION_SEED);
}

TEAM_INLINE bool is_partitioning(const fit_state *state) {
    return state->stage == STAGE_START && state->partition.step != PARTITION_DONE;
}

/* Fills a scratch column for each group: a point's weight in its own group's, 0 in the others. */
TEAM_FUNCTION void partition_shares(const fit_slot *slot, const partition_state *partition,
                                    const data_tile *tile) {
    const int groups = slot->shape.components;
    real *labels = scratch_column(slot, groups);
    if (partition->method == BY_QUANTILES) {
        label_by_cuts(slot, tile, labels);
    } else {
        for (int group = 0; group < groups; group++)
            closeness_to_centre(slot, tile, group, scratch_column(slot, group));
        LANES_FOR (i, tile->count) {
            lanes closest;
            lanes_store(labels + i, largest_column(slot->scratch + i, groups, &closest));
        }
    }
    for (int group = 0; group < groups; group++) {
        real *share = scratch_column(slot, group);
        LANES_FOR (i, tile->count)
            lanes_store(share + i, lanes_select(lanes_load(labels + i) == (real)group,
                                                lanes_load(tile->weight + i), lanes_of(0)));
    }
}

TEAM_FUNCTION void partition_tile(const fit_slot *slot, const partition_state *partition,
                                  const data_tile *tile, double *totals) {
    const model_shape shape = slot->shape;
    if (partition->step == PARTITION_AXIS) {
        axis_tile(slot, tile, totals);
    } else if (partition->step == PARTITION_CUTS) {
        cuts_tile(slot, tile, totals);
    } else if (partition->step == PARTITION_SEED) {
        seeding_tile(slot, partition->count, tile, totals);
    } else if (partition->step == PARTITION_CANDIDATES) {
        candidates_tile(slot, tile, totals);
    } else {
        partition_shares(slot, partition, tile);
        for (int group = 0; group < shape.components; group++) {
            const moment_task task = {tile->x, scratch_column(slot, group), tile->count,
                                      partition_of(slot).centres + group * shape.features,
                                      totals + group * partition_group_statistics(shape)};
            tile_moments(task, shape.features, false);
        }
    }
}

/* Moves each centre to its group's mean, and returns the longest move. */
TEAM_FUNCTION double move_centres(const fit_slot *slot) {
    const model_shape shape = slot->shape;
    double longest = 0;
    TEAM_FOR (group, shape.components) {
        const double *totals =
            SLOT_ARRAY(slot, statistics) + group * partition_group_statistics(shape);
        real *centre = partition_of(slot).centres + group * shape.features;
        for (int a = 0; a < shape.features && totals[0] > 0; a++) {
            const double move = totals[1 + a] / totals[0];
            centre[a] += (real)move;
            longest = max_double(longest, fabs(move));
        }
    }
    team_sync();
    return team_max(longest);
}

/* Takes the statistics of the pass just made, and names the next step. */
TEAM_FUNCTION void partition_advance(const fit_slot *slot, fit_state *state) {
    const int most_lloyd_steps = 10;
    const double settled_move = 0.01;
    partition_state *partition = &state->partition;
    if (partition->step == PARTITION_AXIS) {
        axis_advance(slot, partition);
    } else if (partition->step == PARTITION_CUTS) {
        cuts_advance(slot, state);
    } else if (partition->step == PARTITION_SEED) {
        seeding_advance(slot, state);
    } else if (partition->step == PARTITION_CANDIDATES) {
        candidates_advance(slot, partition);
    } else if (move_centres(slot) < settled_move || partition->method != BY_GREEDY_KMEANS ||
               ++partition->count == most_lloyd_steps) {
        partition_enter(partition, PARTITION_DONE);
    }
}

#endif
