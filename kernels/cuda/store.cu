#include <cuda_runtime.h>

#include "kernels/cuda/kernels.h"

enum { THREADS = 128 };

static __global__ __launch_bounds__(THREADS, 1) void store(const __grid_constant__ store_job job) {
    const int64_t element = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (element < job.count)
        store_element(&job, element);
}

cudaError_t emfit_cuda_launch_store(const store_job *job, cudaStream_t stream) {
    void *arguments[] = {(void *)job};
    const int64_t blocks = (job->count + THREADS - 1) / THREADS;
    return cudaLaunchKernel(store, dim3((unsigned)blocks), dim3(THREADS), arguments, 0, stream);
}
