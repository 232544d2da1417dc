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

/* In doubles: a search per group, then as reals the centres, the candidates, an axis and a row of
 * ones. */
SHARED_FUNCTION int partition_work_size(model_shape shape) {
    return shape.components * (int)(sizeof(cut_search) / sizeof(double)) +
           (shape.components + partition_candidates(shape) + 2) * shape.features;
}

/* A group's count and its first and second moments. */
SHARED_FUNCTION int partition_group_statistics(model_shape shape) {
    return 1 + 2 * shape.features;
}

/* Enough for any pass of a partition, and for the survey. */
SHARED_FUNCTION int partition_statistics(model_shape shape) {
    return shape.components * partition_group_statistics(shape) + partition_candidates(shape);
}

#endif
