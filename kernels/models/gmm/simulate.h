#ifndef EMFIT_GMM_SIMULATE_H
#define EMFIT_GMM_SIMULATE_H

#include "kernels/mixtures/gaussian/simulate.h"

TEAM_FUNCTION void gmm_simulate(const simulation_job *job, const draw_task *task) {
    for (int row = task->first_row; row < task->end_row; row++)
        gaussian_draw_row(job, task, row, 0);
}

#endif
