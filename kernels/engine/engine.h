/* Takes a slot through its problems' stages. There are three moves:
 *
 *   engine_pass     sums one slice of the data, for whatever stage the slot is in
 *   engine_merge    adds up the slices' sums
 *   engine_advance  uses the sums, and works on until the slot needs another pass
 *
 * The stepped driver launches each over all slots. The resident driver, engine_reside, repeats them
 * in one team, for problems of one slice. The panel driver does too, until the slot waits for
 * work that the whole panel does together. */
#ifndef EMFIT_ENGINE_ENGINE_H
#define EMFIT_ENGINE_ENGINE_H

#include "kernels/algorithms/restarts.h"
#include "kernels/engine/errors.h"
#include "kernels/engine/load.h"
#include "kernels/engine/panel.h"

TEAM_FUNCTION void engine_pass(const fit_slot *slot, int slice) {
    const fit_state *state = slot_state(slot);
    if (state->stage == STAGE_IDLE || slice >= state->slices || slot->job->cancelled ||
        waits_for_panel(slot->job, state->stage))
        return;
    double *totals = slice_statistics(slot, slice);
    TEAM_FOR (i, slot->job->layout.statistic_count)
        totals[i] = 0;
    if (state->stage >= STAGE_START)
        clear_tallies(slot, slice);
    team_sync();
    const data_slice part = slice_at(state, slice);
#if MODEL_IS_SERIAL
    if (state->stage == STAGE_TRANSFER || state->stage == STAGE_ITERATE) {
        model_slice(slot, state, &part, totals);
        team_sync();
        return;
    }
#endif
    for (int index = part.first_tile; index < part.end_tile; index++) {
        const data_tile tile = tile_at(slot, &part, index);
        if (state->stage == STAGE_SURVEY) {
            survey_tile(slot, state, &tile, totals);
        } else if (state->stage == STAGE_LOAD) {
            load_tile(slot, state, &tile);
            model_load_tile(slot, state, &tile, totals);
        } else {
            model_tile(slot, state, &tile, totals);
        }
    }
    team_sync();
}

TEAM_FUNCTION void engine_merge(const fit_slot *slot, int first, int end) {
    const fit_state *state = slot_state(slot);
    if (state->stage == STAGE_IDLE || slot->job->cancelled)
        return;
    for (int statistic = first; statistic < end; statistic++) {
        double sum = 0;
        TEAM_FOR (slice, state->slices)
            sum += slice_statistics(slot, slice)[statistic];
        sum = team_sum(sum);
        if (team_leads())
            SLOT_ARRAY(slot, statistics)[statistic] = sum;
        if (state->stage == STAGE_ITERATE)
            merge_tallies(slot, statistic);
    }
}

TEAM_INLINE int64_t first_row_of(const fit_job *job, int64_t problem) {
    const array_view *offsets = &job->arrays[ARRAY_OFFSETS];
    return offsets->data ? (int64_t)view_read(offsets, problem * offsets->stride[0]) : 0;
}

TEAM_FUNCTION int claim_problem(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    const fit_state fresh = ALL_ZEROS;
    const int64_t problem =
        is_in_panel(job) ? next_in_panel(slot, state) : team_count_up(&job->queue->claimed);
#if MODEL_KEEPS_TABLES
    if (state->stage == STAGE_IDLE)
        model_open_slot(slot);
#endif
    *state = fresh;
    state->problem = problem;
    if (state->problem >= job->problems)
        return STAGE_IDLE;
    if (team_leads())
        missing_in(slot)->count = 0;
    state->first_row = first_row_of(job, state->problem);
    state->rows = job->arrays[ARRAY_OFFSETS].data
                      ? (int)(first_row_of(job, state->problem + 1) - state->first_row)
                      : job->rows;
    state->slices = count_slices(job->slicing, state->rows);
    state->observations = state->rows;
    state->noise_misses = -1;
    if ((state->slices > 1) != job->stepped)
        return STAGE_CLAIM;
    if (isnan(bar_of(slot, state))) {
        team_count_up(&job->queue->finished);
        return STAGE_CLAIM;
    }
    if (job->cancelled)
        return give_up(state, fault_of(EMFIT_REASON_CANCELLED, -1));
    if (job->shape.rows > 0 && state->rows > 0 && state->rows != job->shape.rows)
        return give_up(state, fault_of(EMFIT_REASON_WRONG_LENGTH, -1));
    if (survey_begin(slot, state))
        return STAGE_SURVEY;
    state->observations = 0;
    return give_up(state, fault_of(EMFIT_REASON_EMPTY, -1));
}

