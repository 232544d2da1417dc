/* Draws from Gaussian components whose spreads the host has replaced with their Cholesky factors.
 */
#ifndef EMFIT_GAUSSIAN_SIMULATE_H
#define EMFIT_GAUSSIAN_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/mixtures/gaussian/layout.h"

/* One row from the mixture whose first component is `first`. */
TEAM_FUNCTION void gaussian_draw_row(const simulation_job *job, const draw_task *task, int row,
                                     int first) {
    const gaussian_sizes sizes = gaussian_sizes_of(job->shape);
    const uniform_pair draw = random_pair(&task->stream, row, 0);
    const int k = first + category_of(draw.second, job->truth + first, job->shape.mixture_size);
    for (int a = 0; a < sizes.features; a++)
        *drawn_value(job, task, row, a) =
            normal_of(a ? random_uniform(&task->stream, row, a) : draw.first);
    /* From the last feature back, so that each still finds the standard normals before it. */
    for (int a = sizes.features - 1; a >= 0; a--) {
        const double *diagonal = job->truth + gaussian_variance_at(&sizes, k, a);
        double value = job->truth[gaussian_mean_at(&sizes, k) + a];
        for (int b = sizes.full ? 0 : a; b <= a; b++)
            value += diagonal[b - a] * *drawn_value(job, task, row, b);
        *drawn_value(job, task, row, a) = value;
    }
}

#endif
