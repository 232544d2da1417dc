/* Finding GPUs, and those on which a batch can run. */
#include <math.h>
#include <stdio.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/mode.h"

enum { OLDEST_ARCHITECTURE = 8 };

static const char *explain(cudaError_t result) {
    if (result == cudaErrorInsufficientDriver)
        return "the CUDA driver is missing, or older than this build needs";
    if (result == cudaErrorInitializationError)
        return "CUDA cannot start. It never can in a process that was forked after CUDA was used: "
               "fork earlier, or spawn the process";
    return cudaGetErrorString(result);
}

emfit_error emfit_cuda_check(emfit_context *context, cudaError_t result, const char *call) {
    if (result == cudaSuccess)
        return EMFIT_OK;
    const bool blames_stream = result == cudaErrorInvalidResourceHandle && context->stream;
    return FAIL(context,
                result == cudaErrorMemoryAllocation ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_DEVICE,
                "CUDA failed in %s: %s%s", call, explain(result),
                blames_stream ? "; the context's stream must belong to the GPU that fits" : "");
}

static cudaError_t count_gpus(int *count) {
    gpu_visit visit;
    emfit_cuda_enter(CURRENT_GPU, &visit);
    const cudaError_t result = cudaGetDeviceCount(count);
    emfit_cuda_leave(&visit);
    *count = result == cudaSuccess ? *count : 0;
    return result;
}

int emfit_cuda_count(void) {
    int count;
    count_gpus(&count);
    return count;
}

const char *emfit_cuda_obstacle(void) {
    USE_OWN_MODE;
    int count;
    const cudaError_t result = count_gpus(&count);
    return result != cudaSuccess ? explain(result) : count > 0 ? NULL : "no GPU was found";
}

emfit_error emfit_cuda_range(emfit_context *context, int gpu, gpu_range *gpus) {
    *gpus = (gpu_range){gpu == ALL_GPUS ? 0 : gpu, 1};
    return gpu == ALL_GPUS ? CUDA_CALL(context, count_gpus, &gpus->count) : EMFIT_OK;
}

void emfit_cuda_describe(int gpu, char *text, size_t size) {
    struct cudaDeviceProp card;
    gpu_visit visit;
    emfit_cuda_enter(CURRENT_GPU, &visit);
    const cudaError_t result = cudaGetDeviceProperties(&card, gpu);
    emfit_cuda_leave(&visit);
    if (result != cudaSuccess)
        snprintf(text, size, "%s", explain(result));
    else
        snprintf(text, size, "%.100s, sm_%d%d, %d multiprocessors, %zu MiB", card.name, card.major,
                 card.minor, card.multiProcessorCount, card.totalGlobalMem >> 20);
}

/* Narrows `*gpu` to the one that holds a device array. */
static emfit_error follow_array(emfit_context *context, const batch_array *array, int *gpu) {
    memory_place place;
    CUDA_TRY(context, emfit_cuda_locate, array->view.data, &place);
    if (!place.is_for_gpu)
        return REFUSE(context, "%s: it is marked EMFIT_DEVICE but is in host memory", array->name);
    if (place.gpu >= 0 && *gpu >= 0 && place.gpu != *gpu)
        return REFUSE(context, "%s: it is on cuda:%d, but the fit is on cuda:%d", array->name,
                      place.gpu, *gpu);
    *gpu = *gpu >= 0 ? *gpu : place.gpu;
    return EMFIT_OK;
}

/* What decides the last bits of a result. cuBLAS splits a product by the multiprocessors. */
typedef struct {
    int major, minor, multiprocessors;
} gpu_kind;

static emfit_error find_kind(emfit_context *context, int gpu, gpu_kind *kind) {
    CUDA_TRY(context, cudaDeviceGetAttribute, &kind->major, cudaDevAttrComputeCapabilityMajor, gpu);
    CUDA_TRY(context, cudaDeviceGetAttribute, &kind->minor, cudaDevAttrComputeCapabilityMinor, gpu);
    return CUDA_CALL(context, cudaDeviceGetAttribute, &kind->multiprocessors,
                     cudaDevAttrMultiProcessorCount, gpu);
}

