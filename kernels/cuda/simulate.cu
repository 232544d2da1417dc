#include "kernels/cuda/kernels.h"
#include "kernels/team/cuda.h"

#include "kernels/engine/simulate.h"

enum { THREADS = 128 };

static __global__ __launch_bounds__(THREADS,
                                    1) void simulate(const __grid_constant__ simulation_job job) {
    const int64_t task = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (task < count_draw_tasks(&job))
        engine_simulate(&job, task);
}

cudaError_t emfit_cuda_launch_simulation(const simulation_job *job, cudaStream_t stream) {
    void *arguments[] = {(void *)job};
    const int64_t blocks = (count_draw_tasks(job) + THREADS - 1) / THREADS;
    return cudaLaunchKernel(simulate, dim3((unsigned)blocks), dim3(THREADS), arguments, 0, stream);
}
