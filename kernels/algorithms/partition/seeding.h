/* k-means++ seeding: each centre is a point drawn in proportion to its weight times its squared
 * distance from the nearest centre so far. The greedy kind draws several, and keeps the one that
 * leaves the points nearest to their centres. */
#ifndef EMFIT_ALGORITHMS_SEEDING_H
#define EMFIT_ALGORITHMS_SEEDING_H

#include "kernels/algorithms/partition/groups.h"
#include "kernels/math/random.h"

/* Brings the distances up to date with the last of `seeded` centres, and adds up the odds. */
TEAM_FUNCTION void seeding_tile(const fit_slot *slot, int seeded, const data_tile *tile,
                                double *totals) {
    if (seeded > 0)
        closeness_to_centre(slot, tile, seeded - 1, slot->scratch);
    lanes odds = lanes_of(0);
    LANES_FOR (i, tile->count) {
        lanes closeness = seeded > 0 ? lanes_load(slot->scratch + i) : lanes_of(-1);
        if (seeded > 1)
            closeness = lanes_max(closeness, -lanes_load(tile->distance + i));
        lanes_store(tile->distance + i, -closeness);
        odds -= lanes_load(tile->weight + i) * closeness;
    }
    team_add(totals, odds);
}

/* The slice in which the running odds pass `target`, which is reduced by those before it. */
TEAM_FUNCTION int find_slice(const fit_slot *slot, const fit_state *state, double *target) {
    int slice = 0;
    for (; slice < state->slices - 1 && *target >= *slice_statistics(slot, slice); slice++)
        *target -= *slice_statistics(slot, slice);
    return slice;
}

/* The point at which the running odds pass `target`, or the last one that has any. */
TEAM_FUNCTION const real *find_point(const fit_slot *slot, const fit_state *state, double target) {
    const data_slice slice = slice_at(state, find_slice(slot, state, &target));
    const int features = slot->shape.features;
    const real *found = point_of_row(slot, &slice, slice.first_row);
    for (int row = slice.first_row; row < slice.end_row && target >= 0; row++) {
        const real *point = point_of_row(slot, &slice, row);
        const double odds = point[(features + COLUMN_WEIGHT) * TILE_STRIDE] *
                            point[(features + COLUMN_DISTANCE) * TILE_STRIDE];
        found = odds > 0 ? point : found;
        target -= odds;
    }
    return found;
}

TEAM_INLINE void set_centre(const fit_slot *slot, int centre, const real *point, int stride) {
    TEAM_FOR (a, slot->shape.features)
        partition_of(slot).centres[centre * slot->shape.features + a] =
            MODEL_MARGINALISES && isnan(point[a * stride]) ? typical_value(slot, a)
                                                           : point[a * stride];
    team_sync();
}

TEAM_INLINE void count_centre(const fit_slot *slot, partition_state *partition) {
    partition->step = PARTITION_SEED;
    if (++partition->count == slot->shape.components)
        partition_enter(partition, PARTITION_CENTRES);
}

TEAM_FUNCTION void seeding_advance(const fit_slot *slot, fit_state *state) {
    partition_state *partition = &state->partition;
    const bool greedy = partition->method == BY_GREEDY_KMEANS && partition->count > 0;
    /* Without the problem's index, so that a data set gets the same fit wherever it stands. */
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0,
                                  state->run.outcome.start, partition->count};
    for (int draw = 0; draw < (greedy ? partition_candidates(slot->shape) : 1); draw++) {
        const double target = random_uniform(&stream, draw, 0) * *SLOT_ARRAY(slot, statistics);
        set_centre(slot, greedy ? slot->shape.components + draw : partition->count,
                   find_point(slot, state, target), TILE_STRIDE);
    }
    if (greedy)
        partition->step = PARTITION_CANDIDATES;
    else
        count_centre(slot, partition);
}

/* Adds up the squared distances that each candidate would leave. */
TEAM_FUNCTION void candidates_tile(const fit_slot *slot, const data_tile *tile, double *totals) {
    for (int candidate = 0; candidate < partition_candidates(slot->shape); candidate++) {
        closeness_to_centre(slot, tile, slot->shape.components + candidate, slot->scratch);
        lanes left = lanes_of(0);
        LANES_FOR (i, tile->count)
            left -= lanes_load(tile->weight + i) *
                    lanes_max(lanes_load(slot->scratch + i), -lanes_load(tile->distance + i));
        team_add(totals + candidate, left);
    }
}

TEAM_FUNCTION void candidates_advance(const fit_slot *slot, partition_state *partition) {
    /* Two points that are nearest to each other can tie but for rounding, which must not decide. */
    const double clearly_less = 1 - 1000 * REAL_EPSILON, *left = SLOT_ARRAY(slot, statistics);
    int best = 0;
    for (int candidate = 1; candidate < partition_candidates(slot->shape); candidate++)
        best = left[candidate] < clearly_less * left[best] ? candidate : best;
    const real *candidates =
        partition_of(slot).centres + slot->shape.components * slot->shape.features;
    set_centre(slot, partition->count, candidates + best * slot->shape.features, 1);
    count_centre(slot, partition);
}

#endif
