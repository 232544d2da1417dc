/* What the files of the CUDA back end share. */
#ifndef EMFIT_BACKENDS_CUDA_INTERNAL_H
#define EMFIT_BACKENDS_CUDA_INTERNAL_H

#include <cuda_runtime_api.h>
#include <sys/types.h>

#include "host/backends/cuda.h"
#include "host/backends/panels.h"
#include "host/core/context.h"
#include "kernels/cuda/kernels.h"

/* cuda_driver.c */

typedef struct {
    int device;
    bool owes_pop, owes_release, found_error;
} gpu_visit;

/* Every call of the runtime lies between these two, which make `gpu` current and then leave the
 * thread as it was: on its own device, and with an error pending only if it had one. Leave whatever
 * the outcome. Entering CURRENT_GPU cannot fail. */
cudaError_t emfit_cuda_enter(int gpu, gpu_visit *visit);
void emfit_cuda_leave(const gpu_visit *visit);

/* Whether the error means that the process is exiting, and CUDA has already shut down. */
bool emfit_cuda_has_gone(cudaError_t result);

typedef struct {
    bool is_for_host, is_for_gpu; /* managed memory is for both */
    int gpu;                      /* CURRENT_GPU unless just one can reach it */
} memory_place;

/* It never starts CUDA. On an error the place is the host. */
cudaError_t emfit_cuda_locate(const void *data, memory_place *place);

/* cuda_devices.c */

emfit_error emfit_cuda_check(emfit_context *context, cudaError_t result, const char *call);

#define CUDA_CALL(context, function, ...)                                                          \
    emfit_cuda_check(context, function(__VA_ARGS__), #function)
#define CUDA_TRY(context, function, ...) RETURN_IF_ERROR(CUDA_CALL(context, function, __VA_ARGS__))

typedef struct {
    int first, count;
} gpu_range;

/* The GPUs that a settled choice stands for. */
emfit_error emfit_cuda_range(emfit_context *context, int gpu, gpu_range *gpus);

/* cuda_transfers.c */

/* Waits for the context's stream even after an `error`, so that no work outlives the call. */
emfit_error emfit_cuda_finish(emfit_context *context, emfit_error error);
/* Copies the batch's shared parts to that device memory, and points `shared` at them. */
emfit_error emfit_cuda_share(const fit_batch *batch, char *memory, cudaStream_t stream,
                             const void **shared);

/* cuda_spread.c */

/* One GPU's claim on a batch. */
typedef struct gpu_share gpu_share;
/* Runs with `gpu` current, on a batch and a context that no other thread uses. */
typedef emfit_error (*gpu_task)(fit_batch *batch, int gpu, gpu_share *share, void *user);

/* Runs the task once for each GPU, all at once. The first error stops the others. */
emfit_error emfit_cuda_spread(fit_batch *batch, gpu_range gpus, gpu_task task, void *user);
/* The next chunk, as emfit_next_chunk cuts it; empty when none is left. It is not made smaller than
 * `fewest` problems for the sake of balance. */
problem_range emfit_share_take(gpu_share *share, size_t bytes, int64_t fewest);
/* Whether the GPU has the batch to itself. */
bool emfit_share_is_whole(const gpu_share *share);
/* As emfit_report_progress, for the problems that this GPU has finished. */
emfit_error emfit_share_report(gpu_share *share, int64_t done);

/* cuda_gemm.c */

typedef struct {
    struct cublasContext *handle;
    void *destroy, *set_stream, *gemm;
} cuda_blas;

/* Loads cuBLAS for the current GPU, unless `blas` has it. */
emfit_error emfit_cuda_blas_open(emfit_context *context, cuda_blas *blas);
void emfit_cuda_blas_close(const cuda_blas *blas);
/* On the context's stream. */
emfit_error emfit_cuda_gemm(emfit_context *context, const cuda_blas *blas, const gemm_call *call);

/* cuda_workspace.c */

/* While the kernels work on one chunk, the other buffer takes the last one out and the next in. */
enum { STAGING_BUFFERS = 2 };

typedef struct {
    cuda_blas blas;
    cudaStream_t copies;
    cudaEvent_t uploaded[STAGING_BUFFERS], downloaded[STAGING_BUFFERS];
    char *device, *pinned;
    size_t device_bytes, pinned_bytes;
} gpu_workspace;

struct cuda_workspace {
    pid_t process;
    gpu_range gpus;
    gpu_workspace each[];
};

/* Makes `*kept` the workspace of those GPUs, without touching them. */
emfit_error emfit_cuda_keep(emfit_context *context, gpu_range gpus, cuda_workspace **kept);
/* Makes the stream and the events. */
emfit_error emfit_cuda_open(emfit_context *context, gpu_workspace *workspace);
/* Makes it hold at least that much of each memory, and no more than `limit` of the device's. */
emfit_error emfit_cuda_reserve(emfit_context *context, gpu_workspace *workspace,
                               size_t device_bytes, size_t limit, size_t pinned_bytes);

/* cuda_memory.c */

enum { FAR_VIEW_BYTES = FAR_ARRAYS * sizeof(array_view) };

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
    int64_t problems_to_fill; /* the GPU */
} cuda_setup;

/* Sizes the chunks and slots to the memory at hand, and makes the workspace hold them. */
emfit_error emfit_cuda_set_up(fit_batch *batch, int gpu, bool takes_all, gpu_workspace *workspace,
                              cuda_setup *setup);

#endif
