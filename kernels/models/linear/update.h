/* The parts of an update. With a shared design, the panel's products make u and G u. */
#ifndef EMFIT_LINEAR_UPDATE_H
#define EMFIT_LINEAR_UPDATE_H

#include "kernels/math/random.h"
#include "kernels/models/linear/arrays.h"

/* R is triangular unless held columns have changed its order. */
TEAM_INLINE void find_own_residual(const fit_slot *slot) {
    const int stride = stride_of(slot), columns = slot->shape.unknowns;
    const bool is_triangular = !slot->job->held;
    const double *target = LINEAR_WORK(slot, target), *factor = LINEAR_WORK(slot, factor);
    const double *theta = SLOT_ARRAY(slot, trial);
    double *residual = LINEAR_WORK(slot, residual);
    VECTOR_FOR (i, stride)
        lanes_store(residual + i,
                    lanes_load(target + i) -
                        combine_columns(factor + i, stride, theta, is_triangular ? i : 0, columns));
}

/* No update can remove the part of u that belongs to held columns. */
TEAM_INLINE double free_square(const fit_slot *slot) {
    const double *is_free = shared_numbers(slot, LINEAR_IS_FREE);
    const double *residual = LINEAR_WORK(slot, residual);
    lanes sum = lanes_of(0);
    VECTOR_FOR (i, stride_of(slot))
        sum += lanes_load(is_free + i) * lanes_load(residual + i) * lanes_load(residual + i);
    return lanes_sum(sum);
}

/* Nor the rounding of R theta, whose square this bounds. */
TEAM_INLINE double rounding_square(const fit_slot *slot) {
    const double *theta = SLOT_ARRAY(slot, trial), share = 16 * DBL_EPSILON * DBL_EPSILON;
    return share * slot->shape.unknowns * dot_product(theta, theta, stride_of(slot));
}

TEAM_INLINE double gain_of(double precision, double square, double rounding) {
    return 0.5 * precision * (square - rounding);
}

/* to = from + G x, for a problem's own G. */
TEAM_FUNCTION void add_gain_times(const fit_slot *slot, double *to, const double *from,
                                  const double *x) {
    const int stride = stride_of(slot), columns = slot->shape.unknowns, band = rules_of(slot)->band;
    const double *gain = LINEAR_WORK(slot, gain);
    VECTOR_FOR (i, stride)
        lanes_store(to + i, lanes_load(from + i) +
                                combine_columns(gain + i, stride, x, 0,
                                                min_int(columns, i + TEAM_LANES - 1 + band)));
    team_sync();
}

/* Adds G u to `to`. */
TEAM_INLINE void add_step(const fit_slot *slot, double *to) {
    if (has_own_design(slot->shape))
        add_gain_times(slot, to, to, LINEAR_WORK(slot, residual));
    else
        add_multiple(to, LINEAR_WORK(slot, step), 1, stride_of(slot));
    team_sync();
}

/* The step to the maximum, R^-1 u. It uses up u. */
TEAM_FUNCTION void substitute_back(const fit_slot *slot) {
    const double *factor = DESIGN_ARRAY(slot, factor, LINEAR_FACTOR);
    double *residual = LINEAR_WORK(slot, residual);
    for (int i = rules_of(slot)->free - 1; i >= 0; i--) {
        const int j = shared_indices(slot, LINEAR_ORDER)[i];
        const double *column = factor + j * stride_of(slot);
        const double change = residual[i] * (1 / column[i]);
        if (team_leads())
            SLOT_ARRAY(slot, trial)[j] += change;
        add_multiple(residual, column, -change, i);
        team_sync();
    }
}

/* Fisher and Yates's shuffle. Like a start, it does not depend on the problem's index. */
TEAM_FUNCTION void shuffle_blocks(const fit_slot *slot, const run_state *run, int *turns) {
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0, run->outcome.start,
                                  run->updates + 1};
    const int blocks = team_leads() ? rules_of(slot)->blocks : 0;
    uniform_pair draws = {0, 0};
    for (int k = 0; k < blocks; k++) {
        if (k % 2 == 0)
            draws = random_pair(&stream, k, 0);
        const int place = min_int((int)((k % 2 ? draws.second : draws.first) * (k + 1)), k);
        turns[k] = k;
        turns[k] = turns[place];
        turns[place] = k;
    }
    team_sync();
}

/* Here G u is the step that each block would take first. Taking one changes the others'. */
TEAM_FUNCTION void sweep_shuffled(const fit_slot *slot, const run_state *run) {
    const int stride = stride_of(slot), *firsts = shared_indices(slot, LINEAR_FIRSTS);
    const double *coupling = DESIGN_ARRAY(slot, rows, LINEAR_COUPLING);
    double *steps = LINEAR_WORK(slot, step);
    int *turns = (int *)LINEAR_WORK(slot, turns);
    if (has_own_design(slot->shape)) {
        clear_vector(steps, stride);
        add_step(slot, steps);
    }
    shuffle_blocks(slot, run, turns);
    for (int turn = 0; turn < rules_of(slot)->blocks; turn++) {
        for (int i = firsts[turns[turn]]; i < firsts[turns[turn] + 1]; i++) {
            const int j = shared_indices(slot, LINEAR_ORDER)[i];
            const double change = steps[j];
            team_sync();
            if (team_leads())
                SLOT_ARRAY(slot, trial)[j] += change;
            add_multiple(steps, coupling + j * stride, -change, stride);
            team_sync();
        }
    }
}

#endif
