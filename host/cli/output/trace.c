/* Room for max_iter rows of every problem would be vast. But fits are deterministic, so the first
 * fit tells how many rows each needs, and a second one fills them a slice of problems at a time. */
#include "trace.h"

#include "table_writer.h"

#include <stdlib.h>

enum { SLICE_NUMBERS = 1 << 22 };

typedef struct {
    size_t first, count;
    size_t steps; /* rows for each problem */
} trace_slice;

static trace_slice next_slice(const fit_job *job, const fit_results *results, size_t first) {
    size_t row_numbers = 1;
    for (size_t i = 0; i < job->parameters.block_count; i++)
        row_numbers += job->parameters.blocks[i].size;
    trace_slice slice = {.first = first};
    for (; first + slice.count < results->count; slice.count++) {
        const size_t needed = (size_t)results->iterations[first + slice.count] + 1;
        const size_t steps = needed > slice.steps ? needed : slice.steps;
        if (slice.count > 0 && (slice.count + 1) * steps * row_numbers > SLICE_NUMBERS)
            break;
        slice.steps = steps;
    }
    return slice;
}

static double *bind_trace(const fit_job *job, const parameter_block *block, trace_slice slice) {
    int64_t shape[EMFIT_MAX_RANK] = {(int64_t)slice.count, (int64_t)slice.steps};
    for (int axis = 1; axis < block->whole.rank; axis++)
        shape[axis + 1] = block->whole.shape[axis];
    double *data = allocate_zeros(slice.count * slice.steps, block->size * sizeof *data);
    const emfit_array array = emfit_dense(data, EMFIT_FLOAT64, block->whole.rank + 1, shape);
    check(job->run,
          emfit_plan_output(job->run->plan, lasting_text("trace_%s", block->name), &array));
    return data;
}

static bool has_objective(const fit_results *results) {
    return find_output(&results->reports, "objective") != NULL;
}

static void write_slice(table_writer *writer, const fit_job *job, const fit_results *results,
                        trace_slice slice) {
    static const parameter_block scores[] = {{"loglik", {.rank = 1}, 1},
                                             {"objective", {.rank = 1}, 1}};
    const parameter_set *set = &job->parameters;
    double *loglik = bind_trace(job, &scores[0], slice);
    double *objective = has_objective(results) ? bind_trace(job, &scores[1], slice) : NULL;
    double **blocks = allocate_zeros(set->block_count, sizeof *blocks);
    for (size_t i = 0; i < set->block_count; i++)
        blocks[i] = bind_trace(job, &set->blocks[i], slice);
    fit_problems(job, slice.first, slice.count);

    for (size_t problem = slice.first; problem < slice.first + slice.count; problem++) {
        if (results->status[problem] == EMFIT_BAD_INPUT)
            continue;
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(&job->problems, problem, room);
        for (int step = 0; step <= results->iterations[problem]; step++) {
            const size_t row = (problem - slice.first) * slice.steps + (size_t)step;
            write_text(writer, id);
            write_number(writer, step);
            write_number(writer, loglik[row]);
            if (objective)
                write_number(writer, objective[row]);
            write_parameters(writer, set, blocks, row);
            write_row_end(writer);
        }
    }
    for (size_t i = 0; i < set->block_count; i++)
        free(blocks[i]);
    free(blocks);
    free(objective);
    free(loglik);
}

void write_trace(const output_file *output, const fit_job *job, const fit_results *results) {
    /* Left to choose, a small slice might go to another device and round differently. */
    check(job->run, emfit_context_set(job->run->context, "device", results->device));
    /* The first fit's outputs implied these. */
    if (find_output(&results->reports, "se_status"))
        invocation_set(job->run, "precision", "float64");
    if (results->table.values)
        invocation_set(job->run, "search", "full");
    table_writer *writer = table_writer_open(output);
    declare_column(writer, "id", COLUMN_TEXT);
    declare_column(writer, "iteration", COLUMN_WHOLE);
    declare_column(writer, "loglik", COLUMN_REAL);
    if (has_objective(results))
        declare_column(writer, "objective", COLUMN_REAL);
    declare_parameters(writer, &job->parameters);
    for (size_t first = 0; first < results->count;) {
        const trace_slice slice = next_slice(job, results, first);
        write_slice(writer, job, results, slice);
        first += slice.count;
    }
    table_writer_finish(writer);
}
