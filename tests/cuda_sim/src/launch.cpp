// The limits on a launch, and what CUDA keeps about each kernel.
#include "grid.h"
#include "memory.h"
#include "streams.h"

#include <algorithm>

namespace cuda_sim {
namespace {

constexpr unsigned max_block_threads = 1024;
constexpr dim3 max_block(1024, 1024, 64), max_grid(0x7fffffff, 65535, 65535);
constexpr size_t max_argument_bytes = 4096;

// A multiprocessor's, for a kernel that needs 128 registers a thread.
constexpr size_t resident_warps = 16;
constexpr size_t reserved_shared_bytes = 1024; // by each block

struct SharedLimits {
    std::map<std::pair<int, const void *>, size_t> by_device_and_kernel;
};

// Each device keeps its own limit for a kernel, which all host threads share.
size_t &shared_limit(const void *kernel) {
    auto &limits = the<SharedLimits>().by_device_and_kernel;
    return limits.try_emplace({current_device(), kernel}, default_shared_bytes).first->second;
}

bool is_within(dim3 extent, dim3 limit) {
    return std::min({extent.x, extent.y, extent.z}) > 0 && extent.x <= limit.x &&
           extent.y <= limit.y && extent.z <= limit.z;
}

size_t padded_bytes(std::initializer_list<Parameter> parameters) {
    size_t total = 0;
    for (const Parameter &parameter : parameters)
        total = round_up(total, parameter.alignment) + parameter.bytes;
    return total;
}

std::vector<unsigned char> pack(std::initializer_list<Parameter> parameters, void **arguments) {
    std::vector<unsigned char> packed;
    for (const Parameter &parameter : parameters) {
        const auto *bytes = static_cast<const unsigned char *>(*arguments++);
        packed.insert(packed.end(), bytes, bytes + parameter.bytes);
    }
    return packed;
}

} // namespace

cudaError_t launch(const void *kernel, Invoker invoker, std::initializer_list<Parameter> parameters,
                   void **arguments, dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream) {
    return runtime_call([&] {
        Stream &queue = find_stream(stream);
        const int device = current_device();
        if (queue.device != device)
            return cudaErrorInvalidResourceHandle;
        if (!is_within(grid, max_grid) || !is_within(block, max_block) ||
            volume(block) > max_block_threads)
            return cudaErrorInvalidConfiguration;
        if (!kernel || (parameters.size() > 0 && !arguments) ||
            shared_bytes > shared_limit(kernel) || padded_bytes(parameters) > max_argument_bytes)
            return cudaErrorInvalidValue;
        if (is_planned_failure(CUDA_SIM_LAUNCH))
            return cudaErrorLaunchOutOfResources;
        counters().launches++;
        machine().devices[device].launches++;
        machine().launches_on_stream[queue.id]++;
        const Launch work{kernel,       invoker,        pack(parameters, arguments), grid, block,
                          shared_bytes, machine().order};
        enqueue(queue, Work::kernel, [work, device, crashes = is_planned_failure(CUDA_SIM_CRASH)] {
            machine().devices[device].has_crashed = crashes;
            if (crashes)
                return;
            const Access access(device);
            run_grid(work);
        });
        return cudaSuccess;
    });
}

} // namespace cuda_sim

using namespace cuda_sim;

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    return runtime_call(CUDA_SIM_QUERY, [&] {
        if (!kernel || attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value < 0 ||
            static_cast<size_t>(value) > opt_in_shared_bytes)
            return cudaErrorInvalidValue;
        shared_limit(kernel) = value;
        return cudaSuccess;
    });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int block_threads, size_t shared_bytes) {
    return runtime_call(CUDA_SIM_QUERY, [&] {
        if (!blocks || !kernel || block_threads <= 0)
            return cudaErrorInvalidValue;
        *blocks = 0;
        if (static_cast<unsigned>(block_threads) > max_block_threads ||
            shared_bytes > shared_limit(kernel))
            return cudaSuccess;
        const size_t warps = round_up(block_threads, warpSize) / warpSize;
        const size_t by_shared_memory =
            (opt_in_shared_bytes + reserved_shared_bytes) / (shared_bytes + reserved_shared_bytes);
        *blocks = static_cast<int>(std::clamp<size_t>(resident_warps / warps, 1, by_shared_memory));
        return cudaSuccess;
    });
}
