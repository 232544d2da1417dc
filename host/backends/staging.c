#include "host/backends/staging.h"

#include <string.h>

#include "host/backends/slots.h"

/* A chunk's part of one array, in the caller's memory and in the buffer. */
typedef struct {
    int64_t length[VIEW_RANK];
    array_view callers, packed;
    int64_t first_row; /* of a ragged array */
    size_t bytes;
} staged_part;

static staged_part part_of(const fit_batch *batch, problem_range chunk, int role, char *place) {
    const batch_array *array = &batch->arrays[role];
    staged_part part = {.callers = array->view,
                        .packed = {.data = place, .type = array->view.type}};
    if (!array->view.data || array->on_device)
        return part;
    memcpy(part.length, array->length, sizeof part.length);
    if (array->length[0] > 1)
        part.length[0] = chunk.count + (role == ARRAY_OFFSETS);
    if (batch->offsets && has_a_value_per_row(role)) {
        part.first_row = batch->offsets[chunk.first];
        part.length[1] = batch->offsets[chunk.first + chunk.count] - part.first_row;
    }
    part.callers.origin +=
        chunk.first * array->view.stride[0] + part.first_row * array->view.stride[1];
    int64_t elements = 1;
    for (int axis = VIEW_RANK - 1; axis >= 0; axis--) {
        part.packed.stride[axis] = array->length[axis] > 1 ? elements : 0;
        elements *= part.length[axis];
    }
    part.bytes = align_up(elements * emfit_type_size(array->view.type));
    return part;
}

staged_size emfit_staged_size(const fit_batch *batch, problem_range chunk) {
    staged_size size = {0};
    for (int role = 0; role < ARRAY_COUNT; role++) {
        size.total_bytes += part_of(batch, chunk, role, NULL).bytes;
        size.input_bytes = role < FIRST_OUTPUT ? size.total_bytes : size.input_bytes;
    }
    return size;
}

problem_range emfit_next_chunk(const fit_batch *batch, int64_t first, size_t bytes) {
    int64_t most = min_int64(batch->chunk, batch->problems - first), fits = min_int64(most, 1);
    while (fits < most) {
        const problem_range trial = {first, most - (most - fits) / 2};
        if (emfit_staged_size(batch, trial).total_bytes <= bytes)
            fits = trial.count;
        else
            most = trial.count - 1;
    }
    return (problem_range){first, fits};
}

/* Copies the axes from `axis` on. Those from `dense_from` on are contiguous on both sides. */
static void copy_axes(const staged_part *part, int axis, int dense_from, size_t run_bytes,
                      char *callers, char *packed, bool inward) {
    if (axis == dense_from) {
        memcpy(inward ? packed : callers, inward ? callers : packed, run_bytes);
        return;
    }
    const int64_t size = (int64_t)emfit_type_size(part->packed.type);
    for (int64_t i = 0; i < part->length[axis]; i++)
        copy_axes(part, axis + 1, dense_from, run_bytes,
                  callers + i * part->callers.stride[axis] * size,
                  packed + i * part->packed.stride[axis] * size, inward);
}

static void copy_part(const staged_part *part, bool inward) {
    const int64_t size = (int64_t)emfit_type_size(part->packed.type);
    int dense_from = VIEW_RANK;
    size_t run_bytes = size;
    while (dense_from > 0 &&
           part->callers.stride[dense_from - 1] == part->packed.stride[dense_from - 1])
        run_bytes *= part->length[--dense_from];
    copy_axes(part, 0, dense_from, run_bytes,
              (char *)part->callers.data + part->callers.origin * size, part->packed.data, inward);
}

static void copy_parts(const fit_batch *batch, problem_range chunk, char *buffer, bool inward) {
    for (int role = 0; role < ARRAY_COUNT; role++) {
        const staged_part part = part_of(batch, chunk, role, buffer);
        /* A cancelled chunk is only measured, not read. */
        const bool unread = batch->cancelled && role == ARRAY_VALUES;
        const bool travels = (role < FIRST_OUTPUT) == inward || (inward && batch->keeps_outputs);
        if (part.bytes && travels && !unread)
            copy_part(&part, inward);
        buffer += part.bytes;
    }
}

void emfit_pack_inputs(const fit_batch *batch, problem_range chunk, char *buffer) {
    copy_parts(batch, chunk, buffer, true);
}

void emfit_unpack_outputs(const fit_batch *batch, problem_range chunk, char *buffer) {
    copy_parts(batch, chunk, buffer, false);
}

void emfit_use_staged(const fit_batch *batch, problem_range chunk, char *buffer, fit_job *job) {
    for (int role = 0; role < (job->far_arrays ? ARRAY_COUNT : FIRST_FAR_ARRAY); role++) {
        const staged_part part = part_of(batch, chunk, role, buffer);
        if (part.callers.data && !batch->arrays[role].on_device) {
            *job_array(job, role) = part.packed;
            job_array(job, role)->origin = -part.first_row * part.packed.stride[1];
        }
        buffer += part.bytes;
    }
}
