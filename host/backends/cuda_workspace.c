/* What a plan keeps on each of its GPUs from one fit to the next. */
#include <stdlib.h>
#include <unistd.h>

#include "host/backends/cuda_internal.h"

static void close_workspace(int gpu, const gpu_workspace *workspace) {
    /* The stream is made first. Entering a GPU that was never used would start it. */
    if (!workspace->copies)
        return;
    gpu_visit visit;
    /* A static destructor may run that late, and cuBLAS may not survive a call then. */
    if (emfit_cuda_has_gone(emfit_cuda_enter(gpu, &visit)))
        return;
    for (int buffer = 0; buffer < STAGING_BUFFERS; buffer++) {
        if (workspace->uploaded[buffer])
            cudaEventDestroy(workspace->uploaded[buffer]);
        if (workspace->downloaded[buffer])
            cudaEventDestroy(workspace->downloaded[buffer]);
    }
    cudaStreamDestroy(workspace->copies);
    emfit_cuda_blas_close(&workspace->blas);
    cudaFree(workspace->device);
    cudaFreeHost(workspace->pinned);
    emfit_cuda_leave(&visit);
}

void emfit_cuda_release(cuda_workspace *workspace) {
    /* A forked child has the handles, but nothing that they stand for. */
    for (int i = 0; workspace && workspace->process == getpid() && i < workspace->gpus.count; i++)
        close_workspace(workspace->gpus.first + i, &workspace->each[i]);
    free(workspace);
}

emfit_error emfit_cuda_keep(emfit_context *context, gpu_range gpus, cuda_workspace **kept) {
    const cuda_workspace *old = *kept;
    if (old && old->process == getpid() && old->gpus.first == gpus.first &&
        old->gpus.count == gpus.count)
        return EMFIT_OK;
    emfit_cuda_release(*kept);
    *kept = calloc(1, sizeof **kept + gpus.count * sizeof(gpu_workspace));
    if (!*kept)
        return emfit_out_of_memory(context);
    (*kept)->process = getpid();
    (*kept)->gpus = gpus;
    return EMFIT_OK;
}

/* What a call that fails leaves in its result is not defined, so each is kept only afterwards. */
emfit_error emfit_cuda_open(emfit_context *context, gpu_workspace *workspace) {
    if (!workspace->copies) {
        cudaStream_t stream;
        CUDA_TRY(context, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
        workspace->copies = stream;
    }
    for (int i = 0; i < 2 * STAGING_BUFFERS; i++) {
        cudaEvent_t *kept = (i % 2 ? workspace->uploaded : workspace->downloaded) + i / 2;
        cudaEvent_t event = *kept;
        if (!event)
            CUDA_TRY(context, cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
        *kept = event;
    }
    return EMFIT_OK;
}

emfit_error emfit_cuda_reserve(emfit_context *context, gpu_workspace *workspace,
                               size_t device_bytes, size_t limit, size_t pinned_bytes) {
    void *memory;
    if (workspace->device_bytes < device_bytes || workspace->device_bytes > limit) {
        cudaFree(workspace->device);
        workspace->device = NULL;
        workspace->device_bytes = 0;
        CUDA_TRY(context, cudaMalloc, &memory, device_bytes);
        workspace->device = memory;
        workspace->device_bytes = device_bytes;
    }
    if (workspace->pinned_bytes < pinned_bytes) {
        cudaFreeHost(workspace->pinned);
        workspace->pinned = NULL;
        workspace->pinned_bytes = 0;
        CUDA_TRY(context, cudaMallocHost, &memory, pinned_bytes);
        workspace->pinned = memory;
        workspace->pinned_bytes = pinned_bytes;
    }
    return EMFIT_OK;
}
