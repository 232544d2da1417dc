/* Adds a tile's weighted moments about a centre to running totals, in blocks as distances.h does.
 * The totals are the count, then a first moment per feature, then the second moments: a packed
 * matrix, or its diagonal alone. */
#ifndef EMFIT_MATH_MOMENTS_H
#define EMFIT_MATH_MOMENTS_H

#include "kernels/math/distances.h"

typedef struct {
    const real *x, *share;
    int count;
    const real *centre;
    double *totals;
} moment_task;

/* The moments within one block of features. The leading block also takes the count. */
TEAM_INLINE void moment_block(const moment_task *task, int features, bool full, bool leading,
                              int first, int height) {
    real centre[FEATURE_BLOCK];
    UNROLLED_FOR (a, height)
        centre[a] = task->centre[first + a];
    lanes count = lanes_of(0), linear[FEATURE_BLOCK] = {count}, square[FEATURE_BLOCK] = {count};
    lanes product[FEATURE_BLOCK][FEATURE_BLOCK] = {{count}};
    const real *x = task->x + first * TILE_STRIDE;
    LANES_FOR (i, task->count) {
        const lanes share = lanes_load(task->share + i);
        lanes deviation[FEATURE_BLOCK];
        count += share;
        UNROLLED_FOR (a, height) {
            deviation[a] = lanes_load(x + a * TILE_STRIDE + i) - centre[a];
            const lanes weighted = share * deviation[a];
            linear[a] += weighted;
            square[a] += weighted * deviation[a];
            UNROLLED_FOR (b, full ? a : 0)
                product[a][b] += weighted * deviation[b];
        }
    }
    double *second = task->totals + 1 + features;
    if (leading)
        team_add(task->totals, count);
    team_add_each(task->totals + 1 + first, linear, height);
    if (!full)
        team_add_each(second + first, square, height);
    UNROLLED_FOR (a, full ? height : 0) {
        product[a][a] = square[a];
        team_add_each(second + packed_size(first + a) + first, product[a], a + 1);
    }
}

/* The second moments between a whole block of features and `width` earlier ones. */
TEAM_INLINE void cross_moments(const moment_task *task, int features, int first, int earlier,
                               int width) {
    real centre[FEATURE_BLOCK], earlier_centre[FEATURE_BLOCK];
    UNROLLED_FOR (a, FEATURE_BLOCK)
        centre[a] = task->centre[first + a];
    UNROLLED_FOR (b, width)
        earlier_centre[b] = task->centre[earlier + b];
    lanes product[FEATURE_BLOCK][FEATURE_BLOCK] = {{lanes_of(0)}};
    const real *x = task->x + first * TILE_STRIDE, *y = task->x + earlier * TILE_STRIDE;
    LANES_FOR (i, task->count) {
        const lanes share = lanes_load(task->share + i);
        lanes weighted[FEATURE_BLOCK];
        UNROLLED_FOR (b, width)
            weighted[b] = share * (lanes_load(y + b * TILE_STRIDE + i) - earlier_centre[b]);
        UNROLLED_FOR (a, FEATURE_BLOCK) {
            const lanes deviation = lanes_load(x + a * TILE_STRIDE + i) - centre[a];
            UNROLLED_FOR (b, width)
                product[a][b] += deviation * weighted[b];
        }
    }
    double *second = task->totals + 1 + features;
    UNROLLED_FOR (a, FEATURE_BLOCK)
        team_add_each(second + packed_size(first + a) + earlier, product[a], width);
}

TEAM_INLINE void tile_moments(moment_task task, int features, bool full) {
    const int height = leading_height(features);
    if (height == 1)
        moment_block(&task, features, full, true, 0, 1);
    else if (height == 2)
        moment_block(&task, features, full, true, 0, 2);
    else if (height == 3)
        moment_block(&task, features, full, true, 0, 3);
    else
        moment_block(&task, features, full, true, 0, 4);
    for (int first = height; first < features; first += FEATURE_BLOCK) {
        moment_block(&task, features, full, false, first, FEATURE_BLOCK);
        if (full && first % 2 != 0)
            cross_moments(&task, features, first, 0, 1);
        for (int earlier = first % 2; full && earlier < first; earlier += 2)
            cross_moments(&task, features, first, earlier, 2);
    }
}

#endif
