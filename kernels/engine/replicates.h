/* What a bootstrap replicate takes from its original: resampled rows or weights, or else the holes
 * and inputs of its rows. */
#ifndef EMFIT_ENGINE_REPLICATES_H
#define EMFIT_ENGINE_REPLICATES_H

#include "kernels/engine/draws.h"

TEAM_INLINE const replicate_place *place_of_task(const simulation_job *job, int64_t task) {
    const replicate_place *place = job->source.places;
    for (int64_t count = job->problems; count > 1; count -= count / 2)
        place += place[count / 2].first_task <= task ? count / 2 : 0;
    return place;
}

TEAM_INLINE draw_task task_of_replicate(const simulation_job *job, const replicate_place *place,
                                        int64_t index) {
    const replicate_source *source = &job->source;
    const original_problem *original = source->originals + place->original;
    const int first_row = (int)(index - place->first_task) * job->rows_per_task;
    const draw_task task = {
        {original->seed, PURPOSE_DATA, place->index, 0, 0},
        first_row,
        first_row + min_int(job->rows_per_task, original->drawn_rows - first_row),
        job->values + place->first_row * job->stride[1],
        job->truth + (int64_t)place->original * job->truth_size,
        source->rows + original->first_row * job->stride[1],
        source->means ? source->means + original->first_row * job->shape.features : NULL};
    return task;
}

/* The row that holds that share of the original's observations. */
TEAM_INLINE int row_at_share(const simulation_job *job, const original_problem *original,
                             double share) {
    if (!job->source.totals)
        return min_int((int)(share * original->rows), original->rows - 1);
    const double *totals = job->source.totals + original->first_row;
    const double reached = share * totals[original->rows - 1];
    int row = 0;
    for (int count = original->rows; count > 1; count -= count / 2)
        row += totals[row + count / 2 - 1] <= reached ? count / 2 : 0;
    return row;
}

/* Multinomial weights, in a time that grows only as the root of their total. Poisson counts are
 * multinomial given their sum, so they are drawn to fall a little short, and the rest are added
 * one by one. The task is the whole replicate. */
TEAM_FUNCTION void resample_weights(const simulation_job *job, const original_problem *original,
                                    const draw_task *task) {
    const int64_t width = job->stride[1];
    const double total = job->source.totals[original->first_row + original->rows - 1];
    const double wanted = round(total), share = max_double(wanted - 3 * sqrt(wanted), 0) / total;
    double *weights = task->values + width - 1, drawn;
    random_stream stream = task->stream;
    do {
        drawn = 0;
        for (int row = 0; row < original->rows; row++)
            drawn += weights[row * width] =
                draw_poisson(stream, row, 0, share * task->original[row * width + width - 1]);
        stream.start++;
    } while (drawn > wanted);
    for (int i = 0; i < (int)(wanted - drawn); i++)
        weights[row_at_share(job, original, random_uniform(&stream, i, 0)) * width]++;
}

TEAM_FUNCTION void resample(const simulation_job *job, const replicate_place *place,
                            const draw_task *task) {
    const original_problem *original = job->source.originals + place->original;
    const int64_t width = job->stride[1];
    for (int row = task->first_row; row < task->end_row; row++) {
        const int from = job->source.totals
                             ? row
                             : row_at_share(job, original, random_uniform(&task->stream, row, 0));
        for (int column = 0; column < width; column++)
            task->values[row * width + column] = task->original[from * width + column];
    }
    if (job->source.totals)
        resample_weights(job, original, task);
}

/* An original's row stands for as many of the replicate's as its weight. */
TEAM_FUNCTION void keep_design(const simulation_job *job, const replicate_place *place,
                               const draw_task *task) {
    const original_problem *original = job->source.originals + place->original;
    const int64_t width = job->stride[1];
    const int features = job->shape.features, end = (int)width - (job->source.totals != NULL);
    for (int row = task->first_row; row < task->end_row && (original->has_holes || end > features);
         row++) {
        const double *from =
            task->original +
            width * row_at_share(job, original, (row + 0.5) / original->drawn_rows);
        for (int column = 0; column < end; column++) {
            if (column >= features || isnan(from[column]))
                task->values[row * width + column] = from[column];
        }
    }
}

#endif
