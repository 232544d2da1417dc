/* Factors a problem's own design as it is loaded. Each tile of [A y] is folded into the triangle
 * [R z; 0 s] by Householder reflections, so A'A, which would square the condition number, is never
 * formed, and s^2 is the least residual sum with nothing cancelled. */
#ifndef EMFIT_LINEAR_OWN_DESIGN_H
#define EMFIT_LINEAR_OWN_DESIGN_H

#include "kernels/models/linear/arrays.h"

/* A CPU thread takes enough rows to fill a vector of each scratch column. */
enum { ROWS_AT_ONCE = TEAM_LANES / TEAM_THREADS };

/* Asks for a part of the rows from `row` on, if the design is dense in float64. Those past the
 * problem's end are the next problem's. */
TEAM_INLINE void prefetch_rows(const fit_slot *slot, const input_column *design, int row, int part,
                               int doubles) {
    const int64_t first = design->view.origin + row * design->step + (int64_t)part * doubles;
    if (design->view.type == EMFIT_FLOAT64 && design->step == slot->shape.unknowns)
        team_prefetch((uintptr_t)design->view.data + first * sizeof(double),
                      doubles * (int)sizeof(double));
}

/* Padding repeats the last row, with weight 0. */
TEAM_INLINE void gather_rows(const fit_slot *slot, const data_tile *tile, input_column design) {
    const int *order = shared_indices(slot, LINEAR_ORDER), columns = slot->shape.unknowns;
    double *scratch = slot->scratch;
    TEAM_FOR (group, tile->count / ROWS_AT_ONCE) {
        const int first = group * ROWS_AT_ONCE;
        int64_t offsets[ROWS_AT_ONCE];
        double weights[ROWS_AT_ONCE];
        UNROLLED_FOR (i, ROWS_AT_ONCE) {
            const int row = min_int(tile->first_place + first + i, tile->slice.end_row - 1);
            offsets[i] = row * design.step;
            weights[i] = tile->weight[first + i] * whitening_at(slot, row);
            scratch[columns * TILE_STRIDE + first + i] = weights[i] * tile->x[first + i];
        }
        for (int position = 0; position < columns; position++) {
            const int64_t column = order[position] * design.view.stride[2];
            UNROLLED_FOR (i, ROWS_AT_ONCE)
                scratch[position * TILE_STRIDE + first + i] =
                    weights[i] * view_read(&design.view, offsets[i] + column);
        }
    }
}

TEAM_FUNCTION void gather_in_full(const fit_slot *slot, const fit_state *state,
                                  const data_tile *tile) {
    for (int position = 0; position <= slot->shape.unknowns; position++) {
        const bool is_data = position == slot->shape.unknowns;
        const input_column column =
            column_of(slot, state, is_data ? ARRAY_VALUES : ARRAY_ROW_INPUT,
                      is_data ? 0 : shared_indices(slot, LINEAR_ORDER)[position]);
        const double shrink = is_data ? 1 / *SLOT_ARRAY(slot, scale) : 1;
        double *raw = LINEAR_WORK(slot, raw);
        TEAM_FOR (row, tile->first_place + tile->count)
            raw[row] = row < state->rows ? shrink * value_at(&column, row) : 0;
        whiten_in_full(slot, tile, scratch_column(slot, position));
    }
}

/* Puts the tile's whitened [A y] in the scratch columns. */
TEAM_FUNCTION void gather_tile(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    const input_column design = column_of(slot, state, ARRAY_ROW_INPUT, 0);
    /* The commonest type gets a copy of the loop without the choice of type in it. */
    if (has_full_noise(slot->shape))
        gather_in_full(slot, state, tile);
    else if (design.view.type == EMFIT_FLOAT64) // NOLINT(bugprone-branch-clone)
        gather_rows(slot, tile, design);
    else
        gather_rows(slot, tile, design);
    team_sync();
}

/* Takes multiples of the column `done` from `width` columns, and sums their products with the
 * column `next`, which may be the first of them. */