static emfit_error check_kinds(emfit_context *context, gpu_range gpus) {
    gpu_kind first, other;
    RETURN_IF_ERROR(find_kind(context, gpus.first, &first));
    for (int gpu = gpus.first + 1; gpu < gpus.first + gpus.count; gpu++) {
        RETURN_IF_ERROR(find_kind(context, gpu, &other));
        if (other.major != first.major || other.minor != first.minor ||
            other.multiprocessors != first.multiprocessors)
            return FAIL(context, EMFIT_ERROR_DEVICE,
                        "cuda:all needs GPUs of one kind, or a result would depend on which took "
                        "it: cuda:%d is sm_%d%d with %d multiprocessors, and cuda:%d is sm_%d%d "
                        "with %d. Choose among them with CUDA_VISIBLE_DEVICES",
                        gpus.first, first.major, first.minor, first.multiprocessors, gpu,
                        other.major, other.minor, other.multiprocessors);
    }
    if (first.major < OLDEST_ARCHITECTURE)
        return FAIL(context, EMFIT_ERROR_DEVICE, "cuda:%d is too old: emfit needs sm_%d0 or later",
                    gpus.first, OLDEST_ARCHITECTURE);
    return EMFIT_OK;
}

static emfit_error choose(const fit_batch *batch, int *gpu) {
    emfit_context *context = batch->context;
    for (int role = 0; role < ARRAY_COUNT; role++) {
        if (batch->arrays[role].view.data && batch->arrays[role].on_device)
            RETURN_IF_ERROR(follow_array(context, &batch->arrays[role], gpu));
    }
    if (*gpu == CURRENT_GPU)
        CUDA_TRY(context, cudaGetDevice, gpu);
    gpu_range gpus;
    RETURN_IF_ERROR(emfit_cuda_range(context, *gpu, &gpus));
    *gpu = gpus.count > 1 ? ALL_GPUS : gpus.first;
    return check_kinds(context, gpus);
}

emfit_error emfit_cuda_choose(const fit_batch *batch, int wanted, int *gpu) {
    const char *obstacle = emfit_cuda_obstacle();
    if (obstacle)
        return FAIL(batch->context, EMFIT_ERROR_DEVICE, "cannot use a GPU: %s", obstacle);
    gpu_visit visit;
    emfit_cuda_enter(CURRENT_GPU, &visit);
    *gpu = wanted;
    const emfit_error error = choose(batch, gpu);
    emfit_cuda_leave(&visit);
    return error;
}

static cudaError_t measure_free_memory(int gpu, size_t *bytes) {
    size_t total;
    gpu_visit visit;
    cudaError_t result = emfit_cuda_enter(gpu, &visit);
    if (result == cudaSuccess)
        result = cudaMemGetInfo(bytes, &total);
    emfit_cuda_leave(&visit);
    return result;
}

emfit_error emfit_cuda_room(emfit_context *context, int gpu, size_t held, size_t *bytes) {
    /* Never all that is free: allocations are rounded up, and a kernel's code needs room too. */
    const double option = context->options.number[OPTION_DEVICE_MEMORY];
    const double share_of_free = option > 0 ? 0.95 : 0.8;
    double room = option > 0 ? option * (1 << 20) : INFINITY;
    gpu_range gpus;
    RETURN_IF_ERROR(emfit_cuda_range(context, gpu, &gpus));
    for (int i = 0; i < gpus.count; i++) {
        size_t available = 0;
        CUDA_TRY(context, measure_free_memory, gpus.first + i, &available);
        room = fmin(room, share_of_free * (double)(available + held));
    }
    *bytes = (size_t)room;
    return EMFIT_OK;
}
