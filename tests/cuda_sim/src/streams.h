// Work that is enqueued now and runs when something waits for it.
#ifndef CUDA_SIM_STREAMS_H
#define CUDA_SIM_STREAMS_H

#include "machine.h"

#include <functional>

namespace cuda_sim {

// A vector clock: for each stream's id, the number of its last operation that comes before a point.
using Clock = std::map<int64_t, int64_t>;

enum class Work { kernel, pinned_transfer, other };

} // namespace cuda_sim

struct CUstream_st {
    int64_t id = 0;
    int device = 0;
    bool joins_default_stream = true; // false with cudaStreamNonBlocking
    cuda_sim::Clock clock;
};

namespace cuda_sim {

using Stream = CUstream_st;

// NULL, cudaStreamLegacy and cudaStreamPerThread are the current device's. A stale handle is a
// misuse.
Stream &find_stream(cudaStream_t handle);

void enqueue(Stream &stream, Work work, std::function<void()> action);
void finish_stream(Stream &stream);
void finish_device(int device);

} // namespace cuda_sim

#endif
