/* Cuts the first principal axis into groups of equal weight. The axis comes from power iteration
 * and the cuts from bisection, since neither needs a sort or a d x d matrix. */
#ifndef EMFIT_ALGORITHMS_QUANTILES_H
#define EMFIT_ALGORITHMS_QUANTILES_H

#include "kernels/algorithms/partition/groups.h"

TEAM_FUNCTION void quantiles_begin(const fit_slot *slot, partition_state *partition) {
    const model_shape shape = slot->shape;
    const partition_arrays arrays = partition_of(slot);
    /* Uneven, since (1, 1) is an eigenvector of every 2 x 2 correlation matrix. */
    TEAM_FOR (feature, shape.features)
        arrays.axis[feature] = 1 / (real)(1 + feature);
    /* By Chebyshev's inequality no cut lies further from 0 than this. */
    double mean_square = 0;
    TEAM_FOR (a, shape.features) {
        const double scale = SLOT_ARRAY(slot, scale)[a],
                     spread = SLOT_ARRAY(slot, spread)[a] / scale;
        const double mean = (SLOT_ARRAY(slot, mean)[a] - SLOT_ARRAY(slot, centre)[a]) / scale;
        mean_square += mean * mean + spread * spread;
    }
    const double reach = sqrt(shape.components * team_sum(mean_square));
    TEAM_FOR (cut, shape.components - 1) {
        const cut_search search = {-reach, reach, 0, DBL_MAX};
        arrays.searches[cut] = search;
    }
    team_sync();
    partition_enter(partition, shape.features > 1 ? PARTITION_AXIS : PARTITION_CUTS);
}

/* Each point's place along the axis. It leaves the filled copy of a tile with holes. */
TEAM_FUNCTION const real *project_tile(const fit_slot *slot, const data_tile *tile) {
    const int features = slot->shape.features;
    if (features == 1)
        return tile->x;
    const real *axis = partition_of(slot).axis, *x = without_holes(slot, tile, (const real *)0);
    LANES_FOR (i, tile->count) {
        lanes place = lanes_of(0);
        for (int a = 0; a < features; a++)
            place += axis[a] * lanes_load(x + a * TILE_STRIDE + i);
        lanes_store(slot->scratch + i, place);
    }
    return slot->scratch;
}

TEAM_FUNCTION void axis_tile(const fit_slot *slot, const data_tile *tile, double *totals) {
    const real *place = project_tile(slot, tile);
    const real *x = has_holes(slot) ? hole_column(slot, tile->slice.index, 0) : tile->x;
    for (int a = 0; a < slot->shape.features; a++) {
        lanes sum = lanes_of(0);
        LANES_FOR (i, tile->count)
            sum += lanes_load(tile->weight + i) * lanes_load(place + i) *
                   lanes_load(x + a * TILE_STRIDE + i);
        team_add(totals + a, sum);
    }
}

TEAM_FUNCTION void axis_advance(const fit_slot *slot, partition_state *partition) {
    const int power_steps = 8, features = slot->shape.features;
    const double *image = SLOT_ARRAY(slot, statistics);
    double length = 0;
    TEAM_FOR (a, features)
        length += image[a] * image[a];
    length = sqrt(team_sum(length));
    TEAM_FOR (a, length > 0 ? features : 0)
        partition_of(slot).axis[a] = (real)(image[a] / length);
    team_sync();
    if (++partition->count == power_steps)
        partition_enter(partition, PARTITION_CUTS);
}

TEAM_INLINE double next_probe(const cut_search *search) {
    return 0.5 * (search->low + search->high);
}

TEAM_FUNCTION void cuts_tile(const fit_slot *slot, const data_tile *tile, double *totals) {
    const real *place = project_tile(slot, tile);
    for (int cut = 0; cut < slot->shape.components - 1; cut++) {
        const real probe = (real)next_probe(partition_of(slot).searches + cut);
        lanes below = lanes_of(0);
        LANES_FOR (i, tile->count)
            below += lanes_select(lanes_load(place + i) > probe, lanes_of(0),
                                  lanes_load(tile->weight + i));
        team_add(totals + cut, below);
    }
}

TEAM_FUNCTION void cuts_advance(const fit_slot *slot, fit_state *state) {
    /* Ties can keep every cut from being close enough. */
    const int most_bisections = 40, groups = slot->shape.components;
    const double group_weight = state->observations / groups;
    const double close_enough = max_double(0.501, 0.0051 * group_weight);
    bool searching = false;
    TEAM_FOR (cut, groups - 1) {
        cut_search *search = partition_of(slot).searches + cut;
        if (search->error <= close_enough)
            continue;
        const double excess = SLOT_ARRAY(slot, statistics)[cut] - (cut + 1) * group_weight;
        const double probe = next_probe(search);
        if (fabs(excess) < search->error) {
            search->cut = probe;
            search->error = fabs(excess);
        }
        *(excess > 0 ? &search->high : &search->low) = probe;
        searching = searching || search->error > close_enough;
    }
    team_sync();
    if (!team_any(searching) || ++state->partition.count == most_bisections)
        partition_enter(&state->partition, PARTITION_CENTRES);
}

TEAM_FUNCTION void label_by_cuts(const fit_slot *slot, const data_tile *tile, real *labels) {
    const real *place = project_tile(slot, tile);
    const cut_search *searches = partition_of(slot).searches;
    const int cuts = slot->shape.components - 1;
    LANES_FOR (i, tile->count) {
        lanes label = lanes_of(0);
        for (int cut = 0; cut < cuts; cut++)
            label += lanes_select(lanes_load(place + i) > (real)searches[cut].cut, lanes_of(1),
                                  lanes_of(0));
        lanes_store(labels + i, label);
    }
}

#endif
