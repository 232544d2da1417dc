/* The iterations of one start, as a state machine: given the statistics of a pass at `trial`, it
 * names the next point to evaluate, or stops. EM, SAGE and NEM differ only in the model's substeps.
 *
 * `current` is the last point that was evaluated and accepted. A run ends with it however it ends,
 * so the objective always belongs to the parameters. Each function returns the next stage. */
#ifndef EMFIT_ALGORITHMS_ITERATE_H
#define EMFIT_ALGORITHMS_ITERATE_H

#include "kernels/algorithms/nem.h"
#include "kernels/algorithms/observed_rate.h"
#include "kernels/algorithms/screening.h"
#include "kernels/algorithms/squarem.h"
#include "kernels/algorithms/stopping.h"
#include "kernels/engine/exchange.h"

TEAM_INLINE const fit_settings *settings_for(const fit_slot *slot, const run_state *run) {
    return run->kind == RUN_TO_POLISH ? &slot->job->polish : &slot->job->settings;
}

TEAM_INLINE int stop_run(run_state *run, fit_fault fault) {
    run->outcome.fault = fault;
    return STAGE_JUDGE;
}

TEAM_INLINE void record_trace(const fit_slot *slot, const fit_state *state) {
    const run_outcome *outcome = &state->run.outcome;
    if (state->run.kind == RUN_TO_TRACE && outcome->iterations < slot->job->trace_length)
        export_parameters(slot, state, SLOT_ARRAY(slot, current), outcome, outcome->iterations);
}

/* Called when `trial` holds the whole start. */
TEAM_FUNCTION int begin_iterating(const fit_slot *slot, fit_state *state) {
    team_copy(SLOT_ARRAY(slot, current), SLOT_ARRAY(slot, trial),
              slot->job->layout.parameter_count);
    squarem_begin(&state->run.squarem);
    state->run.outcome.objective = NAN;
    state->run.noise_cooling = nem_cooling(settings_for(slot, &state->run), 0);
    record_trace(slot, state);
    return STAGE_PREPARE;
}

TEAM_FUNCTION int prepare_pass(const fit_slot *slot, fit_state *state) {
    run_state *run = &state->run;
    const fit_fault fault = model_prepare(slot, run);
    if (!fault)
        return MODEL_IS_SERIAL && run->substep == 0 ? STAGE_TRANSFER : STAGE_ITERATE;
    if (is_leaping(run)) {
        squarem_fall_back(slot, &run->squarem);
        return STAGE_PREPARE;
    }
    const bool is_specific =
        fault_status(fault) == EMFIT_BAD_INPUT || fault_reason(fault) == EMFIT_REASON_IMPOSSIBLE;
    if (is_at_first_start(run) && !is_specific && model_blames_given(slot->job, fault))
        return stop_run(run, fault_of(EMFIT_REASON_BAD_START, fault_feature(fault)));
    return stop_run(run, fault);
}

/* Noise that will end puts off every test, so that the fit still reaches the maximum. */
TEAM_INLINE bool may_stop(const fit_settings *settings, const run_state *run) {
    return run->noise_cooling == 0 || settings->noise_steps == ENDLESS_NOISE;
}

/* A run to the maximum ignores the stopping rule. It ends when it is there to stay: well inside
 * the radius, or inside it for many iterations. */
TEAM_INLINE bool has_arrived(const fit_slot *slot, run_state *run) {
    const int long_stay = 20;
    const double well_inside = 0.1, radius = slot->job->settings.reach;
    const double distance =
        model_distance(slot, SLOT_ARRAY(slot, current), SLOT_ARRAY(slot, maximum));
    if (!(distance < radius))
        run->reach = run->updates + 1;
    return may_stop(&slot->job->settings, run) &&
           (distance < well_inside * radius || run->updates - run->reach >= long_stay);
}

TEAM_INLINE bool has_converged(const fit_slot *slot, fit_state *state) {
    run_state *run = &state->run;
    const fit_settings *settings = settings_for(slot, run);
    if (run->kind == RUN_TO_REACH)
        return has_arrived(slot, run);
    if (settings->stop == STOP_STEP)
        return run->outcome.step_was_small;
    if (settings->tolerance == 0 || !may_stop(settings, run))
        return false;
    const double tolerance = settings->tolerance * state->observations;
#if MODEL_KNOWS_GAIN
    /* A rate takes two updates to show. A leap may have been rejected, so the test waits for the
     * point after it. */
    const int fewest = run->kind == RUN_TO_TRACE && slot->job->measures_rate ? 2 : 1;
    return run->updates >= fewest && !is_leaping(run) && model_gain_left(slot, run) < tolerance;
#else
    const double objective = run->outcome.objective;
    if (run->squarem.phase != SQUAREM_BASE)
        return run->gains.passes_running >= (is_leaping(run) ? 0 : 1) &&
               gain_is_negligible(&run->gains, objective, tolerance);
    /* Complete data settle where rounding repeats itself. With holes it stays random, and larger.
     */
    const double jitter = sizeof(real) == sizeof(float) && has_holes(slot) ? 16 : 1;
    return gains_are_spent(&run->gains, objective, tolerance,
                           jitter * objective_rounding(state, objective),
                           settings->regularize == 0 && run->noise_cooling == 0);
#endif
}

