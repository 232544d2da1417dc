/* The mixture p(y) = sum_k weight_k f_k(y) of the family that FAMILY(name) selects. Point i has the
 * responsibilities r_ik, in proportion to weight_k f_k(y_i).
 *
 *   EM    updates all parameters from one pass.
 *   SAGE  makes a pass for each component, then one for what they share.
 *   NEM   updates the weights and locations, then in a second pass with the same responsibilities
 *         the spreads, from y_i plus noise.
 *
 * A family has the functions of engine/model.h that the code below passes on, and:
 *   prepare        takes in the components that have changed, or with `noisy` readies the noise
 *   log_densities  fills a column for each component with log(weight_k f_k)
 *   row_constant   gives what those leave out of a row's log-density
 *   accumulate     adds a step's statistics, from responsibilities in the first scratch columns
 *   short_pass     may do both of those and the responsibilities at once, for a shape that gains
 *   impute         averages the components' conditional means of the holes, for report_fitted
 *   maximise       makes the step
 *   multiplied     counts the leading parameters that an update multiplies
 *   shares_spread  says whether all components have one spread
 */
#ifndef EMFIT_MIXTURES_MIXTURE_H
#define EMFIT_MIXTURES_MIXTURE_H

#include "kernels/mixtures/prediction.h"
#include "kernels/mixtures/step.h"
#include "kernels/mixtures/twins.h"

TEAM_INLINE int model_substeps(const fit_job *job, const run_state *run) {
    if (job->settings.algorithm == ALGORITHM_SAGE)
        return job->shape.components + 1;
    return run->noise_cooling > 0 ? 2 : 1;
}

TEAM_INLINE component_step sage_step(const fit_slot *slot, int substep) {
    component_step step = em_step(slot);
    step.weights = substep == slot->shape.components;
    step.locations = !step.weights;
    step.spreads = FAMILY(shares_spread)(slot) == step.weights;
    step.first = step.weights ? 0 : substep;
    step.end = step.weights ? step.end : substep + 1;
    return step;
}

/* What the pending pass is for. A mixture's blocks are its family's parts. */
TEAM_INLINE component_step step_of(const fit_slot *slot, const fit_state *state) {
    if (state->stage == STAGE_START)
        return starting_step(slot, state, blocks_given_to(slot->job, state));
    if (slot->job->settings.algorithm == ALGORITHM_SAGE)
        return sage_step(slot, state->run.substep);
    return state->run.noise_cooling > 0 ? nem_step(slot, state->run.substep == 1) : em_step(slot);
}

TEAM_FUNCTION void model_load_tile(const fit_slot *slot, UNUSED const fit_state *state,
                                   const data_tile *tile, double *totals) {
    FAMILY(load_tile)(slot, tile, totals);
}

TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    return FAMILY(admit)(slot, state);
}

TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state) {
    begin_component_start(slot, state, blocks_given_to(slot->job, state));
}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const component_step step = step_of(slot, state);
    return FAMILY(maximise)(slot, &step, state->observations);
}

TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    if (is_partitioning(state)) {
        partition_advance(slot, state);
        return false;
    }
    model_update(slot, state);
    return true;
}

TEAM_INLINE bool model_blames_given(const fit_job *job, fit_fault fault) {
    return FAMILY(blames_given)(job->given_blocks, fault);
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    if (starts_with_twins(slot, run, slot->job->given_blocks))
        return fault_of(EMFIT_REASON_TWIN_START, -1);
    component_step changed = em_step(slot);
    if (run->substep > 0)
        changed = run->noise_cooling > 0 ? nem_step(slot, true) : sage_step(slot, run->substep - 1);
    return FAMILY(prepare)(slot, run, &changed, slot->job->given_blocks);
}

TEAM_FUNCTION void report_tile(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    report_responsibilities(slot, state, tile);
    if (must_impute(slot))
        FAMILY(impute)(slot, tile);
    report_fitted(slot, state, tile);
    real *labels = scratch_column(slot, slot->shape.components);
    LANES_FOR (i, tile->count) {
        lanes which;
        lanes_store(tile->distance + i, log_total_density(slot, tile, slot->scratch, i, &which));
        lanes_store(labels + i, which);
    }
    TEAM_FOR (i, min_int(tile->count, state->rows - tile->first_place)) {
        report_row(slot, state, ARRAY_LABEL, row_at(tile, i), 0, labels[i]);
        if (slot->job->arrays[ARRAY_LOG_DENSITY].data)
            report_row(slot, state, ARRAY_LOG_DENSITY, row_at(tile, i), 0,
                       tile->distance[i] + FAMILY(row_constant)(slot, tile, i));
    }
}

TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals) {
    if (is_partitioning(state)) {
        partition_tile(slot, &state->partition, tile, totals);
        return;
    }
    component_step step = step_of(slot, state);
    if (step.starting) {
        partition_shares(slot, &state->partition, tile);
    } else {
        const bool weighted = slot->job->arrays[ARRAY_SAMPLE_WEIGHT].data != 0;
        if (!weighted && !step.noisy && !is_predicting(slot) &&
            FAMILY(short_pass)(slot, tile, totals))
            return;
        FAMILY(log_densities)(slot, tile, slot->scratch);
        if (is_predicting(slot))
            keep_largest_density(slot, tile, slot->scratch);
        team_add(totals, tile_responsibilities(slot->scratch, tile->weight, tile->count, weighted,
                                               slot->shape.components));
    }
    if (is_predicting(slot)) {
        report_tile(slot, state, tile);
        return;
    }
    /* An update's first pass also evaluates the parameters, which takes every count. */
    if (state->run.substep == 0)
        step.end = slot->shape.components;
    FAMILY(accumulate)(slot, state, &step, tile, totals);
}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    return FAMILY(objective)(slot) - model_penalty(slot, SLOT_ARRAY(slot, trial));
}

TEAM_FUNCTION void model_remember(const fit_slot *slot) {
    FAMILY(remember)(slot);
}

TEAM_INLINE bool model_is_growing(const fit_slot *slot) {
    return any_grows(slot, 0, FAMILY(multiplied)(slot), 1);
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    return FAMILY(distance)(slot, from, to);
}

TEAM_INLINE double model_loglik(UNUSED const fit_slot *slot, const fit_state *state,
                                double objective) {
    return objective + state->loglik_offset;
}

TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state) {
    const int merged = count_merged(slot, state);
    const fit_fault fault = FAMILY(soundness)(slot, state);
    return fault || merged == 0 ? fault : fault_of(EMFIT_REASON_COINCIDENT, -1);
}

#if MODEL_HAS_SCORE
TEAM_FUNCTION void model_directions(const fit_slot *slot) {
    FAMILY(directions)(slot);
}

TEAM_FUNCTION void model_score(const fit_slot *slot, double *score) {
    FAMILY(score)(slot, score);
}
#endif

TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k) {
    return locations_in(slot, parameters)[k * slot->shape.features];
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    return FAMILY(place)(slot, block, index);
}

#endif
