/* Turns a tile of log-densities, a column per component, into responsibilities.
 *
 * The largest density is factored out. Its exponential is then 1, so the first component takes its
 * column and K components need only K - 1 exponentials. The normalisers lie between 1 and K, so
 * many can be multiplied before one logarithm is taken. */
#ifndef EMFIT_MATH_RESPONSIBILITY_H
#define EMFIT_MATH_RESPONSIBILITY_H

/* The number of the first column that holds each lane's largest value. */
TEAM_INLINE lanes largest_column(const real *row, int columns, lanes *largest) {
    lanes top = lanes_load(row), which = lanes_of(0), number = which;
    for (int k = 1; k < columns; k++) {
        const lanes value = lanes_load(row + k * TILE_STRIDE);
        number += 1;
        which = lanes_select(value > top, number, which);
        top = lanes_max(value, top);
    }
    *largest = top;
    return which;
}

/* Leaves the leading component's number in column 0 and the others' log-ratios to it after that.
 * Returns the weighted sum of the leading log-densities. */
TEAM_INLINE lanes factor_out_largest(real *columns, const real *weight, int count, int components) {
    lanes sum = lanes_of(0);
    LANES_FOR (i, count) {
        lanes top, number = lanes_of(0);
        const lanes which = largest_column(columns + i, components, &top);
        const lanes first = lanes_load(columns + i);
        for (int k = 1; k < components; k++) {
            real *entry = columns + k * TILE_STRIDE + i;
            number += 1;
            const lanes ratio = lanes_select(which == number, first, lanes_load(entry)) - top;
            lanes_store(entry, lanes_max(ratio, lanes_of(REAL_LOG_FLOOR)));
        }
        lanes_store(columns + i, which);
        sum += lanes_load(weight + i) * top;
    }
    return sum;
}

/* Shares each point's weight among the components, back in their own columns. Returns the sum of
 * the density ratios. */
TEAM_INLINE lanes share_out(real *row, lanes weight, int components) {
    lanes total = lanes_of(1), number = lanes_of(0);
    for (int k = 1; k < components; k++)
        total += lanes_load(row + k * TILE_STRIDE);
    const lanes which = lanes_load(row), leading = weight / total;
    lanes first = leading;
    for (int k = 1; k < components; k++) {
        const lanes share = lanes_load(row + k * TILE_STRIDE) * leading;
        number += 1;
        const lane_mask leads = which == number;
        first = lanes_select(leads, share, first);
        lanes_store(row + k * TILE_STRIDE, lanes_select(leads, leading, share));
    }
    lanes_store(row, first);
    return total;
}

TEAM_INLINE lanes responsibilities_for(real *columns, const real *weight, int count, bool weighted,
                                       int components) {
    lanes loglik = factor_out_largest(columns, weight, count, components);
    for (int k = 1; k < components; k++) {
        real *column = columns + k * TILE_STRIDE;
        LANES_FOR (i, count)
            lanes_store(column + i, lanes_exp(lanes_load(column + i)));
    }
    const int bits_per_factor = components <= 8 ? 3 : 12;
    const int span = TEAM_LANES * (weighted ? 1 : (REAL_MAX_EXPONENT - 1) / bits_per_factor);
    for (int first = 0; first < count; first += span) {
        lanes product = lanes_of(1);
        for (int i = first; i < min_int(count, first + span); i += TEAM_LANES) {
            const lanes own = lanes_load(weight + i);
            product *= lanes_select(own > 0, share_out(columns + i, own, components), lanes_of(1));
        }
        loglik += lanes_log(product) * (weighted ? lanes_load(weight + first) : lanes_of(1));
    }
    return loglik;
}

/* Replaces the log-densities with responsibilities times the points' weights, and returns the
 * lanes' shares of the log-likelihood. Unless `weighted`, each weight is 1 or 0. */
TEAM_FUNCTION lanes tile_responsibilities(real *columns, const real *weight, int count,
                                          bool weighted, int components) {
    if (components == 2)
        return responsibilities_for(columns, weight, count, weighted, 2);
    if (components == 3)
        return responsibilities_for(columns, weight, count, weighted, 3);
    return responsibilities_for(columns, weight, count, weighted, components);
}

#endif
