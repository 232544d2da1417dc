/* The score of Gaussian components. With n, m and S the count, the sum and the sum of squares of
 * y - mean that an E-step expects, and P the inverse of the covariance C:
 *
 *   mean        P m
 *   covariance  P (S - n C) P / 2, summed over the components and features that share it
 *
 * A prior adds to n, m and S as it does in an update. With C = L L', a mean's directions are the
 * columns of L, and a covariance's their symmetric products. */
#ifndef EMFIT_GAUSSIAN_SCORE_H
#define EMFIT_GAUSSIAN_SCORE_H

#include "kernels/mixtures/gaussian/prior.h"
#include "kernels/mixtures/shares_score.h"

typedef struct {
    int a, b; /* b <= a */
} feature_pair;

/* The features of a component's second moment. */
TEAM_INLINE feature_pair pair_of_moment(const gaussian_sizes *sizes, int moment) {
    feature_pair pair = {sizes->full ? 0 : moment, moment};
    TEAM_ROLLED
    while (pair.b > pair.a)
        pair.b -= ++pair.a;
    return pair;
}

TEAM_INLINE double *gaussian_sums_of(const fit_slot *slot, const gaussian_sizes *sizes, int k) {
    return SLOT_ARRAY(slot, statistics) + gaussian_moments_at(sizes, k);
}

/* An entry of L, from a factor whose diagonal is inverted. */
TEAM_INLINE double root_entry(const gaussian_sizes *sizes, const double *factor, int a, int b) {
    if (a == b)
        return 1 / factor[diagonal_index(sizes->full, a)];
    return sizes->full && b < a ? factor[packed_size(a) + b] : 0;
}

TEAM_INLINE void factor_spreads(const fit_slot *slot, const gaussian_arrays *arrays) {
    const gaussian_sizes *sizes = &arrays->sizes;
    const double *trial = SLOT_ARRAY(slot, trial);
    TEAM_FOR (k, sizes->spreads) {
        double *factor = factor_of(arrays, k);
        TEAM_ROLLED
        for (int a = 0; a < sizes->features; a++) {
            const double pivot = sizes->full
                                     ? cholesky_row(factor, trial + gaussian_spread_at(sizes, k), a)
                                     : trial[gaussian_variance_at(sizes, k, a)];
            factor[diagonal_index(sizes->full, a)] = 1 / sqrt(pivot);
        }
    }
    team_sync();
}

TEAM_INLINE void add_mean_directions(const fit_slot *slot, const gaussian_arrays *arrays) {
    const gaussian_sizes *sizes = &arrays->sizes;
    const double prior = has_prior(slot) ? slot->job->settings.prior.shrinkage : 0;
    TEAM_FOR (i, sizes->components * sizes->features) {
        const int k = i / sizes->features, b = i % sizes->features;
        const int first = gaussian_mean_at(sizes, k);
        if (is_held(slot->job, first + b))
            continue;
        double *direction = add_direction(slot, first + b, DIRECTION_FREE,
                                          *gaussian_sums_of(slot, sizes, k) + prior);
        TEAM_ROLLED
        for (int a = b; a < sizes->features; a++)
            direction[first + a] =
                is_held(slot->job, first + a) ? 0 : root_entry(sizes, factor_of(arrays, k), a, b);
    }
}

TEAM_INLINE void add_spread_directions(const fit_slot *slot, const gaussian_arrays *arrays) {
    const gaussian_sizes *sizes = &arrays->sizes;
    TEAM_FOR (i, sizes->spreads * sizes->spread_size) {
        const int k = i / sizes->spread_size, first = gaussian_spread_at(sizes, k);
        const int own = first + i % sizes->spread_size;
        if (is_held(slot->job, own))
            continue;
        const double count =
            sizes->tied ? slot_state(slot)->observations : *gaussian_sums_of(slot, sizes, k);
        double *direction = add_direction(
            slot, own, DIRECTION_FREE, count + (has_prior(slot) ? prior_points(slot, sizes) : 0));
        direction[own] = SLOT_ARRAY(slot, trial)[own];
        const double *factor = factor_of(arrays, k);
        const feature_pair columns = pair_of_moment(sizes, own - first);
        TEAM_ROLLED
        for (int moment = 0; sizes->full && moment < sizes->moments; moment++) {
            const feature_pair rows = pair_of_moment(sizes, moment);
            const double sum = root_entry(sizes, factor, rows.a, columns.a) *
                                   root_entry(sizes, factor, rows.b, columns.b) +
                               root_entry(sizes, factor, rows.a, columns.b) *
                                   root_entry(sizes, factor, rows.b, columns.a);
            direction[first + moment] = columns.a == columns.b ? sum / 2 : sum;
        }
    }
}

TEAM_INLINE void gaussian_directions(const fit_slot *slot) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    add_share_directions(slot, 0, sizes->components, slot->shape.mixture_size,
                         gaussian_sums_of(slot, sizes, 0), 1 + sizes->features + sizes->moments);
    factor_spreads(slot, &arrays);
    add_mean_directions(slot, &arrays);
    add_spread_directions(slot, &arrays);
    team_sync();
}

