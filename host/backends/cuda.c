/* Runs a batch on a GPU, chunk by chunk. Kernels go on the caller's stream and copies on another,
 * so that a chunk's neighbours travel while it is fitted. */
#include <string.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/staging.h"

typedef struct {
    fit_batch *batch;
    emfit_context *context;
    gpu_share *share;
    gpu_workspace *workspace;
    cuda_setup setup;

    /* `chunk` is in the staging buffer `buffer`, and its neighbours take turns in the other. */
    problem_range previous, chunk, next;
    int buffer;
    bool neighbours_moved;
    const void *shared[MAX_SHARED_PARTS];
    int64_t done;
    /* A round's length: each team's flops if resident, or steps. It adapts to the clock, so that a
     * launch is short on any GPU. No result depends on it. */
    double effort[DRIVER_COUNT];
} cuda_run;

static size_t buffer_offset(const cuda_run *run, int buffer) {
    return run->setup.header_bytes + buffer * run->setup.buffer_bytes;
}

static emfit_error upload(cuda_run *run, problem_range chunk, int buffer) {
    const gpu_workspace *workspace = run->workspace;
    const size_t offset = buffer_offset(run, buffer);
    const staged_size size = emfit_staged_size(run->batch, chunk);
    const size_t bytes = run->batch->keeps_outputs ? size.total_bytes : size.input_bytes;
    emfit_pack_inputs(run->batch, chunk, workspace->pinned + offset);
    if (bytes > 0)
        CUDA_TRY(run->context, cudaMemcpyAsync, workspace->device + offset,
                 workspace->pinned + offset, bytes, cudaMemcpyHostToDevice, workspace->copies);
    CUDA_TRY(run->context, cudaEventRecord, workspace->uploaded[buffer], workspace->copies);
    return EMFIT_OK;
}

/* The chunk's kernels have finished, since the host has read their count. */
static emfit_error begin_download(cuda_run *run) {
    const gpu_workspace *workspace = run->workspace;
    const staged_size size = emfit_staged_size(run->batch, run->chunk);
    const size_t offset = buffer_offset(run, run->buffer) + size.input_bytes;
    if (size.total_bytes > size.input_bytes)
        CUDA_TRY(run->context, cudaMemcpyAsync, workspace->pinned + offset,
                 workspace->device + offset, size.total_bytes - size.input_bytes,
                 cudaMemcpyDeviceToHost, workspace->copies);
    CUDA_TRY(run->context, cudaEventRecord, workspace->downloaded[run->buffer], workspace->copies);
    return EMFIT_OK;
}

static emfit_error move_neighbours(cuda_run *run) {
    const int other = 1 - run->buffer;
    run->neighbours_moved = true;
    if (run->previous.count > 0) {
        CUDA_TRY(run->context, cudaEventSynchronize, run->workspace->downloaded[other]);
        emfit_unpack_outputs(run->batch, run->previous,
                             run->workspace->pinned + buffer_offset(run, other));
        run->batch->has_results = true;
    }
    return run->next.count > 0 ? upload(run, run->next, other) : EMFIT_OK;
}

static int driver_of(const fit_job *job) {
    return job->panel.width ? DRIVER_PANEL : job->stepped ? DRIVER_STEPPED : DRIVER_RESIDENT;
}

static emfit_error launch(const cuda_run *run, int kernel, const fit_job *job, int64_t tasks) {
    const driver_setup *driver = &run->setup.drivers[driver_of(job)];
    const bool has_tiles = kernel == KERNEL_RESIDE || kernel == KERNEL_PASS;
    const cudaError_t result =
        run->setup.kernels->launch(kernel, job, (int)min_int64(tasks, driver->teams),
                                   has_tiles ? driver->shared_per_team : 0, run->context->stream);
    return emfit_cuda_check(run->context, result, "cudaLaunchKernel");
}

static emfit_error launch_move(const cuda_run *run, fit_job *job, const panel_move *move) {
    const int slots = emfit_slots_in_use(job);
    for (int first = 0; move->kind == MOVE_PRODUCT && first < slots; first += job->panel.width) {
        const gemm_call call = emfit_gemm_for(job, move, first);
        RETURN_IF_ERROR(emfit_cuda_gemm(run->context, &run->workspace->blas, &call));
    }
    if (move->kind == MOVE_PRODUCT)
        return EMFIT_OK;
    job->panel.move = move->code;
    job->panel.move_slots = move->kind == MOVE_ACROSS ? run->setup.kernels->tiles.group : 1;
    return launch(run, KERNEL_MOVE, job,
                  (slots + job->panel.move_slots - 1) / job->panel.move_slots);
}

