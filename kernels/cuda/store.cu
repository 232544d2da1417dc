#include <cuda_runtime.h>

#include "kernels/cuda/kernels.h"

enum { THREADS = 128, MOST_BLOCKS = 4096 };

static __global__ __launch_bounds__(THREADS, 1) void store(const __grid_constant__ store_job job,
                                                           double filler) {
    for (int64_t element = (int64_t)blockIdx.x * THREADS + threadIdx.x; element < job.count;
         element += (int64_t)gridDim.x * THREADS)
        view_write(&job.view, place_of_element(&job, element),
                   job.values ? job.values[element] : filler);
}

static cudaError_t launch(store_job job, double filler, cudaStream_t stream) {
    void *arguments[] = {&job, &filler};
    const int64_t wanted = (job.count + THREADS - 1) / THREADS;
    const int64_t blocks = wanted < MOST_BLOCKS ? wanted : int64_t{MOST_BLOCKS};
    return cudaLaunchKernel(store, dim3((unsigned)blocks), dim3(THREADS), arguments, 0, stream);
}

cudaError_t emfit_cuda_launch_store(const store_job *job, cudaStream_t stream) {
    return launch(*job, 0, stream);
}

cudaError_t emfit_cuda_launch_fill(const store_job *job, double value, cudaStream_t stream) {
    store_job valueless = *job;
    valueless.values = nullptr;
    return launch(valueless, value, stream);
}
