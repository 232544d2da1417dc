/* Turns log-densities, one for each component, into responsibilities.
 *
 * The largest density is factored out. Its exponential is then 1, so the first component takes its
 * place and K components need only K - 1 exponentials. The normalisers lie between 1 and K, so many
 * can be multiplied before one logarithm is taken. */
#ifndef EMFIT_MATH_RESPONSIBILITY_H
#define EMFIT_MATH_RESPONSIBILITY_H

/* The lanes' values for each component: across a tile's columns, or in registers. */
typedef struct {
    lanes *values;
    int stride, components;
} component_row;

TEAM_INLINE component_row row_of_columns(real *columns, int i, int components) {
    const component_row row = {lanes_at(columns + i), TILE_STRIDE * sizeof(real) / sizeof(lanes),
                               components};
    return row;
}

/* The number of the first component that has each lane's largest value. */
TEAM_INLINE lanes largest_component(component_row row, lanes *largest) {
    lanes top = row.values[0], which = lanes_of(0), number = which;
    for (int k = 1; k < row.components; k++) {
        const lanes value = row.values[k * row.stride];
        number += 1;
        which = lanes_select(value > top, number, which);
        top = lanes_max(value, top);
    }
    *largest = top;
    return which;
}

/* Leaves the leading component's number first, and the others' log-ratios to it after that. Returns
 * the leading log-density. */
TEAM_INLINE lanes factor_out_largest(component_row row) {
    lanes top, number = lanes_of(0);
    const lanes which = largest_component(row, &top), first = row.values[0];
    for (int k = 1; k < row.components; k++) {
        lanes *entry = row.values + k * row.stride;
        number += 1;
        *entry =
            lanes_max(lanes_select(which == number, first, *entry) - top, lanes_of(REAL_LOG_FLOOR));
    }
    row.values[0] = which;
    return top;
}

/* A loop of its own, since nothing stays in a register across the library's call. */
TEAM_INLINE void exponentiate_ratios(real *columns, int count, int components) {
    for (int k = 1; k < components; k++) {
        real *column = columns + k * TILE_STRIDE;
        LANES_FOR (i, count)
            lanes_store(column + i, lanes_exp(lanes_load(column + i)));
    }
}

/* Shares each point's weight among the components, back in their own places. Returns the
 * normaliser, or 1 for a point without weight. */
TEAM_INLINE lanes share_out(component_row row, lanes weight) {
    lanes total = lanes_of(1), number = lanes_of(0);
    for (int k = 1; k < row.components; k++)
        total += row.values[k * row.stride];
    const lanes which = row.values[0], leading = weight / total;
    lanes first = leading;
    for (int k = 1; k < row.components; k++) {
        const lanes share = row.values[k * row.stride] * leading;
        number += 1;
        const lane_mask leads = which == number;
        first = lanes_select(leads, share, first);
        row.values[k * row.stride] = lanes_select(leads, leading, share);
    }
    row.values[0] = first;
    return lanes_select(weight > 0, total, lanes_of(1));
}

TEAM_INLINE lanes responsibilities_for(real *columns, const real *weight, int count, bool weighted,
                                       int components) {
    lanes loglik = lanes_of(0);
    LANES_FOR (i, count)
        loglik +=
            lanes_load(weight + i) * factor_out_largest(row_of_columns(columns, i, components));
    exponentiate_ratios(columns, count, components);
    const int bits_per_factor = components <= 8 ? 3 : 12;
    const int span = TEAM_LANES * (weighted ? 1 : (REAL_MAX_EXPONENT - 1) / bits_per_factor);
    for (int first = 0; first < count; first += span) {
        lanes product = lanes_of(1);
        for (int i = first; i < min_int(count, first + span); i += TEAM_LANES)
            product *= share_out(row_of_columns(columns, i, components), lanes_load(weight + i));
        loglik += lanes_log(product) * (weighted ? lanes_load(weight + first) : lanes_of(1));
    }
    return loglik;
}

/* Replaces a tile's log-densities with responsibilities times the points' weights, and returns the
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
