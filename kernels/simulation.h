/* What the kernel that draws data is told. */
#ifndef EMFIT_SIMULATION_H
#define EMFIT_SIMULATION_H

#include "kernels/job.h"

typedef struct {
    int model;
    model_shape shape;
    const double *truth; /* the parameter vector, as the model's prepare_truth left it */
    int truth_size;
    const void *shared[MAX_SHARED_PARTS];
    double limit;
    uint64_t seed;
    int64_t first_problem, problems;
    int rows;
    bool serial; /* each row depends on the last, so one task draws them all */
    int rows_per_task;
    double *values;
    int64_t stride[3]; /* in doubles: problem, row, and the caller's column */
} simulation_job;

SHARED_FUNCTION int64_t tasks_per_problem(const simulation_job *job) {
    return (job->rows + job->rows_per_task - 1) / job->rows_per_task;
}

#endif
