/* Factors a problem's own design as it is loaded. Each tile of [A y] is folded into the triangle
 * [R z; 0 s] by Householder reflections, so A'A, which would square the condition number, is never
 * formed, and s^2 is the least residual sum with nothing cancelled. */
#ifndef EMFIT_LINEAR_OWN_DESIGN_H
#define EMFIT_LINEAR_OWN_DESIGN_H

#include "kernels/models/linear/gather.h"

/* Reflections go in pairs, which halves the stores. For each of a pair, `multiples` has what every
 * later column loses of its column, and `sums` has their products with it. */
typedef struct {
    double *scratch, *multiples, *sums;
    int count, stride;
    /* Memory is as slow as the arithmetic, so the next tile comes while this one is folded. */
    address_range coming;
} folding;

/* Applies the pair of reflections at the column `done` to `width` columns, and sums their products
 * with the columns `next` and `last`, which may be among them. */
TEAM_INLINE void reflect_columns(folding *fold, int done, int next, int last, int first,
                                 int width) {
    const double *mirrors = fold->scratch + done * TILE_STRIDE;
    double *columns = fold->scratch + first * TILE_STRIDE, multiples[2][COLUMNS_AT_ONCE];
    lanes sums[COLUMNS_AT_ONCE] = ALL_ZEROS, last_sums[COLUMNS_AT_ONCE] = ALL_ZEROS;
    UNROLLED_FOR (k, width) {
        multiples[0][k] = fold->multiples[first + k];
        multiples[1][k] = fold->multiples[fold->stride + first + k];
    }
    const int count = fold->count;
    const bool is_coming = fold->coming.next < fold->coming.end;
    const uintptr_t ahead = is_coming ? fold->coming.next : (uintptr_t)columns;
    fold->coming.next += count * sizeof(double);
    TEAM_ROLLED
    LANES_FOR (i, count) {
        team_prefetch(ahead + i * sizeof(double));
        const lanes one = lanes_load(mirrors + i), other = lanes_load(mirrors + TILE_STRIDE + i);
        lanes values[COLUMNS_AT_ONCE];
        UNROLLED_FOR (k, width) {
            values[k] = lanes_load(columns + k * TILE_STRIDE + i) - multiples[0][k] * one -
                        multiples[1][k] * other;
            lanes_store(columns + k * TILE_STRIDE + i, values[k]);
        }
        const lanes partner = lanes_load(fold->scratch + next * TILE_STRIDE + i);
        const lanes last_partner = lanes_load(fold->scratch + last * TILE_STRIDE + i);
        UNROLLED_FOR (k, width) {
            sums[k] += partner * values[k];
            last_sums[k] += last_partner * values[k];
        }
    }
    team_add_each(fold->sums + first, sums, width);
    team_add_each(fold->sums + fold->stride + first, last_sums, width);
}

/* It takes a diagonal entry of the triangle from `before` to `after`. */
typedef struct {
    double before, after, shrink, share;
} reflection;

TEAM_INLINE reflection reflection_of(double before, double square) {
    const double after = sqrt(before * before + square);
    const reflection made = {before, after, after == 0 ? 0 : 1 / after,
                             after == 0 ? 0 : 1 / (before + after)};
    return made;
}

/* Updates a later entry of the reflection's row, and returns that column's multiple. */
TEAM_INLINE double reflect_entry(reflection by, double *entry, double sum) {
    const double old = *entry;
    *entry = (by.before * old + sum) * by.shrink;
    return (old + *entry) * by.share;
}

/* Makes the reflections of the columns j and j + 1, while it applies the pair before them. */
TEAM_INLINE void fold_pair(folding *fold, double *triangle, int j, int columns) {
    const int done = max_int(j - 2, 0), stride = fold->stride;
    double *row = triangle + j * stride, *sums = fold->sums, *multiples = fold->multiples;
    reflect_columns(fold, done, j, j + 1, j, 2);
    team_sync();
    const reflection first = reflection_of(row[j], sums[j]);
    team_sync();
    if (team_leads()) {
        row[j] = first.after;
        multiples[j + 1] = reflect_entry(first, row + j + 1, sums[j + 1]);
        multiples[stride + j + 1] = sums[j + 1] = sums[stride + j + 1] = 0;
    }
    team_sync();
    reflect_columns(fold, j, j, j + 1, j + 1, 1);
    int k = j + 2;
    for (; k + COLUMNS_AT_ONCE <= columns; k += COLUMNS_AT_ONCE)
        reflect_columns(fold, done, j, j + 1, k, COLUMNS_AT_ONCE);
    if (k + 2 <= columns)
        reflect_columns(fold, done, j, j + 1, k, 2);
    if (columns % 2 == 1)
        reflect_columns(fold, done, j, j + 1, columns - 1, 1);
    team_sync();
    const reflection second = reflection_of(row[stride + j + 1], sums[stride + j + 1]);
    const double overlap = sums[j + 1];
    team_sync();
    TEAM_FOR (later, columns - j - 2) {
        const int column = j + 2 + later;
        const double lost = reflect_entry(first, row + column, sums[column]);
        multiples[column] = lost;
        multiples[stride + column] =
            reflect_entry(second, row + stride + column, sums[stride + column] - lost * overlap);
        sums[column] = sums[stride + column] = 0;
    }
    if (team_leads())
        row[stride + j + 1] = second.after;
    team_sync();
}

