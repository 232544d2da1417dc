/* The Gaussian components' own arrays in a slot. */
#ifndef EMFIT_GAUSSIAN_ARRAYS_H
#define EMFIT_GAUSSIAN_ARRAYS_H

#include "kernels/mixtures/gaussian/layout.h"
#include "kernels/mixtures/step.h"

typedef struct {
    gaussian_sizes sizes;
    double *counts;    /* of the components at `current` */
    double *log_scale; /* log(weight * det(whitener)) */
    double *pooled;    /* the within-component covariance */
    double *factors;   /* room to factor each covariance, and then for prepare_for_holes */
    real *means;
    real *whiteners;   /* inverse Cholesky factors of twice the covariances */
    real *noise_means; /* the updated means, which condition the noise */
    real *lowest_mean, *highest_mean;
} gaussian_arrays;

TEAM_INLINE gaussian_arrays gaussian_arrays_of(const fit_slot *slot) {
    gaussian_arrays arrays;
    arrays.sizes = gaussian_sizes_of(slot->shape);
    const int k = arrays.sizes.components, d = arrays.sizes.features,
              moments = arrays.sizes.moments;
    arrays.counts = SLOT_ARRAY(slot, model);
    arrays.log_scale = arrays.counts + k;
    arrays.pooled = arrays.log_scale + k;
    arrays.factors = arrays.pooled + moments;
    arrays.means = (real *)(arrays.factors + k * moments);
    arrays.whiteners = arrays.means + k * d;
    arrays.noise_means = arrays.whiteners + arrays.sizes.spreads * moments;
    arrays.lowest_mean = arrays.noise_means + k * d;
    arrays.highest_mean = arrays.lowest_mean + d;
    return arrays;
}

TEAM_INLINE real *whitener_of(const gaussian_arrays *arrays, int k) {
    return arrays->whiteners + (arrays->sizes.tied ? 0 : k) * arrays->sizes.moments;
}

TEAM_INLINE double *factor_of(const gaussian_arrays *arrays, int k) {
    return arrays->factors + (arrays->sizes.tied ? 0 : k) * arrays->sizes.moments;
}

/* log(weight * det(whitener)), with one logarithm unless the product would leave the range. */
TEAM_INLINE double log_scale_of(const gaussian_sizes *sizes, const real *whitener, double weight) {
    double sum = 0, product = weight;
    for (int a = 0; a < sizes->features; a++) {
        product *= whitener[diagonal_index(sizes->full, a)];
        if (product < 1e-100 || product > 1e100) {
            sum += log(product);
            product = 1;
        }
    }
    return sum + log(product);
}

/* Of all the observed values of a feature. */
TEAM_INLINE double variance_in_slot(const fit_slot *slot, int feature) {
    const double spread = SLOT_ARRAY(slot, spread)[feature] / SLOT_ARRAY(slot, scale)[feature];
    return spread * spread;
}

/* The points about which a step's moments are taken. */
TEAM_INLINE const real *centres_for(const fit_slot *slot, const gaussian_arrays *arrays,
                                    const component_step *step) {
    if (step->starting)
        return partition_of(slot).centres;
    return step->noisy ? arrays->noise_means : arrays->means;
}

#endif
