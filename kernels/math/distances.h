/* Squared distances of a tile's points from a mean: out = offset - |W (x - mean)|^2, where W is
 * lower triangular, diagonal or the identity.
 *
 * Features are taken FEATURE_BLOCK at a time, each block compiled for its exact height with its
 * coefficients in registers. The leading block takes the remainder, so a small dimension is one
 * specialised block and a large one has no ragged end. */
#ifndef EMFIT_MATH_DISTANCES_H
#define EMFIT_MATH_DISTANCES_H

#include "kernels/math/packed.h"

enum { FEATURE_BLOCK = 4 };
enum { METRIC_IDENTITY, METRIC_DIAGONAL, METRIC_FULL };

TEAM_INLINE int leading_height(int features) {
    return (features - 1) % FEATURE_BLOCK + 1;
}

typedef struct {
    const real *x;
    int count;
    const real *mean, *whitener;
    real offset;
    real *out;
} distance_task;

/* Adds to z the terms of the features before the block. */
TEAM_INLINE void whiten_earlier(const distance_task *task, int first, int i,
                                lanes z[TEAM_ROW_GROUP][FEATURE_BLOCK]) {
    for (int b = 0; b < first; b++) {
        UNROLLED_FOR (row, TEAM_ROW_GROUP) {
            const lanes deviation =
                lanes_load(task->x + b * TILE_STRIDE + i + row * TEAM_LANES) - task->mean[b];
            UNROLLED_FOR (a, FEATURE_BLOCK)
                z[row][a] += task->whitener[packed_size(first + a) + b] * deviation;
        }
    }
}

TEAM_INLINE void distance_block(const distance_task *task, int metric, bool leading, int first,
                                int height) {
    const bool full = metric == METRIC_FULL;
    real mean[FEATURE_BLOCK], w[FEATURE_BLOCK][FEATURE_BLOCK];
    UNROLLED_FOR (a, height) {
        mean[a] = task->mean[first + a];
        UNROLLED_FOR (b, full ? a : 0)
            w[a][b] = task->whitener[packed_size(first + a) + first + b];
        w[a][a] = metric == METRIC_IDENTITY ? 1 : task->whitener[diagonal_index(full, first + a)];
    }
    const real *x = task->x + first * TILE_STRIDE;
    for (int i = 0; i < task->count; i += TEAM_ROW_GROUP * TEAM_LANES) {
        const bool coupled = full && !leading;
        lanes z[TEAM_ROW_GROUP][FEATURE_BLOCK] = {{lanes_of(0)}};
        if (coupled)
            whiten_earlier(task, first, i, z);
        UNROLLED_FOR (row, TEAM_ROW_GROUP) {
            const int at = i + row * TEAM_LANES;
            lanes sum = leading ? lanes_of(task->offset) : lanes_load(task->out + at);
            lanes deviation[FEATURE_BLOCK];
            UNROLLED_FOR (a, height) {
                deviation[a] = lanes_load(x + a * TILE_STRIDE + at) - mean[a];
                lanes white = coupled ? z[row][a] + w[a][a] * deviation[a] : w[a][a] * deviation[a];
                UNROLLED_FOR (b, full ? a : 0)
                    white += w[a][b] * deviation[b];
                sum -= white * white;
            }
            lanes_store(task->out + at, sum);
        }
    }
}

TEAM_INLINE void tile_distances(distance_task task, int features, int metric) {
    const int height = leading_height(features);
    if (height == 1)
        distance_block(&task, metric, true, 0, 1);
    else if (height == 2)
        distance_block(&task, metric, true, 0, 2);
    else if (height == 3)
        distance_block(&task, metric, true, 0, 3);
    else
        distance_block(&task, metric, true, 0, 4);
    for (int first = height; first < features; first += FEATURE_BLOCK)
        distance_block(&task, metric, false, first, FEATURE_BLOCK);
}

#endif