/* Leaves each spread's S - n C in place of the second moments of its first component. */
TEAM_INLINE void find_excesses(const fit_slot *slot, const gaussian_sizes *sizes) {
    const double *trial = SLOT_ARRAY(slot, trial);
    const double shrinkage = has_prior(slot) ? slot->job->settings.prior.shrinkage : 0;
    TEAM_FOR (i, sizes->spreads * sizes->moments) {
        const int spread = i / sizes->moments, moment = i % sizes->moments;
        const feature_pair pair = pair_of_moment(sizes, moment);
        const double own =
            trial[gaussian_spread_at(sizes, spread) + (sizes->spherical ? 0 : moment)];
        double excess = has_prior(slot) ? prior_arrays_of(slot, sizes).scale[moment] -
                                              prior_points(slot, sizes) * own
                                        : 0;
        TEAM_ROLLED
        for (int k = spread; k < (sizes->tied ? sizes->components : spread + 1); k++) {
            const double *sums = gaussian_sums_of(slot, sizes, k);
            const double *mean = trial + gaussian_mean_at(sizes, k);
            excess += sums[1 + sizes->features + moment] - sums[0] * own +
                      shrinkage * mean[pair.a] * mean[pair.b];
        }
        gaussian_sums_of(slot, sizes, spread)[1 + sizes->features + moment] = excess;
    }
}

/* An entry of W M W', or of W' M W, for a whitener W. Applying P = 2 W'W at once would lose twice
 * as many digits to correlated features. */
TEAM_INLINE double whitened_entry(const gaussian_sizes *sizes, const real *whitener,
                                  const double *matrix, feature_pair pair, bool transposed) {
    if (!sizes->full)
        return matrix[pair.a] * whitener[pair.a] * whitener[pair.a];
    double sum = 0;
    TEAM_ROLLED
    for (int c = transposed ? pair.a : 0; c < (transposed ? sizes->features : pair.a + 1); c++) {
        TEAM_ROLLED
        for (int d = transposed ? pair.b : 0; d < (transposed ? sizes->features : pair.b + 1); d++)
            sum += whitener[packed_index(pair.a, c)] * matrix[packed_index(c, d)] *
                   whitener[packed_index(pair.b, d)];
    }
    return sum;
}

TEAM_INLINE void score_means(const fit_slot *slot, const gaussian_arrays *arrays, double *score) {
    const gaussian_sizes *sizes = &arrays->sizes;
    const double shrinkage = has_prior(slot) ? slot->job->settings.prior.shrinkage : 0;
    TEAM_FOR (k, sizes->components) {
        const double *sums = gaussian_sums_of(slot, sizes, k) + 1;
        const double *mean = SLOT_ARRAY(slot, trial) + gaussian_mean_at(sizes, k);
        double *own = score + gaussian_mean_at(sizes, k);
        TEAM_ROLLED
        for (int a = 0; a < sizes->features; a++) {
            const real *row = whitener_of(arrays, k) + diagonal_index(sizes->full, a) - a;
            double white = own[a] = 0;
            TEAM_ROLLED
            for (int b = sizes->full ? 0 : a; b <= a; b++)
                white += row[b] * (sums[b] - shrinkage * mean[b]);
            TEAM_ROLLED
            for (int b = sizes->full ? 0 : a; b <= a; b++)
                own[b] += 2 * row[b] * white;
        }
    }
}

/* The excesses go to the factors' places and back. A covariance stands for two entries. */
TEAM_INLINE void score_spreads(const fit_slot *slot, const gaussian_arrays *arrays, double *score) {
    const gaussian_sizes *sizes = &arrays->sizes;
    TEAM_ROLLED
    for (int back = 0; back < 2; back++) {
        TEAM_FOR (i, sizes->spreads * sizes->moments) {
            const int k = i / sizes->moments, moment = i % sizes->moments;
            double *excess = gaussian_sums_of(slot, sizes, k) + 1 + sizes->features;
            double *white = factor_of(arrays, k);
            (back ? excess : white)[moment] =
                whitened_entry(sizes, whitener_of(arrays, k), back ? white : excess,
                               pair_of_moment(sizes, moment), back);
        }
        team_sync();
    }
    TEAM_FOR (i, sizes->spreads * sizes->spread_size) {
        const int k = i / sizes->spread_size, own = i % sizes->spread_size;
        const feature_pair pair = pair_of_moment(sizes, own);
        double sum = 0;
        TEAM_ROLLED
        for (int moment = own; moment < (sizes->spherical ? sizes->moments : own + 1); moment++)
            sum += gaussian_sums_of(slot, sizes, k)[1 + sizes->features + moment];
        score[gaussian_spread_at(sizes, k) + own] = (pair.a == pair.b ? 2 : 4) * sum;
    }
}

TEAM_INLINE void gaussian_score(const fit_slot *slot, double *score) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    score_shares(slot, 0, sizes->components, gaussian_sums_of(slot, sizes, 0),
                 1 + sizes->features + sizes->moments, score);
    find_excesses(slot, sizes);
    team_sync();
    score_means(slot, &arrays, score);
    score_spreads(slot, &arrays, score);
    team_sync();
}

#endif
