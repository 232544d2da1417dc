/* What the steps of partition.h share. */
#ifndef EMFIT_ALGORITHMS_GROUPS_H
#define EMFIT_ALGORITHMS_GROUPS_H

#include "kernels/algorithms/partition/layout.h"
#include "kernels/engine/holes.h"
#include "kernels/math/distances.h"

enum {
    PARTITION_AXIS,
    PARTITION_CUTS,
    PARTITION_SEED,
    PARTITION_CANDIDATES,
    PARTITION_CENTRES,
    PARTITION_DONE
};

enum { BY_QUANTILES, BY_GREEDY_KMEANS, BY_RANDOM_CENTRES, BY_GIVEN_CENTRES };

typedef struct {
    cut_search *searches;
    real *centres; /* of the groups, then the candidates for the next */
    real *axis;
} partition_arrays;

TEAM_INLINE partition_arrays partition_of(const fit_slot *slot) {
    const model_shape shape = slot->shape;
    partition_arrays arrays;
    arrays.searches = (cut_search *)SLOT_ARRAY(slot, partition);
    arrays.centres = (real *)(arrays.searches + shape.components);
    arrays.axis =
        arrays.centres + (shape.components + partition_candidates(shape)) * shape.features;

    return arrays;
}

TEAM_INLINE void partition_enter(partition_state *partition, int step) {
    partition->step = step;
    partition->count = 0;
}

/* Leaves minus the squared distance of each point from a centre in `out`. Holes add nothing to it.
 */
TEAM_FUNCTION void closeness_to_centre(const fit_slot *slot, const data_tile *tile, int centre,
                                       real *out) {
    const partition_arrays arrays = partition_of(slot);
    const int features = slot->shape.features;
    const real *point = arrays.centres + centre * features;
    if (!point) /* without_holes allows that, so an analyser must be told */
        __builtin_unreachable();
    const distance_task task = {
        without_holes(slot, tile, point), tile->count, point, (const real *)0, 0, out};
    tile_distances(task, features, METRIC_IDENTITY);
}

#endif
