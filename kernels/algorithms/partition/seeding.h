/* k-means++ seeding: each centre is a point drawn in proportion to its weight times its squared
 * distance from the nearest centre so far. */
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
    const tile_range range = slice_tiles(state, find_slice(slot, state, &target));
    const real *point = tile_at(slot, state, range.first).x;
    for (int index = range.first; index < range.end && target >= 0; index++) {
        const data_tile tile = tile_at(slot, state, index);
        for (int i = 0; i < tile.rows && target >= 0; i++) {
            const double odds = tile.weight[i] * tile.distance[i];
            point = odds > 0 ? tile.x + i : point;
            target -= odds;
        }
    }
    return point;
}

TEAM_FUNCTION void seeding_advance(const fit_slot *slot, fit_state *state) {
    const model_shape shape = slot->shape;
    const int centre = state->partition.count++;
    /* Without the problem's index, so that a data set gets the same fit wherever it stands. */
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0,
                                  state->run.outcome.start, centre};
    const real *point =
        find_point(slot, state, random_uniform(&stream, 0, 0) * *SLOT_ARRAY(slot, statistics));
    TEAM_FOR (a, shape.features)
        partition_of(slot).centres[centre * shape.features + a] = point[a * TILE_STRIDE];
    team_sync();
    if (centre + 1 == shape.components)
        partition_enter(&state->partition, PARTITION_CENTRES);
}

#endif
