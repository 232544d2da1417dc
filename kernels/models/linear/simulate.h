#ifndef EMFIT_LINEAR_SIMULATE_H
#define EMFIT_LINEAR_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/models/linear/layout.h"

/* The noise solves W noise = normals. Under a full W, one task has all the rows. */
TEAM_FUNCTION void linear_simulate(const simulation_job *job, const draw_task *task) {
    for (int first = task->first_row; first < task->end_row; first += DRAW_BATCH) {
        const int count = min_int(DRAW_BATCH, task->end_row - first);
        double normals[DRAW_BATCH], unused[DRAW_BATCH];
        draw_normals(task, first, count, 0, normals, unused);
        for (int i = 0; i < count; i++)
            *drawn_value(job, task, first + i, 0) = normals[DRAW_BATCH > 1 ? i : 0];
    }
    const int64_t step = ((const linear_rules *)job->shared[LINEAR_RULES])->noise_step;
    for (int row = task->first_row; row < task->end_row; row++) {
        const double *column = (const double *)job->shared[LINEAR_WHITENING] + row * step;
        const double noise = *drawn_value(job, task, row, 0) / column[0];
        *drawn_value(job, task, row, 0) = means_of(job, task, LINEAR_BASIS)[row] + noise;
        for (int later = 1; has_full_noise(job->shape) && row + later < task->end_row; later++)
            *drawn_value(job, task, row + later, 0) -= column[later] * noise;
    }
}

#endif
