/* What the files of the CUDA back end share. */
#ifndef EMFIT_BACKENDS_CUDA_INTERNAL_H
#define EMFIT_BACKENDS_CUDA_INTERNAL_H

#include <cuda_runtime_api.h>

#include "host/backends/cuda.h"
#include "host/backends/panels.h"
#include "host/core/context.h"
#include "kernels/cuda/kernels.h"

/* cuda_devices.c */

emfit_error emfit_cuda_check(emfit_context *context, cudaError_t result, const char *call);

#define CUDA_TRY(context, function, ...)                                                           \
    RETURN_IF_ERROR(emfit_cuda_check(context, function(__VA_ARGS__), #function))

/* Makes `gpu` current. Whatever the outcome, pass `*before` to emfit_cuda_leave. */
cudaError_t emfit_cuda_enter(int gpu, int *before);
void emfit_cuda_leave(int before);

/* Copies the batch's shared parts to that device memory, and points `shared` at them. */
emfit_error emfit_cuda_share(const fit_batch *batch, char *memory, cudaStream_t stream,
                             const void **shared);

/* cuda_gemm.c */

typedef struct cuda_blas cuda_blas;

/* Loads cuBLAS for the current GPU, unless `*blas` has it. Close it whatever the outcome. */
emfit_error emfit_cuda_blas_open(emfit_context *context, cuda_blas **kept);
void emfit_cuda_blas_close(cuda_blas *blas);
/* On the context's stream. */
emfit_error emfit_cuda_gemm(emfit_context *context, const cuda_blas *blas, const gemm_call *call);

/* cuda_memory.c */

/* While the kernels work on one chunk, the other buffer takes the last one out and the next in. */
enum { STAGING_BUFFERS = 2 };

enum { FAR_VIEW_BYTES = FAR_ARRAYS * sizeof(array_view) };

struct cuda_workspace {
    int gpu;
    cuda_blas *blas;
    cudaStream_t copies;
    cudaEvent_t uploaded[STAGING_BUFFERS], downloaded[STAGING_BUFFERS];
    char *device, *pinned;
    size_t device_bytes, pinned_bytes;
};

typedef struct {
    slot_pool pool;
    int teams; /* that the GPU can run at once */
    bool tile_in_shared, work_in_shared;
    size_t shared_per_team;
} driver_setup;

/* How a batch is fitted into a workspace. Both its memories begin with `header_bytes`, then hold
 * the staging buffers; the device's then has the shared parts, and then the slots. */
typedef struct {
    const cuda_kernels *kernels;
    driver_setup drivers[DRIVER_COUNT];
    size_t header_bytes, buffer_bytes, shared_bytes;
    int buffers;
} cuda_setup;

/* Sizes the chunks and slots to the memory at hand, and makes `*workspace` hold them. */
emfit_error emfit_cuda_set_up(fit_batch *batch, int gpu, cuda_workspace **workspace,
                              cuda_setup *setup);

#endif
