/* A team on the GPU: one warp, a lane to a thread. See team.h for the contract. */
#ifndef EMFIT_TEAM_CUDA_H
#define EMFIT_TEAM_CUDA_H

#include <cuda_runtime.h>
#include <curand_kernel.h>

#include "kernels/team/precision.h"

/* A real call would force the state that it takes by pointer out of registers. */
#define TEAM_FUNCTION static __device__ __forceinline__
#define TEAM_INLINE TEAM_FUNCTION
#ifdef __CUDACC__
#define TEAM_SELDOM TEAM_FUNCTION
#define TEAM_UNROLL _Pragma("unroll")
/* These loops seldom run twice, so unrolling them would only cost registers. */
#define TEAM_ROLLED _Pragma("unroll 1")
#else
#define TEAM_SELDOM static __attribute__((noinline, unused))
#define TEAM_UNROLL
#define TEAM_ROLLED
#endif
#define TEAM_HAS_CURAND

enum {
    TEAM_THREADS = 32,
    TEAM_LANES = 32,
    TEAM_ROW_GROUP = 1,
    TEAM_REGISTERS = 64,
    PANEL_GROUP = 32,
    TILE_POINTS = 256,
    TILE_STRIDE = 256
};

#define WHOLE_WARP 0xffffffffU

typedef real lanes;
typedef bool lane_mask;

TEAM_INLINE int team_rank(void) {
    return (int)(threadIdx.x % TEAM_THREADS);
}

TEAM_INLINE int team_here(int value) {
    asm volatile("" : "+r"(value));
    return value;
}

template <typename Type>
TEAM_INLINE Type *team_here(Type *pointer) {
#ifdef __CUDACC__
    asm volatile("" : "+l"(pointer));
#endif
    return pointer;
}

TEAM_INLINE void team_sync(void) {
    __syncwarp();
}

/* Other warps hide the wait. */
TEAM_INLINE void team_prefetch(uintptr_t /* address */) {}

TEAM_INLINE lanes lanes_of(real value) {
    return value;
}

TEAM_INLINE lanes *lanes_at(real *place) {
    return place + team_rank();
}

TEAM_INLINE lanes lanes_load(const real *from) {
    return from[team_rank()];
}

TEAM_INLINE void lanes_store(real *to, lanes value) {
    to[team_rank()] = value;
}

TEAM_INLINE lanes lanes_with(lanes /* others */, int /* lane */, real value) {
    return value;
}

TEAM_INLINE real lanes_get(lanes value, int /* lane */) {
    return value;
}

TEAM_INLINE lanes lanes_select(lane_mask mask, lanes chosen, lanes other) {
    return mask ? chosen : other;
}

TEAM_INLINE bool lanes_any(lane_mask mask) {
    return mask;
}

TEAM_INLINE lanes lanes_max(lanes a, lanes b) {
    return a > b ? a : b;
}

TEAM_INLINE lanes lanes_exp(lanes value) {
    return exp(value);
}

TEAM_INLINE lanes lanes_log(lanes value) {
    return log(value);
}

TEAM_INLINE lanes lanes_sqrt(lanes value) {
    return sqrt(value);
}

/* Adds the values of the lanes that differ only in the bits up to `highest`. */
template <typename Number>
TEAM_INLINE Number warp_sum(Number value, int highest) {
    TEAM_UNROLL
    for (int bit = highest; bit > 0; bit /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, bit);
    return value;
}

template <typename Number>
TEAM_INLINE Number warp_max(Number value) {
    TEAM_UNROLL
    for (int bit = TEAM_THREADS / 2; bit > 0; bit /= 2) {
        const Number other = __shfl_xor_sync(WHOLE_WARP, value, bit);
        value = other > value ? other : value;
    }
    return value;
}

/* One round of a sum for two values at the price of one: lanes with `bit` clear go on with `low`,
 * the others with `high`. */
TEAM_INLINE lanes warp_fold(lanes low, lanes high, int bit) {
    const bool upper = (team_rank() & bit) != 0;
    return (upper ? high : low) + __shfl_xor_sync(WHOLE_WARP, upper ? low : high, bit);
}

TEAM_INLINE void team_add_each(double *totals, const lanes *values, int count) {
    lanes mine = values[0];
    int width = TEAM_THREADS;
    if (count == 2) {
        mine = warp_fold(values[0], values[1], 16);
        width = 16;
    } else if (count > 2) {
        mine = warp_fold(warp_fold(values[0], values[2], 16),
                         warp_fold(values[1], count > 3 ? values[3] : 0, 16), 8);
        width = 8;
    }
    mine = warp_sum(mine, width / 2);
    if (team_rank() % width == 0 && team_rank() / width < count)
        totals[team_rank() / width] += mine;
}

TEAM_INLINE double team_sum(double value) {
    return warp_sum(value, TEAM_THREADS / 2);
}

TEAM_INLINE double lanes_sum(lanes value) {
    return team_sum(value);
}

/* A NaN would leave the lanes with different results, so one speaks for all. */
TEAM_INLINE double team_max(double value) {
    return __shfl_sync(WHOLE_WARP, warp_max(value), 0);
}

TEAM_INLINE int team_max_int(int value) {
    return warp_max(value);
}

TEAM_INLINE int64_t team_count_up(unsigned long long *counter) {
    const unsigned long long before = team_rank() == 0 ? atomicAdd(counter, 1ULL) : 0;
    return (int64_t)__shfl_sync(WHOLE_WARP, before, 0);
}

#include "kernels/team/team.h"

#endif
