/* Draws data on a GPU: in place for a device array, and through a buffer for a host array. */
#include <stdlib.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/staging.h"

typedef struct {
    char *device, *host; /* the device's holds the truth and the shared parts first */
    size_t truth_bytes, shared_bytes, buffer_bytes;
} simulation_memory;

static emfit_error draw_chunks(fit_batch *batch, gpu_share *share, simulation_job job,
                               const simulation_memory *memory) {
    emfit_context *context = batch->context;
    char *shared = memory->device + memory->truth_bytes, *buffer = shared + memory->shared_bytes;
    RETURN_IF_ERROR(emfit_cuda_share(batch, shared, context->stream, job.shared));
    CUDA_TRY(context, cudaMemcpyAsync, memory->device, job.truth, job.truth_size * sizeof(double),
             cudaMemcpyHostToDevice, context->stream);
    job.truth = (const double *)memory->device;
    job.rows_per_task = job.serial ? job.rows : 1;
    for (int64_t done = 0; !batch->cancelled;) {
        const problem_range chunk = emfit_share_take(share, memory->buffer_bytes, batch->chunk);
        if (chunk.count == 0)
            break;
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
        RETURN_IF_ERROR(emfit_share_report(share, done));
    }
    return EMFIT_OK;
}

static emfit_error draw_share(fit_batch *batch, int gpu, gpu_share *share, void *user) {
    const int64_t usual_buffer = 64 << 20;
    const simulation_job *job = user;
    emfit_context *context = batch->context;
    size_t room;
    RETURN_IF_ERROR(emfit_cuda_room(context, gpu, 0, &room));
    const problem_range largest =
        emfit_next_chunk(batch, 0, min_int64(usual_buffer, (int64_t)room / 2));
    simulation_memory memory = {.truth_bytes = align_up(job->truth_size * sizeof(double)),
                                .shared_bytes = emfit_shared_bytes(&batch->parts),
                                .buffer_bytes = emfit_staged_size(batch, largest).total_bytes};
    batch->chunk = largest.count;
    void *device;
    CUDA_TRY(context, cudaMalloc, &device,
             memory.truth_bytes + memory.shared_bytes + memory.buffer_bytes);
    memory.device = device;
    memory.host = memory.buffer_bytes ? malloc(memory.buffer_bytes) : NULL;
    const emfit_error error =
        memory.buffer_bytes && !memory.host
            ? emfit_out_of_memory(context)
            : emfit_cuda_finish(context, draw_chunks(batch, share, *job, &memory));
    cudaFree(device);
    free(memory.host);
    return error;
}

emfit_error emfit_cuda_simulate(fit_batch *batch, int gpu, const simulation_job *job) {
    /* Keeps a launch short, and its grid within CUDA's limit. */
    const int64_t most_rows = 1 << 27;
    batch->chunk = min_int64(batch->chunk, 1 + most_rows / job->rows);
    gpu_range gpus;
    RETURN_IF_ERROR(emfit_cuda_range(batch->context, gpu, &gpus));
    return emfit_cuda_spread(batch, gpus, draw_share, (void *)job);
}

emfit_error emfit_cuda_draw(emfit_context *context, int gpu, const simulation_job *job) {
    gpu_visit visit;
    emfit_error error = CUDA_CALL(context, emfit_cuda_enter, gpu, &visit);
    if (!error)
        error = emfit_cuda_finish(
            context, CUDA_CALL(context, emfit_cuda_launch_simulation, job, context->stream));
    emfit_cuda_leave(&visit);
    return error;
}
