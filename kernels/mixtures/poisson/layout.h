/* Where Poisson components keep things, for the host and the kernels. */
#ifndef EMFIT_POISSON_LAYOUT_H
#define EMFIT_POISSON_LAYOUT_H

#include "kernels/mixtures/parts.h"

/* The parameter vector is the weights, then the rates. */
SHARED_FUNCTION int poisson_rate_at(model_shape shape, int k) {
    return shape.components + k * shape.features;
}

SHARED_FUNCTION int poisson_locate(model_shape shape, int part, block_index index) {
    return part == PART_WEIGHT ? index.i : poisson_rate_at(shape, index.i) + index.j;
}

/* After the objective, each component has its count and its sum of each feature. */
SHARED_FUNCTION int poisson_sums_at(model_shape shape, int k) {
    return 1 + k * (1 + shape.features);
}

#endif
