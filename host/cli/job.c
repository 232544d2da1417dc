#include "job.h"

#include "array.h"
#include "output/progress.h"

#include <inttypes.h>

static void require_one_each(const batch *problems, const model_array *array) {
    const int64_t *shape = array->view.shape;
    const char *name = model_array_name(array);
    if (!problems->common_rows)
        fail(EXIT_USAGE,
             "%s: it has %" PRId64 " rows for each problem, but the problems differ in "
             "length; name columns of the data in its place",
             name, shape[1]);
    if ((size_t)shape[0] != problems->problem_count || (size_t)shape[1] != problems->common_rows)
        fail(EXIT_USAGE,
             "%s: it is %s, so it is for %" PRId64 " problems of %" PRId64
             " rows, but the data are "
             "%zu of %zu",
             name, array_shape_text(&array->view), shape[0], shape[1], problems->problem_count,
             problems->common_rows);
    for (size_t problem = 0; array->rows_by_name.entries && problem < problems->problem_count;
         problem++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(problems, problem, room);
        const int64_t row = name_index_find(&array->rows_by_name, id);
        if (row >= 0 && (size_t)row != problem)
            fail(EXIT_USAGE,
                 "%s: '%s' is its row %" PRId64 ", but problem %zu of the data; sort both alike",
                 name, excerpt(id), row + 1, problem + 1);
    }
}

void job_read(fit_job *job, column_request request) {
    const invocation *run = job->run;
    job->problems = batch_read(run, request);
    for (size_t i = 0; i < run->array_count; i++)
        if (is_per_problem(&run->arrays[i]))
            require_one_each(&job->problems, &run->arrays[i]);
    job_bind(job, 0, job->problems.problem_count);
}

void job_bind(const fit_job *job, size_t first, size_t count) {
    const invocation *run = job->run;
    check(run, batch_bind(&job->problems, run->plan, first, count));
    for (size_t i = 0; i < run->array_count; i++) {
        if (!is_per_problem(&run->arrays[i]))
            continue;
        const emfit_array part = array_slice(run->arrays[i].view, first, count);
        check(run, emfit_plan_input(run->plan, run->arrays[i].info->name, &part));
    }
    for (size_t block = 0; job->starts && block < job->parameters.block_count; block++) {
        if (!job->starts[block].data)
            continue;
        const emfit_array start = array_slice(job->starts[block], first, count);
        const char *name = lasting_text("start_%s", job->parameters.blocks[block].name);
        check(run, emfit_plan_input(run->plan, name, &start));
    }
}

void fit_problems(const fit_job *job, size_t first, size_t count) {
    job_bind(job, first, count);
    progress_begin(job->run->context, first);
    const emfit_error error = emfit_fit(job->run->plan, job->problems.first_index + (int64_t)first);
    progress_end();
    check(job->run, error);
}
