#ifndef EMFIT_GAMMA_SIMULATE_H
#define EMFIT_GAMMA_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/models/gamma/layout.h"

/* A draw that underflows is kept above 0, where it can be fitted. */
TEAM_FUNCTION void gamma_simulate(const simulation_job *job, const draw_task *task) {
    for (int row = task->first_row; row < task->end_row; row++) {
        const double value =
            task->truth[GAMMA_SCALE] * draw_gamma(task->stream, row, 0, task->truth[GAMMA_SHAPE]);
        *drawn_value(job, task, row, 0) = min_double(max_double(value, DBL_MIN), job->limit);
    }
}

#endif
