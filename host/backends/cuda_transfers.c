/* Single calls on one GPU: memory, and moving numbers in and out of it. */
#include <stdlib.h>

#include "host/backends/cuda_internal.h"

/* Small enough to need no place in a limit on device memory. */
enum { STORE_BUFFER_VALUES = 1 << 15 };

emfit_error emfit_cuda_wait(emfit_context *context) {
    gpu_visit visit;
    emfit_cuda_enter(CURRENT_GPU, &visit);
    const emfit_error error = CUDA_CALL(context, cudaStreamSynchronize, context->stream);
    emfit_cuda_leave(&visit);
    return error;
}

emfit_error emfit_cuda_finish(emfit_context *context, emfit_error error) {
    if (!error)
        error = emfit_cuda_wait(context);
    if (error)
        cudaStreamSynchronize(context->stream);
    return error;
}

emfit_error emfit_cuda_allocate(emfit_context *context, int gpu, size_t bytes, void **memory) {
    gpu_visit visit;
    emfit_error error = CUDA_CALL(context, emfit_cuda_enter, gpu, &visit);
    if (!error)
        error = CUDA_CALL(context, cudaMalloc, memory, bytes);
    emfit_cuda_leave(&visit);
    *memory = error ? NULL : *memory;
    return error;
}

void emfit_cuda_free(int gpu, void *memory) {
    gpu_visit visit;
    emfit_cuda_enter(gpu, &visit);
    cudaFree(memory);
    emfit_cuda_leave(&visit);
}

static emfit_error copy(emfit_context *context, int gpu, void *to, const void *from, size_t bytes,
                        enum cudaMemcpyKind direction) {
    gpu_visit visit;
    emfit_error error = CUDA_CALL(context, emfit_cuda_enter, gpu, &visit);
    if (!error)
        error = emfit_cuda_finish(context, CUDA_CALL(context, cudaMemcpyAsync, to, from, bytes,
                                                     direction, context->stream));
    emfit_cuda_leave(&visit);
    return error;
}

emfit_error emfit_cuda_upload(emfit_context *context, int gpu, void *to, const void *from,
                              size_t bytes) {
    return copy(context, gpu, to, from, bytes, cudaMemcpyHostToDevice);
}

emfit_error emfit_cuda_download(emfit_context *context, int gpu, void *to, const void *from,
                                size_t bytes) {
    return copy(context, gpu, to, from, bytes, cudaMemcpyDeviceToHost);
}

emfit_error emfit_cuda_fetch(emfit_context *context, batch_array *array, void **copy) {
    const fit_batch alone = {.context = context, .arrays = {*array}};
    int gpu;
    *copy = NULL;
    RETURN_IF_ERROR(emfit_cuda_choose(&alone, CURRENT_GPU, &gpu));
    /* The copy spans whatever lies between the elements, in either direction. */
    int64_t lowest = 0, highest = 0;
    bool is_empty = false;
    for (int axis = 0; axis < VIEW_RANK; axis++) {
        const int64_t reach = (array->length[axis] - 1) * array->view.stride[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
        is_empty = is_empty || array->length[axis] == 0;
    }
    const int64_t size = (int64_t)emfit_type_size(array->view.type);
    const size_t bytes = is_empty ? 0 : (highest - lowest + 1) * size;
    *copy = malloc(max_size(bytes, 1));
    if (!*copy)
        return emfit_out_of_memory(context);
    if (!is_empty)
        RETURN_IF_ERROR(emfit_cuda_download(context, gpu, *copy,
                                            (const char *)array->view.data + lowest * size, bytes));
    array->view.data = *copy;
    array->view.origin = -lowest;
    array->on_device = false;
    return EMFIT_OK;
}

emfit_error emfit_cuda_share(const fit_batch *batch, char *memory, cudaStream_t stream,
                             const void **shared) {
    for (int part = 0; part < MAX_SHARED_PARTS; part++) {
        const size_t bytes = batch->parts.bytes[part];
        shared[part] = batch->parts.data[part] ? memory : NULL;
        if (bytes > 0)
            CUDA_TRY(batch->context, cudaMemcpyAsync, memory, batch->parts.data[part], bytes,
                     cudaMemcpyHostToDevice, stream);
        memory += align_up(bytes);
    }
    return EMFIT_OK;
}

static emfit_error store_through(emfit_context *context, const store_job *job, void *buffer) {
    for (int64_t done = 0; done < job->count; done += STORE_BUFFER_VALUES) {
        store_job part = *job;
        part.values = buffer;
        part.first += done;
        part.count = min_int64(job->count - done, STORE_BUFFER_VALUES);
        CUDA_TRY(context, cudaMemcpyAsync, buffer, job->values + done, part.count * sizeof(double),
                 cudaMemcpyHostToDevice, context->stream);
        CUDA_TRY(context, emfit_cuda_launch_store, &part, context->stream);
    }
    return EMFIT_OK;
}

emfit_error emfit_cuda_store(emfit_context *context, int gpu, store_job job) {
    void *buffer;
    RETURN_IF_ERROR(
        emfit_cuda_allocate(context, gpu, STORE_BUFFER_VALUES * sizeof(double), &buffer));
    gpu_visit visit;
    emfit_error error = CUDA_CALL(context, emfit_cuda_enter, gpu, &visit);
    if (!error)
        error = emfit_cuda_finish(context, store_through(context, &job, buffer));
    cudaFree(buffer);
    emfit_cuda_leave(&visit);
    return error;
}

/* It works on the default stream, since the context's may be the very reason for the failure. */
void emfit_cuda_fill(emfit_context *context, store_job job, double value) {
    memory_place place;
    if (job.count == 0 || emfit_cuda_locate(job.view.data, &place) || !place.is_for_gpu)
        return;
    gpu_visit visit;
    if (emfit_cuda_enter(place.gpu, &visit) == cudaSuccess) {
        cudaStreamSynchronize(context->stream);
        emfit_cuda_launch_fill(&job, value, NULL);
        cudaStreamSynchronize(NULL);
    }
    emfit_cuda_leave(&visit);
}
