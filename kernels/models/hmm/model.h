/* The hidden Markov model, by Baum-Welch. A sequence's first state has the probabilities `initial`,
 * each later one those of the last state's row of `transition`, and each state emits from its own
 * group of a family's components.
 *
 *   EM   sets the chain in proportion to the expected moves, and the components as in a mixture.
 *   NEM  leaves the spreads to a second pass, with the same responsibilities and noisy data. */
#ifndef EMFIT_HMM_MODEL_H
#define EMFIT_HMM_MODEL_H

#define MODEL_IS_SERIAL 1
#define MODEL_PREDICTS_LAST 1
#define MODEL_MARGINALISES 1
#define MODEL_IS_PENALISED 1
#define MODEL_HAS_SCORE 1
#define MODEL_CAN_STALL 1

#include "kernels/mixtures/gaussian/family.h"
#include "kernels/mixtures/poisson/family.h"
#include "kernels/mixtures/prediction.h"
#include "kernels/mixtures/twins.h"
#include "kernels/models/hmm/grouping.h"
#include "kernels/models/hmm/join.h"
#include "kernels/models/hmm/specialised.h"
#include "kernels/models/hmm/viterbi.h"

/* Calls the function of the job's family. mixture.h says what each does. */
#define FAMILY(job, name, ...)                                                                     \
    ((job)->shape.emission == EMISSION_POISSON ? poisson_##name(__VA_ARGS__)                       \
                                               : gaussian_##name(__VA_ARGS__))

/* From a bit for each block to one for each part. Hidden weights count as given. */
TEAM_INLINE int parts_in(const fit_job *job, int blocks) {
    const int hidden = hmm_hidden_parts(job->shape);
    return blocks >> HMM_FIRST_PART << hidden | hidden << PART_WEIGHT;
}

TEAM_INLINE int model_substeps(UNUSED const fit_job *job, const run_state *run) {
    return run->noise_cooling > 0 ? 2 : 1;
}

TEAM_INLINE component_step first_step(const fit_slot *slot, const fit_state *state) {
    return starting_step(slot, state, parts_in(slot->job, blocks_given_to(slot->job, state)));
}

TEAM_INLINE component_step later_step(const fit_slot *slot, const run_state *run) {
    component_step step =
        run->noise_cooling > 0 ? nem_step(slot, run->substep == 1) : em_step(slot);
    step.weights = step.weights && slot->shape.group > 1;
    return step;
}

/* Flags the rows that begin a sequence. Missing labels are counted in place of the first move. */
TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, double *totals) {
    const input_column labels = column_of(slot, state, ARRAY_ROW_INPUT, 0);
    double missing = 0;
    TEAM_FOR (i, tile->count) {
        const int row = row_at(tile, i);
        bool begins = row == 0;
        if (labels.view.data && row < tile->slice.end_row) {
            const double label = value_at(&labels, row);
            missing += isnan(label) ? 1 : 0;
            begins = begins || label != value_at(&labels, row - 1);
        }
        tile->own[i] = begins                      ? LINK_BEGINS
                       : row < tile->slice.end_row ? LINK_GOES_ON
                                                   : LINK_PADDING;
    }
    missing = team_sum(missing);
    if (team_leads())
        *chain_counts_in(slot, totals) += missing;
    FAMILY(slot->job, load_tile, slot, tile, totals);
}

TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    if (*chain_counts_in(slot, SLOT_ARRAY(slot, statistics)) > 0)
        return fault_of(EMFIT_REASON_MISSING, -1);
    TEAM_FOR (k, hmm_hidden_parts(slot->shape) * slot->shape.components)
        SLOT_ARRAY(slot, trial)[k] = 1;
    team_sync();
    return FAMILY(slot->job, admit, slot, state);
}

TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state) {
    begin_component_start(slot, state, parts_in(slot->job, blocks_given_to(slot->job, state)));
}

TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals) {
    if (is_partitioning(state)) {
        partition_tile(slot, &state->partition, tile, totals);
        return;
    }
    const component_step step = first_step(slot, state);
    partition_shares(slot, &state->partition, tile);
    if (is_grouping(slot, state))
        sum_following_rows(slot, state, tile, totals);
    else
        FAMILY(slot->job, accumulate, slot, state, &step, tile, totals);
}

TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    if (is_partitioning(state)) {
        partition_advance(slot, state);
        return false;
    }
    if (is_grouping(slot, state)) {
        group_clusters(slot, &state->partition);
        return false;
    }
    const component_step step = first_step(slot, state);
    FAMILY(slot->job, maximise, slot, &step, state->observations);
    start_chain(slot, &step, blocks_given_to(slot->job, state));
    return true;
}

TEAM_INLINE bool model_blames_given(const fit_job *job, fit_fault fault) {
    return FAMILY(job, blames_given, parts_in(job, job->given_blocks), fault);
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    /* A given chain can tell identical states apart, as a left-to-right one does. */
    const int given = slot->job->given_blocks;
    if (!(given & (1 << HMM_INITIAL | 1 << HMM_TRANSITION)) &&
        starts_with_twins(slot, run, parts_in(slot->job, given)))
        return fault_of(EMFIT_REASON_TWIN_START, -1);
    const component_step changed = run->substep > 0 ? nem_step(slot, true) : em_step(slot);
    if (run->substep == 0)
        prepare_chain(slot, run);
    return FAMILY(slot->job, prepare, slot, run, &changed, parts_in(slot->job, given));
}

TEAM_INLINE void transfer_slice(const fit_slot *slot, const data_slice *slice, double *totals) {
    const run_set runs = runs_of(slot, slice->index);
    lanes loglik = lanes_of(0);
    fill_matrix(runs, 1);
    for (int index = slice->first_tile; index < slice->end_tile; index++) {
        const data_tile tile = tile_at(slot, slice, index);
        FAMILY(slot->job, log_densities, slot, &tile,
               row_of_runs(runs, &tile, 0).component_density);
        if (is_predicting(slot))
            keep_largest_density(slot, &tile, row_of_runs(runs, &tile, 0).component_density);
        sweep_tile(slot, runs, SWEEP_TRANSFER, &tile, &loglik);
    }
    team_add(totals, loglik);
}

TEAM_FUNCTION void model_join(const fit_slot *slot, const fit_state *state) {
    const double objective = *SLOT_ARRAY(slot, statistics) + join_runs(slot, state->slices);
    if (team_leads())
        *joined_objective(slot) = objective;
    team_sync();
}

TEAM_INLINE void report_shares(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    report_responsibilities(slot, state, tile);
    if (must_impute(slot))
        FAMILY(slot->job, impute, slot, tile);
    report_fitted(slot, state, tile);
}

/* It reads only what the transfer and the join left, so NEM's second pass finds the same shares. */
TEAM_INLINE void expect_slice(const fit_slot *slot, const fit_state *state, const data_slice *slice,
                              double *totals) {
    const run_set runs = runs_of(slot, slice->index);
    const component_step step = later_step(slot, &state->run);
    begin_filtering(runs);
    for (int index = slice->first_tile; index < slice->end_tile; index++) {
        const data_tile tile = tile_at(slot, slice, index);
        sweep_tile(slot, runs, SWEEP_FILTER, &tile, (lanes *)0);
    }
    begin_smoothing(runs);
    for (int index = slice->end_tile - 1; index >= slice->first_tile; index--) {
        const data_tile tile = tile_at(slot, slice, index);
        sweep_tile(slot, runs, SWEEP_SMOOTH, &tile, (lanes *)0);
        if (is_predicting(slot))
            report_shares(slot, state, &tile);
        else
            FAMILY(slot->job, accumulate, slot, state, &step, &tile, totals);
    }
    add_moves(runs, chain_counts_in(slot, totals));
}

/* A row's density given the earlier ones is what the forward vector's total shrinks by there. It
 * leaves the logarithms of the states' densities for viterbi.h. */
