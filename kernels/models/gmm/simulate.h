#ifndef EMFIT_GMM_SIMULATE_H
#define EMFIT_GMM_SIMULATE_H

#include "kernels/mixtures/gaussian/simulate.h"

TEAM_FUNCTION void gmm_simulate(const simulation_job *job, const draw_task *task) {
    model_shape one_feature = job->shape;
    one_feature.features = 1;
    for (int row = task->first_row; row < task->end_row; row += DRAW_BATCH) {
        const int count = min_int(DRAW_BATCH, task->end_row - row);
        if (DRAW_BATCH > 1 && job->shape.features == 1)
            gaussian_draw_rows(job, task, one_feature, row, count, 0);
        else
            gaussian_draw_rows(job, task, job->shape, row, count, 0);
    }
}

#endif
