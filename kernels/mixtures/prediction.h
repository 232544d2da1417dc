/* What mixtures and hidden Markov models both report of a tile's rows. */
#ifndef EMFIT_MIXTURES_PREDICTION_H
#define EMFIT_MIXTURES_PREDICTION_H

#include "kernels/engine/load.h"
#include "kernels/math/responsibility.h"

/* The share of the component with the largest log-density gives the logarithm of their sum. So this
 * keeps the largest in the distance column, before the log-densities turn into shares. */
TEAM_FUNCTION void keep_largest_density(const fit_slot *slot, const data_tile *tile,
                                        real *columns) {
    LANES_FOR (i, tile->count) {
        lanes largest;
        largest_component(row_of_columns(columns, i, slot->shape.components), &largest);
        lanes_store(tile->distance + i, largest);
    }
}

/* The logarithm of the sum of the densities, and which is the largest. */
TEAM_INLINE lanes log_total_density(const fit_slot *slot, const data_tile *tile, real *shares,
                                    int i, lanes *which) {
    lanes largest;
    *which = largest_component(row_of_columns(shares, i, slot->shape.components), &largest);
    return lanes_load(tile->distance + i) -
           lanes_log(lanes_max(largest, lanes_of((real)REAL_TINY)));
}

/* From the components' shares in the first scratch columns. */
TEAM_FUNCTION void report_responsibilities(const fit_slot *slot, const fit_state *state,
                                           const data_tile *tile) {
    const int group = slot->shape.group;
    TEAM_FOR (i, slot->job->arrays[ARRAY_RESPONSIBILITY].data ? tile->count : 0) {
        const int row = row_at(tile, i);
        TEAM_ROLLED
        for (int k = 0; k < count_groups(slot->shape) && row < tile->slice.end_row; k++) {
            double share = 0;
            TEAM_ROLLED
            for (int member = k * group; member < (k + 1) * group; member++)
                share += scratch_column(slot, member)[i];
            report_row(slot, state, ARRAY_RESPONSIBILITY, row, k, share);
        }
    }
}

/* A prediction has these hole columns last. */
TEAM_INLINE real *imputed_column(const fit_slot *slot, const data_tile *tile, int feature) {
    return hole_column(slot, tile->slice.index,
                       slot->job->layout.hole_columns - slot->shape.features + feature);
}

/* Adds component k's filled copy, by its share. Components come in order. */
TEAM_SELDOM void add_to_imputed(const fit_slot *slot, const data_tile *tile, int k,
                                const real *filled) {
    ROLLED_FOR (a, slot->shape.features) {
        real *imputed = imputed_column(slot, tile, a);
        TEAM_ROLLED
        LANES_FOR (i, tile->count)
            lanes_store(imputed + i, (k > 0 ? lanes_load(imputed + i) : lanes_of(0)) +
                                         lanes_load(scratch_column(slot, k) + i) *
                                             lanes_load(filled + a * TILE_STRIDE + i));
    }
}

TEAM_INLINE bool must_impute(const fit_slot *slot) {
    return slot->job->arrays[ARRAY_FITTED].data && has_holes(slot);
}

TEAM_SELDOM void report_fitted(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    TEAM_FOR (i, slot->job->arrays[ARRAY_FITTED].data ? tile->count : 0) {
        const int row = row_at(tile, i);
        TEAM_ROLLED
        for (int a = 0; a < slot->shape.features && row < tile->slice.end_row; a++) {
            const input_column values = column_of(slot, state, ARRAY_VALUES, a);
            const double value = value_at(&values, row);
            report_row(slot, state, ARRAY_FITTED, row, a,
                       isnan(value) ? imputed_column(slot, tile, a)[i] : value);
        }
    }
}

#endif