TEAM_INLINE int unless_fault(fit_state *state, fit_fault fault, int stage) {
    return fault ? give_up(state, fault) : stage;
}

TEAM_INLINE int next_stage(const fit_slot *slot, fit_state *state) {
    switch (state->stage) {
    case STAGE_SURVEY:
        return unless_fault(state, survey_conclude(slot, state), STAGE_LOAD);
    case STAGE_LOAD:
    case STAGE_PANEL_LOAD:
        if (is_in_panel(slot->job) && slot->job->panel.loads && state->stage == STAGE_LOAD)
            return STAGE_PANEL_LOAD;
        begin_search(slot, state);
        return unless_fault(state, model_admit(slot, state), STAGE_NEW_START);
    case STAGE_NEW_START:
#if MODEL_HAS_SCORE
        if (slot->finds_errors && state->run.kind == RUN_TO_INFORM)
            return begin_informing(slot, &state->run);
#endif
        return begin_start(slot, state);
    case STAGE_START:
        return model_start_advance(slot, state) ? begin_iterating(slot, state) : STAGE_START;
    case STAGE_PREPARE:
        return prepare_pass(slot, state);
#if MODEL_IS_SERIAL
    case STAGE_TRANSFER:
        model_join(slot, state);
        return STAGE_ITERATE;
#endif
    case STAGE_ITERATE:
#if MODEL_HAS_SCORE
        if (slot->finds_errors && state->run.kind == RUN_TO_INFORM)
            return inform(slot, &state->run);
#endif
        return iterate(slot, state);
    case STAGE_JUDGE:
        return end_run(slot, state);
    case STAGE_REPORT:
        export_result(slot, state);
#if MODEL_HAS_SCORE || MODEL_KNOWS_ERRORS
        if (slot->finds_errors)
            export_errors(slot, state);
#endif
        team_count_up(&slot->job->queue->finished);
        return STAGE_CLAIM;
    default:
        return claim_problem(slot, state);
    }
}

/* Where a team has several threads, each works on its own copy of the state, and they all change
 * it alike. */
TEAM_FUNCTION void engine_advance(const fit_slot *slot) {
    fit_state copy = *slot_state(slot), *state = TEAM_THREADS > 1 ? &copy : slot_state(slot);
    if (slot->job->cancelled && state->stage != STAGE_IDLE)
        state->stage = give_up(state, fault_of(EMFIT_REASON_CANCELLED, -1));
    do {
        state->stage = next_stage(slot, state);
        team_sync();
    } while (state->stage >= FIRST_STAGE_WITHOUT_PASS);
    if (TEAM_THREADS > 1 && team_leads())
        *slot_state(slot) = copy;
    team_sync();
}

/* Returns when no problem is left, which it reports as false, when the job's budget is spent, or
 * when the slot waits for its panel. `features` is the job's own, as a constant, or 0. */
TEAM_INLINE bool engine_reside(fit_slot own, int features) {
    own.shape.features = features ? features : own.shape.features;
    const fit_slot *slot = &own;
    const fit_state *state = slot_state(slot);
    if (is_in_panel(slot->job) && state->stage == STAGE_IDLE && !slot->job->panel.opening)
        return false;
    int64_t spent = 0;
    do {
        /* Or the GPU keeps all that follows from the shape in registers, from pass to pass. */
        own.shape.features = features ? features : team_here(own.shape.features);
        own.shape.components = team_here(own.shape.components);
        engine_pass(slot, 0);
        engine_advance(slot);
        spent += max_int(state->rows, TILE_POINTS);
    } while (state->stage != STAGE_IDLE && spent < slot->job->budget &&
             !waits_for_panel(slot->job, state->stage));
    return state->stage != STAGE_IDLE;
}

#endif
