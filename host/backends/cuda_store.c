/* Takes numbers from the host to a device array of any type and strides. */
#include "host/backends/cuda_internal.h"

/* Small enough to need no place in a limit on device memory. */
enum { BUFFER_VALUES = 1 << 15 };

static emfit_error store_through(emfit_context *context, const store_job *job, void *buffer) {
    for (int64_t done = 0; done < job->count; done += BUFFER_VALUES) {
        store_job part = *job;
        part.values = buffer;
        part.first += done;
        part.count = min_int64(job->count - done, BUFFER_VALUES);
        CUDA_TRY(context, cudaMemcpyAsync, buffer, job->values + done, part.count * sizeof(double),
                 cudaMemcpyHostToDevice, context->stream);
        CUDA_TRY(context, emfit_cuda_launch_store, &part, context->stream);
    }
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_store(emfit_context *context, int gpu, store_job job) {
    void *buffer;
    RETURN_IF_ERROR(emfit_cuda_allocate(context, gpu, BUFFER_VALUES * sizeof(double), &buffer));
    int before;
    emfit_error error = emfit_cuda_check(context, emfit_cuda_enter(gpu, &before), "cudaSetDevice");
    if (!error)
        error = store_through(context, &job, buffer);
    emfit_cuda_leave(before);
    /* This waits for any work that an error left on the stream. */
    emfit_cuda_free(gpu, buffer);
    return error;
}
