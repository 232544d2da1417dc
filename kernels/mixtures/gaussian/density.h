/* From parameters to the coefficients that a pass reads. */
#ifndef EMFIT_GAUSSIAN_DENSITY_H
#define EMFIT_GAUSSIAN_DENSITY_H

#include "kernels/engine/prediction.h"
#include "kernels/math/cholesky.h"
#include "kernels/math/normal.h"
#include "kernels/mixtures/gaussian/missing.h"
#include "kernels/mixtures/gaussian/prior.h"

/* Whether `variance`, what is left of a feature's `own` given the features before it, is lost in
 * rounding: of the subtraction, or of values near `mean`, in the slot or as the caller gave them.
 */
TEAM_INLINE bool is_singular(const fit_slot *slot, int feature, double variance, double own,
                             double mean) {
    const double least_share = 32 * REAL_EPSILON + 1000 * DBL_EPSILON;
    const double origin = SLOT_ARRAY(slot, centre)[feature] / SLOT_ARRAY(slot, scale)[feature];
    const double resolution = 2 * (REAL_EPSILON * fabs(mean) + DBL_EPSILON * fabs(origin));
    const double least = is_predicting(slot) ? DBL_MIN : REAL_TINY; /* unscaled, or scaled */
    return !(variance > least_share * own + resolution * resolution + least);
}

TEAM_INLINE fit_fault singular_fault(const fit_slot *slot, int feature) {
    const bool constant = SLOT_ARRAY(slot, spread)[feature] == 0;
    if (slot->shape.covariance == COVARIANCE_SPHERICAL && slot->shape.features > 1)
        return fault_of(EMFIT_REASON_SINGULAR, -1);
    return fault_of(constant ? EMFIT_REASON_CONSTANT : EMFIT_REASON_SINGULAR, feature);
}

/* Leaves the inverse Cholesky factor of component k's covariance in `factor`. One thread. Unless
 * the mean lies `among_data`, its size says nothing of their rounding. */
TEAM_INLINE fit_fault invert_spread(const fit_slot *slot, const gaussian_sizes *sizes,
                                    const double *parameters, int k, bool among_data,
                                    double *factor) {
    for (int a = 0; a < sizes->features; a++) {
        const double own = parameters[gaussian_variance_at(sizes, k, a)];
        const double pivot =
            sizes->full ? cholesky_row(factor, parameters + gaussian_spread_at(sizes, k), a) : own;
        if (is_singular(slot, a, pivot, own,
                        among_data ? parameters[gaussian_mean_at(sizes, k) + a] : 0))
            return singular_fault(slot, a);
        factor[diagonal_index(sizes->full, a)] = 1 / sqrt(pivot);
    }
    if (sizes->full)
        cholesky_invert(factor, sizes->features);
    return 0;
}

/* Makes the coefficients of `trial`. Only the spreads from `first` up to `end` have changed. */
TEAM_FUNCTION fit_fault prepare_densities(const fit_slot *slot, int first, int end,
                                          bool among_data) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    const double *parameters = SLOT_ARRAY(slot, trial);
    fit_fault fault = 0;
    TEAM_FOR (i, min_int(end, sizes->spreads) - first) {
        const int k = first + i;
        double *factor = arrays.factors + k * sizes->moments;
        const fit_fault own = invert_spread(slot, sizes, parameters, k, among_data, factor);
        for (int m = 0; m < sizes->moments && !own; m++)
            whitener_of(&arrays, k)[m] = (real)(SQRT_HALF * factor[m]);
        if (has_holes(slot) && !own)
            prepare_for_holes(&arrays, k);
        fault = max_int(fault, own);
    }
    TEAM_FOR (k, sizes->components) {
        if (!(parameters[k] > 0))
            fault = max_int(fault, fault_of(EMFIT_REASON_SMALL_COMPONENT, -1));
    }

    fault = team_max_int(fault);
    team_sync();
    if (fault)
        return fault;
    TEAM_FOR (k, sizes->components)
        arrays.log_scale[k] = log_scale_of(sizes, whitener_of(&arrays, k), parameters[k]);
    TEAM_FOR (i, sizes->components * sizes->features)
        arrays.means[i] = (real)parameters[gaussian_mean_at(sizes, 0) + i];
    team_sync();
    if (has_prior(slot))
        note_penalty(slot);
    return 0;
}

#endif
