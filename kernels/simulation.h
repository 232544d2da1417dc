/* What the kernel that draws data is told. */
#ifndef EMFIT_SIMULATION_H
#define EMFIT_SIMULATION_H

#include "kernels/job.h"

/* A problem of the caller's, from which the bootstrap draws replicates. */
typedef struct {
    uint64_t seed;
    int64_t first_row;
    int rows, drawn_rows;
    bool has_holes;
} original_problem;

typedef struct {
    int original, index;
    int64_t first_row, first_task;
} replicate_place;

/* A row of an original or of a replicate has the features, the inputs that go with them, and last
 * any weight. The job has a truth for each original, and a problem for each place. */
typedef struct {
    const replicate_place *places; /* NULL outside the bootstrap */
    const original_problem *originals;
    const double *rows;
    const double *totals; /* of the weights up to each row; NULL without weights */
    const double *means;  /* of the rows, if the model has a signal under its noise */
    int64_t tasks;
    bool resamples;
} replicate_source;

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
    replicate_source source;
} simulation_job;

SHARED_FUNCTION int64_t tasks_per_problem(const simulation_job *job) {
    return (job->rows + job->rows_per_task - 1) / job->rows_per_task;
}

SHARED_FUNCTION int64_t count_draw_tasks(const simulation_job *job) {
    return job->source.places ? job->source.tasks : job->problems * tasks_per_problem(job);
}

#endif
