/* Draws from Gaussian components whose spreads the host has replaced with their Cholesky factors.
 */
#ifndef EMFIT_GAUSSIAN_SIMULATE_H
#define EMFIT_GAUSSIAN_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/mixtures/gaussian/layout.h"

/* Turns the standard normals of a row into a draw from component k. It goes from the last feature
 * back, so that each still finds the normals before it. */
TEAM_INLINE void colour_row(const gaussian_sizes *sizes, const double *truth, int k, double *row,
                            int64_t stride) {
    for (int a = sizes->features - 1; a >= 0; a--) {
        const double *diagonal = truth + gaussian_variance_at(sizes, k, a);
        double value = truth[gaussian_mean_at(sizes, k) + a];
        for (int b = sizes->full ? 0 : a; b <= a; b++)
            value += diagonal[b - a] * row[b * stride];
        row[a * stride] = value;
    }
}

/* Up to DRAW_BATCH rows from the mixture whose first component is `first`. */
TEAM_INLINE void gaussian_draw_rows(const simulation_job *job, const draw_task *task,
                                    model_shape shape, int first_row, int count, int first) {
    const gaussian_sizes sizes = gaussian_sizes_of(shape);
    double normals[DRAW_BATCH], labels[DRAW_BATCH];
    /* The uniforms of the first feature come last, and choose the components. */
    int a = sizes.features;
    do {
        draw_normals(task, first_row, count, --a, normals, labels);
        for (int i = 0; i < count; i++)
            *drawn_value(job, task, first_row + i, a) = normals[i];
    } while (a > 0);
    for (int i = 0; i < count; i++)
        colour_row(&sizes, task->truth,
                   first + category_of(labels[i], task->truth + first, shape.mixture_size),
                   drawn_value(job, task, first_row + i, 0), job->stride[2]);
}

TEAM_FUNCTION void gaussian_draw_row(const simulation_job *job, const draw_task *task, int row,
                                     int first) {
    gaussian_draw_rows(job, task, job->shape, row, 1, first);
}

#endif