TEAM_FUNCTION void report_densities(const fit_slot *slot, const fit_state *state,
                                    const data_tile *tile) {
    const run_set runs = runs_of(slot, tile->slice.index);
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        real *vector = run_vector(runs, RUN_LEAVING);
        ROLLED_FOR (j, runs.states) {
            lanes_store(vector + j * TEAM_LANES, lanes_load(row.before + j * TILE_STRIDE));
            lanes_store(row.before + j * TILE_STRIDE,
                        lanes_log(lanes_load(row.density + j * TILE_STRIDE)));
        }
        const lanes before = vector_total(runs, vector), after = step_forward(runs, &row, vector);
        lanes which;
        lanes_store(tile->distance + i,
                    log_total_density(slot, tile, row.component_density - i, i, &which) +
                        lanes_log(after / before));
    }
    TEAM_FOR (i, tile->count) {
        if (row_at(tile, i) < tile->slice.end_row)
            report_row(slot, state, ARRAY_LOG_DENSITY, row_at(tile, i), 0,
                       tile->distance[i] + FAMILY(slot->job, row_constant, slot, tile, i));
    }
}

TEAM_FUNCTION void model_slice(const fit_slot *slot, const fit_state *state,
                               const data_slice *slice, double *totals) {
    if (state->stage == STAGE_TRANSFER)
        transfer_slice(slot, slice, totals);
    else
        expect_slice(slot, state, slice, totals);
    if (!is_predicting(slot) || state->stage != STAGE_ITERATE)
        return;
    for (int index = slice->first_tile; index < slice->end_tile; index++) {
        const data_tile tile = tile_at(slot, slice, index);
        report_densities(slot, state, &tile);
    }
}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    const double objective = *joined_objective(slot);
    if (!is_finite(objective))
        return NAN;
    return leans_on_floor(slot) ? -INFINITY
                                : objective - model_penalty(slot, SLOT_ARRAY(slot, trial));
}

TEAM_FUNCTION void model_remember(const fit_slot *slot) {
    FAMILY(slot->job, remember, slot);
}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const component_step step = later_step(slot, &state->run);
    if (!step.noisy)
        maximise_chain(slot, chain_counts_in(slot, SLOT_ARRAY(slot, statistics)));
    return FAMILY(slot->job, maximise, slot, &step, state->observations);
}

TEAM_INLINE bool model_is_growing(const fit_slot *slot) {
    return any_grows(slot, 0, FAMILY(slot->job, multiplied, slot), 1) ||
           any_grows(slot, chain_first(slot), slot->job->layout.parameter_count, 1);
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    const int first = chain_first(slot);
    const double in_chain = largest_difference(from + first, to + first, chain_size(slot));
    return max_double(in_chain, FAMILY(slot->job, distance, slot, from, to));
}

TEAM_FUNCTION void model_predict(const fit_slot *slot, const fit_state *state) {
    if (slot->job->arrays[ARRAY_LABEL].data)
        report_best_path(slot, state);
}

TEAM_INLINE double model_loglik(UNUSED const fit_slot *slot, const fit_state *state,
                                double objective) {
    return objective + state->loglik_offset;
}

/* A chain can tell two like states apart, but only by the others that they lead to. */
TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state) {
    const fit_fault fault = FAMILY(slot->job, soundness, slot, state);
    if (fault || count_merged(slot, state) < max_int(slot->shape.components - 1, 1))
        return fault;
    return fault_of(EMFIT_REASON_COINCIDENT, -1);
}

TEAM_FUNCTION void model_directions(const fit_slot *slot) {
    add_share_directions(slot, chain_first(slot), chain_size(slot), count_groups(slot->shape),
                         chain_counts_in(slot, SLOT_ARRAY(slot, statistics)), 1);
    FAMILY(slot->job, directions, slot);
}

TEAM_FUNCTION void model_score(const fit_slot *slot, double *score) {
    score_shares(slot, chain_first(slot), chain_size(slot),
                 chain_counts_in(slot, SLOT_ARRAY(slot, statistics)), 1, score);
    FAMILY(slot->job, score, slot, score);
}

/* The state's mean in the first feature. */
TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k) {
    double mean = 0;
    for (int i = k * slot->shape.group; i < (k + 1) * slot->shape.group; i++)
        mean += parameters[i] * locations_in(slot, parameters)[i * slot->shape.features];
    return mean;
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    if (block >= HMM_FIRST_PART)
        return FAMILY(slot->job, place, slot, hmm_part_of(slot->shape, block), index);
    const parameter_place place = {hmm_locate(slot->shape, block, index), false, 0, 1};
    return place;
}

#endif