TEAM_FUNCTION void fold_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile) {
    const int columns = slot->shape.unknowns + 1, stride = linear_stride(columns);
    folding fold = {slot->scratch,
                    LINEAR_WORK(slot, multiples),
                    LINEAR_WORK(slot, sums),
                    rows_in_tile(tile),
                    stride,
                    next_tile_of_design(slot, state, tile)};
    double *triangle = LINEAR_WORK(slot, triangle);
    if (tile->first_place == 0)
        clear_vector(triangle, stride * stride);
    clear_vector(fold.sums, 2 * stride);
    clear_vector(fold.multiples, 2 * stride);
    gather_tile(slot, state, tile);
    for (int j = 0; j + 1 < columns; j += 2)
        fold_pair(&fold, triangle, j, columns);
    if (columns % 2 == 1) {
        const int last = columns - 1;
        double *corner = triangle + last * (stride + 1);
        reflect_columns(&fold, last - 2, last, last, last, 1);
        team_sync();
        if (team_leads())
            *corner = sqrt(*corner * *corner + fold.sums[last]);
        team_sync();
    }
}

/* Names the first column with a value that is not finite, if there is one. */
TEAM_FUNCTION fit_fault find_bad_column(const fit_slot *slot, const fit_state *state) {
    fit_fault fault = 0;
    for (int j = 0; j < slot->shape.unknowns; j++) {
        const input_column column = column_of(slot, state, ARRAY_ROW_INPUT, j);
        TEAM_FOR (row, state->rows) {
            if (!is_finite(value_at(&column, row)))
                fault = max_int(fault, fault_of(EMFIT_REASON_BAD_DESIGN, j));
        }
    }
    return team_max_int(fault);
}

/* Sound pivots do not rule out a dependence that runs through many columns. Solving R'x = b, with
 * each b the sign that makes x larger, shows the first column at which the inverse is vast. */
TEAM_FUNCTION fit_fault check_condition(const fit_slot *slot) {
    const double most_growth = 1e13;
    double *x = LINEAR_WORK(slot, sums);
    clear_vector(x, stride_of(slot));
    TEAM_ROLLED
    for (int j = 0; j < rules_of(slot)->free; j++) {
        const int place = shared_indices(slot, LINEAR_ORDER)[j];
        const double *column = LINEAR_WORK(slot, factor) + place * stride_of(slot);
        team_sync();
        const double known = dot_product(column, x, j);
        const double next = -(known + copysign(1.0, known)) / column[j];
        if (!(fabs(next) < most_growth))
            return fault_of(EMFIT_REASON_RANK_DEFICIENT, place);
        if (team_leads())
            x[j] = next;
    }
    team_sync();
    return 0;
}

/* Gives the triangle unit columns, and copies out R and z. Returns a fault that names the first
 * free column that depends on those before it, or that the squares overflowed. */
TEAM_FUNCTION fit_fault unpack_triangle(const fit_slot *slot) {
    const int columns = slot->shape.unknowns, stride = stride_of(slot);
    const int wider = linear_stride(columns + 1), free = rules_of(slot)->free;
    const int *order = shared_indices(slot, LINEAR_ORDER);
    double *triangle = LINEAR_WORK(slot, triangle), *factor = LINEAR_WORK(slot, factor);
    double *lengths = LINEAR_WORK(slot, lengths), *target = LINEAR_WORK(slot, target);
    double *squares = LINEAR_WORK(slot, sums);
    clear_vector(factor, stride * stride);
    VECTOR_FOR (j, stride) {
        const int rows = min_int(columns, j + TEAM_LANES);
        lanes square = lanes_of(0);
        for (int i = 0; i < rows; i++)
            square += lanes_load(triangle + i * wider + j) * lanes_load(triangle + i * wider + j);
        lanes_store(squares + j, square);
    }
    team_sync();
    fit_fault fault = 0;
    TEAM_FOR (j, columns) {
        const double square = squares[j], length = square > 0 ? sqrt(square) : 1,
                     shrink = 1 / length;
        double *column = factor + order[j] * stride;
        for (int i = 0; i <= j; i++)
            column[i] = triangle[i * wider + j] *= shrink;
        lengths[order[j]] = length;
        target[j] = triangle[j * wider + columns];
        if (!is_finite(square))
            fault = max_int(fault, fault_of(EMFIT_REASON_BAD_DESIGN, order[j]));
        else if (j < free && !(column[j] > LINEAR_LEAST_PIVOT))
            fault = max_int(fault, fault_of(EMFIT_REASON_RANK_DEFICIENT, order[j]));
    }
    team_sync();
    fault = team_max_int(fault);
    return fault ? fault : check_condition(slot);
}

#endif
