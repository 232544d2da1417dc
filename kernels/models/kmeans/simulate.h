/* k-means assumes equally likely clusters of one spherical spread. These have variance 1. */
#ifndef EMFIT_KMEANS_SIMULATE_H
#define EMFIT_KMEANS_SIMULATE_H

#include "kernels/engine/draws.h"

TEAM_FUNCTION void kmeans_simulate(const simulation_job *job, const draw_task *task) {
    const model_shape shape = job->shape;
    for (int row = task->first_row; row < task->end_row; row++) {
        const double label = random_pair(&task->stream, row, 0).second * shape.components;
        const double *mean =
            task->truth + min_int((int)label, shape.components - 1) * shape.features;
        for (int a = 0; a < shape.features; a++)
            *drawn_value(job, task, row, a) =
                mean[a] + normal_of(random_uniform(&task->stream, row, a));
    }
}

#endif
