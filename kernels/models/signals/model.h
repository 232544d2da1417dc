/* Superimposed signals (Feder and Weinstein, 1988): Y = sum over k of a(w_k) s_k^T + white noise.
 * scene.h gives the steering vector a of each kind. With R the residual, a source is fitted afresh
 * to
 *
 *   X_k = a(w_k) s_k^T + beta_k R:  w_k maximises sum over t of |a^H X_t|^2, and s_k = a^H X /
 * |a|^2.
 *
 *   EM    has shares beta that sum to 1, and one R for all the sources.
 *   SAGE  has beta = 1, and refreshes R after each source.
 *   auto  is SAGE, with shortcuts.h after a cycle that shows it to be slow.
 *
 * The start fits one source after another to what the earlier ones left. The noise's variance is
 * the residual's mean square.
 *
 * A substep is one source. The passes over the data are empty, unless a panel scans a start's grid.
 */
#ifndef EMFIT_SIGNALS_MODEL_H
#define EMFIT_SIGNALS_MODEL_H

#define MODEL_IS_WHOLE 1
#define MODEL_HAS_DOUBTS 1
#define MODEL_HAS_PANELS 1
#define MODEL_KEEPS_TABLES 1
#define MODEL_TAKES_COMPLEX 1
#define MODEL_PREDICTS_LAST 1
#define MODEL_KNOWS_ERRORS 1

#include "kernels/models/signals/cycle.h"
#include "kernels/models/signals/errors.h"
#include "kernels/models/signals/results.h"
#include "kernels/models/signals/shortcuts.h"

TEAM_FUNCTION void model_open_slot(const fit_slot *slot) {
    if (team_leads())
        signals_work_of(slot)->prepared_rows = 0;
}

TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, UNUSED double *totals) {
    const signal_scene scene = scene_of(slot, state);
    const complex_column values = scene_matrix(&scene, SCENE_VALUES);
    const int rows = min_int(TILE_POINTS, state->rows - tile->first_place),
              parts = 1 + slot->shape.is_complex;
    TEAM_ROLLED
    for (int t = 0; t < count_columns(slot->shape); t++) {
        const real *x = tile->x + t * parts * TILE_STRIDE;
        LANES_FOR (i, rows) {
            const phasor value = {lanes_load(x + i),
                                  parts > 1 ? lanes_load(x + TILE_STRIDE + i) : lanes_of(0)};
            phasor_store(column_after(values, t), tile->first_place + i, value);
        }
    }
}

TEAM_FUNCTION fit_fault check_problem(const fit_slot *slot, const fit_state *state) {
    const fit_job *job = slot->job;
    const model_shape shape = slot->shape;
    const double scale = *SLOT_ARRAY(slot, scale);
    const int rows_to_a_source = is_real_tones(shape) ? 2 : 1;
    if (state->rows > SIGNALS_MOST_ROWS ||
        (shape.form == SIGNALS_DELAYS && state->rows < shape.unknowns))
        return fault_of(EMFIT_REASON_WRONG_LENGTH, -1);
    if (!(scale > 1e-135 && scale < 1e150))
        return fault_of(EMFIT_REASON_RANGE, -1);
    const bool too_few = count_numbers(slot, state) < job->free_parameters ||
                         (!job->held && state->rows <= rows_to_a_source * shape.components);
    return too_few && !is_predicting(slot) ? fault_of(EMFIT_REASON_TOO_FEW, -1) : 0;
}

/* What depends on the number of rows alone. It serves until a problem of another length comes. */
TEAM_FUNCTION void prepare_tables(const fit_slot *slot, const signal_scene *scene) {
    const model_shape shape = slot->shape;
    const scene_measures measures =
        scene_begin(scene, (const double *)slot->job->shared[SIGNALS_GEOMETRY]);
    bool holds_amplitudes = false;
    TEAM_FOR (i, slot->job->held ? noise_place(shape) - shape.components : 0)
        holds_amplitudes = holds_amplitudes || slot->job->held[shape.components + i];
    holds_amplitudes = team_any(holds_amplitudes);
    if (team_leads()) {
        signals_work *work = signals_work_of(slot);
        work->layout = signals_layout_for(shape);
        work->range = range_of(scene);
        work->measures = measures;
        work->holds_amplitudes = holds_amplitudes;
        work->prepared_rows = scene->rows;
    }
    team_sync();
    const search_grid grid = grid_of(slot, scene);
    grid_prepare(scene, &grid);
}

TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    const model_shape shape = slot->shape;
    const signal_scene scene = scene_of(slot, state);
    const fit_fault fault = check_problem(slot, state);
    const bool is_prepared = signals_work_of(slot)->prepared_rows == state->rows;
    team_sync();
    /* Loading rows of another length has overwritten the tables. */
    if (team_leads()) {
        signals_work_of(slot)->prepared_rows = is_prepared ? state->rows : 0;
        signals_work_of(slot)->start_has_scanned = 0;
    }
    if (fault)
        return fault;
    if (!is_prepared)
        prepare_tables(slot, &scene);
    if (shape.form == SIGNALS_DELAYS)
        transform_echoes(&scene, scene_matrix(&scene, SCENE_VALUES), count_columns(shape), false);
    team_sync();
    state->loglik_offset = -count_numbers(slot, state) * log(*SLOT_ARRAY(slot, scale));
    return 0;
}

TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state) {
    const signal_scene scene = scene_of(slot, state);
    state->partition.step = 0;
    offer_to_panel(slot, &scene, SCENE_VALUES);
}

TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    const signal_scene scene = scene_of(slot, state);
    const int source = state->partition.step++, left = source ? SCENE_RESIDUAL : SCENE_VALUES;
    fit_source(slot, state, &scene, source, left);
    add_source(&scene, SLOT_ARRAY(slot, trial), source, -1, 1, left, SCENE_RESIDUAL);
    offer_to_panel(slot, &scene, SCENE_RESIDUAL);
    return source + 1 == slot->shape.components;
}

/* The default start is always valid. */
TEAM_INLINE bool model_blames_given(UNUSED const fit_job *job, UNUSED fit_fault fault) {
    return true;
}

TEAM_INLINE int model_substeps(const fit_job *job, UNUSED const run_state *run) {
    return job->shape.components;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    const signal_scene scene = scene_of(slot, slot_state(slot));
    const fit_fault fault = run->substep == 0 ? begin_cycle(slot, run, &scene) : 0;
    if (fault)
        return fault;
    const int source = source_in_turn(slot, run), hidden = hidden_matrix(slot);
    const double *split = (const double *)slot->job->shared[SIGNALS_SPLIT];
    add_source(&scene, SLOT_ARRAY(slot, trial), source, 1,
               hidden == SCENE_HIDDEN ? split[source] : 1, SCENE_RESIDUAL, hidden);
    return 0;
}

TEAM_FUNCTION void model_tile(UNUSED const fit_slot *slot, UNUSED const fit_state *state,
                              UNUSED const data_tile *tile, UNUSED double *totals) {}

/* Every start scans once for each source, in step with the others. Cycles seldom scan. */
TEAM_INLINE bool model_waits(UNUSED const fit_job *job, int stage) {
    return stage == STAGE_START;
}

TEAM_FUNCTION void model_move(UNUSED const fit_job *job, UNUSED int code, UNUSED int slot) {}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    return signals_work_of(slot)->objective;
}

TEAM_FUNCTION void model_remember(UNUSED const fit_slot *slot) {}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const signal_scene scene = scene_of(slot, state);
    if (signals_work_of(slot)->is_cornered)
        return fault_of(EMFIT_REASON_COINCIDENT, -1);
    const int source = source_in_turn(slot, &state->run), hidden = hidden_matrix(slot);
    fit_source(slot, state, &scene, source, hidden);
    note_motion(slot, source);
    if (hidden == SCENE_RESIDUAL)
        add_source(&scene, SLOT_ARRAY(slot, trial), source, -1, 1, hidden, hidden);
    if (state->run.substep + 1 == slot->shape.components && may_use_newton(slot))
        finish_by_newton(slot, state, &scene);
    return 0;
}

#endif
