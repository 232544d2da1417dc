#ifndef EMFIT_POISSON_SIMULATE_H
#define EMFIT_POISSON_SIMULATE_H

#include "kernels/mixtures/poisson/simulate.h"

TEAM_FUNCTION void poisson_simulate(const simulation_job *job, const draw_task *task) {
    random_stream labels = task->stream;
    labels.purpose = PURPOSE_STATES;
    for (int row = task->first_row; row < task->end_row; row++)
        poisson_draw_row(
            job, task, row,
            category_of(random_uniform(&labels, row, 0), task->truth, job->shape.components));
}

#endif
