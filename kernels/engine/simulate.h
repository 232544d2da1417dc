/* Draws one task's rows, of any model. */
#ifndef EMFIT_ENGINE_SIMULATE_H
#define EMFIT_ENGINE_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/models/list.h"

/* Written by the build: it includes each model's simulate.h. */
#include "all_simulators.h"

TEAM_FUNCTION void engine_simulate(const simulation_job *job, int64_t index) {
    const int64_t problem = index / tasks_per_problem(job);
    const int first_row = (int)(index % tasks_per_problem(job)) * job->rows_per_task;
    const draw_task task = {{job->seed, PURPOSE_DATA, job->first_problem + problem, 0, 0},
                            first_row,
                            min_int(first_row + job->rows_per_task, job->rows),
                            job->values + problem * job->stride[0]};
#define SIMULATE_IF_CHOSEN(name, precision, unused)                                                \
    if (job->model == MODEL_##name)                                                                \
        name##_simulate(job, &task);
    FOR_EACH_MODEL(SIMULATE_IF_CHOSEN, 0)
}

#endif
