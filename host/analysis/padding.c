#include "host/analysis/padding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Raises each problem's count to the last group of components that has a number in the block. */
static emfit_error count_in_block(const chunked_call *call, int block, int *counts) {
    const block_shape *shape = &call->plan->resolved.blocks[block].shape;
    const int groups = count_groups(call->plan->resolved.shape), each = shape->length[0] / groups;
    batch_array start = call->batch.arrays[ARRAY_START + block];
    start.length[2] = start.length[3] = 1;
    void *fetched = NULL;
    const emfit_error error =
        start.on_device ? emfit_cuda_fetch(call->plan->context, &start, &fetched) : EMFIT_OK;
    const int64_t *stride = start.view.stride;
    for (int64_t i = 0; !error && i < call->batch.problems; i++) {
        int k = groups;
        while (k > counts[i] &&
               isnan(view_read(&start.view, i * stride[0] + (k - 1) * each * stride[1])))
            k--;
        counts[i] = k;
    }
    free(fetched);
    return error;
}

static bool has_components(const chunked_call *call, int block) {
    return call->plan->resolved.blocks[block].shape.component_axes & 1 &&
           call->batch.job.given_blocks & 1 << block;
}

emfit_error emfit_count_components(const chunked_call *call, int *counts, bool *is_padded) {
    const resolved_plan *resolved = &call->plan->resolved;
    *is_padded = call->batch.problems > 0;
    for (int block = 0; *is_padded && block < resolved->block_count; block++) {
        if (!has_components(call, block))
            continue;
        RETURN_IF_ERROR(count_in_block(call, block, counts));
        *is_padded = false;
        for (int64_t i = 0; i < call->batch.problems; i++)
            *is_padded = *is_padded || counts[i] < count_groups(resolved->shape);
    }
    return EMFIT_OK;
}

emfit_array emfit_array_of(const batch_array *matched) {
    emfit_array array =
        emfit_dense(matched->view.data, matched->view.type, VIEW_RANK, matched->length);
    memcpy(array.strides, matched->view.stride, sizeof matched->view.stride);
    array.memory = matched->on_device ? EMFIT_DEVICE : EMFIT_HOST;
    return array;
}

emfit_error emfit_find_starting_k(const chunked_call *call, int **ks) {
    *ks = NULL;
    if (!call->batch.job.starts_labels || call->plan->resolved.candidate_count == 1)
        return EMFIT_OK;
    int *counts = *ks = calloc(call->batch.problems + 1, sizeof *counts);
    if (!counts)
        return emfit_out_of_memory(call->plan->context);
    bool is_padded;
    RETURN_IF_ERROR(emfit_count_components(call, counts, &is_padded));
    /* A count that is no candidate's goes to a larger one, which finds the start bad. */
    for (int64_t i = 0; i < call->batch.problems; i++) {
        int candidate = 0;
        while (emfit_candidate_at(call->plan, candidate).k < counts[i])
            candidate++;
        counts[i] = emfit_candidate_at(call->plan, candidate).k;
    }
    return EMFIT_OK;
}

emfit_error emfit_bind_padded_starts(const chunked_call *call) {
    const resolved_plan *padded = &call->plan->resolved;
    for (int block = 0; padded->candidate_count > 1 && block < padded->block_count; block++) {
        emfit_array array = emfit_array_of(&call->batch.arrays[ARRAY_START + block]);
        if (!array.data)
            continue;
        RETURN_IF_ERROR(emfit_plan_resolve(call->worker));
        const block_description *own = &call->worker->resolved.blocks[block];
        array.data = (char *)array.data +
                     call->chunk.first * array.strides[0] * (int64_t)emfit_type_size(array.type);
        array.shape[0] = call->chunk.count;
        for (int axis = 0; axis < BLOCK_RANK; axis++)
            array.shape[1 + axis] = own->shape.length[axis];
        if (padded->blocks[block].symmetric && !own->symmetric)
            array.strides[2] += array.strides[3]; /* along the diagonal */
        RETURN_IF_ERROR(emfit_bind_start(call->worker, block, &array));
    }
    return EMFIT_OK;
}
