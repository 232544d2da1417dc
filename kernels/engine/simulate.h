/* Draws one task's rows, of any model. */
#ifndef EMFIT_ENGINE_SIMULATE_H
#define EMFIT_ENGINE_SIMULATE_H

#include "kernels/engine/replicates.h"
#include "kernels/models/list.h"

/* Written by the build: it includes each model's simulate.h. */
#include "all_simulators.h"

TEAM_INLINE draw_task task_of_batch(const simulation_job *job, int64_t index) {
    const int64_t problem = index / tasks_per_problem(job);
    const int first_row = (int)(index % tasks_per_problem(job)) * job->rows_per_task;
    const draw_task task = {{job->seed, PURPOSE_DATA, job->first_problem + problem, 0, 0},
                            first_row,
                            min_int(first_row + job->rows_per_task, job->rows),
                            job->values + problem * job->stride[0],
                            job->truth,
                            NULL,
                            NULL};
    return task;
}

TEAM_FUNCTION void engine_simulate(const simulation_job *job, int64_t index) {
    const replicate_place *place = job->source.places ? place_of_task(job, index) : NULL;
    const draw_task task = place ? task_of_replicate(job, place, index) : task_of_batch(job, index);
    if (place && job->source.resamples) {
        resample(job, place, &task);
        return;
    }
#define SIMULATE_IF_CHOSEN(name, precision, unused)                                                \
    if (job->model == MODEL_##name)                                                                \
        name##_simulate(job, &task);
    FOR_EACH_MODEL(SIMULATE_IF_CHOSEN, 0)
    if (place)
        keep_design(job, place, &task);
}

#endif
