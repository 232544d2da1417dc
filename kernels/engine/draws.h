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
    const double *truth;
    /* Of a bootstrap replicate, else NULL: its original's rows, and their means. */
    const double *original, *means;
} draw_task;

/* The values without noise, row after row. Outside the bootstrap they are that shared part. */
TEAM_INLINE const double *means_of(const simulation_job *job, const draw_task *task, int part) {
    return task->means ? task->means : (const double *)job->shared[part];
}

/* The first input that goes with the original's row, or 0 if there is none. */
TEAM_INLINE double input_of_row(const simulation_job *job, const draw_task *task, int row) {
    const bool has_input = task->original && job->stride[1] > job->shape.features;
    return has_input ? task->original[row * job->stride[1] + job->shape.features] : 0;
}

/* Rows that a thread draws together, so that the compiler can use SIMD. A GPU thread has one. */
enum { DRAW_BATCH = TEAM_THREADS > 1 ? 1 : 128 };

/* For each row, a standard normal for the feature and an independent uniform. */
TEAM_INLINE void draw_normals(const draw_task *task, int first_row, int count, int feature,
                              double *normals, double *uniforms) {
    const random_stream stream = task->stream;
    double masses[DRAW_BATCH];
    int in_tails[DRAW_BATCH] = {0}, tails = 0;
    for (int i = 0; i < count; i++) {
        const uniform_pair draw = random_pair(&stream, first_row + i, feature);
        masses[i] = draw.first - 0.5;
        uniforms[i] = draw.second;
    }
    for (int i = 0; i < count; i++)
        normals[i] = central_quantile(masses[i]);
    /* Listing the rows in the tails costs less than a branch that cannot be predicted. */
    for (int i = 0; i < count; i++) {
        in_tails[DRAW_BATCH > 1 ? tails : 0] = i;
        tails += fabs(masses[i]) > CENTRAL_MASS;
    }
    for (int tail = 0; tail < tails && tail < DRAW_BATCH; tail++) {
        const int i = DRAW_BATCH > 1 ? in_tails[tail] : 0;
        normals[i] = tail_quantile(masses[i]);
    }
}

TEAM_INLINE double *drawn_value(const simulation_job *job, const draw_task *task, int row,
                                int feature) {
    const int is_complex = job->shape.is_complex;
    return task->values + row * job->stride[1] + (feature >> is_complex) * job->stride[2] +
           (feature & is_complex);
}

#endif