static emfit_error launch_panel_step(const cuda_run *run, fit_job *job, const panel_move *moves) {
    for (const panel_move *move = moves; move->kind != MOVE_NONE && !job->cancelled; move++)
        RETURN_IF_ERROR(launch_move(run, job, move));
    return launch(run, KERNEL_RESIDE, job, emfit_slots_in_use(job));
}

static emfit_error launch_panel_round(const cuda_run *run, fit_job *job) {
    if (job->panel.opening) {
        RETURN_IF_ERROR(launch(run, KERNEL_RESIDE, job, emfit_slots_in_use(job)));
        job->panel.opening = false;
        if (job->panel.loads)
            RETURN_IF_ERROR(launch_panel_step(run, job, run->batch->panel->loading));
    }
    for (int step = 0; step < run->effort[DRIVER_PANEL]; step++)
        RETURN_IF_ERROR(launch_panel_step(run, job, run->batch->panel->step));
    return EMFIT_OK;
}

static emfit_error launch_round(const cuda_run *run, fit_job *job) {
    job->cancelled = run->batch->cancelled;
    if (job->panel.width)
        return launch_panel_round(run, job);
    if (!job->stepped) {
        job->budget = (int64_t)(run->effort[DRIVER_RESIDENT] / run->batch->flops_per_point);
        return launch(run, KERNEL_RESIDE, job, job->slots);
    }
    const int64_t slots = job->slots;
    for (int step = 0; step < run->effort[DRIVER_STEPPED]; step++) {
        RETURN_IF_ERROR(launch(run, KERNEL_PASS, job, slots * job->slices_per_slot));
        RETURN_IF_ERROR(launch(run, KERNEL_MERGE, job, slots * job->layout.statistic_count));
        RETURN_IF_ERROR(launch(run, KERNEL_ADVANCE, job, slots));
    }
    return EMFIT_OK;
}

static void adapt_effort(cuda_run *run, int driver, double seconds) {
    /* Steps launched after the last problem has finished are wasted. */
    const double most[DRIVER_COUNT] = {1e10, 16, 16};
    double *effort = &run->effort[driver];
    if (seconds < ROUND_SECONDS / 2 && *effort < most[driver])
        *effort *= 2;
    else if (seconds > 2 * ROUND_SECONDS && *effort > 1)
        *effort /= 2;
}

static emfit_error run_rounds(cuda_run *run, fit_job *job, int64_t problems) {
    cudaStream_t stream = run->context->stream;
    problem_queue *seen = (problem_queue *)run->workspace->pinned;
    const size_t state_bytes = (char *)job->slice_statistics - (char *)job->queue;
    CUDA_TRY(run->context, cudaMemsetAsync, job->queue, 0, state_bytes, stream);
    do {
        const double began = emfit_seconds();
        const bool timed = run->neighbours_moved;
        RETURN_IF_ERROR(launch_round(run, job));
        if (!run->neighbours_moved)
            RETURN_IF_ERROR(move_neighbours(run));
        CUDA_TRY(run->context, cudaMemcpyAsync, seen, job->queue, sizeof *seen,
                 cudaMemcpyDeviceToHost, stream);
        CUDA_TRY(run->context, cudaStreamSynchronize, stream);
        if (timed && (int64_t)seen->finished < problems)
            adapt_effort(run, driver_of(job), emfit_seconds() - began);
        RETURN_IF_ERROR(emfit_share_report(run->share, run->done + (int64_t)seen->finished));
    } while ((int64_t)seen->finished < problems);
    run->done += problems;
    return EMFIT_OK;
}

static emfit_error run_panels(cuda_run *run, fit_job *job) {
    for (int64_t first = emfit_panel_origin(job); first < job->problems; first = job->panel.end) {
        const int64_t problems = emfit_open_panels(run->batch, job, first, INT32_MAX);
        RETURN_IF_ERROR(run_rounds(run, job, problems));
    }
    return EMFIT_OK;
}

