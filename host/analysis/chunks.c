#include "host/analysis/chunks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/backends/slots.h"

/* The end of a span is left to the next, so that no chunk is cancelled for being finished. */
static int forward_progress(void *user, int64_t done, int64_t total) {
    chunked_call *call = user;
    const double share = total > 0 ? (double)done / (double)total : 1;
    const double reached = call->progress_from + share * (call->progress_to - call->progress_from);
    const double last = fmax(ceil(call->progress_to) - 1, 0);
    emfit_report_progress(&call->batch, (int64_t)fmin(reached, last));
    return call->batch.cancelled;
}

emfit_error emfit_call_begin(chunked_call *call, emfit_plan *plan, int64_t first_problem,
                             bool predicts) {
    emfit_context *context = plan->context;
    *call = (chunked_call){.plan = plan, .callers_context = *context};
    RETURN_IF_ERROR(emfit_plan_open(plan, first_problem, predicts, &call->batch, &call->offsets));
    if (!plan->worker)
        RETURN_IF_ERROR(emfit_plan_create(context, plan->model->info.name, &plan->worker));
    call->worker = plan->worker;
    call->batch.context = &call->callers_context;
    if (context->progress)
        emfit_context_set_progress(context, forward_progress, call);
    return EMFIT_OK;
}

void emfit_call_close(chunked_call *call) {
    emfit_context *context = call->batch.context = call->plan->context;
    const emfit_context *before = &call->callers_context;
    context->device = before->device;
    emfit_context_set_progress(context, before->progress, before->progress_user);
    free(call->offsets);
    free(call->memory);
    free(call->chunk_offsets);
}

emfit_error emfit_call_end(chunked_call *call, emfit_error error) {
    emfit_plan *plan = call->plan;
    if (!error)
        emfit_device_name(plan->context->device, plan->device, sizeof plan->device);
    emfit_call_close(call);
    return error ? error : emfit_batch_end(&call->batch);
}

static emfit_error describe_target(chunked_call *call, gathered_output *output) {
    emfit_array wanted = {.size = sizeof wanted};
    RETURN_IF_ERROR(emfit_plan_describe(call->plan, output->name, &wanted));
    output->rank = wanted.rank;
    for (int axis = 0; axis < VIEW_RANK; axis++)
        output->target.length[axis] = axis < wanted.rank ? wanted.shape[axis] : 1;
    if (output->role != ROLE_ELSEWHERE && call->batch.arrays[output->role].view.data)
        output->target = call->batch.arrays[output->role];
    if (output->role == ROLE_ELSEWHERE && emfit_bound(call->plan, output->name))
        RETURN_IF_ERROR(emfit_plan_match_output(call->plan, output->name, &output->target));
    output->size = 1;
    for (int axis = 1; axis < VIEW_RANK; axis++)
        output->size *= output->target.length[axis];
    return EMFIT_OK;
}

emfit_error emfit_call_gather(chunked_call *call, const char *name, bool follows_choice,
                              gathered_output **output) {
    int role;
    RETURN_IF_ERROR(emfit_array_role(call->plan, name, true, &role));
    gathered_output *found = call->outputs, *end = found + call->output_count;
    while (found < end &&
           (role == ROLE_ELSEWHERE ? strcmp(found->name, name) != 0 : found->role != role))
        found++;
    if (output)
        *output = found;
    if (found < end)
        return EMFIT_OK;
    call->output_count++;
    *found = (gathered_output){.role = role, .follows_choice = follows_choice};
    snprintf(found->name, sizeof found->name, "%s", name);
    return describe_target(call, found);
}

/* The outputs that are not the batch's own take turns in the place of a prediction's. */
emfit_error emfit_call_choose_device(chunked_call *call) {
    fit_batch probe = call->batch;
    probe.context = call->plan->context;
    device_choice *device = &probe.context->device, settled;
    for (int i = 0; i < call->output_count; i++) {
        if (!call->outputs[i].target.on_device)
            continue;
        probe.arrays[ARRAY_LABEL] = call->outputs[i].target;
        RETURN_IF_ERROR(emfit_device_settle(&probe, &settled));
        *device = settled;
    }
    RETURN_IF_ERROR(emfit_device_settle(&probe, &settled));
    *device = settled;
    return EMFIT_OK;
}

/* A chunk keeps the threads or the GPU busy many times over. */
static size_t chunk_bytes(const chunked_call *call) {
    const size_t bytes_per_thread = 8 << 20, bytes_for_gpu = 256 << 20;
    return call->plan->context->device.kind == DEVICE_CUDA ? bytes_for_gpu
                                                           : bytes_per_thread * call->batch.threads;
}

