// Kernels that are built with cuda_sim_access_check. Each is for one warp and 32 doubles.
#ifndef CUDA_SIM_SELF_TESTS_CHECKED_KERNELS_H
#define CUDA_SIM_SELF_TESTS_CHECKED_KERNELS_H

#include <cuda_runtime.h>

enum class Between { shuffle, vote, syncwarp, syncthreads };

// Lanes pass values round through shared memory, twice. `first` follows the writes and `second`
// the reads.
__global__ void rotate_twice(double *out, Between first, Between second);

__global__ void all_lanes_store(double *out, bool same_value);
__global__ void all_lanes_increment(double *out);
__global__ void store_neighbouring_bytes(double *out);

#endif
