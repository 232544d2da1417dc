/* Brings a problem from the caller's arrays into its slot. The survey pass checks it and finds each
 * feature's mean and spread; the load pass stores it centred and scaled. */
#ifndef EMFIT_ENGINE_LOAD_H
#define EMFIT_ENGINE_LOAD_H

#include "kernels/engine/holes.h"

/* One feature of a problem, or one column of another input with a value per row, in the caller's
 * memory. */
typedef struct {
    array_view view;
    int64_t step;
} input_column;

TEAM_INLINE input_column column_of(const fit_slot *slot, const fit_state *state, int array,
                                   int feature) {
    input_column column = {slot->job->arrays[array], 0};
    if (MODEL_TAKES_COMPLEX && is_complex_type(column.view.type)) {
        column.view = view_of_part(column.view, feature % 2);
        feature /= 2;
    }
    column.step = column.view.stride[1];
    column.view.origin += state->problem * column.view.stride[0] + state->first_row * column.step +
                          feature * column.view.stride[2];
    return column;
}

TEAM_INLINE double value_at(const input_column *column, int row) {
    return view_read(&column->view, row * column->step);
}

TEAM_INLINE double weight_at(const input_column *weights, int row) {
    return weights->view.data ? value_at(weights, row) : 1;
}

/* The survey takes moments about each feature's first value that counts. Being among the data, it
 * costs few digits wherever they lie. Returns false when no row counts or can be read. */
TEAM_FUNCTION bool survey_begin(const fit_slot *slot, const fit_state *state) {
    if (state->rows == 0)
        return false;
    const input_column weights = column_of(slot, state, ARRAY_SAMPLE_WEIGHT, 0);
    int row = 0;
    while (row < state->rows && weight_at(&weights, row) == 0)
        row++;
    if (row == state->rows)
        return false;
    TEAM_FOR (feature, slot->shape.features) {
        const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
        double pivot = value_at(&values, row);
        TEAM_ROLLED
        for (int later = row + 1; later < (MODEL_MARGINALISES ? state->rows : 0) && isnan(pivot);
             later++)
            pivot = weight_at(&weights, later) == 0 ? NAN : value_at(&values, later);
        SLOT_ARRAY(slot, centre)[feature] = MODEL_MARGINALISES && isnan(pivot) ? 0 : pivot;
    }
    team_sync();
    return true;
}

TEAM_INLINE void add_pair(double *totals, double first, double second) {
    first = team_sum(first);
    second = team_sum(second);
    if (team_leads()) {
        totals[0] += first;
        totals[1] += second;
    }
}

/* Returns whether any of its values is missing. */
TEAM_INLINE bool survey_feature(const fit_slot *slot, const fit_state *state, int first_row,
                                int rows, int feature, double *sums) {
    const input_column weights = column_of(slot, state, ARRAY_SAMPLE_WEIGHT, 0);
    const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
    const double pivot = SLOT_ARRAY(slot, centre)[feature];
    double observed = 0, missed = 0, first = 0, second = 0;
    TEAM_FOR (i, rows) {
        const double weight = weight_at(&weights, first_row + i);
        const double value = weight > 0 ? value_at(&values, first_row + i) : pivot;
        if (isnan(value)) {
            missed += weight;
            continue;
        }
        const double deviation = value - pivot;
        observed += weight;
        first += weight * deviation;
        second += weight * deviation * deviation;
    }
    add_pair(sums + SURVEY_OBSERVED, observed, missed);
    add_pair(sums + SURVEY_FIRST, first, second);
    return missed > 0;
}

TEAM_INLINE int count_missing(const fit_slot *slot, const fit_state *state, int row) {
    int missing = 0;
    ROLLED_FOR (feature, slot->shape.features) {
        const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
        missing += isnan(value_at(&values, row)) ? 1 : 0;
    }
    return missing;
}

TEAM_FUNCTION void survey_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                               double *totals) {
    const int rows = min_int(TILE_POINTS, state->rows - tile->first_place),
              features = slot->shape.features;
    bool has_missing = false;
    for (int feature = 0; feature < features; feature++)
        has_missing |= survey_feature(slot, state, tile->first_place, rows, feature,
                                      totals + survey_sums_at(feature));
    has_missing = MODEL_MARGINALISES && team_any(has_missing);

    const input_column weights = column_of(slot, state, ARRAY_SAMPLE_WEIGHT, 0);
    const bool rows_differ = weights.view.data || has_missing;
    double observations = team_leads() && !rows_differ ? rows : 0, bad = 0, partial = 0;
    TEAM_FOR (i, rows_differ ? rows : 0) {
        const double weight = weight_at(&weights, tile->first_place + i);
        const int missing = has_missing ? count_missing(slot, state, tile->first_place + i) : 0;
        observations += missing < features ? weight : 0;
        partial += missing > 0 && missing < features ? weight : 0;
        bad += weight >= 0 && is_finite(weight) ? 0 : 1;
    }
    add_pair(totals, observations, bad);
    if (has_missing) {
        partial = team_sum(partial);
        if (team_leads())
            totals[SURVEY_PARTIAL_ROWS] += partial;
    }
}

/* Why a feature has no usable variance; no fault when it is simply constant. */
TEAM_FUNCTION fit_fault diagnose_feature(const fit_slot *slot, const fit_state *state,
                                         int feature) {
    const input_column weights = column_of(slot, state, ARRAY_SAMPLE_WEIGHT, 0);
    const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
    const double pivot = SLOT_ARRAY(slot, centre)[feature];
    int reason = EMFIT_REASON_NONE;
    TEAM_FOR (row, state->rows) {
        const double value = value_at(&values, row);
        if (weight_at(&weights, row) == 0 || (MODEL_MARGINALISES && isnan(value)))
            continue;
        if (!is_finite(value))
            reason =
                max_int(reason, fabs(value) > 0 ? EMFIT_REASON_INFINITE : EMFIT_REASON_MISSING);
        else if (value != pivot)
            reason = max_int(reason, EMFIT_REASON_RANGE);
    }
    reason = team_max_int(reason);
    return reason ? fault_of(reason, feature >> slot->shape.is_complex) : 0;
}

