/* Sorts a problem's rows into exact values, which the likelihood needs only as sums, and censored
 * ones, which every pass visits. Afterwards a tile's weights are those of its exact rows. */
#ifndef EMFIT_GAMMA_CENSORING_H
#define EMFIT_GAMMA_CENSORING_H

#include "kernels/engine/load.h"
#include "kernels/math/incomplete_gamma.h"
#include "kernels/models/gamma/layout.h"

/* In the caller's units. An exact value has equal ends. */
typedef struct {
    double lower, upper;
} row_bounds;

/* For a row that is not exact. The ends are equal if its censoring makes no sense. */
TEAM_INLINE row_bounds censored_bounds(double value, double upper, double event, double limit) {
    const row_bounds senseless = {value, value}, beyond_limit = {limit, INFINITY};
    const row_bounds interval = {value, upper};
    if (event != 1 && !(event == 0 && upper > value))
        return senseless;
    return value >= limit ? beyond_limit : interval;
}

TEAM_INLINE real *censored_column(const data_tile *tile, int column) {
    return tile->own + column * TILE_STRIDE;
}

TEAM_INLINE void store_censored(const data_tile *tile, int at, row_bounds bounds, double weight) {
    censored_column(tile, CENSORED_WEIGHT)[at] = weight;
    censored_column(tile, CENSORED_LOWER)[at] = bounds.lower;
    censored_column(tile, CENSORED_UPPER)[at] = bounds.upper;
}

/* Adds a row to this thread's own places in the list, which end at `end`, and returns the new end.
 * Rows with equal bounds share an entry, so a common limit leaves one. The list is kept sorted,
 * which also gives neighbouring lanes series of about the same length. */
TEAM_INLINE int list_censored(const data_tile *tile, int end, row_bounds bounds, double weight) {
    real *weights = censored_column(tile, CENSORED_WEIGHT);
    const real *lowers = censored_column(tile, CENSORED_LOWER);
    const real *uppers = censored_column(tile, CENSORED_UPPER);
    int before = end - TEAM_THREADS;
    while (before >= 0 && (lowers[before] > bounds.lower ||
                           (lowers[before] == bounds.lower && uppers[before] > bounds.upper)))
        before -= TEAM_THREADS;
    if (before >= 0 && lowers[before] == bounds.lower && uppers[before] == bounds.upper) {
        weights[before] += weight;
        return end;
    }
    TEAM_ROLLED
    for (int at = end - TEAM_THREADS; at > before; at -= TEAM_THREADS) {
        const row_bounds moved = {lowers[at], uppers[at]};
        store_censored(tile, at + TEAM_THREADS, moved, weights[at]);
    }
    store_censored(tile, before + TEAM_THREADS, bounds, weight);
    return end + TEAM_THREADS;
}

/* Each slice keeps the highest of its lower ends and the lowest of its upper ends. */
TEAM_INLINE void note_overlap(const fit_slot *slot, const data_tile *tile, row_bounds mine) {
    const double lower = team_max(mine.lower), upper = -team_max(-mine.upper);
    const bool first = tile->first_place == tile->slice.first_row;
    real *kept = slice_memory(slot, tile->slice.index);
    if (team_leads()) {
        kept[0] = first ? lower : max_double(kept[0], lower);
        kept[1] = first ? upper : min_double(kept[1], upper);
    }
}

/* What all rows have in common: nothing, if the lower end is the higher. */
TEAM_INLINE row_bounds overlap_of_rows(const fit_slot *slot, const fit_state *state) {
    row_bounds mine = {0, INFINITY};
    TEAM_FOR (slice, state->slices) {
        mine.lower = max_double(mine.lower, slice_memory(slot, slice)[0]);
        mine.upper = min_double(mine.upper, slice_memory(slot, slice)[1]);
    }
    const row_bounds overlap = {team_max(mine.lower), -team_max(-mine.upper)};
    return overlap;
}

/* Exact values go to the scratch column. A row that could be anywhere is left out. For a prediction
 * the list has every row in its own place, and an exact one as if it could be anywhere. */
