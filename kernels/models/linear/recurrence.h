/* With a problem's own design and a fixed G, an update takes one product: u becomes u - (R G) u.
 * The sum s of the residuals so far gives theta = anchor + G s whenever it is wanted. Every so
 * often the anchor moves and u is worked out afresh, so rounding cannot build up.
 *
 * The arithmetic is the same however many updates are made at a time, so a trace has the fit's
 * own bits. */
#ifndef EMFIT_LINEAR_RECURRENCE_H
#define EMFIT_LINEAR_RECURRENCE_H

#include "kernels/models/linear/update.h"

enum { UPDATES_PER_ANCHOR = 256, VECTORS_AT_ONCE = TEAM_THREADS > 1 ? 1 : 4 };

TEAM_INLINE bool uses_recurrence(const fit_slot *slot, const run_state *run) {
    return rules_of(slot)->recurs && run->kind != RUN_TO_POLISH;
}

/* A run ends at an anchor too, so that its verdict and its objective belong to its theta. */
TEAM_INLINE bool is_at_anchor(const fit_slot *slot, const run_state *run) {
    const linear_header *header = header_of(slot);
    return run->updates % UPDATES_PER_ANCHOR == 0 || run->outcome.step_was_small ||
           run->updates == slot->job->settings.max_iterations ||
           gain_of(header->precision, header->square, header->rounding) < header->tolerance;
}

/* From the u of `trial`. Counting u's own rounding ends a stretch long before u is denormal. */
TEAM_FUNCTION void move_anchor(const fit_slot *slot) {
    const double square = free_square(slot), rounding = rounding_square(slot);
    scale_vector(LINEAR_WORK(slot, anchor), SLOT_ARRAY(slot, trial), 1, stride_of(slot));
    clear_vector(LINEAR_WORK(slot, passed), stride_of(slot));
    team_sync();
    if (team_leads()) {
        header_of(slot)->square = square;
        header_of(slot)->rounding = rounding + DBL_EPSILON * DBL_EPSILON * square;
    }
}

typedef struct {
    const double *map, *is_free;
    double *from, *to, *passed;
    int stride, columns;
} recurrence;

/* Renews `width` vectors of u from row i on, and returns their squares. Four sums or more are in
 * flight, which hides the latency of each. */
TEAM_INLINE lanes renew_rows(const recurrence *step, int i, int width) {
    const int chains = width > 2 ? 2 : COLUMNS_AT_ONCE;
    lanes sums[VECTORS_AT_ONCE][COLUMNS_AT_ONCE], squares = lanes_of(0);
    UNROLLED_FOR (v, width) {
        UNROLLED_FOR (k, COLUMNS_AT_ONCE)
            sums[v][k] = k ? lanes_of(0) : lanes_load(step->from + i + v * TEAM_LANES);
    }
    const double *column = step->map + i;
    TEAM_ROLLED
    for (int j = 0; j < step->columns; j += chains) {
        UNROLLED_FOR (k, chains) {
            const double entry = step->from[j + k];
            UNROLLED_FOR (v, width)
                sums[v][k] -= lanes_load(column + v * TEAM_LANES) * entry;
            column += step->stride;
        }
    }
    UNROLLED_FOR (v, width) {
        const int row = i + v * TEAM_LANES;
        const lanes before = lanes_load(step->from + row), pair = sums[v][0] + sums[v][1];
        const lanes after = chains == 2 ? pair : pair + (sums[v][2] + sums[v][3]);
        lanes_store(step->to + row, after);
        lanes_store(step->passed + row, lanes_load(step->passed + row) + before);
        squares += lanes_load(step->is_free + row) * after * after;
    }
    return squares;
}

/* Returns the new free_square. */
TEAM_INLINE double renew_residual(const recurrence *step) {
    lanes squares = lanes_of(0);
    int i = 0;
    for (; i + (VECTORS_AT_ONCE - 1) * TEAM_LANES + team_rank() < step->stride;
         i += VECTORS_AT_ONCE * TEAM_LANES)
        squares += renew_rows(step, i, VECTORS_AT_ONCE);
    UNROLLED_FOR (width, VECTORS_AT_ONCE) {
        if (width > 0 && i + width * TEAM_LANES == step->stride)
            squares += renew_rows(step, i, width);
    }
    team_sync();
    return lanes_sum(squares);
}

/* Makes updates until less than the tolerance is left to gain: one at least, and `most` at most. */
TEAM_FUNCTION int recur(const fit_slot *slot, int most) {
    const int stride = stride_of(slot);
    double *residual = LINEAR_WORK(slot, residual), *theta = SLOT_ARRAY(slot, trial);
    recurrence step = {LINEAR_WORK(slot, rows),
                       shared_numbers(slot, LINEAR_IS_FREE),
                       residual,
                       LINEAR_WORK(slot, step),
                       LINEAR_WORK(slot, passed),
                       stride,
                       slot->shape.unknowns};
    const double precision = header_of(slot)->precision, rounding = header_of(slot)->rounding;
    const double tolerance = header_of(slot)->tolerance;
    double square;
    int made = 0;
    do {
        square = renew_residual(&step);
        double *const renewed = step.to;
        step.to = step.from;
        step.from = renewed;
    } while (++made < most && !(gain_of(precision, square, rounding) < tolerance));
    if (step.from != residual)
        scale_vector(residual, step.from, 1, stride);
    if (team_leads())
        header_of(slot)->square = square;
    add_gain_times(slot, theta, LINEAR_WORK(slot, anchor), step.passed);
    return made;
}

#endif
