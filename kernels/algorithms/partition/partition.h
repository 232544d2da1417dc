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

/* Fills a scratch column for each group: a point's weight in its own group's, 0 in the others.
 * Returns the lanes' shares of the inertia, unless the groups are quantiles. */
TEAM_FUNCTION lanes partition_shares(const fit_slot *slot, const partition_state *partition,
                                     const data_tile *tile) {
    const int groups = slot->shape.components;
    real *labels = scratch_column(slot, groups);
    lanes inertia = lanes_of(0);
    if (partition->method == BY_QUANTILES) {
        label_by_cuts(slot, tile, labels);
    } else {
        for (int group = 0; group < groups; group++)
            closeness_to_centre(slot, tile, group, scratch_column(slot, group));
        LANES_FOR (i, tile->count) {
            lanes closest;
            lanes_store(labels + i,
                        largest_component(row_of_columns(slot->scratch, i, groups), &closest));
            inertia -= lanes_load(tile->weight + i) * closest;
        }
    }
    for (int group = 0; group < groups; group++) {
        real *share = scratch_column(slot, group);
        LANES_FOR (i, tile->count)
            lanes_store(share + i, lanes_select(lanes_load(labels + i) == (real)group,
                                                lanes_load(tile->weight + i), lanes_of(0)));
    }
    return inertia;
}

TEAM_INLINE lanes over_row_group(lanes first, lanes last) {
    return TEAM_ROW_GROUP == 1 ? first : first + last;
}

TEAM_INLINE void add_group_sums(const data_tile *tile, const real *share, int features,
                                double *totals) {
    for (int first = 0; first < features; first += FEATURE_BLOCK) {
        /* A last block that is not whole repeats a feature, and leaves its sums out. */
        const int height = min_int(FEATURE_BLOCK, features - first);
        const real *x[FEATURE_BLOCK];
        UNROLLED_FOR (a, FEATURE_BLOCK)
            x[a] = tile->x + (first + min_int(a, height - 1)) * TILE_STRIDE;
        lanes count = lanes_of(0), sums[TEAM_ROW_GROUP][FEATURE_BLOCK] = {{count}};
        for (int i = 0; i < tile->count; i += TEAM_ROW_GROUP * TEAM_LANES) {
            lanes weight[TEAM_ROW_GROUP];
            UNROLLED_FOR (row, TEAM_ROW_GROUP) {
                weight[row] = lanes_load(share + i + row * TEAM_LANES);
                UNROLLED_FOR (a, FEATURE_BLOCK)
                    sums[row][a] += weight[row] * lanes_load(x[a] + i + row * TEAM_LANES);
            }
            count += over_row_group(weight[0], weight[TEAM_ROW_GROUP - 1]);
        }
        if (first == 0)
            team_add(totals, count);
        UNROLLED_FOR (a, FEATURE_BLOCK) {
            if (a < height)
                team_add(totals + 1 + first + a,
                         over_row_group(sums[0][a], sums[TEAM_ROW_GROUP - 1][a]));
        }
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
        team_add(totals, partition_shares(slot, partition, tile));
        for (int group = 0; group < shape.components; group++) {
            data_tile filled = *tile;
            /* Quantiles have no centres yet. */
            filled.x = without_holes(slot, tile,
                                     partition->method == BY_QUANTILES
                                         ? (const real *)0
                                         : partition_of(slot).centres + group * shape.features);
            add_group_sums(&filled, scratch_column(slot, group), shape.features,
                           totals + partition_sums_at(shape, group));
        }
    }
}

/* Moves each centre to its group's mean, and returns the longest move. */
TEAM_FUNCTION double move_centres(const fit_slot *slot) {
    const model_shape shape = slot->shape;
    double longest = 0;
    TEAM_FOR (group, shape.components) {
        const double *totals = SLOT_ARRAY(slot, statistics) + partition_sums_at(shape, group);
        real *centre = partition_of(slot).centres + group * shape.features;
        for (int a = 0; a < shape.features && totals[0] > 0; a++) {
            const double mean = totals[1 + a] / totals[0];
            longest = max_double(longest, fabs(mean - centre[a]));
            centre[a] = (real)mean;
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
