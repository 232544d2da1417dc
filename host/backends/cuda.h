/* The CUDA back end, as the rest of the library sees it. A build without the CUDA Toolkit links
 * cuda_absent.c in its place. */
#ifndef EMFIT_BACKENDS_CUDA_H
#define EMFIT_BACKENDS_CUDA_H

#include "host/backends/batch.h"
#include "kernels/store.h"

/* 0 when emfit_cuda_obstacle has something to say. */
int emfit_cuda_count(void);
void emfit_cuda_describe(int gpu, char *text, size_t size);

/* In place of a GPU's number. Under ALL_GPUS, a call that needs just one takes the first. */
enum { CURRENT_GPU = -1, ALL_GPUS = -2 };

/* What a context has learnt of whether the process has loaded CUDA's driver. */
typedef struct {
    bool has_found;
    unsigned long long loads;
} driver_search;

/* Whether the address is in device memory that the host cannot reach. It never starts CUDA. */
bool emfit_cuda_hides_from_host(driver_search *search, const void *data);

/* The GPU that holds the batch's device arrays, else the `wanted` one. It is ALL_GPUS only if there
 * are several, and never CURRENT_GPU. */
emfit_error emfit_cuda_choose(const fit_batch *batch, int wanted, int *gpu);
/* Waits for the work on the context's stream. */
emfit_error emfit_cuda_wait(emfit_context *context);
/* Points a device array at a copy in host memory. The caller frees `*copy`, whatever the outcome.
 */
emfit_error emfit_cuda_fetch(emfit_context *context, batch_array *array, void **copy);

/* Carries out a job whose values are in host memory and whose view is on that GPU. */
emfit_error emfit_cuda_store(emfit_context *context, int gpu, store_job job);
/* Writes the value in place of the job's, if its view is in the memory of a GPU that still works.
 */
void emfit_cuda_fill(emfit_context *context, store_job job, double value);

/* These return when they are done. All the job's memory is on that GPU. */
emfit_error emfit_cuda_upload(emfit_context *context, int gpu, void *to, const void *from,
                              size_t bytes);
emfit_error emfit_cuda_download(emfit_context *context, int gpu, void *to, const void *from,
                                size_t bytes);
emfit_error emfit_cuda_draw(emfit_context *context, int gpu, const simulation_job *job);
/* As emfit_cpu_simulate. */
emfit_error emfit_cuda_simulate(fit_batch *batch, int gpu, const simulation_job *job);
emfit_error emfit_cuda_allocate(emfit_context *context, int gpu, size_t bytes, void **memory);
void emfit_cuda_free(int gpu, void *memory);
/* The memory of that GPU that the context may use, given that it holds `held` bytes already. Of
 * ALL_GPUS, the least. */
emfit_error emfit_cuda_room(emfit_context *context, int gpu, size_t held, size_t *bytes);

/* Kept from one fit to the next. */
typedef struct cuda_workspace cuda_workspace;

emfit_error emfit_cuda_run(fit_batch *batch, int gpu, cuda_workspace **workspace);
void emfit_cuda_release(cuda_workspace *workspace);

#endif
