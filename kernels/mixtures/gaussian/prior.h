/* The conjugate prior of Fraley and Raftery (2007). Each mean is normal about the data's mean,
 * which is 0 in the slot, with its covariance over the shrinkage. Each covariance C is inverse
 * Wishart, or each variance inverse gamma, with the scale S. The penalty is minus the prior's
 * logarithm:
 *
 *   sum over covariances  (count * log det(C / S) + trace(S / C)) / 2
 *   + sum over means      shrinkage * mean' inverse(C) mean / 2
 *
 * So the update of C adds S to the sums of squares, and `count` to the points. A spherical variance
 * is treated as a diagonal matrix whose features share its count and its scale. */
#ifndef EMFIT_GAUSSIAN_PRIOR_H
#define EMFIT_GAUSSIAN_PRIOR_H

#include "kernels/engine/holes.h"
#include "kernels/math/cholesky.h"
#include "kernels/mixtures/gaussian/arrays.h"

typedef struct {
    double *scale, *root; /* S and its Cholesky factor */
    double *log_root;     /* log det(2 S) / 2, for the whole of a spherical variance's scale */
} prior_arrays;

TEAM_INLINE prior_arrays prior_arrays_of(const fit_slot *slot, const gaussian_sizes *sizes) {
    double *scale = SLOT_ARRAY(slot, model) + (int)gaussian_work_size(sizes);
    const prior_arrays arrays = {scale, scale + sizes->moments, scale + 2 * sizes->moments};
    return arrays;
}

/* Each mean's own density adds 1. */
TEAM_INLINE double prior_points(const fit_slot *slot, const gaussian_sizes *sizes) {
    const double dof = slot->job->settings.prior.dof;
    if (sizes->spherical)
        return (dof + 2) / sizes->features + 1;
    return dof + (sizes->full ? sizes->features : 1) + 1 + (sizes->tied ? sizes->components : 1);
}

TEAM_INLINE bool prior_has_correlations(const fit_slot *slot, const gaussian_sizes *sizes) {
    return has_prior(slot) && sizes->full && slot->job->settings.prior.scale < 0;
}

/* Adds up the products of different features, as a packed matrix. */
TEAM_SELDOM void add_cross_products(const fit_slot *slot, const data_tile *tile, double *totals) {
    const real *x = without_holes(slot, tile, (const real *)0);
    TEAM_ROLLED
    for (int a = 1; a < slot->shape.features; a++) {
        ROLLED_FOR (b, a) {
            lanes sum = lanes_of(0);
            TEAM_ROLLED
            LANES_FOR (i, tile->count)
                sum += lanes_load(tile->weight + i) * lanes_load(x + a * TILE_STRIDE + i) *
                       lanes_load(x + b * TILE_STRIDE + i);
            team_add(totals + packed_size(a) + b, sum);
        }
    }
}

/* One fewer, but fractional weights may leave less than that. */
TEAM_INLINE double sample_freedom(double observations) {
    return max_double(observations - 1, observations / 2);
}

TEAM_INLINE double sample_variance(const fit_slot *slot, int feature) {
    const double observed = SLOT_ARRAY(slot, observed)[feature];
    return variance_in_slot(slot, feature) * observed / sample_freedom(observed);
}

/* Factors S, in one thread. If that is close to singular, only its diagonal is kept. */
TEAM_INLINE void factor_scale(const prior_arrays *prior, const gaussian_sizes *sizes) {
    const double least_share = 1e-9 + 1000 * REAL_EPSILON;
    bool correlated = sizes->full;
    TEAM_ROLLED
    for (int a = 0; a < sizes->features && correlated; a++) {
        const double pivot = cholesky_row(prior->root, prior->scale, a);
        correlated = pivot > least_share * prior->scale[packed_index(a, a)];
        prior->root[packed_index(a, a)] = correlated ? 1 / sqrt(pivot) : 0;
    }
    double log_root = 0;
    ROLLED_FOR (a, sizes->features) {
        const int diagonal = diagonal_index(sizes->full, a);
        TEAM_ROLLED
        for (int i = diagonal - a; sizes->full && !correlated && i < diagonal; i++)
            prior->scale[i] = prior->root[i] = 0;
        const double root = correlated ? 1 / prior->root[diagonal] : sqrt(prior->scale[diagonal]);
        prior->root[diagonal] = root;
        log_root += root > 0 ? log(root * sqrt(sizes->spherical ? 2.0 * sizes->features : 2.0)) : 0;
    }
    *prior->log_root = log_root;
}

