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

/* Running sums for one block of features. */
typedef struct {
    lanes count, linear[FEATURE_BLOCK], square[FEATURE_BLOCK];
    lanes product[FEATURE_BLOCK][FEATURE_BLOCK];
} block_sums;

/* Features `low` up to `high` of the block that begins at `first`, and with `full` their products
 * with the block's earlier features. */
typedef struct {
    bool full, counted;
    int first, low, high;
} block_part;

TEAM_INLINE void add_row(const moment_task *task, block_part part, const real *centre, int i,
                         block_sums *sums) {
    const lanes share = lanes_load(task->share + i);
    lanes deviation[FEATURE_BLOCK];
    sums->count += share;
    UNROLLED_FOR (a, part.high) {
        deviation[a] = lanes_load(task->x + (part.first + a) * TILE_STRIDE + i) - centre[a];
        const lanes weighted = share * deviation[a];
        sums->linear[a] += weighted;
        sums->square[a] += weighted * deviation[a];
        UNROLLED_FOR (b, part.full ? a : 0)
            sums->product[a][b] += weighted * deviation[b];
    }
}

/* The compiler drops the sums that this part does not report. */
TEAM_INLINE void moment_part(const moment_task *task, int features, block_part part) {
    real centre[FEATURE_BLOCK];
    UNROLLED_FOR (a, part.high)
        centre[a] = task->centre[part.first + a];
    /* With few sums, each addition would wait for the last. Odd rows then get their own. */
    const bool paired = TEAM_ROW_GROUP == 2 && part.high == 1;
    block_sums sums = ALL_ZEROS, odd = ALL_ZEROS;
    for (int i = 0; i < task->count; i += paired ? 2 * TEAM_LANES : TEAM_LANES) {
        add_row(task, part, centre, i, &sums);
        if (paired)
            add_row(task, part, centre, i + TEAM_LANES, &odd);
    }
    if (paired) {
        sums.count += odd.count;
        sums.linear[0] += odd.linear[0];
        sums.square[0] += odd.square[0];
    }

    const int first = part.first + part.low, height = part.high - part.low;
    double *second = task->totals + 1 + features;
    if (part.counted)
        team_add(task->totals, sums.count);
    team_add_each(task->totals + 1 + first, sums.linear + part.low, height);
    if (!part.full)
        team_add_each(second + first, sums.square + part.low, height);
    UNROLLED_FOR (row, part.full ? height : 0) {
        const int a = part.low + row;
        sums.product[a][a] = sums.square[a];
        team_add_each(second + packed_size(first + row) + part.first, sums.product[a], a + 1);
    }
}

/* The moments within one block of features. The leading block also takes the count. */
TEAM_INLINE void moment_block(const moment_task *task, int features, bool full, bool leading,
                              int first, int height) {
    /* A whole block's 15 sums and their operands do not fit in 16 registers. */
    const bool halved = full && height == FEATURE_BLOCK && TEAM_REGISTERS <= 16;
    const block_part front = {full, leading, first, 0, halved ? 2 : height};
    const block_part back = {full, false, first, 2, height};
    moment_part(task, features, front);
    if (halved)
        moment_part(task, features, back);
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
