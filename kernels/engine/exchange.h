/* Moves parameters between the caller's arrays and a slot: starts in, results and traces out. */
#ifndef EMFIT_ENGINE_EXCHANGE_H
#define EMFIT_ENGINE_EXCHANGE_H

#include "kernels/engine/model.h"

/* `stride` points at the stride of the block's first axis. */
TEAM_INLINE int64_t element_offset(const int64_t *stride, block_index index) {
    return index.i * stride[0] + index.j * stride[1] + index.l * stride[2];
}

TEAM_INLINE double given_value(const fit_slot *slot, const fit_state *state, int block,
                               block_index index) {
    const array_view *view = &slot->job->arrays[ARRAY_START + block];
    return view_read(view,
                     state->problem * view->stride[0] + element_offset(view->stride + 1, index));
}

/* Reads the given blocks into `trial`. False if a value is not finite, or if two that are the same
 * parameter differ by more than single-precision rounding. */
TEAM_FUNCTION bool import_start(const fit_slot *slot, const fit_state *state) {
    const fit_job *job = slot->job;
    double *parameters = SLOT_ARRAY(slot, trial);
    bool bad = false;
    for (int round = 0; round < 2 * job->block_count; round++) {
        const int block = round / 2;
        const bool repeats = round % 2 == 1;
        TEAM_FOR (element, job->given_blocks & 1 << block ? block_size(&job->blocks[block]) : 0) {
            const block_index index = block_unravel(&job->blocks[block], element);
            const parameter_place place = model_place(slot, block, index);
            if (place.repeats != repeats)
                continue;
            const double value =
                (given_value(slot, state, block, index) - place.shift) / place.scale;
            if (!repeats)
                parameters[place.index] = value;
            const double first = parameters[place.index];
            bad = bad || !(fabs(value - first) <= 1e-6 * fabs(first) + 1e-12);
        }
        team_sync();
    }
    return !team_any(bad);
}

/* False if a given run of probabilities cannot be made to sum to 1. */
TEAM_FUNCTION bool scale_given_shares(const fit_slot *slot) {
    const block_index corner = {0, 0, 0};
    bool bad = false;
    for (int block = 0; block < slot->job->block_count; block++) {
        const block_shape *shape = &slot->job->blocks[block];
        if (!shape->simplex || !(slot->job->given_blocks & 1 << block))
            continue;
        TEAM_FOR (run, block_size(shape) / shape->simplex)
            bad = !scale_shares(SLOT_ARRAY(slot, trial) + model_place(slot, block, corner).index +
                                    run * shape->simplex,
                                shape->simplex) ||
                  bad;
    }
    team_sync();
    return !team_any(bad);
}

TEAM_INLINE int *component_order(const fit_slot *slot) {
    return (int *)SLOT_ARRAY(slot, order);
}

/* Sorts the components of `best`, unless the caller's start or held parameters have named them. */
TEAM_FUNCTION void choose_order(const fit_slot *slot, const fit_state *state) {
    const fit_job *job = slot->job;
    const double *best = SLOT_ARRAY(slot, best);
    const int groups = count_groups(slot->shape);
    bool unordered = false;
    TEAM_FOR (k, groups)
        unordered = unordered || !is_finite(model_sort_key(slot, best, k));
    const bool keep =
        team_any(unordered) || job->holds_labels || (job->starts_labels && !state->best.start);
    TEAM_FOR (k, groups) {
        const double key = model_sort_key(slot, best, k);
        int rank = keep ? k : 0;
        for (int other = 0; !keep && other < groups; other++) {
            const double other_key = model_sort_key(slot, best, other);
            rank += other_key < key || (other_key == key && other < k);
        }
        component_order(slot)[rank] = k;
    }
    team_sync();
}

/* Where an element of the sorted result lies in the slot's own order. */
TEAM_INLINE block_index source_of(const fit_slot *slot, int block, block_index index) {
    const fit_job *job = slot->job;
    const int axes = job->blocks[block].component_axes, *order = component_order(slot);
    const int group = max_int(job->blocks[block].group, 1);
    const block_index source = {
        axes & 1 ? order[index.i / group] * group + index.i % group : index.i,
        axes & 2 ? order[index.j] : index.j, axes & 4 ? order[index.l] : index.l};
    return source;
}

/* A parameter that never left the caller's start is returned as it came, free of the rounding that
 * a change of units and back would add. */
TEAM_INLINE double result_value(const fit_slot *slot, const fit_state *state,
                                const double *parameters, const run_outcome *outcome, int block,
                                block_index index) {
    const fit_job *job = slot->job;
    const block_index source = source_of(slot, block, index);
    const parameter_place place = model_place(slot, block, source);
    const bool unmoved = is_held(job, place.index) || (!outcome->start && !outcome->iterations);
    if (unmoved && job->given_blocks & 1 << block && (place.shift != 0 || place.scale != 1))
        return given_value(slot, state, block, source);
    return place.shift + place.scale * parameters[place.index];
}

TEAM_INLINE double result_loglik(const fit_slot *slot, const fit_state *state,
                                 const double *parameters, const run_outcome *outcome) {
    return parameters
               ? model_loglik(slot, state, outcome->objective) + model_penalty(slot, parameters)
               : NAN;
}