TEAM_INLINE void reflect_columns(const fit_slot *slot, int count, int done, int next, int first,
                                 int width) {
    const double *mirror = scratch_column(slot, done), *ahead = scratch_column(slot, next);
    double *columns = scratch_column(slot, first), multiples[COLUMNS_AT_ONCE];
    lanes sums[COLUMNS_AT_ONCE] = ALL_ZEROS;
    UNROLLED_FOR (k, width)
        multiples[k] = LINEAR_WORK(slot, multiples)[first + k];
    TEAM_ROLLED
    LANES_FOR (i, count) {
        const lanes taken = lanes_load(mirror + i);
        lanes values[COLUMNS_AT_ONCE];
        UNROLLED_FOR (k, width) {
            values[k] = lanes_load(columns + k * TILE_STRIDE + i) - multiples[k] * taken;
            lanes_store(columns + k * TILE_STRIDE + i, values[k]);
        }
        const lanes partner = lanes_load(ahead + i);
        UNROLLED_FOR (k, width)
            sums[k] += partner * values[k];
    }
    team_add_each(LINEAR_WORK(slot, sums) + first, sums, width);
}

/* Updates row j of the triangle from the sums, and finds what the later columns lose. */
TEAM_INLINE void reflect_row(const fit_slot *slot, int j) {
    const int columns = slot->shape.unknowns + 1;
    double *row = LINEAR_WORK(slot, triangle) + j * linear_stride(columns);
    double *sums = LINEAR_WORK(slot, sums), *multiples = LINEAR_WORK(slot, multiples);
    team_sync();
    const double before = row[j], after = sqrt(before * before + sums[j]);
    const double shrink = after == 0 ? 0 : 1 / after, share = after == 0 ? 0 : 1 / (before + after);
    team_sync();
    TEAM_FOR (later, columns - j) {
        const int k = j + later;
        const double entry = later == 0 ? after : (before * row[k] + sums[k]) * shrink;
        multiples[k] = (row[k] + entry) * share;
        row[k] = entry;
        sums[k] = 0;
    }
    team_sync();
}

/* One sweep over the later columns applies a reflection and takes the sums for the next. */
TEAM_FUNCTION void fold_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile) {
    const int columns = slot->shape.unknowns + 1, stride = linear_stride(columns);
    if (tile->first_place == 0)
        clear_vector(LINEAR_WORK(slot, triangle), stride * stride);
    clear_vector(LINEAR_WORK(slot, sums), stride);
    clear_vector(LINEAR_WORK(slot, multiples), stride);
    gather_tile(slot, state, tile);
    /* Memory is as slow as the arithmetic, so the next tile comes while this one is folded. */
    const input_column design = column_of(slot, state, ARRAY_ROW_INPUT, 0);
    const int next = tile->first_place + rows_in_tile(tile);
    const int coming = min_int(TILE_POINTS, next < state->rows ? state->rows - next : state->rows);
    for (int j = 0; j < columns; j++) {
        prefetch_rows(slot, &design, next, j, j + 1 < columns ? coming : 0);
        const int done = max_int(j - 1, 0);
        int k = j;
        for (; k + COLUMNS_AT_ONCE <= columns; k += COLUMNS_AT_ONCE)
            reflect_columns(slot, tile->count, done, j, k, COLUMNS_AT_ONCE);
        if (k + 2 <= columns)
            reflect_columns(slot, tile->count, done, j, k, 2);
        if ((columns - k) % 2 == 1)
            reflect_columns(slot, tile->count, done, j, columns - 1, 1);
        reflect_row(slot, j);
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

/* Gives the triangle unit columns, and copies out R and z. Returns a fault that names the first
 * free column that depends on those before it, or that the squares overflowed. */
TEAM_FUNCTION fit_fault unpack_triangle(const fit_slot *slot) {
    const int columns = slot->shape.unknowns, stride = stride_of(slot);
    const int wider = linear_stride(columns + 1), free = rules_of(slot)->free;
    const int *order = shared_indices(slot, LINEAR_ORDER);
    double *triangle = LINEAR_WORK(slot, triangle), *factor = LINEAR_WORK(slot, factor);
    double *lengths = LINEAR_WORK(slot, lengths), *target = LINEAR_WORK(slot, target);
    clear_vector(factor, stride * stride);
    team_sync();
    fit_fault fault = 0;
    TEAM_FOR (j, columns) {
        double square = 0, *column = factor + order[j] * stride;
        for (int i = 0; i <= j; i++)
            square += triangle[i * wider + j] * triangle[i * wider + j];
        const double length = square > 0 ? sqrt(square) : 1, shrink = 1 / length;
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
    return team_max_int(fault);
}

#endif