emfit_error emfit_call_reserve(chunked_call *call) {
    size_t each = 0;
    for (int i = 0; i < call->output_count; i++)
        each += call->outputs[i].size * (1 + call->outputs[i].follows_choice);
    const size_t bytes = (each + 1) * sizeof(double) + call->bytes_per_problem;
    const int64_t affordable = (int64_t)max_size(chunk_bytes(call) / bytes, call->batch.threads);
    const int64_t most = call->most_problems =
        min_int64(min_int64(call->batch.problems, call->batch.chunk), affordable);
    double *memory = call->memory = malloc((most * each + 1) * sizeof *memory);
    call->chunk_offsets = malloc((most + 1) * sizeof *call->chunk_offsets);
    if (!memory || !call->chunk_offsets)
        return emfit_out_of_memory(call->plan->context);
    for (gathered_output *output = call->outputs; output < call->outputs + call->output_count;
         output++) {
        output->values = memory;
        output->latest = output->follows_choice ? memory + most * output->size : NULL;
        memory += most * output->size * (1 + output->follows_choice);
    }
    return EMFIT_OK;
}

int64_t emfit_call_chunk_rows(const chunked_call *call) {
    return emfit_rows_before(&call->batch, call->chunk.first + call->chunk.count) -
           emfit_rows_before(&call->batch, call->chunk.first);
}

bool emfit_call_next_chunk(chunked_call *call) {
    problem_range *chunk = &call->chunk;
    chunk->first += chunk->count;
    chunk->count = min_int64(call->most_problems, call->batch.problems - chunk->first);
    while (chunk->count > call->batch.threads &&
           emfit_call_chunk_rows(call) * call->bytes_per_row > chunk_bytes(call))
        chunk->count -= (chunk->count + 7) / 8;
    for (int64_t i = 0; call->offsets && i <= chunk->count; i++)
        call->chunk_offsets[i] = call->offsets[chunk->first + i] - call->offsets[chunk->first];
    return chunk->count > 0;
}

/* Narrows the first axis that is longer than 1. */
static void cut(emfit_array *array, int64_t first, int64_t count) {
    int axis = 0;
    while (array->shape[axis] == 1)
        axis++;
    if (array->data)
        array->data = (char *)array->data +
                      first * array->strides[axis] * (int64_t)emfit_type_size(array->type);
    array->shape[axis] = count;
}

static emfit_error bind_input(const chunked_call *call, emfit_plan *worker, const binding *bound) {
    int role;
    RETURN_IF_ERROR(emfit_array_role(call->plan, bound->name, false, &role));
    if (role >= ARRAY_START && role < ARRAY_BAR && call->plan->resolved.candidate_count > 1)
        return EMFIT_OK; /* it is padded */
    emfit_array array = bound->array;
    const int64_t *length = role == ROLE_ELSEWHERE ? NULL : call->batch.arrays[role].length;
    if (role == ARRAY_OFFSETS)
        array = emfit_dense_1d(call->chunk_offsets, EMFIT_INT64, call->chunk.count + 1);
    else if (length && length[0] > 1)
        cut(&array, call->chunk.first, call->chunk.count);
    else if (length && call->offsets && has_a_value_per_row(role) && length[1] > 1)
        cut(&array, call->offsets[call->chunk.first], emfit_call_chunk_rows(call));
    return emfit_plan_input(worker, bound->name, &array);
}

emfit_error emfit_call_configure(const chunked_call *call, emfit_plan *worker,
                                 candidate_model candidate) {
    const emfit_plan *plan = call->plan;
    RETURN_IF_ERROR(emfit_configure_worker(worker, plan, candidate));
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && !bound->is_output)
            RETURN_IF_ERROR(bind_input(call, worker, bound));
    }
    return emfit_plan_resolve(worker);
}

emfit_error emfit_call_run(const chunked_call *call, emfit_plan *worker, bool predicts) {
    const emfit_error error =
        emfit_plan_run(worker, call->batch.job.first_problem + call->chunk.first, predicts);
    return error == EMFIT_ERROR_CANCELLED ? EMFIT_OK : error;
}

emfit_error emfit_call_store(const chunked_call *call, const gathered_output *output,
                             const double *values, problem_range range) {
    emfit_context *context = call->plan->context;
    store_job job = {.values = values,
                     .count = output->target.view.data ? range.count * output->size : 0,
                     .view = output->target.view};
    memcpy(job.length, output->target.length, sizeof job.length);
    job.view.origin += range.first * job.view.stride[0];
    if (output->target.on_device && job.count > 0)
        return emfit_cuda_store(context, context->device.index, job);
    for (int64_t element = 0; element < job.count; element++)
        store_element(&job, element);
    return EMFIT_OK;
}

emfit_error emfit_call_deliver(const chunked_call *call) {
    for (int i = 0; i < call->output_count; i++)
        RETURN_IF_ERROR(
            emfit_call_store(call, &call->outputs[i], call->outputs[i].values, call->chunk));
    return EMFIT_OK;
}
