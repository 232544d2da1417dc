#ifndef EMFIT_POISSON_FAMILY_SIMULATE_H
#define EMFIT_POISSON_FAMILY_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/mixtures/poisson/layout.h"

/* One row from component k. */
TEAM_FUNCTION void poisson_draw_row(const simulation_job *job, const draw_task *task, int row,
                                    int k) {
    for (int a = 0; a < job->shape.features; a++)
        *drawn_value(job, task, row, a) =
            draw_poisson(task->stream, row, a, task->truth[poisson_rate_at(job->shape, k) + a]);
}

#endif
