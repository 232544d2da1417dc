/* A row's mean, and its log-density given the rows before it. Nothing is scaled or factored, so a
 * design may have any rank. */
#ifndef EMFIT_LINEAR_PREDICT_H
#define EMFIT_LINEAR_PREDICT_H

#include "kernels/math/normal.h"
#include "kernels/models/linear/arrays.h"

/* With a shared design, the panel's product has left it in `raw`. */
TEAM_INLINE double mean_of_row(const fit_slot *slot, const fit_state *state, int row) {
    if (!has_own_design(slot->shape))
        return LINEAR_WORK(slot, raw)[row];
    const input_column design = column_of(slot, state, ARRAY_ROW_INPUT, 0);
    double mean = 0;
    for (int j = 0; j < slot->shape.unknowns; j++)
        mean += view_read(&design.view, row * design.step + j * design.view.stride[2]) *
                SLOT_ARRAY(slot, trial)[j];
    return mean;
}

/* Returns the tile's log-likelihood. */
TEAM_FUNCTION double predict_tile(const fit_slot *slot, const fit_state *state,
                                  const data_tile *tile) {
    const bool is_full = has_full_noise(slot->shape);
    const int rows = rows_in_tile(tile);
    double *residuals = is_full ? LINEAR_WORK(slot, raw) + tile->first_place : tile->distance;
    TEAM_FOR (i, tile->count) {
        const double mean = i < rows ? mean_of_row(slot, state, tile->first_place + i) : 0;
        residuals[i] = tile->x[i] - mean;
        if (i < rows)
            report_row(slot, state, ARRAY_FITTED, tile->first_place + i, 0, mean);
    }
    if (is_full)
        whiten_in_full(slot, tile, tile->distance);
    const linear_rules *rules = rules_of(slot);
    double loglik = 0;
    TEAM_FOR (i, rows) {
        const double whitening = whitening_at(slot, tile->first_place + i);
        const double white = tile->distance[i] * (is_full ? 1 : whitening);
        const double density = (rules->noise_step ? log(whitening) : rules->mean_log_whitening) -
                               0.5 * (LOG_TWO_PI + white * white);
        report_row(slot, state, ARRAY_LOG_DENSITY, tile->first_place + i, 0, density);
        loglik += density;
    }
    return team_sum(loglik);
}

/* Leaves the log-likelihood as the first statistic. */
TEAM_FUNCTION void predict_rows(const fit_slot *slot, const fit_state *state) {
    const data_slice whole = slice_at(state, 0);
    double loglik = 0;
    for (int index = 0; index < whole.end_tile; index++) {
        const data_tile tile = tile_at(slot, &whole, index);
        loglik += predict_tile(slot, state, &tile);
    }
    if (team_leads())
        *SLOT_ARRAY(slot, statistics) = loglik;
    team_sync();
}

#endif
