/* Random numbers by Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each draw is a function of
 * the seed and of what it is for, so no order of work can change it. */
#ifndef EMFIT_MATH_RANDOM_H
#define EMFIT_MATH_RANDOM_H

#include <string.h>

typedef struct {
    uint32_t word[4];
} random_block;

TEAM_INLINE random_block philox(random_block counter, uint64_t key) {
    uint32_t low_key = (uint32_t)key, high_key = (uint32_t)(key >> 32);
    const uint32_t *c = counter.word;
#ifdef TEAM_HAS_CURAND
    const uint4 out =
        curand_Philox4x32_10(make_uint4(c[0], c[1], c[2], c[3]), make_uint2(low_key, high_key));
    const random_block block = {{out.x, out.y, out.z, out.w}};
    return block;
#else
    uint32_t c0 = c[0], c1 = c[1], c2 = c[2], c3 = c[3];
    UNROLLED_FOR (round, 10) {
        const uint32_t first = 0xD2511F53U, second = 0xCD9E8D57U;
        const uint64_t left = (uint64_t)first * c0, right = (uint64_t)second * c2;
        c0 = (uint32_t)(right >> 32) ^ c1 ^ low_key;
        c1 = (uint32_t)right;
        c2 = (uint32_t)(left >> 32) ^ c3 ^ high_key;
        c3 = (uint32_t)left;
        low_key += 0x9E3779B9U;
        high_key += 0xBB67AE85U;
    }
    const random_block block = {{c0, c1, c2, c3}};
    return block;
#endif
}

enum {
    PURPOSE_START,
    PURPOSE_NOISE,
    PURPOSE_DATA,
    PURPOSE_STATES,
    PURPOSE_GIVEN_START,
    PURPOSE_BOOTSTRAP
};

typedef struct {
    uint64_t seed;
    int purpose;     /* under 2^8 */
    int64_t problem; /* under 2^40 */
    int start;       /* under 2^12 */
    int iteration;   /* under 2^24 */
} random_stream;

typedef struct {
    double first, second;
} uniform_pair;

/* (52 bits + 1/2) / 2^52, by way of a double from 1 to 2: SIMD lacks the integer conversion. */
TEAM_INLINE double uniform_of(uint32_t high, uint32_t low) {
    const uint64_t bits = UINT64_C(0x3ff) << 52 | (uint64_t)high << 20 | low >> 12;
    double shifted;
    memcpy(&shifted, &bits, sizeof shifted);
    return shifted - (1 - DBL_EPSILON / 2);
}

/* Strictly between 0 and 1. The feature is under 2^12. */
TEAM_INLINE uniform_pair random_pair(const random_stream *stream, int observation, int feature) {
    const random_block counter = {{
        (uint32_t)observation,
        (uint32_t)stream->problem,
        (uint32_t)(stream->problem >> 32) << 24 | (uint32_t)stream->iteration,
        (uint32_t)stream->purpose << 24 | (uint32_t)stream->start << 12 | (uint32_t)feature,
    }};
    const random_block bits = philox(counter, stream->seed);
    const uniform_pair pair = {uniform_of(bits.word[0], bits.word[1]),
                               uniform_of(bits.word[2], bits.word[3])};
    return pair;
}

TEAM_INLINE double random_uniform(const random_stream *stream, int observation, int feature) {
    return random_pair(stream, observation, feature).first;
}

#endif