TEAM_FUNCTION void sort_rows(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                             double *totals) {
    const input_column values = column_of(slot, state, ARRAY_VALUES, 0);
    const input_column events = column_of(slot, state, ARRAY_ROW_INPUT + GAMMA_EVENT, 0);
    const input_column uppers = column_of(slot, state, ARRAY_ROW_INPUT + GAMMA_UPPER, 0);
    const row_bounds anywhere = {0, INFINITY};
    const double limit = slot->job->settings.limit;
    const bool has_events = events.view.data, has_uppers = uppers.view.data;
    real *weights = tile->weight, *exact = slot->scratch;
    row_bounds overlap = anywhere;
    int end = team_rank(), not_positive = 0, senseless = 0;
    TEAM_FOR (i, tile->count) {
        exact[i] = 0;
        if (is_predicting(slot))
            store_censored(tile, i, anywhere, 0);
        if (weights[i] == 0)
            continue;
        const int row = row_at(tile, i);
        const double value = value_at(&values, row);
        const double event = has_events   ? value_at(&events, row)
                             : has_uppers ? value_at(&uppers, row) == value
                                          : 1;
        row_bounds bounds = {value, value};
        if (event == 1 && value < limit) {
            exact[i] = value;
            not_positive += value <= 0;
        } else {
            const double upper = has_uppers ? value_at(&uppers, row) : NAN;
            bounds =
                censored_bounds(value, has_events && isnan(upper) ? INFINITY : upper, event, limit);
            if (value < 0)
                not_positive++;
            else if (bounds.upper == bounds.lower)
                senseless++;
            else if (is_predicting(slot))
                store_censored(tile, i, bounds, weights[i]);
            else if (bounds.lower > 0 || is_finite(bounds.upper))
                end = list_censored(tile, end, bounds, weights[i]);
            weights[i] = 0;
        }
        overlap.lower = max_double(overlap.lower, bounds.lower);
        overlap.upper = min_double(overlap.upper, bounds.upper);
    }
    end = is_predicting(slot) ? tile->count : end;
    for (int at = end; at < min_int(end + 2 * TEAM_LANES, tile->count); at += TEAM_THREADS)
        store_censored(tile, at, anywhere, 0);
    add_pair(totals + LOADED_NOT_POSITIVE, not_positive, senseless);
    note_overlap(slot, tile, overlap);
}

/* log(value / unit), even where the quotient underflows; 0 for a value of 0 or infinity. */
TEAM_INLINE lanes log_in_unit(lanes value, double unit) {
    const lane_mask proper = (value > 0) & (value <= DBL_MAX);
    const lanes quotient = lanes_select(proper, value * (1 / unit), lanes_of(1));
    const lane_mask tiny = quotient < DBL_MIN;
    const lanes result = lanes_log(lanes_select(tiny, value, quotient));
    return lanes_any(tiny) ? lanes_select(tiny, result - log(unit), result) : result;
}

TEAM_INLINE void add_to_sums(lanes *sums, lanes weight, lanes value, lanes log_value) {
    sums[SUM_WEIGHT] += weight;
    sums[SUM_VALUE] += weight * value;
    sums[SUM_LOG] += weight * log_value;
}

TEAM_FUNCTION void sum_exact_rows(const fit_slot *slot, const data_tile *tile, double *totals) {
    const double unit = *SLOT_ARRAY(slot, scale);
    lanes sums[SUMS] = ALL_ZEROS;
    LANES_FOR (i, tile->count)
        add_to_sums(sums, lanes_load(tile->weight + i), lanes_load(tile->x + i),
                    log_in_unit(lanes_load(slot->scratch + i), unit));
    team_add_each(totals + LOADED_EXACT, sums, SUMS);
}

/* Whether the tile's list has entries of this thread in the vector at i. */
TEAM_INLINE bool lists_rows_at(const fit_slot *slot, const data_tile *tile, int i) {
    return i < tile->count &&
           (is_predicting(slot) ||
            lanes_any(lanes_load(censored_column(tile, CENSORED_WEIGHT) + i) > 0));
}

/* log(upper / lower), which keeps its digits when they are close. Rounding 1 + growth is undone by
 * the quotient. */
TEAM_INLINE lanes log_width_of(lanes lower, lanes upper) {
    const lane_mask close = upper < 2 * lower;
    if (!lanes_any(close))
        return lanes_of(INFINITY);
    const lanes growth = lanes_select(close, (upper - lower) / lower, lanes_of(1));
    const lanes ratio = 1 + growth;
    return lanes_select(close, lanes_log(ratio) * (growth / (ratio - 1)), lanes_of(INFINITY));
}

