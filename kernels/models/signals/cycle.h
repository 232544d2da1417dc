/* The steps of a start and of a cycle, in a slot. */
#ifndef EMFIT_SIGNALS_CYCLE_H
#define EMFIT_SIGNALS_CYCLE_H

#include <assert.h>

#include "kernels/engine/model.h"
#include "kernels/math/random.h"
#include "kernels/models/signals/compress.h"
#include "kernels/models/signals/newton.h"
#include "kernels/models/signals/search.h"

typedef struct {
    scene_measures measures;
    double period;            /* of a location, or 0 */
    double energy, objective; /* of the residual at the start of the cycle */
    double last_fall;         /* of that energy, in the cycle before */
    int holds_amplitudes;
} signals_work;

static_assert(sizeof(signals_work) <= SIGNALS_NUMBERS * sizeof(double), "the slot must hold it");

TEAM_INLINE signals_work *signals_work_of(const fit_slot *slot) {
    return (signals_work *)SLOT_ARRAY(slot, model);
}

#define WORK_ARRAY(slot, name) (SLOT_ARRAY(slot, model) + signals_layout_for((slot)->shape).name)

TEAM_INLINE signal_scene scene_of(const fit_slot *slot, const fit_state *state) {
    const signal_scene scene = {slot->shape, row_memory(slot, state->rows), state->rows};
    return scene;
}

/* A complex value is two. */
TEAM_INLINE double count_numbers(const fit_slot *slot, const fit_state *state) {
    return (double)state->rows * slot->shape.features;
}

/* Of one real number. Rounding a frequency leaves about this much of data that have no noise, and
 * without a floor their likelihood would have no top. */
TEAM_INLINE double least_variance(int rows) {
    const double rounding = 8 * DBL_EPSILON * rows;
    return rounding * rounding;
}

/* Where a source's X is formed. */
TEAM_INLINE int hidden_matrix(const fit_slot *slot) {
    return slot->job->settings.algorithm == ALGORITHM_EM ? SCENE_HIDDEN : SCENE_RESIDUAL;
}

TEAM_INLINE bool is_shuffled(const fit_slot *slot) {
    return slot->job->settings.order == ORDER_SHUFFLED;
}

TEAM_INLINE int source_in_turn(const fit_slot *slot, const run_state *run) {
    return is_shuffled(slot) ? (int)WORK_ARRAY(slot, order)[run->substep] : run->substep;
}

TEAM_FUNCTION void shuffle_sources(const fit_slot *slot, const run_state *run) {
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0, run->outcome.start,
                                  run->updates + 1};
    double *order = WORK_ARRAY(slot, order);
    TEAM_ROLLED
    for (int k = 0; k < slot->shape.components && team_leads(); k++) {
        const int place = (int)(random_uniform(&stream, k, 0) * (k + 1));
        order[k] = place < k ? order[place] : k;
        order[place] = k;
    }
}

TEAM_FUNCTION void offer_to_panel(const fit_slot *slot, const signal_scene *scene, int which) {
    const complex_column offered = {WORK_ARRAY(slot, hidden), scene->rows};
    TEAM_ROLLED
    for (int t = 0; t < count_columns(slot->shape) && is_in_panel(slot->job); t++) {
        TEAM_FOR (n, scene->rows)
            set_number(column_after(offered, t), n,
                       number_at(column_after(scene_matrix(scene, which), t), n));
    }
    team_sync();
}

/* Finds the residual afresh, so that no rounding builds up, and from it the noise and the
 * objective. A variance that the caller gave stands until the first update. */
TEAM_FUNCTION fit_fault begin_cycle(const fit_slot *slot, const run_state *run,
                                    const signal_scene *scene) {
    const model_shape shape = slot->shape;
    double *trial = SLOT_ARRAY(slot, trial);
    const int noise = noise_place(shape), parts = 1 + shape.is_complex;
    const bool is_given = slot->job->given_blocks & 1 << noise_block(shape);
    const bool is_first = is_at_first_start(run), holds = is_held(slot->job, noise);
    const bool keeps_noise = is_first ? is_given : holds;
    const double kept = keeps_noise ? trial[noise] / parts : 1;
    bool valid = holds ? kept > 0 : kept >= 0;
    TEAM_FOR (k, shape.components)
        valid = valid && is_a_location(shape, trial[k]);
    if (team_any(!valid))
        return fault_of(EMFIT_REASON_OVERFLOW, -1);

    steer_all(scene, trial);
    find_residual(scene, trial, shape.components);
    const double energy = matrix_energy(scene, SCENE_RESIDUAL),
                 numbers = (double)scene->rows * shape.features;
    const double variance = keeps_noise && kept > 0 ? kept
                                                    : max_double(keeps_noise ? 0 : energy / numbers,
                                                                 least_variance(scene->rows));
    team_sync();
    if (team_leads()) {
        signals_work *work = signals_work_of(slot);
        trial[noise] = variance * parts;
        work->energy = energy;
        work->objective = -(numbers * log(FULL_TURN * variance) + energy / variance) / 2;
    }
    if (is_shuffled(slot))
        shuffle_sources(slot, run);
    team_sync();
    return 0;
}

