/* Finding GPUs and the one on which a batch lives, and single calls on one. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/backends/cuda_internal.h"

enum { OLDEST_ARCHITECTURE = 8 };

emfit_error emfit_cuda_check(emfit_context *context, cudaError_t result, const char *call) {
    if (result == cudaSuccess)
        return EMFIT_OK;
    /* Or the caller's next check would find it. */
    cudaGetLastError();
    const bool memory = result == cudaErrorMemoryAllocation;
    return FAIL(context, memory ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_DEVICE, "CUDA failed in %s: %s",
                call, cudaGetErrorString(result));
}

cudaError_t emfit_cuda_enter(int gpu, int *before) {
    int current = -1;
    const cudaError_t result = cudaGetDevice(&current);
    *before = result == cudaSuccess && current != gpu ? current : -1;
    return result == cudaSuccess ? cudaSetDevice(gpu) : result;
}

void emfit_cuda_leave(int before) {
    if (before >= 0)
        cudaSetDevice(before);
}

int emfit_cuda_count(void) {
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return count;
    cudaGetLastError();
    return 0;
}

const char *emfit_cuda_obstacle(void) {
    int count = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess)
        return count > 0 ? NULL : "no GPU was found";
    cudaGetLastError();
    return result == cudaErrorInsufficientDriver
               ? "the CUDA driver is missing, or older than this build needs"
               : cudaGetErrorString(result);
}

void emfit_cuda_describe(int gpu, char *text, size_t size) {
    struct cudaDeviceProp card;
    const cudaError_t result = cudaGetDeviceProperties(&card, gpu);
    if (result != cudaSuccess)
        snprintf(text, size, "%s", cudaGetErrorString(cudaGetLastError()));
    else
        snprintf(text, size, "%.100s, sm_%d%d, %d multiprocessors, %zu MiB", card.name, card.major,
                 card.minor, card.multiProcessorCount, card.totalGlobalMem >> 20);
}

/* Narrows `*gpu` to the one that holds the array. */
static emfit_error locate(emfit_context *context, const batch_array *array, int *gpu) {
    struct cudaPointerAttributes found;
    CUDA_TRY(context, cudaPointerGetAttributes, &found, array->view.data);
    if (found.type == cudaMemoryTypeManaged)
        return EMFIT_OK;
    if (array->on_device != (found.type == cudaMemoryTypeDevice))
        return REFUSE(context, "%s: it is marked %s but is in %s memory", array->name,
                      array->on_device ? "EMFIT_DEVICE" : "EMFIT_HOST",
                      array->on_device ? "host" : "device");
    if (array->on_device && *gpu >= 0 && *gpu != found.device)
        return REFUSE(context, "%s: it is on cuda:%d, but the fit is on cuda:%d", array->name,
                      found.device, *gpu);
    *gpu = array->on_device ? found.device : *gpu;
    return EMFIT_OK;
}

emfit_error emfit_cuda_choose(const fit_batch *batch, int wanted, int *gpu) {
    emfit_context *context = batch->context;
    const char *obstacle = emfit_cuda_obstacle();
    if (obstacle)
        return FAIL(context, EMFIT_ERROR_DEVICE, "cannot use a GPU: %s", obstacle);
    *gpu = wanted;
    for (int role = 0; role < ARRAY_COUNT; role++) {
        if (batch->arrays[role].view.data)
            RETURN_IF_ERROR(locate(context, &batch->arrays[role], gpu));
    }
    if (*gpu < 0)
        CUDA_TRY(context, cudaGetDevice, gpu);
    int architecture;
    CUDA_TRY(context, cudaDeviceGetAttribute, &architecture, cudaDevAttrComputeCapabilityMajor,
             *gpu);
    if (architecture < OLDEST_ARCHITECTURE)
        return FAIL(context, EMFIT_ERROR_DEVICE, "cuda:%d is too old: emfit needs sm_%d0 or later",
                    *gpu, OLDEST_ARCHITECTURE);
    return EMFIT_OK;
}

emfit_error emfit_cuda_wait(emfit_context *context) {
    CUDA_TRY(context, cudaStreamSynchronize, context->stream);
    return EMFIT_OK;
}

emfit_error emfit_cuda_fetch(emfit_context *context, batch_array *array, void **copy) {
    const fit_batch alone = {.context = context, .arrays = {*array}};
    int gpu, before;
    *copy = NULL;
    RETURN_IF_ERROR(emfit_cuda_choose(&alone, -1, &gpu));
    /* The copy spans whatever lies between the elements, in either direction. */
    int64_t lowest = 0, highest = 0;
    for (int axis = 0; axis < VIEW_RANK; axis++) {
        const int64_t reach = (array->length[axis] - 1) * array->view.stride[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    const int64_t size = (int64_t)emfit_type_size(array->view.type);
    const size_t bytes = (highest - lowest + 1) * size;
    *copy = malloc(bytes);
    if (!*copy)
        return emfit_out_of_memory(context);

    cudaError_t result = emfit_cuda_enter(gpu, &before);
    if (result == cudaSuccess)
        result = cudaMemcpy(*copy, (const char *)array->view.data + lowest * size, bytes,
                            cudaMemcpyDeviceToHost);
    emfit_cuda_leave(before);
    array->view.data = *copy;
    array->view.origin = -lowest;
    array->on_device = false;
    return emfit_cuda_check(context, result, "cudaMemcpy");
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

emfit_error emfit_cuda_room(emfit_context *context, int gpu, size_t held, size_t *bytes) {
    const double share_of_free = 0.8, option = context->options.number[OPTION_DEVICE_MEMORY];
    size_t available = 0, total;
    int before;
    cudaError_t result = emfit_cuda_enter(gpu, &before);
    if (result == cudaSuccess)
        result = cudaMemGetInfo(&available, &total);
    emfit_cuda_leave(before);
    const double reachable = (double)(available + held);
    *bytes = (size_t)(option > 0 ? fmin(reachable, option * (1 << 20)) : share_of_free * reachable);
    return emfit_cuda_check(context, result, "cudaMemGetInfo");
}

emfit_error emfit_cuda_allocate(emfit_context *context, int gpu, size_t bytes, void **memory) {
    int before;
    cudaError_t result = emfit_cuda_enter(gpu, &before);
    if (result == cudaSuccess)
        result = cudaMalloc(memory, bytes);
    emfit_cuda_leave(before);
    *memory = result == cudaSuccess ? *memory : NULL;
    return emfit_cuda_check(context, result, "cudaMalloc");
}

void emfit_cuda_free(int gpu, void *memory) {
    int before;
    emfit_cuda_enter(gpu, &before);
    cudaFree(memory);
    emfit_cuda_leave(before);
}
