/* Where Gaussian components keep things, for the host and the kernels. */
#ifndef EMFIT_GAUSSIAN_LAYOUT_H
#define EMFIT_GAUSSIAN_LAYOUT_H

#include "kernels/math/packed.h"
#include "kernels/mixtures/parts.h"

typedef struct {
    int features, components;
    bool full; /* the second moments are a matrix, not just its diagonal */
    bool tied, spherical;
    int moments;     /* second moments of one component */
    int spread_size; /* parameters in one spread */
    int spreads;     /* distinct spreads */
} gaussian_sizes;

SHARED_FUNCTION gaussian_sizes gaussian_sizes_of(model_shape shape) {
    gaussian_sizes sizes;
    sizes.features = shape.features;
    sizes.components = shape.components;
    sizes.tied = shape.covariance == COVARIANCE_TIED;
    sizes.spherical = shape.covariance == COVARIANCE_SPHERICAL;
    sizes.full = shape.features > 1 && (sizes.tied || shape.covariance == COVARIANCE_FULL);
    sizes.moments = sizes.full ? packed_size(shape.features) : shape.features;
    sizes.spread_size = sizes.spherical ? 1 : sizes.moments;
    sizes.spreads = sizes.tied ? 1 : shape.components;
    return sizes;
}

/* The parameter vector is the weights, the means, then the spreads. */
SHARED_FUNCTION int gaussian_mean_at(const gaussian_sizes *sizes, int k) {
    return sizes->components + k * sizes->features;
}

SHARED_FUNCTION int gaussian_spread_at(const gaussian_sizes *sizes, int k) {
    return gaussian_mean_at(sizes, sizes->components) + (sizes->tied ? 0 : k) * sizes->spread_size;
}

SHARED_FUNCTION int gaussian_variance_at(const gaussian_sizes *sizes, int k, int feature) {
    return gaussian_spread_at(sizes, k) +
           (sizes->spherical ? 0 : diagonal_index(sizes->full, feature));
}

SHARED_FUNCTION int gaussian_locate(model_shape shape, int part, block_index index) {
    const gaussian_sizes sizes = gaussian_sizes_of(shape);
    if (part == PART_WEIGHT)
        return index.i;
    if (part == PART_LOCATION)
        return gaussian_mean_at(&sizes, index.i) + index.j;
    return gaussian_spread_at(&sizes, index.i) +
           (sizes.full ? packed_index(index.j, index.l) : index.j);
}

/* The statistics are the log-likelihood, then each component's moments as in moments.h. */
SHARED_FUNCTION int gaussian_moments_at(const gaussian_sizes *sizes, int k) {
    return 1 + k * (1 + sizes->features + sizes->moments);
}

/* The arrays of gaussian_arrays, counting each real as a double. Those of a prior follow. */
SHARED_FUNCTION double gaussian_work_size(const gaussian_sizes *sizes) {
    const double k = sizes->components, d = sizes->features, moments = sizes->moments;
    return 2 * k + moments + (k + sizes->spreads) * moments + 2 * k * d + 2 * d;
}

/* The doubles for one of the threads that fill holes: see conditional.h. */
SHARED_FUNCTION int gaussian_filler_size(const gaussian_sizes *sizes) {
    return 2 * sizes->moments + 3 * sizes->features;
}

/* Complete data get this memory too, so many features have fewer threads. */
SHARED_FUNCTION int gaussian_most_fillers(const gaussian_sizes *sizes) {
    const int most_doubles = 1 << 15, fillers = 1 + most_doubles / gaussian_filler_size(sizes);
    return fillers < MOST_LANES ? fillers : MOST_LANES;
}

#endif
