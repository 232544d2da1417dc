/* k-means: the means that minimise the inertia, sum_i min_k |y_i - mean_k|^2. Its seeding and its
 * pass are those of the mixtures' start.
 *
 *   Lloyd  moves each mean to the average of the points nearest to it.
 *   NEM    makes one clean step. Each noisy step then conditions the noise on the means, feature by
 *          feature, and assigns and averages the noisy points.
 *
 * The log-likelihood is that of the assignment, under equally likely spherical Gaussians with the
 * variance inertia / (n d). */
#ifndef EMFIT_KMEANS_MODEL_H
#define EMFIT_KMEANS_MODEL_H

#include "kernels/algorithms/nem.h"
#include "kernels/mixtures/step.h"
#include "kernels/models/kmeans/layout.h"

typedef struct {
    double *counts;
    real *lowest_mean, *highest_mean;
} kmeans_arrays;

TEAM_INLINE kmeans_arrays kmeans_arrays_of(const fit_slot *slot) {
    double *counts = SLOT_ARRAY(slot, model);
    real *lowest = (real *)(counts + slot->shape.components);
    const kmeans_arrays arrays = {counts, lowest, lowest + slot->shape.features};
    return arrays;
}

TEAM_INLINE const double *group_totals(const fit_slot *slot, int k) {
    return SLOT_ARRAY(slot, statistics) + partition_sums_at(slot->shape, k);
}

TEAM_FUNCTION void model_load_tile(UNUSED const fit_slot *slot, UNUSED const fit_state *state,
                                   UNUSED const data_tile *tile, UNUSED double *totals) {}

/* A start that overflows has no inertia, and must not report the last problem's. */
TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    if (team_leads())
        SLOT_ARRAY(slot, trial)[kmeans_inertia_at(slot->shape)] = NAN;
    return check_enough_points(slot, state);
}

TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state) {
    partition_begin(slot, &state->partition, BY_GREEDY_KMEANS, (const double *)0);
}

/* The seeds are the start, so that Lloyd's steps count as iterations. */
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    if (is_partitioning(state))
        partition_advance(slot, state);
    if (state->partition.step < PARTITION_CENTRES)
        return false;
    TEAM_FOR (i, kmeans_inertia_at(slot->shape)) {
        if (state->run.outcome.start == 0 || !is_held(slot->job, i))
            SLOT_ARRAY(slot, trial)[i] = partition_of(slot).centres[i];
    }
    team_sync();
    return true;
}

TEAM_INLINE bool model_blames_given(UNUSED const fit_job *job, UNUSED fit_fault fault) {
    return true;
}

/* A noisy update evaluates the means on clean data first. */
TEAM_INLINE int model_substeps(UNUSED const fit_job *job, const run_state *run) {
    return run->noise_cooling > 0 ? 2 : 1;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    const kmeans_arrays arrays = kmeans_arrays_of(slot);
    if (run->substep == 0)
        partition_set_centres(slot, SLOT_ARRAY(slot, trial));
    else
        nem_find_range(slot, SLOT_ARRAY(slot, trial), arrays.lowest_mean, arrays.highest_mean);
    return 0;
}

TEAM_FUNCTION void add_noise(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                             real *noisy, double *totals) {
    const kmeans_arrays arrays = kmeans_arrays_of(slot);
    double misses = 0;
    TEAM_FOR (i, tile->count) {
        const bool met = nem_draw_point(slot, state, arrays.lowest_mean, arrays.highest_mean, true,
                                        row_at(tile, i), tile->x + i, noisy + i);
        misses += !met && tile->weight[i] > 0;
        for (int at = i; at < slot->shape.features * TILE_STRIDE; at += TILE_STRIDE)
            noisy[at] += tile->x[at];
    }
    if (nem_counts_misses(slot, state))
        nem_add_misses(slot, totals, misses);
}

