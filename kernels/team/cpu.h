/* A team on the CPU: one thread, whose lanes are a SIMD vector. See team.h for the contract. */
#ifndef EMFIT_TEAM_CPU_H
#define EMFIT_TEAM_CPU_H

#include "kernels/team/precision.h"

#define TEAM_FUNCTION static inline
#define TEAM_INLINE static inline __attribute__((always_inline))
#define TEAM_SELDOM static __attribute__((noinline, unused))
#ifdef __clang__
/* A count would make clang unroll before inlining has made the loop's own count constant. */
#define TEAM_UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define TEAM_UNROLL _Pragma("GCC unroll 10")
#endif
#define TEAM_ROLLED

/* VECTOR_MATH names a function in the vector ABI, which glibc's libmvec and SLEEF both provide. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_MATH(f32, f64) BY_PRECISION(_ZGVeN16v_##f32, _ZGVeN8v_##f64)
#define VECTOR_OP(op) BY_PRECISION(_mm512_##op##_ps, _mm512_##op##_pd)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define VECTOR_MATH(f32, f64) BY_PRECISION(_ZGVdN8v_##f32, _ZGVdN4v_##f64)
#define VECTOR_OP(op) BY_PRECISION(_mm256_##op##_ps, _mm256_##op##_pd)
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define VECTOR_MATH(f32, f64) BY_PRECISION(_ZGVbN4v_##f32, _ZGVbN2v_##f64)
#define VECTOR_OP(op) BY_PRECISION(_mm_##op##_ps, _mm_##op##_pd)
#elif defined(__aarch64__) && !defined(EMFIT_BASELINE)
#define VECTOR_BYTES 16
#define VECTOR_MATH(f32, f64) BY_PRECISION(_ZGVnN4v_##f32, _ZGVnN2v_##f64)
#define VECTOR_OP(op) BY_PRECISION(v##op##q_f32, v##op##q_f64)
#else
#define VECTOR_BYTES 16
#endif

#if EMFIT_PRECISION == 32
#define BY_PRECISION(f32, f64) f32
#else
#define BY_PRECISION(f32, f64) f64
#endif

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTOR_REGISTERS 32
#else
#define VECTOR_REGISTERS 16
#endif

enum {
    TEAM_THREADS = 1,
    TEAM_LANES = VECTOR_BYTES / sizeof(real),
    TEAM_ROW_GROUP = 2,
    TEAM_REGISTERS = VECTOR_REGISTERS,
    PANEL_GROUP = 16,
    TILE_POINTS = 256,
    /* The extra cache line keeps a tile's columns out of each other's cache sets. */
    TILE_STRIDE = TILE_POINTS + 64 / sizeof(real)
};

typedef real lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits lane_mask __attribute__((vector_size(VECTOR_BYTES)));

TEAM_INLINE lanes lanes_of(real value) {
    const lanes zero = {0};
    return value - zero;
}

TEAM_INLINE lanes *lanes_at(real *place) {
    return (lanes *)place;
}

TEAM_INLINE lanes lanes_load(const real *from) {
    return *(const lanes *)from;
}

TEAM_INLINE void lanes_store(real *to, lanes value) {
    *(lanes *)to = value;
}

TEAM_INLINE lanes lanes_with(lanes others, int lane, real value) {
    others[lane] = value;
    return others;
}

TEAM_INLINE real lanes_get(lanes value, int lane) {
    return value[lane];
}

TEAM_INLINE lanes lanes_select(lane_mask mask, lanes chosen, lanes other) {
    return (lanes)((mask & (lane_mask)chosen) | (~mask & (lane_mask)other));
}

TEAM_INLINE bool lanes_any(lane_mask mask) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(__x86_64__)
    return VECTOR_OP(movemask)((lanes)mask) != 0;
#else
    real_bits any = 0;
    for (int lane = 0; lane < TEAM_LANES; lane++)
        any |= mask[lane];
    return any != 0;
#endif
}

#ifdef VECTOR_MATH
#ifdef __cplusplus
#define VECTOR_FUNCTION extern "C" lanes
#else
#define VECTOR_FUNCTION lanes
#endif
/* Not declared with the AArch64 vector calling convention, which some builds of SLEEF break. */
VECTOR_FUNCTION VECTOR_MATH(expf, exp)(lanes); // NOLINT(bugprone-reserved-identifier)
VECTOR_FUNCTION VECTOR_MATH(logf, log)(lanes); // NOLINT(bugprone-reserved-identifier)

#define lanes_log VECTOR_MATH(logf, log)
#define lanes_max VECTOR_OP(max)
#define lanes_sqrt VECTOR_OP(sqrt)
/* Where libmvec has exp2, it is a fifth faster than exp. Rounding its argument costs a relative
 * error of |value| units in the last place, which is as much as the argument had already. */
#if defined(__x86_64__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
VECTOR_FUNCTION VECTOR_MATH(exp2f, exp2)(lanes); // NOLINT(bugprone-reserved-identifier)
#define lanes_exp(value) VECTOR_MATH(exp2f, exp2)((value) * (real)1.44269504088896340736)
#else
#define lanes_exp VECTOR_MATH(expf, exp)
#endif
#else
TEAM_INLINE lanes lanes_apply(double (*function)(double), lanes value) {
    for (int lane = 0; lane < TEAM_LANES; lane++)
        value[lane] = (real)function(value[lane]);
    return value;
}
#define lanes_exp(value) lanes_apply(exp, value)
#define lanes_log(value) lanes_apply(log, value)
#define lanes_sqrt(value) lanes_apply(sqrt, value)

TEAM_INLINE lanes lanes_max(lanes a, lanes b) {
    return lanes_select(a > b, a, b);
}
#endif

typedef real vector_piece __attribute__((vector_size(16)));

TEAM_INLINE double lanes_sum(lanes value) {
    const union {
        lanes whole;
        vector_piece pieces[VECTOR_BYTES / 16];
    } split = {value};
    vector_piece sum = split.pieces[0];
    for (int piece = 1; piece < VECTOR_BYTES / 16; piece++)
        sum += split.pieces[piece];
    return BY_PRECISION((sum[0] + sum[2]) + (sum[1] + sum[3]), sum[0] + sum[1]);
}

TEAM_INLINE void team_add_each(double *totals, const lanes *values, int count) {
    TEAM_UNROLL
    for (int i = 0; i < count; i++)
        totals[i] += lanes_sum(values[i]);
}

TEAM_INLINE int team_rank(void) {
    return 0;
}

#define team_here(value) (value)

TEAM_INLINE void team_sync(void) {}

TEAM_INLINE void team_prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

TEAM_INLINE double team_sum(double value) {
    return value;
}

TEAM_INLINE double team_max(double value) {
    return value;
}

TEAM_INLINE int team_max_int(int value) {
    return value;
}

TEAM_INLINE int64_t team_count_up(unsigned long long *counter) {
    return (int64_t)__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

#include "kernels/team/team.h"

#endif