TEAM_FUNCTION double search_for(const fit_slot *slot, const fit_state *state, const source_fit *fit,
                                int which) {
    const signal_scene *scene = fit->scene;
    const bool compresses = is_worth_compressing(scene) && !fit->pins_amplitudes;
    if (compresses)
        compress(scene, which);
    const complex_column matrix = scene_matrix(scene, compresses ? SCENE_FACTOR : which);
    const int columns = compresses ? scene->rows : count_columns(slot->shape);
    const search_grid grid = grid_of(scene, WORK_ARRAY(slot, power));
    if (is_in_panel(slot->job))
        scan_products(grid, WORK_ARRAY(slot, products), columns, 1 / fit->energy);
    else if (slot->shape.form == SIGNALS_GIVEN_ARRAY)
        scan_by_table(scene, grid, (const double *)slot->job->shared[SIGNALS_GRID], matrix, columns,
                      1 / fit->energy);
    else
        scan_by_fourier(scene, grid, matrix, columns, 1 / fit->energy);
    const bool starting = state->stage == STAGE_START;
    const double w = best_w(fit, &grid, matrix, columns, !starting,
                            !starting && slot->job->settings.is_automatic);
    if (!starting || state->run.outcome.start == 0)
        return w;
    /* A later start strays from each peak by up to a bin, which parts sources that share one. */
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0,
                                  state->run.outcome.start, 0};
    const double bin = 2 * signals_work_of(slot)->measures.resolution;
    return into_range(&grid, w + bin * (2 * random_uniform(&stream, fit->source, 0) - 1));
}

/* Fits a source to that matrix, and leaves it steered. In the first start, what the caller gave
 * stays, and the rest is free even if it is then held. */
TEAM_FUNCTION void fit_source(const fit_slot *slot, const fit_state *state,
                              const signal_scene *scene, int source, int which) {
    const model_shape shape = slot->shape;
    const signals_work *work = signals_work_of(slot);
    const bool starting = state->stage == STAGE_START,
               first = starting && state->run.outcome.start == 0;
    const int given = first ? slot->job->given_blocks : 0;
    const int amplitude_blocks = (1 << noise_block(shape)) - (1 << SIGNALS_AMPLITUDE);
    double *trial = SLOT_ARRAY(slot, trial);
    const source_fit fit = {scene,
                            trial,
                            source,
                            work->measures.energy,
                            given,
                            first ? NULL : slot->job->held,
                            first ? (given & amplitude_blocks) != 0 : work->holds_amplitudes != 0};
    const bool moves = !is_pinned(&fit, SIGNALS_LOCATION, source);
    const double location =
        moves ? location_of_w(shape, search_for(slot, state, &fit, which)) : trial[source];
    if (moves || starting)
        steer(scene, source, w_of_location(shape, location));
    team_sync();
    if (team_leads())
        trial[source] = location;
    fit_amplitudes(&fit, scene_matrix(scene, which));
}

TEAM_INLINE bool may_use_newton(const fit_slot *slot) {
    const int sources = slot->shape.components;
    return slot->job->settings.is_automatic && sources > 1 && sources <= SIGNALS_MOST_JOINT &&
           !signals_work_of(slot)->holds_amplitudes;
}

/* Newton's steps cost more beside a cycle the more sources there are, so SAGE goes on alone while
 * its falls in energy shrink fast enough. */
TEAM_FUNCTION void finish_by_newton(const fit_slot *slot, const fit_state *state,
                                    const signal_scene *scene) {
    const double negligible = 1e-13, slow_ratio = 0.002 * slot->shape.components;
    signals_work *work = signals_work_of(slot);
    const double energy = matrix_energy(scene, SCENE_RESIDUAL), fall = work->energy - energy;
    const double floor = count_numbers(slot, state) * least_variance(state->rows);
    const bool is_slow = state->run.updates > 0 && fall > slow_ratio * work->last_fall &&
                         fall > negligible * energy && energy > 1e-2 * floor;
    team_sync();
    if (team_leads())
        work->last_fall = is_slow ? 0 : fall;
    const search_grid grid = grid_of(scene, WORK_ARRAY(slot, power));
    const joint_fit fit = {scene,
                           &grid,
                           SLOT_ARRAY(slot, trial),
                           WORK_ARRAY(slot, kept),
                           WORK_ARRAY(slot, joint),
                           slot->job->held,
                           work->measures.resolution};
    if (is_slow)
        joint_newton(&fit, energy, negligible);
    team_sync();
}

#endif
