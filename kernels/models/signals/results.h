/* What the engine asks of a finished fit of signals: its units, its soundness and its predictions.
 */
#ifndef EMFIT_SIGNALS_RESULTS_H
#define EMFIT_SIGNALS_RESULTS_H

#include "kernels/models/signals/cycle.h"

TEAM_INLINE double amplitude_unit(const fit_slot *slot) {
    const double *pulse = (const double *)slot->job->shared[SIGNALS_GEOMETRY];
    return *SLOT_ARRAY(slot, scale) /
           (slot->shape.form == SIGNALS_DELAYS ? pulse[2 * slot->shape.unknowns] : 1);
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    const double scale = *SLOT_ARRAY(slot, scale);
    const parameter_place place = {signals_place(slot->shape, block, index), false, 0,
                                   block == SIGNALS_LOCATION           ? 1
                                   : block == noise_block(slot->shape) ? scale * scale
                                                                       : amplitude_unit(slot)};
    return place;
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    const int sources = slot->shape.components, noise = noise_place(slot->shape);
    const double period = is_array(slot->shape) ? 0 : signals_work_of(slot)->range.period;
    double moved = fabs(sqrt(from[noise]) - sqrt(to[noise])) * *SLOT_ARRAY(slot, scale);
    TEAM_FOR (k, sources)
        moved = max_double(moved, separation(from[k], to[k], period));
    const double changed = largest_difference(from + sources, to + sources, noise - sources);
    return max_double(team_max(moved), changed * amplitude_unit(slot));
}

TEAM_INLINE double model_loglik(UNUSED const fit_slot *slot, const fit_state *state,
                                double objective) {
    return objective + state->loglik_offset;
}

TEAM_INLINE double model_sort_key(UNUSED const fit_slot *slot, const double *parameters, int k) {
    return parameters[k];
}

/* Sources that draw together end with huge amplitudes that nearly cancel, and no maximum. Tones
 * 1/200 of a bin apart are as alike as the limit here. A caller may hold them closer. */
TEAM_FUNCTION bool has_coincident_sources(const fit_slot *slot, const signal_scene *scene) {
    const fit_job *job = slot->job;
    const signals_work *work = signals_work_of(slot);
    const double energy = work->measures.energy;
    bool found = false;
    TEAM_ROLLED
    for (int k = 1; k < slot->shape.components; k++) {
        TEAM_ROLLED
        for (int j = 0; j < k; j++) {
            const complex_number c =
                inner_product(scene, steering_of(scene, k), steering_of(scene, j));
            const double least = !is_held(job, k) || !is_held(job, j) ? 1e-4
                                 : work->holds_amplitudes             ? -1
                                                                      : 1e-12;
            found = found || 1 - pair_dot(c, c) / (energy * energy) < least;
        }
    }
    return found;
}

TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state) {
    const model_shape shape = slot->shape;
    const signal_scene scene = scene_of(slot, state);
    const double *current = SLOT_ARRAY(slot, current);
    /* Once the values are explained to rounding, a source with nothing to do stops fading. */
    const double numbers = count_numbers(slot, state),
                 rounding = 1e4 * numbers * least_variance(state->rows);
    const double faintest =
        signals_work_of(slot)->energy < rounding ? max_double(rounding, 1e-14 * numbers) : rounding;
    const w_range *range = &signals_work_of(slot)->range;
    bool silent = false, mirrored = false;
    TEAM_FOR (k, shape.components) {
        double power = 0;
        for (int t = 0; t < count_columns(shape); t++) {
            const complex_number s = amplitude_of(shape, current, k, t);
            power += pair_dot(s, s);
        }
        if (is_held(slot->job, k))
            continue;
        silent = silent || power * signals_work_of(slot)->measures.energy < faintest;
        mirrored = mirrored || (is_real_tones(shape) &&
                                (current[k] <= range->low || current[k] >= range->high));
    }
    if (team_any(silent))
        return fault_of(EMFIT_REASON_NO_SIGNAL, -1);
    steer_all(&scene, current);
    return team_any(mirrored) || signals_work_of(slot)->is_cornered ||
                   has_coincident_sources(slot, &scene)
               ? fault_of(EMFIT_REASON_COINCIDENT, -1)
               : 0;
}

/* Sources that sit on each other's sidelobes leave a residual with a peak that noise would seldom
 * have. */
TEAM_FUNCTION bool model_doubts_best(const fit_slot *slot, const fit_state *state) {
    const model_shape shape = slot->shape;
    if (!may_mistake_sidelobes(shape))
        return false;
    const signal_scene scene = scene_of(slot, state);
    steer_all(&scene, SLOT_ARRAY(slot, best));
    find_residual(&scene, SLOT_ARRAY(slot, best), shape.components);
    const int spare_rows = state->rows - shape.components;
    const double variance =
        matrix_energy(&scene, SCENE_RESIDUAL) / ((double)spare_rows * shape.features);
    if (variance < 1e4 * least_variance(state->rows))
        return false;
    const bool could_show_a_peak = spare_rows > 4 && (double)spare_rows * shape.features >= 48;
    if (!could_show_a_peak)
        return true;
    /* Noise makes each point chi-squared, with a degree of freedom for each number in a row. It is
     * above this bound of Laurent and Massart's with a chance of less than 1 / (4 rows). */
    const double freedom = shape.features, rarity = log(4.0 * state->rows);
    const double bound = freedom + 2 * sqrt(freedom * rarity) + 2 * rarity;
    const search_grid grid = grid_of(slot, &scene);
    const bool compresses = is_worth_compressing(&scene);
    if (compresses)
        compress(&scene, SCENE_RESIDUAL);
    scan_grid(slot, &scene, grid, scene_matrix(&scene, compresses ? SCENE_FACTOR : SCENE_RESIDUAL),
              compresses ? scene.rows : count_columns(shape), false);
    return highest_peak(&grid, bound * variance, INFINITY).point >= 0;
}

TEAM_FUNCTION void model_predict(const fit_slot *slot, const fit_state *state) {
    const model_shape shape = slot->shape;
    const signal_scene scene = scene_of(slot, state);
    const double *trial = SLOT_ARRAY(slot, trial), scale = *SLOT_ARRAY(slot, scale);
    const double variance = trial[noise_place(shape)] / (1 + shape.is_complex);
    const double constant = shape.features * (log(FULL_TURN * variance) / 2 + log(scale));
    const data_slice all = slice_at(state, 0);
    synthesise(&scene, trial);
    TEAM_FOR (row, state->rows) {
        const real *values = point_of_row(slot, &all, row);
        double energy = 0;
        TEAM_ROLLED
        for (int feature = 0; feature < shape.features; feature++) {
            const double mean = synthesised(&scene, row, feature);
            const double residual = values[feature * TILE_STRIDE] - mean;
            energy += residual * residual;
            report_row(slot, state, ARRAY_FITTED, row, feature, mean * scale);
        }
        report_row(slot, state, ARRAY_LOG_DENSITY, row, 0, -constant - energy / (2 * variance));
    }
    team_sync();
}

#endif
