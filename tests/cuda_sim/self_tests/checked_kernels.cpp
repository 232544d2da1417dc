#include "checked_kernels.h"

extern __shared__ double emfit_shared_memory[];

static __device__ void pause_at(Between between) {
    if (between == Between::shuffle)
        __shfl_xor_sync(~0U, 0, 1);
    else if (between == Between::vote)
        __any_sync(~0U, 0);
    else if (between == Between::syncwarp)
        __syncwarp();
    else
        __syncthreads();
}

__global__ void rotate_twice(double *out, Between first, Between second) {
    double value = threadIdx.x;
    for (int round = 0; round < 2; round++) {
        emfit_shared_memory[threadIdx.x] = value;
        pause_at(first);
        value = emfit_shared_memory[(threadIdx.x + 1) % 32];
        pause_at(second);
    }
    out[threadIdx.x] = value;
}

__global__ void all_lanes_store(double *out, bool same_value) {
    out[0] = same_value ? 5 : threadIdx.x;
    __any_sync(~0U, 0);
    out[threadIdx.x] = out[0];
}

__global__ void all_lanes_increment(double *out) {
    if (threadIdx.x == 0)
        out[0] = 0;
    __syncwarp();
    out[0] += 1;
}

__global__ void store_neighbouring_bytes(double *out) {
    reinterpret_cast<char *>(out)[threadIdx.x] = 0;
}