TEAM_FUNCTION void choose_scales(const fit_slot *slot) {
    const int features = slot->shape.features, scaling = slot->job->settings.scaling;
    double *spread = SLOT_ARRAY(slot, spread), widest = 0;
    TEAM_FOR (feature, features) {
        const double *sums = SLOT_ARRAY(slot, statistics) + survey_sums_at(feature);
        const double observed = sums[SURVEY_OBSERVED];
        if (MODEL_MARGINALISES)
            SLOT_ARRAY(slot, observed)[feature] = observed;
        const double shift = observed > 0 ? sums[SURVEY_FIRST] / observed : 0;
        const double square = observed > 0 ? sums[SURVEY_SECOND] / observed : 0;
        SLOT_ARRAY(slot, mean)[feature] = SLOT_ARRAY(slot, centre)[feature] + shift;
        spread[feature] = sqrt(max_double(square - shift * shift, square * DBL_EPSILON));
        const double offset =
            scaling == SCALING_MAGNITUDE ? fabs(SLOT_ARRAY(slot, mean)[feature]) : 0;
        widest = max_double(widest, spread[feature] + offset);
    }
    widest = team_max(widest);
    /* A centre and scale from all the rows would let an outlier blur the others' predictions. */
    const bool as_it_is =
        scaling == SCALING_COUNTS || (is_predicting(slot) && scaling < SCALING_UNCENTRED);
    TEAM_FOR (feature, features) {
        const double mean = SLOT_ARRAY(slot, mean)[feature];
        const double scale = scaling == SCALING_EACH_FEATURE ? spread[feature]
                             : scaling == SCALING_UNCENTRED  ? mean
                                                             : widest;
        SLOT_ARRAY(slot, centre)[feature] = scaling < SCALING_UNCENTRED && !as_it_is ? mean : 0;
        SLOT_ARRAY(slot, scale)[feature] = !as_it_is && scale > 0 ? scale : 1;
    }
    team_sync();
}

TEAM_INLINE void note_missing(const fit_slot *slot) {
    const double *totals = SLOT_ARRAY(slot, statistics);
    double count = 0;
    TEAM_FOR (feature, slot->shape.features)
        count += totals[survey_sums_at(feature) + SURVEY_MISSED];
    count = team_sum(count);
    const missing_values missing = {count,
                                    is_predicting(slot) ? count : totals[SURVEY_PARTIAL_ROWS]};
    if (team_leads())
        *missing_in(slot) = missing;
}

TEAM_FUNCTION fit_fault survey_conclude(const fit_slot *slot, fit_state *state) {
    /* Leaves room below for the variance of a tight component. */
    const double least_variance = 1e-270;
    const double most_weight = sizeof(real) == sizeof(float) ? 1e20 : 1e100;
    const double *totals = SLOT_ARRAY(slot, statistics);
    if (totals[SURVEY_BAD_WEIGHTS] > 0 || !(totals[SURVEY_OBSERVATIONS] < most_weight))
        return fault_of(EMFIT_REASON_BAD_WEIGHT, -1);
    state->observations = totals[SURVEY_OBSERVATIONS];
    note_missing(slot);
    for (int feature = 0; feature < slot->shape.features; feature++) {
        const double *sums = totals + survey_sums_at(feature);
        if (MODEL_MARGINALISES && sums[SURVEY_OBSERVED] == 0 && !is_predicting(slot))
            return fault_of(EMFIT_REASON_UNOBSERVED, feature);
        const double square = sums[SURVEY_SECOND] / sums[SURVEY_OBSERVED];
        if (square >= least_variance && is_finite(square) &&
            (MODEL_MARGINALISES || sums[SURVEY_MISSED] == 0))
            continue;
        const fit_fault fault = diagnose_feature(slot, state, feature);
        if (fault)
            return fault;
    }
    team_sync();
    choose_scales(slot);
    return 0;
}

TEAM_SELDOM void drop_empty_rows(const fit_slot *slot, const data_tile *tile) {
    TEAM_FOR (i, tile->count) {
        if (count_holes(slot, tile->x + i) < slot->shape.features)
            continue;
        tile->weight[i] = 0;
        ROLLED_FOR (feature, slot->shape.features)
            tile->x[feature * TILE_STRIDE + i] = 0;
    }
}

TEAM_FUNCTION void load_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile) {
    const input_column weights = column_of(slot, state, ARRAY_SAMPLE_WEIGHT, 0);
    TEAM_FOR (i, tile->count) {
        const int row = row_at(tile, i);
        tile->weight[i] = row < tile->slice.end_row ? (real)weight_at(&weights, row) : 0;
    }
    for (int feature = 0; feature < slot->shape.features; feature++) {
        const input_column values = column_of(slot, state, ARRAY_VALUES, feature);
        const double centre = SLOT_ARRAY(slot, centre)[feature];
        const double shrink = 1 / SLOT_ARRAY(slot, scale)[feature];
        real *x = tile->x + feature * TILE_STRIDE;
        TEAM_FOR (i, tile->count)
            x[i] = tile->weight[i] > 0
                       ? (real)((value_at(&values, row_at(tile, i)) - centre) * shrink)
                       : 0;
    }
    if (MODEL_MARGINALISES && missing_in(slot)->count > 0 && !is_predicting(slot))
        drop_empty_rows(slot, tile);
}

#endif
