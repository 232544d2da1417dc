/* The missing values of a row, given the others and a component with a covariance matrix. With
 * P = W'W for its whitener W, M the row's holes and O the rest, they have
 *
 *   mean        mean_M - inverse(P_MM) P_MO (y_O - mean_O)
 *   covariance  inverse(P_MM) / 2
 *
 * The density of y_O is that of the row with this mean filled in, over sqrt(det P_MM). So the
 * matrix to factor is only as large as the holes are many, and a pattern's rows share it. Threads
 * take equal parts of the list of incomplete rows. */
#ifndef EMFIT_GAUSSIAN_CONDITIONAL_H
#define EMFIT_GAUSSIAN_CONDITIONAL_H

#include "kernels/math/cholesky.h"
#include "kernels/mixtures/gaussian/arrays.h"
#include "kernels/mixtures/gaussian/patterns.h"

/* One thread's memory, of gaussian_filler_size. */
typedef struct {
    double
        *sums; /* of the rows' inverse(P_MM) by their shares, as a packed matrix of all features */
    double *inverse; /* of P_MM */
    double *pulls;   /* P_MO (y_O - mean_O) */
    int *holes;
} filler;

TEAM_INLINE int count_fillers(const gaussian_sizes *sizes) {
    return min_int(TEAM_THREADS, gaussian_most_fillers(sizes));
}

TEAM_INLINE filler filler_at(const fit_slot *slot, const gaussian_sizes *sizes, int slice,
                             int index) {
    filler own;
    own.sums = hole_room(slot, slice) + index * gaussian_filler_size(sizes);
    own.inverse = own.sums + sizes->moments;
    own.pulls = own.inverse + sizes->moments;
    own.holes = (int *)(own.pulls + sizes->features);
    return own;
}

TEAM_INLINE int find_holes(const real *point, int features, int *holes) {
    int count = 0;
    TEAM_ROLLED
    for (int a = 0; a < features; a++) {
        holes[count] = a;
        count += isnan(point[a * TILE_STRIDE]) ? 1 : 0;
    }
    return count;
}

/* Returns -log(det P_MM) / 2, if that is `wanted`. */
TEAM_INLINE double invert_for_holes(const filler *own, int count, const double *precision,
                                    bool wanted) {
    double sum = 0, product = 1;
    TEAM_ROLLED
    for (int s = 0; s < count; s++) {
        double *row = own->inverse + packed_size(s);
        TEAM_ROLLED
        for (int t = 0; t <= s; t++)
            row[t] = precision[packed_size(own->holes[s]) + own->holes[t]];
        const double pivot = cholesky_row(own->inverse, own->inverse, s);
        row[s] = 1 / sqrt(max_double(pivot, DBL_EPSILON * row[s]));
        product *= row[s];
        if (wanted && (s == count - 1 || product < 1e-100 || product > 1e100)) {
            sum += log(product);
            product = 1;
        }
    }
    cholesky_invert(own->inverse, count);
    cholesky_square(own->inverse, count);
    return sum;
}

TEAM_INLINE void fill_point(const filler *own, int count, const double *precision, const real *mean,
                            int features, real *point) {
    TEAM_ROLLED
    for (int s = 0; s < count; s++)
        point[own->holes[s] * TILE_STRIDE] = mean[own->holes[s]];
    TEAM_ROLLED
    for (int s = 0; s < count; s++) {
        double pull = 0;
        TEAM_ROLLED
        for (int b = 0; b < features; b++)
            pull += precision[packed_index(own->holes[s], b)] * (point[b * TILE_STRIDE] - mean[b]);
        own->pulls[s] = pull;
    }
    TEAM_ROLLED
    for (int s = 0; s < count; s++) {
        double value = mean[own->holes[s]];
        TEAM_ROLLED
        for (int t = 0; t < count; t++)
            value -= own->inverse[packed_index(s, t)] * own->pulls[t];
        point[own->holes[s] * TILE_STRIDE] = (real)value;
    }
}

TEAM_INLINE void add_inverse(const filler *own, int count, double share) {
    const double *entry = own->inverse;
    TEAM_ROLLED
    for (int s = 0; s < count; s++) {
        TEAM_ROLLED
        for (int t = 0; t <= s; t++)
            own->sums[packed_size(own->holes[s]) + own->holes[t]] += share * *entry++;
    }
}

/* Puts component k's conditional means in the holes of the filled copy, whose other values must be
 * in place. With `shares` it makes the fillers' sums. Without, it sets the incomplete rows' entries
 * in `corrections` to their densities' term in P_MM. */
TEAM_SELDOM void fill_conditionally(const fit_slot *slot, const data_tile *tile, int k,
                                    const real *shares, real *corrections) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const int features = arrays.sizes.features, fillers = count_fillers(&arrays.sizes);
    const uint16_t *list = incomplete_rows(slot, tile);
    const double *precision = factor_of(&arrays, k);
    real *filled = hole_column(slot, tile->slice.index, 0);
    team_sync();
    TEAM_FOR (index, fillers) {
        const filler own = filler_at(slot, &arrays.sizes, tile->slice.index, index);
        TEAM_ROLLED
        for (int i = 0; shares && i < arrays.sizes.moments; i++)
            own.sums[i] = 0;
        const int end = 1 + list[0] * (index + 1) / fillers;
        TEAM_ROLLED
        for (int i = 1 + list[0] * index / fillers; i < end;) {
            const int count = find_holes(tile->x + list[i] % NEW_PATTERN, features, own.holes);
            const double correction = invert_for_holes(&own, count, precision, !shares);
            double share = 0;
            TEAM_ROLLED
            do {
                const int place = list[i] % NEW_PATTERN;
                fill_point(&own, count, precision, arrays.means + k * features, features,
                           filled + place);
                if (shares)
                    share += shares[place];
                else
                    corrections[place] = (real)correction;
            } while (++i < end && list[i] < NEW_PATTERN);
            if (shares)
                add_inverse(&own, count, share);
        }
    }
    team_sync();
}

/* Adds the conditional covariances in the fillers' sums to component k's second moments. Each row
 * of the whitener is a direction, and the part of its variance that they make up is tallied. */
TEAM_SELDOM void add_conditional_covariances(const fit_slot *slot, int slice, int k,
                                             double *second) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    double *sums = filler_at(slot, sizes, slice, 0).sums;
    TEAM_FOR (i, sizes->moments) {
        TEAM_ROLLED
        for (int index = 1; index < count_fillers(sizes); index++)
            sums[i] += filler_at(slot, sizes, slice, index).sums[i];
        second[i] += sums[i] / 2;
    }
    team_sync();
    TEAM_FOR (a, sizes->features) {
        const real *direction = whitener_of(&arrays, k) + packed_size(a);
        double unseen = 0;
        TEAM_ROLLED
        for (int b = 0; b <= a; b++) {
            const double *row = sums + packed_size(b);
            double image = row[b] * direction[b] / 2;
            TEAM_ROLLED
            for (int c = 0; c < b; c++)
                image += row[c] * direction[c];
            unseen += 2 * image * direction[b];
        }
        hole_tallies(slot, slice)[tally_at(slot, TALLY_UNSEEN, k, a)] += unseen;
    }
    team_sync();
}

#endif