/* They end the header. The last chunk's kernels have finished with them. */
static emfit_error upload_far_views(const cuda_run *run, fit_job *job) {
    const size_t offset = run->setup.header_bytes - FAR_VIEW_BYTES;
    memcpy(run->workspace->pinned + offset, job->far_arrays, FAR_VIEW_BYTES);
    job->far_arrays = (array_view *)(run->workspace->device + offset);
    CUDA_TRY(run->context, cudaMemcpyAsync, job->far_arrays, run->workspace->pinned + offset,
             FAR_VIEW_BYTES, cudaMemcpyHostToDevice, run->context->stream);
    return EMFIT_OK;
}

static emfit_error run_chunk(cuda_run *run) {
    char *device = run->workspace->device;
    fit_job job = emfit_job_for_chunk(run->batch, run->chunk);
    array_view far_views[FAR_ARRAYS];
    job.far_arrays = emfit_far_views(run->batch, run->chunk, far_views);
    emfit_use_staged(run->batch, run->chunk, device + buffer_offset(run, run->buffer), &job);
    if (job.far_arrays)
        RETURN_IF_ERROR(upload_far_views(run, &job));
    memcpy(job.shared, run->shared, sizeof job.shared);
    job.held = job.held ? (unsigned char *)device : NULL;
    CUDA_TRY(run->context, cudaStreamWaitEvent, run->context->stream,
             run->workspace->uploaded[run->buffer], 0);
    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        const driver_setup *setup = &run->setup.drivers[driver];
        const int64_t problems = emfit_take_census(run->batch, run->chunk, driver).problems;
        emfit_pool_place(&setup->pool,
                         device + buffer_offset(run, run->setup.buffers) + run->setup.shared_bytes,
                         &job);
        job.tile_in_shared = setup->tile_in_shared;
        job.work_in_shared = setup->work_in_shared;
        if (problems > 0)
            RETURN_IF_ERROR(driver == DRIVER_PANEL ? run_panels(run, &job)
                                                   : run_rounds(run, &job, problems));
    }
    return begin_download(run);
}

static problem_range take_chunk(const cuda_run *run) {
    return emfit_share_take(run->share, run->setup.buffer_bytes, run->setup.problems_to_fill);
}

static emfit_error run_chunks(cuda_run *run) {
    const fit_batch *batch = run->batch;
    if (batch->job.held)
        CUDA_TRY(run->context, cudaMemcpyAsync, run->workspace->device, batch->job.held,
                 batch->job.layout.parameter_count, cudaMemcpyHostToDevice, run->workspace->copies);
    RETURN_IF_ERROR(
        emfit_cuda_share(batch, run->workspace->device + buffer_offset(run, run->setup.buffers),
                         run->workspace->copies, run->shared));
    run->next = take_chunk(run);
    run->buffer = 1;
    RETURN_IF_ERROR(move_neighbours(run));
    for (;;) {
        run->previous = run->chunk;
        run->chunk = run->next;
        run->next = run->chunk.count > 0 ? take_chunk(run) : run->chunk;
        run->buffer = 1 - run->buffer;
        run->neighbours_moved = false;
        if (run->chunk.count == 0)
            return move_neighbours(run);
        RETURN_IF_ERROR(run_chunk(run));
    }
}

static emfit_error run_share(fit_batch *batch, int gpu, gpu_share *share, void *user) {
    cuda_workspace *kept = user;
    cuda_run run = {.batch = batch,
                    .context = batch->context,
                    .share = share,
                    .workspace = &kept->each[gpu - kept->gpus.first],
                    .effort = {1 << 20, 1, 1}};
    RETURN_IF_ERROR(emfit_cuda_wait(run.context));
    RETURN_IF_ERROR(
        emfit_cuda_set_up(batch, gpu, emfit_share_is_whole(share), run.workspace, &run.setup));
    const emfit_error error = run_chunks(&run);
    /* Nothing may still be using the caller's memory, or the batch's, when the call returns. A GPU
     * that got no chunk has not waited for the shared parts. */
    if (error)
        cudaStreamSynchronize(run.context->stream);
    if (error || run.done == 0)
        cudaStreamSynchronize(run.workspace->copies);
    return error;
}

emfit_error emfit_cuda_run(fit_batch *batch, int gpu, cuda_workspace **workspace) {
    if (batch->problems == 0)
        return EMFIT_OK;
    gpu_range gpus;
    RETURN_IF_ERROR(emfit_cuda_range(batch->context, gpu, &gpus));
    RETURN_IF_ERROR(emfit_cuda_keep(batch->context, gpus, workspace));
    return emfit_cuda_spread(batch, gpus, run_share, *workspace);
}
