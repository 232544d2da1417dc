/* The steps of a start and of a cycle, in a slot. */
#ifndef EMFIT_SIGNALS_CYCLE_H
#define EMFIT_SIGNALS_CYCLE_H

#include "kernels/algorithms/stopping.h"
#include "kernels/math/random.h"
#include "kernels/models/signals/compress.h"
#include "kernels/models/signals/scans.h"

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

/* Finds the residual afresh, so that no rounding builds up, and from it the objective. The variance
 * follows too, unless it is `kept`. Returns how far rounding can move the objective. */
TEAM_FUNCTION double evaluate_trial(const fit_slot *slot, const signal_scene *scene, bool kept) {
    const model_shape shape = slot->shape;
    double *trial = SLOT_ARRAY(slot, trial);
    const int noise = noise_place(shape), parts = 1 + shape.is_complex;
    steer_all(scene, trial);
    find_residual(scene, trial, shape.components);
    const double energy = matrix_energy(scene, SCENE_RESIDUAL);
    const double numbers = (double)scene->rows * shape.features,
                 least = least_variance(scene->rows);
    const double wanted = kept ? trial[noise] / parts : energy / numbers;
    const double variance = kept && wanted > 0 ? wanted : max_double(wanted, least);
    team_sync();
    if (team_leads()) {
        signals_work *work = signals_work_of(slot);
        trial[noise] = variance * parts;
        work->energy = energy;
        work->objective = -(numbers * log(FULL_TURN * variance) + energy / variance) / 2;
    }
    team_sync();
    /* The residual has the rounding of the phases, and the search that of the values' own energy.
     */
    return (sqrt(energy * numbers * least) + numbers * (least + 8 * DBL_EPSILON)) / variance;
}

/* A variance that the caller gave stands until the first update. */
TEAM_FUNCTION fit_fault begin_cycle(const fit_slot *slot, const run_state *run,
                                    const signal_scene *scene) {
    const model_shape shape = slot->shape;
    double *trial = SLOT_ARRAY(slot, trial);
    const int noise = noise_place(shape);
    const bool is_given = slot->job->given_blocks & 1 << noise_block(shape);
    const bool holds = is_held(slot->job, noise), kept = is_at_first_start(run) ? is_given : holds;
    bool valid = !kept || (holds ? trial[noise] > 0 : trial[noise] >= 0);
    TEAM_FOR (k, shape.components)
        valid = valid && is_a_location(shape, trial[k]);
    if (team_any(!valid))
        return fault_of(EMFIT_REASON_OVERFLOW, -1);
    /* With little noise, rounding moves the objective by far more than the stopping rule allows
     * for, and could do so for ever. So an update that loses by rounding is undone. */
    TEAM_ROLLED
    for (int round = 0; round < 2; round++) {
        const double rounding = evaluate_trial(slot, scene, kept);
        const double loss = run->outcome.objective - signals_work_of(slot)->objective;
        if (round > 0 || !(loss > objective_rounding(slot_state(slot), run->outcome.objective) &&
                           loss < rounding))
            break;
        team_copy(trial, SLOT_ARRAY(slot, current), noise + 1);
    }
    if (run->updates == 0 && team_leads())
        signals_work_of(slot)->is_cornered = 0;
    note_cycle(slot, run);
    if (is_shuffled(slot))
        shuffle_sources(slot, run);
    team_sync();
    return 0;
}

TEAM_FUNCTION double search_for(const fit_slot *slot, const fit_state *state, const source_fit *fit,
                                int which) {
    const signal_scene *scene = fit->scene;
    const bool starting = state->stage == STAGE_START;
    const bool scans =
        starting || !(signals_work_of(slot)->travelled < WORK_ARRAY(slot, scan_due)[fit->source]);
    const bool compresses =
        scans && is_worth_compressing(scene) && !fit->pins_amplitudes && !is_in_panel(slot->job);
    if (compresses)
        compress(scene, which);
    const complex_column matrix = scene_matrix(scene, compresses ? SCENE_FACTOR : which);
    const int columns = compresses ? scene->rows : count_columns(slot->shape);
    const search_grid grid = grid_of(slot, scene);
    if (scans)
        scan_grid(slot, scene, grid, matrix, columns, starting);
    /* The grid is for free amplitudes, so with pinned ones its highest peak need not be the best.
     */
    const bool thorough = fit->pins_amplitudes || (slot->job->settings.is_automatic && !starting);
    const int most_peaks = !scans ? 0 : thorough ? 16 : 1;
    const summit top = best_summit(fit, &grid, matrix, columns, !starting, most_peaks);
    const double w = top.w;
    const bool strays = starting && state->run.outcome.start > 0;
    /* A lone source's X is the values themselves, in the start as in every cycle. */
    if (scans && !fit->pins_amplitudes && (!starting || (slot->shape.components == 1 && !strays)))
        plan_next_scan(slot, &grid, fit->source, top, starting);
    if (!strays)
        return w;
    /* A later start strays from each peak by up to a bin, which parts sources that share one. To
     * leave a sidelobe can take several bins. */
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0,
                                  state->run.outcome.start, 0};
    const double bin = 2 * signals_work_of(slot)->measures.resolution;
    const int bins = may_mistake_sidelobes(slot->shape) ? 1 + state->run.outcome.start % 4 : 1;
    return into_range(&grid, w + bins * bin * (2 * random_uniform(&stream, fit->source, 0) - 1));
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

#endif
