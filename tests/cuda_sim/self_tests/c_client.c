/* Shows that the C headers are C, and link from it. */
#include <cuda_runtime_api.h>
#include <cuda_sim.h>

/* -1 when the two ways of asking fail or disagree. */
int multiprocessors_seen_from_c(void) {
    struct cudaDeviceProp properties;
    int count = 0;
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess ||
        cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0) != cudaSuccess)
        return -1;
    return count == properties.multiProcessorCount ? count : -1;
}
