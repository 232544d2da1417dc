/* Takes numbers from the host to a device array of any type and strides. */
#include "host/backends/cuda_internal.h"

static emfit_error store_through(emfit_context *context, store_job job, void *buffer) {
    CUDA_TRY(context, cudaMemcpyAsync, buffer, job.values, job.count * sizeof(double),
             cudaMemcpyHostToDevice, context->stream);
    job.values = buffer;
    CUDA_TRY(context, emfit_cuda_launch_store, &job, context->stream);
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_store(emfit_context *context, int gpu, store_job job) {
    void *buffer;
    RETURN_IF_ERROR(emfit_cuda_allocate(context, gpu, job.count * sizeof(double), &buffer));
    int before;
    emfit_error error = emfit_cuda_check(context, emfit_cuda_enter(gpu, &before), "cudaSetDevice");
    if (!error)
        error = store_through(context, job, buffer);
    emfit_cuda_leave(before);
    /* This waits for any work that an error left on the stream. */
    emfit_cuda_free(gpu, buffer);
    return error;
}
