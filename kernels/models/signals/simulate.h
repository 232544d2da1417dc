#ifndef EMFIT_SIGNALS_SIMULATE_H
#define EMFIT_SIGNALS_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/models/signals/layout.h"

/* Every replicate has the same signal, which the host has made, and its own noise. */
TEAM_FUNCTION void signals_simulate(const simulation_job *job, const draw_task *task) {
    const model_shape shape = job->shape;
    const double *clean = means_of(job, task, SIGNALS_CLEAN);
    const double deviation = sqrt(task->truth[noise_place(shape)] / (1 + shape.is_complex));
    double normals[DRAW_BATCH], uniforms[DRAW_BATCH];
    for (int first = task->first_row; first < task->end_row; first += DRAW_BATCH) {
        const int count = min_int(DRAW_BATCH, task->end_row - first);
        for (int feature = 0; feature < shape.features; feature++) {
            draw_normals(task, first, count, feature, normals, uniforms);
            for (int i = 0; i < count; i++)
                *drawn_value(job, task, first + i, feature) =
                    clean[(int64_t)(first + i) * shape.features + feature] + deviation * normals[i];
        }
    }
}

#endif
