/* One model's CUDA kernels for one precision. */
#ifndef EMFIT_CUDA_KERNELS_H
#define EMFIT_CUDA_KERNELS_H

#include <cuda_runtime_api.h>

#include "kernels/simulation.h"
#include "kernels/store.h"

enum { KERNEL_RESIDE, KERNEL_PASS, KERNEL_MERGE, KERNEL_ADVANCE, KERNEL_MOVE };

enum { WARP_THREADS = 32, TEAMS_PER_BLOCK = 2, THREADS_PER_BLOCK = TEAMS_PER_BLOCK * WARP_THREADS };

typedef struct {
    tile_format tiles;
    const void *(*address)(int kernel, const fit_job *job);
    /* Starts at least `teams` teams. KERNEL_RESIDE needs one for each slot, and KERNEL_MOVE
     * for each task; the others take any number. A team's shared memory holds its tile and then its
     * slot's work, as the job says. */
    cudaError_t (*launch)(int kernel, const fit_job *job, int teams, size_t shared_per_team,
                          cudaStream_t stream);
} cuda_kernels;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t emfit_cuda_launch_store(const store_job *job, cudaStream_t stream);
/* The same, with one value in place of all the job's. */
cudaError_t emfit_cuda_launch_fill(const store_job *job, double value, cudaStream_t stream);
cudaError_t emfit_cuda_launch_simulation(const simulation_job *job, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
