/* The parameter vector of k-means is the means, then the inertia, which follows from them. */
#ifndef EMFIT_KMEANS_LAYOUT_H
#define EMFIT_KMEANS_LAYOUT_H

#include "kernels/job.h"

enum { KMEANS_MEAN, KMEANS_INERTIA, KMEANS_BLOCKS };

SHARED_FUNCTION int kmeans_inertia_at(model_shape shape) {
    return shape.components * shape.features;
}

SHARED_FUNCTION int kmeans_locate(model_shape shape, int block, block_index index) {
    return block == KMEANS_MEAN ? index.i * shape.features + index.j : kmeans_inertia_at(shape);
}

#endif
