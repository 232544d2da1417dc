/* The memory that partition.h needs in a slot. */
#ifndef EMFIT_ALGORITHMS_PARTITION_LAYOUT_H
#define EMFIT_ALGORITHMS_PARTITION_LAYOUT_H

#include "kernels/job.h"

/* The bisection for one quantile, and the best cut that it has seen. */
typedef struct {
    double low, high, cut, error;
} cut_search;

/* Points tried for each centre of greedy k-means++. */
SHARED_FUNCTION int partition_candidates(model_shape shape) {
    return shape.components < 8 ? 3 : 6;
}

/* In doubles: a search per group, then as reals the centres, the candidates and an axis. */
SHARED_FUNCTION int partition_work_size(model_shape shape) {
    return shape.components * (int)(sizeof(cut_search) / sizeof(double)) +
           (shape.components + partition_candidates(shape) + 1) * shape.features;
}

/* A pass for the centres sums the inertia, then each group's count and its sum of each feature. */
SHARED_FUNCTION int partition_sums_at(model_shape shape, int group) {
    return 1 + group * (1 + shape.features);
}

/* Enough for any pass of a partition. */
SHARED_FUNCTION int partition_statistics(model_shape shape) {
    return partition_sums_at(shape, shape.components) + shape.features +
           partition_candidates(shape);
}

#endif
