/* Brings a tile of a problem's own design from the caller's array into the scratch columns. */
#ifndef EMFIT_LINEAR_GATHER_H
#define EMFIT_LINEAR_GATHER_H

#include "kernels/models/linear/arrays.h"

enum { OWN_LANES = TEAM_LANES / TEAM_THREADS };

typedef struct {
    uintptr_t next, end;
} address_range;

/* Where the tile after this one lies, which may be the next problem's first. It is empty unless the
 * design is dense in float64. */
TEAM_INLINE address_range next_tile_of_design(const fit_slot *slot, const fit_state *state,
                                              const data_tile *tile) {
    const input_column design = column_of(slot, state, ARRAY_ROW_INPUT, 0);
    const int row = tile->first_place + rows_in_tile(tile);
    const int rows = min_int(TILE_POINTS, row < state->rows ? state->rows - row : state->rows);
    const bool is_dense = design.view.type == EMFIT_FLOAT64 && design.step == slot->shape.unknowns;
    const uintptr_t first =
        (uintptr_t)design.view.data + (design.view.origin + row * design.step) * sizeof(double);
    const address_range range = {first,
                                 first + (is_dense ? rows * design.step : 0) * sizeof(double)};
    return range;
}

/* Padding repeats the last row, with weight 0. */
TEAM_INLINE void gather_rows(const fit_slot *slot, const data_tile *tile, input_column design) {
    const int *order = shared_indices(slot, LINEAR_ORDER), columns = slot->shape.unknowns;
    double *scratch = slot->scratch;
    const int first = tile->first_place + team_rank(), last = tile->slice.end_row - 1;
    LANES_FOR (i, rows_in_tile(tile)) {
        int64_t offsets[OWN_LANES];
        lanes weight = lanes_of(0);
        UNROLLED_FOR (lane, OWN_LANES) {
            const int row = min_int(first + i + lane, last);
            offsets[lane] = row * design.step;
            weight = lanes_with(weight, lane, whitening_at(slot, row));
        }
        weight *= lanes_load(tile->weight + i);
        lanes_store(scratch + columns * TILE_STRIDE + i, weight * lanes_load(tile->x + i));
        for (int position = 0; position < columns; position++) {
            const int64_t column = order[position] * design.view.stride[2];
            lanes values = lanes_of(0);
            UNROLLED_FOR (lane, OWN_LANES)
                values = lanes_with(values, lane, view_read(&design.view, offsets[lane] + column));
            lanes_store(scratch + position * TILE_STRIDE + i, weight * values);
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
    else if (design.view.type == EMFIT_FLOAT64)
        gather_rows(slot, tile, design); // NOLINT(bugprone-branch-clone)
    else
        gather_rows(slot, tile, design);
    team_sync();
}

#endif
