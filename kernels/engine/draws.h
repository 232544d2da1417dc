/* What the engine asks of a model's simulate.h: a function
 *
 *   void NAME_simulate(const simulation_job *job, const draw_task *task)
 *
 * that one thread runs. Each value is a function of the seed, the problem's index and the row, so a
 * longer sample begins with the shorter one. */
#ifndef EMFIT_ENGINE_DRAWS_H
#define EMFIT_ENGINE_DRAWS_H

#include "kernels/math/samplers.h"
#include "kernels/simulation.h"

typedef struct {
    random_stream stream;
    int first_row, end_row;
    double *values; /* of the problem */
} draw_task;

TEAM_INLINE double *drawn_value(const simulation_job *job, const draw_task *task, int row,
                                int feature) {
    return task->values + row * job->stride[1] + feature * job->stride[2];
}

#endif
