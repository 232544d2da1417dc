/* emfit_predict. Parameters that a choice has padded are no start for the largest `k`, so that
 * prediction leaves their problems NaN. A worker then takes those of each smaller `k` in place. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/analysis/padding.h"

/* Binds the caller's arrays, less their padding. */
static emfit_error bind_worker(const chunked_call *call, int k) {
    const emfit_plan *plan = call->plan;
    emfit_plan *worker = call->worker;
    RETURN_IF_ERROR(emfit_configure_worker(worker, plan,
                                           (candidate_model){k, plan->resolved.shape.covariance}));
    memcpy(worker->bindings, plan->bindings, sizeof worker->bindings);
    RETURN_IF_ERROR(emfit_plan_resolve(worker));
    for (int role = ARRAY_START; role < ARRAY_COUNT; role++) {
        const batch_array *matched = &call->batch.arrays[role];
        if (!matched->view.data || !emfit_bound(plan, matched->name))
            continue;
        emfit_array array = emfit_array_of(matched);
        if (role == ARRAY_RESPONSIBILITY) {
            array.shape[2] = k;
            RETURN_IF_ERROR(emfit_plan_output(worker, matched->name, &array));
        } else if (role < FIRST_OUTPUT) {
            for (int axis = 0; axis < BLOCK_RANK; axis++)
                array.shape[1 + axis] =
                    worker->resolved.blocks[role - ARRAY_START].shape.length[axis];
            RETURN_IF_ERROR(emfit_plan_input(worker, matched->name, &array));
        }
    }
    return EMFIT_OK;
}

static emfit_error predict_each_k(chunked_call *call, const int *counts, double *bars) {
    const int largest = count_groups(call->plan->resolved.shape);
    RETURN_IF_ERROR(emfit_call_choose_device(call));
    for (int k = largest; k > 0; k--) {
        int64_t problems = 0;
        for (int64_t i = 0; i < call->batch.problems; i++) {
            bars[i] = k == largest || counts[i] == k ? -INFINITY : NAN;
            problems += counts[i] == k;
        }
        if (k < largest && problems == 0)
            continue;
        call->progress_from = call->progress_to;
        call->progress_to += (double)problems;
        RETURN_IF_ERROR(bind_worker(call, k));
        call->worker->bars = k < largest ? bars : NULL;
        RETURN_IF_ERROR(emfit_call_run(call, call->worker, true));
    }
    return EMFIT_OK;
}

static emfit_error predict_on_any_device(chunked_call *call, const int *counts, double *bars) {
    const emfit_error error = predict_each_k(call, counts, bars);
    device_choice *device = &call->plan->context->device;
    if (!error || device->kind != DEVICE_CUDA || call->callers_context.device.kind != DEVICE_AUTO ||
        emfit_binds_device_memory(call->plan))
        return error;
    *device = (device_choice){DEVICE_CPU, 0};
    call->progress_to = 0;
    return predict_each_k(call, counts, bars);
}

/* Only arrays can be padded: the option `start` takes no NaN. */
static bool may_be_padded(const emfit_plan *plan) {
    bool has_start = false;
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++)
        has_start = has_start || strncmp(bound->name, "start_", strlen("start_")) == 0;
    return has_start && emfit_option_applies(plan->model, OPTION_K);
}

static emfit_error predict(emfit_plan *plan) {
    if (!may_be_padded(plan))
        return emfit_plan_run(plan, 0, true);
    chunked_call call;
    emfit_error error = emfit_call_begin(&call, plan, 0, true);
    int *counts = error ? NULL : calloc(call.batch.problems + 1, sizeof *counts);
    double *bars = error ? NULL : malloc((call.batch.problems + 1) * sizeof *bars);
    bool is_padded = false;
    if (!error)
        error = counts && bars ? emfit_count_components(&call, counts, &is_padded)
                               : emfit_out_of_memory(plan->context);
    if (!error && is_padded)
        error = predict_on_any_device(&call, counts, bars);
    free(counts);
    free(bars);
    if (error || is_padded)
        return emfit_call_end(&call, error);
    emfit_call_close(&call);
    return emfit_plan_run(plan, 0, true);
}

emfit_error emfit_predict(emfit_plan *plan) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_PREDICT));
    return emfit_leave(plan, predict(plan));
}
