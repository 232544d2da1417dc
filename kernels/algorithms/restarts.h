/* Runs a problem's starts one after another and keeps the best sound fit. A trace is made by
 * running the winner again, so no start has to store its history. Each function returns the next
 * stage. */
#ifndef EMFIT_ALGORITHMS_RESTARTS_H
#define EMFIT_ALGORITHMS_RESTARTS_H

#include "kernels/algorithms/iterate.h"

TEAM_INLINE int give_up(fit_state *state, fit_fault fault) {
    state->best.fault = fault;
    state->best.iterations = 0;
    return STAGE_REPORT;
}

TEAM_INLINE int move_to_start(fit_state *state, int start) {
    const run_state fresh = ALL_ZEROS;
    state->run = fresh;
    state->run.outcome.start = start;
    return STAGE_NEW_START;
}

TEAM_FUNCTION int begin_start(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    const int given = blocks_given_to(job, state);
    if (given && !(import_start(slot, state) && model_accept_given(slot)))
        return give_up(state, fault_of(EMFIT_REASON_BAD_START, -1));
    /* For the held parameters, which keep the values of the first start. */
    if (job->held && state->run.outcome.start > 0)
        team_copy(SLOT_ARRAY(slot, trial), SLOT_ARRAY(slot, best), job->layout.parameter_count);
    if (given == (1 << job->block_count) - 1)
        return begin_iterating(slot, state);
    model_start_begin(slot, state);
    return STAGE_START;
}

TEAM_INLINE bool is_sound(const run_outcome *outcome) {
    return fault_status(outcome->fault) <= EMFIT_MAX_ITER;
}

/* Two starts that reach one maximum differ by rounding. The earlier one stands, so that every
 * device names the same winner. */
TEAM_INLINE bool beats(const fit_state *state, const run_outcome *rival) {
    const run_outcome *best = &state->best;
    if (is_sound(rival) != is_sound(best))
        return is_sound(rival);
    if (!is_finite(best->objective))
        return is_finite(rival->objective);
    const double margin = 1e-8 * state->observations + objective_rounding(state, best->objective);
    const bool finishes_better = best->fault && !rival->fault;
    return rival->objective > best->objective + (finishes_better ? -margin : margin);
}

TEAM_FUNCTION int judge_start(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    run_outcome *outcome = &state->run.outcome;
    if (state->replaying)
        return STAGE_REPORT;
    if (!has_parameters(outcome))
        return give_up(state, outcome->fault);
    if (is_sound(outcome) && outcome->iterations > 0)
        outcome->fault = max_int(outcome->fault, model_soundness(slot, state));
    if (outcome->start == 0 || beats(state, outcome)) {
        team_copy(SLOT_ARRAY(slot, best), SLOT_ARRAY(slot, current), job->layout.parameter_count);
        state->best = *outcome;
    }
    if (outcome->start + 1 <
        (is_sound(&state->best) ? job->settings.starts : job->settings.most_starts))
        return move_to_start(state, outcome->start + 1);

    choose_order(slot, state);
    state->replaying = job->trace_length > 0;
    return state->replaying ? move_to_start(state, state->best.start) : STAGE_REPORT;
}

#endif
