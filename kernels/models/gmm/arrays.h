/* A mixture's own arrays in a slot, and the part of the parameters that one pass updates. */
#ifndef EMFIT_GMM_ARRAYS_H
#define EMFIT_GMM_ARRAYS_H

#include "kernels/engine/slot.h"
#include "kernels/models/gmm/layout.h"

typedef struct {
    gmm_sizes sizes;
    double *counts;    /* of the components at `current` */
    double *log_scale; /* log(weight * det(whitener)) */
    double *pooled;    /* the within-component covariance */
    double *factors;   /* room to factor each covariance */
    real *means;
    real *whiteners;   /* inverse Cholesky factors of twice the covariances */
    real *noise_means; /* the updated means, which condition the noise */
    real *lowest_mean, *highest_mean;
} gmm_arrays;

TEAM_INLINE gmm_arrays gmm_arrays_of(const fit_slot *slot) {
    gmm_arrays gmm;
    gmm.sizes = gmm_sizes_of(slot->shape);
    const int k = gmm.sizes.components, d = gmm.sizes.features, moments = gmm.sizes.moments;
    gmm.counts = SLOT_ARRAY(slot, model);
    gmm.log_scale = gmm.counts + k;
    gmm.pooled = gmm.log_scale + k;
    gmm.factors = gmm.pooled + moments;
    gmm.means = (real *)(gmm.factors + k * moments);
    gmm.whiteners = gmm.means + k * d;
    gmm.noise_means = gmm.whiteners + gmm.sizes.spreads * moments;
    gmm.lowest_mean = gmm.noise_means + k * d;
    gmm.highest_mean = gmm.lowest_mean + d;
    return gmm;
}

TEAM_INLINE real *whitener_of(const gmm_arrays *gmm, int k) {
    return gmm->whiteners + (gmm->sizes.tied ? 0 : k) * gmm->sizes.moments;
}

typedef struct {
    int first, end; /* components */
    bool weights, means, spreads;
    bool noisy, starting;
    bool sets_held;      /* the first start gives held parameters their values */
    const real *centres; /* about which the moments are taken */
} gmm_step;

#endif