/* The pass has left the labels after the groups' shares. */
TEAM_FUNCTION void report_tile(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    const int features = slot->shape.features;
    TEAM_FOR (i, min_int(tile->count, state->rows - tile->first_place)) {
        const int label = (int)scratch_column(slot, slot->shape.components)[i];
        report_row(slot, state, ARRAY_LABEL, row_at(tile, i), 0, label);
        TEAM_ROLLED
        for (int a = 0; a < features && slot->job->arrays[ARRAY_FITTED].data; a++)
            report_row(slot, state, ARRAY_FITTED, row_at(tile, i), a,
                       SLOT_ARRAY(slot, trial)[label * features + a]);
    }
}

TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals) {
    const partition_state nearest = {PARTITION_CENTRES, 0, BY_GIVEN_CENTRES};
    data_tile points = *tile;
    if (state->run.substep == 1) {
        points.x = scratch_column(slot, slot->shape.components + 1);
        add_noise(slot, state, tile, points.x, totals);
    }
    const partition_state partition = state->stage == STAGE_START ? state->partition : nearest;
    partition_tile(slot, &partition, &points, totals);
    if (is_predicting(slot))
        report_tile(slot, state, tile);
}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    return -*SLOT_ARRAY(slot, statistics);
}

TEAM_FUNCTION void model_remember(const fit_slot *slot) {
    const double inertia = -model_objective(slot);
    TEAM_FOR (k, slot->shape.components)
        kmeans_arrays_of(slot).counts[k] = *group_totals(slot, k);
    if (team_leads())
        SLOT_ARRAY(slot, current)[kmeans_inertia_at(slot->shape)] = inertia;
    team_sync();
}

/* A settled assignment gives the same means to the bit, which ends the run. A mean without points
 * stays where it is. */
TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const int features = slot->shape.features;
    const bool only_evaluated = state->run.noise_cooling > 0 && state->run.substep == 0;
    const bool exact = model_objective(slot) == 0;
    TEAM_FOR (k, only_evaluated || exact ? 0 : slot->shape.components) {
        const double *totals = group_totals(slot, k);
        for (int a = 0; a < features && totals[0] > 0; a++) {
            if (!is_held(slot->job, k * features + a))
                SLOT_ARRAY(slot, trial)[k * features + a] = totals[1 + a] / totals[0];
        }
    }
    team_sync();
    return 0;
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    return *SLOT_ARRAY(slot, scale) * largest_difference(from, to, kmeans_inertia_at(slot->shape));
}

/* Infinite when every point lies on a mean. */
TEAM_INLINE double model_loglik(const fit_slot *slot, const fit_state *state, double objective) {
    const double n = state->observations, values = n * slot->shape.features;
    const double log_variance = log(fabs(objective) / values) + 2 * log(*SLOT_ARRAY(slot, scale));
    return -n * log((double)slot->shape.components) -
           0.5 * values * (LOG_TWO_PI + log_variance + 1);
}

/* An outlier can draw the centre so far from the other points that they lose their digits. */
TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state) {
    const double least_resolution = 16 * REAL_EPSILON;
    bool emptied = false;
    double rounding = 0;
    TEAM_FOR (i, kmeans_inertia_at(slot->shape)) {
        const double count = kmeans_arrays_of(slot).counts[i / slot->shape.features];
        const double error = least_resolution * SLOT_ARRAY(slot, current)[i];
        emptied = emptied || (count == 0 && !is_held(slot->job, i));
        rounding += count > 0 ? count * error * error : 0;
    }
    if (team_any(emptied))
        return fault_of(EMFIT_REASON_SMALL_COMPONENT, -1);
    return -state->run.outcome.objective > team_sum(rounding) ? 0
                                                              : fault_of(EMFIT_REASON_ROUNDING, -1);
}

TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k) {
    return parameters[k * slot->shape.features];
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    const double scale = *SLOT_ARRAY(slot, scale);
    const parameter_place place = {kmeans_locate(slot->shape, block, index), false,
                                   block == KMEANS_MEAN ? SLOT_ARRAY(slot, centre)[index.j] : 0,
                                   block == KMEANS_MEAN ? scale : scale * scale};
    return place;
}

#endif