TEAM_INLINE void export_entry(const array_view *view, const fit_state *state, int row,
                              double value) {
    if (view->data && team_leads())
        view_write(view, state->problem * view->stride[0] + max_int(row, 0) * view->stride[1],
                   value);
}

/* Writes the result, or with a `row` of 0 or more that row of the trace. NULL parameters are NaN.
 * Returns whether a result's parameters are all finite, bound or not. */
TEAM_FUNCTION bool export_parameters(const fit_slot *slot, const fit_state *state,
                                     const double *parameters, const run_outcome *outcome,
                                     int row) {
    const fit_job *job = slot->job;
    bool overflows = false;
    for (int block = 0; block < job->block_count; block++) {
        const array_view *view = &job->arrays[(row < 0 ? ARRAY_PARAMETER : ARRAY_TRACE) + block];
        const int64_t first = state->problem * view->stride[0] + max_int(row, 0) * view->stride[1];
        TEAM_FOR (element, view->data || row < 0 ? block_size(&job->blocks[block]) : 0) {
            const block_index index = block_unravel(&job->blocks[block], element);
            const double value =
                parameters ? result_value(slot, state, parameters, outcome, block, index) : NAN;
            overflows = overflows || !is_finite(value);
            if (view->data)
                view_write(view, first + element_offset(view->stride + (row < 0 ? 1 : 2), index),
                           value);
        }
    }
    export_entry(&job->arrays[row < 0 ? ARRAY_LOGLIK : ARRAY_TRACE_LOGLIK], state, row,
                 result_loglik(slot, state, parameters, outcome));
    export_entry(&job->arrays[row < 0 ? ARRAY_OBJECTIVE : ARRAY_TRACE_OBJECTIVE], state, row,
                 parameters ? model_loglik(slot, state, outcome->objective) : NAN);
    team_sync();
    return !team_any(overflows);
}

TEAM_INLINE void export_number(const fit_slot *slot, const fit_state *state, int array,
                               double value) {
    export_entry(&slot->job->arrays[array], state, 0, value);
}

TEAM_INLINE bool has_parameters(const run_outcome *outcome) {
    const int status = fault_status(outcome->fault);
    return status != EMFIT_BAD_INPUT && status != EMFIT_CANCELLED;
}

TEAM_INLINE bool is_sound(const run_outcome *outcome) {
    return fault_status(outcome->fault) <= EMFIT_MAX_ITER;
}

/* What is finite in the slot can overflow in the caller's units. An exact fit has an infinite
 * log-likelihood, which in a prediction is no fault. */
TEAM_INLINE fit_fault fault_as_exported(const fit_slot *slot, const run_outcome *best,
                                        bool has_finite_parameters, double loglik) {
    if (!has_parameters(best) || fault_status(best->fault) == EMFIT_FAILED)
        return best->fault;
    if (!has_finite_parameters || (is_sound(best) && !(2 * loglik >= -DBL_MAX)))
        return fault_of(EMFIT_REASON_OVERFLOW, -1);
    const bool is_exact = is_sound(best) && loglik > DBL_MAX && !is_predicting(slot);
    return is_exact ? fault_of(EMFIT_REASON_ROUNDING, -1) : best->fault;
}

TEAM_FUNCTION void export_result(const fit_slot *slot, fit_state *state) {
    run_outcome *best = &state->best;
    const bool fitted = has_parameters(best);
    const double *parameters = fitted ? SLOT_ARRAY(slot, best) : (double *)0;
    const bool are_finite = export_parameters(slot, state, parameters, best, -1);
    for (int row = fitted ? best->iterations + 1 : 0; row < slot->job->trace_length; row++)
        export_parameters(slot, state, (double *)0, best, row);
    const double loglik = result_loglik(slot, state, parameters, best);
    best->fault = fault_as_exported(slot, best, are_finite, loglik);
    if (is_predicting(slot) && best->fault)
        report_no_rows(slot, state);
    export_number(slot, state, ARRAY_STATUS, fault_status(best->fault));
    export_number(slot, state, ARRAY_REASON, fault_reason(best->fault));
    export_number(slot, state, ARRAY_REASON_FEATURE, fault_feature(best->fault));
    export_number(slot, state, ARRAY_OBSERVATIONS, state->observations);
    export_number(slot, state, ARRAY_MISSING, missing_in(slot)->count);
    export_number(slot, state, ARRAY_ITERATIONS, best->iterations);
    export_number(slot, state, ARRAY_PASSES, state->passes);
    export_number(slot, state, ARRAY_NOISE_MISSES,
                  state->noise_misses < 0 ? NAN : (double)state->noise_misses);
    for (int array = ARRAY_REACH; !is_sound(best) && array <= ARRAY_CONVERGENCE_RATE; array++)
        export_number(slot, state, array, NAN);
    export_number(slot, state, ARRAY_BIC,
                  !MODEL_MARGINALISES || state->observations > 0
                      ? -2 * loglik + slot->job->free_parameters * log(state->observations)
                      : NAN);
}

#endif
