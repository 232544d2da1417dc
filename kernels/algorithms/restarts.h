/* Runs a problem's starts one after another and keeps the best sound fit. What is asked about the
 * winner's path is found by running it again, so no start has to store its history. Each function
 * returns the next stage. */
#ifndef EMFIT_ALGORITHMS_RESTARTS_H
#define EMFIT_ALGORITHMS_RESTARTS_H

#include "kernels/algorithms/iterate.h"

TEAM_INLINE int give_up(fit_state *state, fit_fault fault) {
    state->best.fault = fault;
    state->best.iterations = 0;
    return STAGE_REPORT;
}

TEAM_INLINE int begin_run(fit_state *state, int kind, int start) {
    const run_state fresh = ALL_ZEROS;
    state->run = fresh;
    state->run.kind = kind;
    state->run.outcome.start = start;
    return STAGE_NEW_START;
}

TEAM_FUNCTION int begin_start(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    const bool polishing = state->run.kind == RUN_TO_POLISH;
    const int given = polishing ? 0 : blocks_given_to(job, state);
    if (given && !(import_start(slot, state) && scale_given_shares(slot)))
        return give_up(state, fault_of(EMFIT_REASON_BAD_START, -1));
    /* Held parameters keep the values of the first start. */
    if (polishing || (job->held && state->run.outcome.start > 0))
        team_copy(SLOT_ARRAY(slot, trial), SLOT_ARRAY(slot, best), job->layout.parameter_count);
    if (polishing || given == job->start_blocks)
        return begin_iterating(slot, state);
    model_start_begin(slot, state);
    return STAGE_START;
}

/* Two starts that reach one maximum differ by rounding. The earlier one stands, so that every
 * device names the same winner. */
TEAM_INLINE bool beats(const fit_slot *slot, const fit_state *state, const run_outcome *rival) {
    const run_outcome *best = &state->best;
    if (is_sound(rival) != is_sound(best))
        return is_sound(rival);
    if (!is_finite(best->objective))
        return is_finite(rival->objective);
    const double margin = 1e-8 * state->observations + objective_rounding(state, best->objective);
    const bool finishes_better = best->fault && !rival->fault;
    return model_loglik(slot, state, rival->objective) >
           model_loglik(slot, state, best->objective) + (finishes_better ? -margin : margin);
}

/* The next run on the winner that the job asks for, from that kind on. */
TEAM_INLINE int follow_winner(const fit_job *job, fit_state *state, int kind) {
    if (kind < RUN_TO_TRACE && !(job->measures_reach && is_sound(&state->best)))
        kind = RUN_TO_TRACE;
    if (kind == RUN_TO_TRACE && job->trace_length == 0 && !job->measures_rate)
        kind = RUN_TO_INFORM;
    const bool informs = MODEL_HAS_SCORE && job->finds_errors && is_sound(&state->best);
    if (kind == RUN_KINDS || (kind == RUN_TO_INFORM && !informs))
        return STAGE_REPORT;
    return begin_run(state, kind, state->best.start);
}

/* The maximum is where clean iterations lead from the result. If they collapse, there is none. */
TEAM_FUNCTION int note_maximum(const fit_slot *slot, fit_state *state) {
    const run_outcome *outcome = &state->run.outcome;
    const bool found = is_sound(outcome);
    double *maximum = SLOT_ARRAY(slot, maximum);
    team_copy(maximum, SLOT_ARRAY(slot, current), slot->job->layout.parameter_count);
    const double distance = model_distance(slot, SLOT_ARRAY(slot, best), maximum);
    export_number(slot, state, ARRAY_DISTANCE, found ? distance : NAN);
    export_number(slot, state, ARRAY_MAXIMUM_LOGLIK,
                  found ? result_loglik(slot, state, SLOT_ARRAY(slot, current), outcome) : NAN);
    export_number(slot, state, ARRAY_REACH, NAN);
    return follow_winner(slot->job, state, found ? RUN_TO_REACH : RUN_TO_TRACE);
}

TEAM_INLINE int next_start(const fit_slot *slot, fit_state *state) {
    const fit_settings *settings = &slot->job->settings;
    const int next = state->run.outcome.start + 1;
    const bool wants_more =
        next < settings->starts || (next < settings->most_starts &&
                                    (!is_sound(&state->best) || model_doubts_best(slot, state)));
    if (wants_more && !is_out_of_reach(slot, state))
        return begin_run(state, RUN_TO_FIT, next);
    if (has_bar(slot))
        return give_up(state, dropped_fault());
    choose_order(slot, state);
    return follow_winner(slot->job, state, RUN_TO_POLISH);
}

TEAM_FUNCTION int judge_start(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    run_outcome *outcome = &state->run.outcome;
    if (!has_parameters(outcome) && outcome->fault != dropped_fault())
        return give_up(state, outcome->fault);
    if (is_predicting(slot) && is_sound(outcome)) {
        outcome->fault = 0;
#if MODEL_PREDICTS_LAST
        model_predict(slot, state);
#endif
    }
    if (is_sound(outcome) && outcome->iterations > 0)
        outcome->fault = max_int(outcome->fault, model_soundness(slot, state));
    if (passes_bar(slot, state)) {
        /* Earlier starts may have been given up, and the fit must be what it is without a bar. */
        const bool begins_again = is_screening(slot) && outcome->start > 0;
        note_for_search(&search_in(slot)->bar, -INFINITY);
        if (begins_again) {
            state->passes = 0;
            return begin_run(state, RUN_TO_FIT, 0);
        }
    }
    if (outcome->start == 0 || (has_parameters(outcome) && beats(slot, state, outcome))) {
        team_copy(SLOT_ARRAY(slot, best), SLOT_ARRAY(slot, current),
                  job->layout.parameter_count + MODEL_IS_PENALISED);
        state->best = *outcome;
    }
    return next_start(slot, state);
}

TEAM_FUNCTION int end_run(const fit_slot *slot, fit_state *state) {
    const run_state *run = &state->run;
    if (run->kind == RUN_TO_FIT)
        return judge_start(slot, state);
    if (run->kind == RUN_TO_POLISH)
        return note_maximum(slot, state);
    if (run->kind == RUN_TO_REACH)
        export_number(slot, state, ARRAY_REACH,
                      is_sound(&run->outcome) ? run->reach
                                              : slot->job->settings.max_iterations + 1);
    if (run->kind == RUN_TO_TRACE && slot->job->measures_rate)
        export_number(slot, state, ARRAY_CONVERGENCE_RATE, observed_rate(slot, run));
    return follow_winner(slot->job, state, run->kind + 1);
}

#endif
