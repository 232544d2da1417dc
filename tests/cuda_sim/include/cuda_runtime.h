// What nvcc gives a .cu file, for a host C++ compiler: qualifiers, indices, barriers and launches.
#ifndef CUDA_SIM_CUDA_RUNTIME_H
#define CUDA_SIM_CUDA_RUNTIME_H

#include <cuda_runtime_api.h>

#include <math.h>
#include <stdint.h>
#include <string.h>

#include <initializer_list>
#include <tuple>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.

#define __global__
#define __device__
#define __host__
#define __shared__ // only for `extern __shared__ double emfit_shared_memory[];`
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ // empty, because the C++ library writes __attribute__((__noinline__))

struct alignas(8) uint2 {
    unsigned x, y;
};

struct uint3 {
    unsigned x, y, z;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1)
        : x(across), y(down), z(deep) {}
};

inline uint2 make_uint2(unsigned x, unsigned y) {
    return {x, y};
}

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) {
    return {x, y, z, w};
}

// Those of the running thread: they change at each switch.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace cuda_sim {

enum class Primitive { syncthreads, syncwarp, shfl, shfl_xor, ballot, any, all };

// Where a primitive is called. Return addresses would not do: compilers duplicate calls.
struct Site {
    const char *file;
    int line;
    static Site of_caller(const char *name = __builtin_FILE(), int number = __builtin_LINE()) {
        return {name, number};
    }
};

// These suspend the calling thread until all the threads concerned have made the same call.
uint64_t shuffle_bits(Primitive primitive, unsigned mask, uint64_t bits, int bytes, int selector,
                      int width, Site site);
// Returns a bit for each lane whose predicate is true. A barrier is a vote that nobody reads.
uint64_t vote(Primitive primitive, unsigned mask, bool predicate, Site site);

template <class T>
T shuffle(Primitive primitive, unsigned mask, T value, int selector, int width, Site site) {
    static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = shuffle_bits(primitive, mask, bits, sizeof value, selector, width, site);
    memcpy(&value, &bits, sizeof value);
    return value;
}

struct Parameter {
    size_t bytes, alignment;
};

// Calls a kernel on its arguments, which lie one after another without padding.
using Invoker = void (*)(const void *kernel, const unsigned char *arguments);

cudaError_t launch(const void *kernel, Invoker invoker, std::initializer_list<Parameter> parameters,
                   void **arguments, dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream);

template <class T>
T next_argument(const unsigned char *&cursor) {
    static_assert(std::is_trivially_copyable_v<T>, "a launch copies its arguments as bytes");
    T value;
    memcpy(&value, cursor, sizeof(T));
    cursor += sizeof(T);
    return value;
}

template <class... Parameters>
void invoke(const void *kernel, [[maybe_unused]] const unsigned char *arguments) {
    // Braces fix the order of evaluation.
    std::apply(reinterpret_cast<void (*)(Parameters...)>(const_cast<void *>(kernel)),
               std::tuple<Parameters...>{next_argument<Parameters>(arguments)...});
}

} // namespace cuda_sim

inline void __syncthreads(cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    cuda_sim::vote(cuda_sim::Primitive::syncthreads, ~0U, false, site);
}

inline void __syncwarp(unsigned mask = ~0U, cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    cuda_sim::vote(cuda_sim::Primitive::syncwarp, mask, false, site);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source_lane, int width = warpSize,
              cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    return cuda_sim::shuffle(cuda_sim::Primitive::shfl, mask, value, source_lane, width, site);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = warpSize,
                  cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    return cuda_sim::shuffle(cuda_sim::Primitive::shfl_xor, mask, value, lane_mask, width, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate,
                              cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    return static_cast<unsigned>(
        cuda_sim::vote(cuda_sim::Primitive::ballot, mask, predicate != 0, site));
}

inline int __any_sync(unsigned mask, int predicate,
                      cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    return cuda_sim::vote(cuda_sim::Primitive::any, mask, predicate != 0, site) != 0;
}

inline int __all_sync(unsigned mask, int predicate,
                      cuda_sim::Site site = cuda_sim::Site::of_caller()) {
    return cuda_sim::vote(cuda_sim::Primitive::all, mask, predicate == 0, site) == 0;
}

// NOLINTEND(bugprone-reserved-identifier)

int atomicAdd(int *address, int value);
unsigned long long atomicAdd(unsigned long long *address, unsigned long long value);

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    return cuda_sim::launch(reinterpret_cast<const void *>(kernel), cuda_sim::invoke<Parameters...>,
                            {{sizeof(Parameters), alignof(Parameters)}...}, arguments, grid, block,
                            shared_bytes, stream);
}

#endif