/* Brings the list into the slot's units, takes its logarithms and sums it by kind. */
TEAM_FUNCTION void finish_censored_rows(const fit_slot *slot, const data_tile *tile,
                                        double *totals) {
    const double unit = *SLOT_ARRAY(slot, scale);
    const lanes zero = lanes_of(0);
    lanes left[SUMS] = ALL_ZEROS, right[SUMS] = ALL_ZEROS, bounded[SUMS] = ALL_ZEROS;
    for (int i = 0; lists_rows_at(slot, tile, i); i += TEAM_LANES) {
        const lanes weight = lanes_load(censored_column(tile, CENSORED_WEIGHT) + i);
        const lanes from = lanes_load(censored_column(tile, CENSORED_LOWER) + i);
        const lanes to = lanes_load(censored_column(tile, CENSORED_UPPER) + i);
        const lanes lower =
            lanes_select(from > 0, lanes_max(from * (1 / unit), lanes_of(DBL_MIN)), zero);
        const lanes upper = lanes_max(to * (1 / unit), lanes_of(DBL_MIN));
        const lanes log_lower = log_in_unit(from, unit), log_upper = log_in_unit(to, unit);
        lanes_store(censored_column(tile, CENSORED_LOWER) + i, lower);
        lanes_store(censored_column(tile, CENSORED_UPPER) + i, upper);
        lanes_store(censored_column(tile, CENSORED_LOG_LOWER) + i, log_lower);
        lanes_store(censored_column(tile, CENSORED_LOG_UPPER) + i, log_upper);
        lanes_store(censored_column(tile, CENSORED_LOG_WIDTH) + i, log_width_of(from, to));

        const lane_mask ends = upper <= DBL_MAX;
        const lanes end = lanes_select(ends, upper, lower), middle = 0.5 * (lower + end);
        add_to_sums(left, lanes_select(from == 0, weight, zero), end, log_upper);
        add_to_sums(right, lanes_select(ends, zero, weight), end, log_lower);
        if (lanes_any(ends & (from > 0)))
            add_to_sums(bounded, lanes_select(ends & (from > 0), weight, zero), middle,
                        log_in_unit(middle, 1));
    }
    team_add_each(totals + LOADED_LEFT, left, SUMS);
    team_add_each(totals + LOADED_RIGHT, right, SUMS);
    team_add_each(totals + LOADED_BOUNDED, bounded, SUMS);
}

TEAM_INLINE gamma_interval censored_interval(const data_tile *tile, int i) {
    const gamma_interval interval = {lanes_load(censored_column(tile, CENSORED_LOWER) + i),
                                     lanes_load(censored_column(tile, CENSORED_UPPER) + i),
                                     lanes_load(censored_column(tile, CENSORED_LOG_LOWER) + i),
                                     lanes_load(censored_column(tile, CENSORED_LOG_UPPER) + i),
                                     lanes_load(censored_column(tile, CENSORED_LOG_WIDTH) + i)};
    return interval;
}

/* The likelihood has a maximum unless it is highest in a limit of the family. Either parameter can
 * send all the mass to 0 or to infinity. Together they can also gather it at one point, or split it
 * between 0 and infinity. That split is best when every row is left- or right-censored and the left
 * ones do not have the higher mean log: the tails are log-concave in log y, so Jensen's inequality
 * bounds the likelihood by it. */
TEAM_FUNCTION fit_fault check_for_maximum(const fit_slot *slot, const fit_state *state) {
    const double *totals = SLOT_ARRAY(slot, statistics);
    const double *left = totals + LOADED_LEFT, *right = totals + LOADED_RIGHT;
    const row_bounds overlap = overlap_of_rows(slot, state);
    const int held = is_held(slot->job, GAMMA_SHAPE) + is_held(slot->job, GAMMA_SCALE);
    const bool escapes = overlap.lower == 0 || !is_finite(overlap.upper);
    const bool gathers = overlap.lower <= overlap.upper;
    const bool splits =
        totals[LOADED_EXACT] + totals[LOADED_BOUNDED] == 0 &&
        left[SUM_LOG] / left[SUM_WEIGHT] <= right[SUM_LOG] / right[SUM_WEIGHT] + 64 * DBL_EPSILON;
    if (held == 2 || !(escapes || (held == 0 && (gathers || splits))))
        return 0;
    const bool all_exact = left[SUM_WEIGHT] + right[SUM_WEIGHT] + totals[LOADED_BOUNDED] == 0;
    return all_exact && !escapes ? fault_of(EMFIT_REASON_CONSTANT, 0)
                                 : fault_of(EMFIT_REASON_NO_MAXIMUM, -1);
}

#endif