/* From the totals of add_cross_products. */
TEAM_SELDOM void choose_prior_scale(const fit_slot *slot, double observations) {
    const gaussian_sizes sizes = gaussian_sizes_of(slot->shape);
    const prior_arrays prior = prior_arrays_of(slot, &sizes);
    const int features = sizes.features;
    const double given = slot->job->settings.prior.scale;
    /* Each component is expected to take up its share of the data's volume. */
    const double share = exp(-2 * log((double)sizes.components) / features);
    double mean_variance = 0;
    TEAM_FOR (a, features)
        mean_variance += sample_variance(slot, a) / features;
    mean_variance = team_sum(mean_variance);
    TEAM_FOR (a, features) {
        const int diagonal = diagonal_index(sizes.full, a);
        TEAM_ROLLED
        for (int i = diagonal - a; sizes.full && i < diagonal; i++)
            prior.scale[i] = share * SLOT_ARRAY(slot, statistics)[i] / sample_freedom(observations);
        const double unit = SLOT_ARRAY(slot, scale)[a];
        const double scale =
            given > 0 ? given / unit / unit
                      : share * (sizes.spherical ? mean_variance : sample_variance(slot, a));
        prior.scale[diagonal] = scale / (sizes.spherical ? features : 1);
    }
    team_sync();
    if (team_leads())
        factor_scale(&prior, &sizes);
    team_sync();
}

/* Component k's part of the penalty. With W its whitener, the trace is the sum of squares of W
 * times the factor of S. */
TEAM_INLINE double component_penalty(const fit_slot *slot, const gaussian_arrays *arrays, int k) {
    const gaussian_sizes *sizes = &arrays->sizes;
    const prior_arrays prior = prior_arrays_of(slot, sizes);
    const double *mean = SLOT_ARRAY(slot, trial) + gaussian_mean_at(sizes, k);
    double of_mean = 0, of_spread = 0;
    ROLLED_FOR (a, sizes->features) {
        const real *row = whitener_of(arrays, k) + diagonal_index(sizes->full, a) - a;
        double white_mean = 0;
        TEAM_ROLLED
        for (int b = sizes->full ? 0 : a; b <= a; b++) {
            double white_root = 0;
            TEAM_ROLLED
            for (int c = b; c <= a; c++)
                white_root += row[c] * prior.root[sizes->full ? packed_size(c) + b : a];
            white_mean += row[b] * mean[b];
            of_spread += white_root * white_root;
        }
        of_mean += white_mean * white_mean;
    }
    of_spread -= prior_points(slot, sizes) *
                 (log_scale_of(sizes, whitener_of(arrays, k), 1) + *prior.log_root);
    return slot->job->settings.prior.shrinkage * of_mean + (k < sizes->spreads ? of_spread : 0);
}

/* Once `trial` has its whiteners. The penalty is kept after the parameters. */
TEAM_SELDOM void note_penalty(const fit_slot *slot) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    double penalty = 0;
    TEAM_FOR (k, arrays.sizes.components)
        penalty += component_penalty(slot, &arrays, k);
    penalty = team_sum(penalty);
    if (team_leads())
        SLOT_ARRAY(slot, trial)[slot->job->layout.parameter_count] = penalty;
    team_sync();
}

#if MODEL_IS_PENALISED
TEAM_INLINE double model_penalty(const fit_slot *slot, const double *parameters) {
    return has_prior(slot) ? parameters[slot->job->layout.parameter_count] : 0;
}
#endif

#endif