/* Takes in the objective at `trial`. Returns STAGE_ITERATE if the update should go ahead. */
TEAM_FUNCTION int evaluate(const fit_slot *slot, fit_state *state) {
    run_state *run = &state->run;
    const double objective = model_objective(slot), before = run->outcome.objective;
    const bool rejected =
        is_leaping(run) &&
        !(is_finite(objective) && objective >= before - objective_rounding(state, before));
    if (!rejected && objective < -DBL_MAX)
        return stop_run(run, fault_of(MODEL_REASON_IF_RULED_OUT, -1));
    if (!rejected && !is_finite(objective))
        return stop_run(run, fault_of(EMFIT_REASON_OVERFLOW, -1));
    if (!rejected) {
        team_copy(SLOT_ARRAY(slot, current), SLOT_ARRAY(slot, trial),
                  slot->job->layout.parameter_count + MODEL_IS_PENALISED);
        model_remember(slot);
        run->outcome.objective = objective;
    }
    run->outcome.iterations = run->updates;
    record_trace(slot, state);

    if (has_converged(slot, state))
        return stop_run(run, 0);
    if (run->kind == RUN_TO_FIT && is_repetition(slot, state))
        return stop_run(run, dropped_fault());
    if (run->updates == settings_for(slot, run)->max_iterations || is_hopeless(slot, state))
        return stop_run(run, fault_of(EMFIT_REASON_MAX_ITER, -1));
    if (!rejected)
        return STAGE_ITERATE;
    squarem_fall_back(slot, &run->squarem);
    run->updates++;
    return STAGE_PREPARE;
}

TEAM_FUNCTION void finish_update(const fit_slot *slot, run_state *run) {
    const fit_settings *settings = settings_for(slot, run);
    if (run->kind == RUN_TO_TRACE && slot->job->measures_rate)
        note_step(slot, run->updates);
    if (settings->stop == STOP_STEP && may_stop(settings, run) && run->kind != RUN_TO_REACH)
        run->outcome.step_was_small = model_distance(slot, SLOT_ARRAY(slot, current),
                                                     SLOT_ARRAY(slot, trial)) < settings->tolerance;
    if (model_is_growing(slot))
        distrust_gains(&run->gains);
    if (run->outcome.step_was_small)
        run->squarem.phase = SQUAREM_BASE;
    else if (settings->squarem && run->noise_cooling == 0)
        squarem_after_update(slot, &run->squarem);
    run->substep = 0;
    run->noise_cooling = nem_cooling(settings, ++run->updates);
}

/* Where nothing looks at the points on the way, a model's updates may be much cheaper than passes.
 */
TEAM_INLINE void hurry(UNUSED const fit_slot *slot, UNUSED fit_state *state) {
#if MODEL_KNOWS_GAIN
    run_state *run = &state->run;
    const fit_settings *settings = &slot->job->settings;
    const int most = settings->max_iterations - run->updates;
    if (run->kind != RUN_TO_FIT || settings->stop != STOP_GAIN || settings->squarem || most == 0)
        return;
    const int made = model_hurry(slot, run, most);
    run->updates += made;
    state->passes += min_int(made, INT32_MAX - state->passes);
#endif
}

TEAM_FUNCTION int iterate(const fit_slot *slot, fit_state *state) {
    run_state *run = &state->run;
    if (run->kind == RUN_TO_FIT && state->passes < INT32_MAX)
        state->passes++;
    if (is_first_noisy_update(slot, run) && run->outcome.start == 0 &&
        run->substep + 1 == model_substeps(slot->job, run))
        state->noise_misses = (int)*noise_misses_in(slot, SLOT_ARRAY(slot, statistics));
    const int stage = run->substep == 0 ? evaluate(slot, state) : STAGE_ITERATE;
    if (stage != STAGE_ITERATE)
        return stage;
    const fit_fault fault = model_update(slot, state);
    if (fault)
        return stop_run(run, fault);
    if (++run->substep == model_substeps(slot->job, run)) {
        finish_update(slot, run);
        hurry(slot, state);
    }
    return STAGE_PREPARE;
}

#endif
