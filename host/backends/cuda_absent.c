/* The CUDA back end of a build without the CUDA Toolkit. */
#include <stdio.h>

#include "host/backends/cuda.h"
#include "host/core/context.h"

const char *emfit_cuda_obstacle(void) {
    return "this build has no CUDA support";
}

int emfit_cuda_count(void) {
    return 0;
}

emfit_error emfit_cuda_wait(emfit_context *context) {
    return FAIL(context, EMFIT_ERROR_DEVICE, "%s", emfit_cuda_obstacle());
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

void emfit_cuda_describe(int gpu, char *text, size_t size) {
    snprintf(text, size, "%s", emfit_cuda_obstacle());
}

bool emfit_cuda_hides_from_host(driver_search *search, const void *data) {
    return false;
}

emfit_error emfit_cuda_choose(const fit_batch *batch, int wanted, int *gpu) {
    return emfit_cuda_wait(batch->context);
}

emfit_error emfit_cuda_fetch(emfit_context *context, batch_array *array, void **copy) {
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_store(emfit_context *context, int gpu, store_job job) {
    return emfit_cuda_wait(context);
}

void emfit_cuda_fill(emfit_context *context, store_job job, double value) {}

emfit_error emfit_cuda_run(fit_batch *batch, int gpu, cuda_workspace **workspace) {
    return emfit_cuda_wait(batch->context);
}

emfit_error emfit_cuda_upload(emfit_context *context, int gpu, void *to, const void *from,
                              size_t bytes) {
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_download(emfit_context *context, int gpu, void *to, const void *from,
                                size_t bytes) {
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_draw(emfit_context *context, int gpu, const simulation_job *job) {
    return emfit_cuda_wait(context);
}

emfit_error emfit_cuda_simulate(fit_batch *batch, int gpu, const simulation_job *job) {
    return emfit_cuda_wait(batch->context);
}

emfit_error emfit_cuda_allocate(emfit_context *context, int gpu, size_t bytes, void **memory) {
    return emfit_cuda_wait(context);
}

void emfit_cuda_free(int gpu, void *memory) {}

emfit_error emfit_cuda_room(emfit_context *context, int gpu, size_t held, size_t *bytes) {
    return emfit_cuda_wait(context);
}

void emfit_cuda_release(cuda_workspace *workspace) {}

// NOLINTEND(misc-unused-parameters)
