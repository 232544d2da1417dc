#include "host/backends/batch.h"

#include <time.h>

#include "host/backends/slots.h"
#include "host/core/context.h"

size_t emfit_type_size(int type) {
    if (type == EMFIT_COMPLEX128)
        return 16;
    return type == EMFIT_FLOAT32 || type == EMFIT_INT32 ? 4 : 8;
}

size_t emfit_shared_bytes(const shared_parts *parts) {
    size_t bytes = 0;
    for (int part = 0; part < MAX_SHARED_PARTS; part++)
        bytes += align_up(parts->bytes[part]);
    return bytes;
}

const char *emfit_array_on_device(const fit_batch *batch) {
    for (int role = 0; role < ARRAY_COUNT; role++) {
        if (batch->arrays[role].on_device)
            return batch->arrays[role].name;
    }
    return NULL;
}

int64_t emfit_rows_before(const fit_batch *batch, int64_t problem) {
    return batch->offsets ? batch->offsets[problem] - batch->offsets[0] : problem * batch->job.rows;
}

void emfit_read_offsets(const batch_array *array, int64_t *offsets) {
    const array_view *view = &array->view;
    for (int64_t i = 0; i < array->length[0]; i++) {
        const int64_t at = view->origin + i * view->stride[0];
        offsets[i] = view->type == EMFIT_INT32 ? ((const int32_t *)view->data)[at]
                                               : ((const int64_t *)view->data)[at];
    }
}

static array_view view_of_chunk(const fit_batch *batch, problem_range chunk, int role) {
    array_view view = batch->arrays[role].view;
    view.origin += chunk.first * view.stride[0];
    return view;
}

fit_job emfit_job_for_chunk(const fit_batch *batch, problem_range chunk) {
    fit_job job = batch->job;
    job.problems = chunk.count;
    job.first_problem += chunk.first;
    for (int role = 0; role < FIRST_FAR_ARRAY; role++)
        job.arrays[role] = view_of_chunk(batch, chunk, role);
    return job;
}

array_view *emfit_far_views(const fit_batch *batch, problem_range chunk, array_view *views) {
    if (!batch->job.finds_errors)
        return NULL;
    for (int far = 0; far < FAR_ARRAYS; far++)
        views[far] = view_of_chunk(batch, chunk, FIRST_FAR_ARRAY + far);
    return views;
}

simulation_job emfit_simulation_for_chunk(const simulation_job *whole, problem_range chunk,
                                          const array_view *view) {
    simulation_job job = *whole;
    job.first_problem += chunk.first;
    job.problems = chunk.count;
    const array_view reals = whole->shape.is_complex ? view_of_part(*view, 0) : *view;
    job.values = (double *)reals.data + reals.origin;
    for (int axis = 0; axis < 3; axis++)
        job.stride[axis] = reals.stride[axis];
    return job;
}

double emfit_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void emfit_cancel(fit_batch *batch) {
    batch->cancelled = true;
    /* What is left need only be marked, and small chunks would make that slow. */
    batch->chunk = batch->problems;
}

void emfit_report_progress(fit_batch *batch, int64_t done) {
    const emfit_context *context = batch->context;
    if (!context->progress || batch->cancelled || done == batch->problems ||
        emfit_seconds() < batch->next_report)
        return;
    if (context->progress(context->progress_user, done, batch->problems))
        emfit_cancel(batch);
    batch->next_report = emfit_seconds() + 0.8 * ROUND_SECONDS;
}
