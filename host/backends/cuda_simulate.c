/* Draws data on a GPU: in place for a device array, and through a buffer for a host array. */
#include <stdlib.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/staging.h"

typedef struct {
    char *device, *host; /* the device's holds the truth and the shared parts first */
    size_t truth_bytes, shared_bytes, buffer_bytes;
} simulation_memory;

static emfit_error draw_chunks(fit_batch *batch, simulation_job job,
                               const simulation_memory *memory) {
    /* Keeps a launch short, and its grid within CUDA's limit. */
    const int64_t most_rows = 1 << 27;
    emfit_context *context = batch->context;
    char *shared = memory->device + memory->truth_bytes, *buffer = shared + memory->shared_bytes;
    RETURN_IF_ERROR(emfit_cuda_share(batch, shared, context->stream, job.shared));
    CUDA_TRY(context, cudaMemcpyAsync, memory->device, job.truth, job.truth_size * sizeof(double),
             cudaMemcpyHostToDevice, context->stream);
    job.truth = (const double *)memory->device;
    job.rows_per_task = job.serial ? job.rows : 1;
    for (int64_t done = 0; done < batch->problems && !batch->cancelled;) {
        problem_range chunk = emfit_next_chunk(batch, done, memory->buffer_bytes);
        chunk.count = min_int64(chunk.count, 1 + most_rows / job.rows);
        fit_job placed = emfit_job_for_chunk(batch, chunk);
        emfit_use_staged(batch, chunk, buffer, &placed);
        const simulation_job part =
            emfit_simulation_for_chunk(&job, chunk, &placed.arrays[SIMULATED_ARRAY]);
        CUDA_TRY(context, emfit_cuda_launch_simulation, &part, context->stream);
        if (memory->host)
            CUDA_TRY(context, cudaMemcpyAsync, memory->host, buffer,
                     emfit_staged_size(batch, chunk).total_bytes, cudaMemcpyDeviceToHost,
                     context->stream);
        RETURN_IF_ERROR(emfit_cuda_wait(context));
        if (memory->host)
            emfit_unpack_outputs(batch, chunk, memory->host);
        done += chunk.count;
        emfit_report_progress(batch, done);
    }
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_simulate(fit_batch *batch, int gpu, const simulation_job *job) {
    const int64_t usual_buffer = 64 << 20;
    emfit_context *context = batch->context;
    size_t room;
    RETURN_IF_ERROR(emfit_cuda_room(context, gpu, 0, &room));
    const size_t wanted = min_int64(usual_buffer, (int64_t)room / 2);
    simulation_memory memory = {
        .truth_bytes = align_up(job->truth_size * sizeof(double)),
        .shared_bytes = emfit_shared_bytes(&batch->parts),
        .buffer_bytes = emfit_staged_size(batch, emfit_next_chunk(batch, 0, wanted)).total_bytes};
    void *device;
    RETURN_IF_ERROR(emfit_cuda_allocate(
        context, gpu, memory.truth_bytes + memory.shared_bytes + memory.buffer_bytes, &device));
    memory.device = device;
    memory.host = memory.buffer_bytes ? malloc(memory.buffer_bytes) : NULL;

    int before;
    emfit_error error = emfit_cuda_check(context, emfit_cuda_enter(gpu, &before), "cudaSetDevice");
    if (!error)
        error = memory.buffer_bytes && !memory.host ? emfit_out_of_memory(context)
                                                    : draw_chunks(batch, *job, &memory);
    emfit_cuda_leave(before);
    /* This waits for any work that an error left on the stream. */
    emfit_cuda_free(gpu, device);
    free(memory.host);
    return error;
}

/* Waits for a call that was made on the GPU that has been entered, and leaves it. */
static emfit_error wait_and_leave(emfit_context *context, cudaError_t result, const char *call,
                                  int before) {
    emfit_error error = emfit_cuda_check(context, result, call);
    if (!error)
        error = emfit_cuda_wait(context);
    emfit_cuda_leave(before);
    return error;
}

emfit_error emfit_cuda_upload(emfit_context *context, int gpu, void *to, const void *from,
                              size_t bytes) {
    int before;
    cudaError_t result = emfit_cuda_enter(gpu, &before);
    if (result == cudaSuccess)
        result = cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, context->stream);
    return wait_and_leave(context, result, "cudaMemcpyAsync", before);
}

emfit_error emfit_cuda_draw(emfit_context *context, int gpu, const simulation_job *job) {
    int before;
    cudaError_t result = emfit_cuda_enter(gpu, &before);
    if (result == cudaSuccess)
        result = emfit_cuda_launch_simulation(job, context->stream);
    return wait_and_leave(context, result, "emfit_cuda_launch_simulation", before);
}
