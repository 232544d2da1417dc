// Runs the threads of one launch.
#ifndef CUDA_SIM_GRID_H
#define CUDA_SIM_GRID_H

#include "machine.h"

#include <cuda_runtime.h>

#include <vector>

namespace cuda_sim {

struct Launch {
    const void *kernel;
    Invoker invoker;
    std::vector<unsigned char> arguments;
    dim3 grid, block;
    size_t shared_bytes;
    cuda_sim_order order;
};

inline uint64_t volume(dim3 extent) {
    return uint64_t{extent.x} * extent.y * extent.z;
}

// Where the nth thread of a block, or block of a grid, stands.
inline uint3 position(uint64_t nth, dim3 extent) {
    return {static_cast<unsigned>(nth % extent.x), static_cast<unsigned>(nth / extent.x % extent.y),
            static_cast<unsigned>(nth / extent.x / extent.y)};
}

bool is_shared_memory(const void *address);
void run_grid(const Launch &launch);

} // namespace cuda_sim

#endif
