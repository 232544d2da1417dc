#include "job.h"

#include "array.h"
#include "input/id_walk.h"
#include "input/parameter_match.h"
#include "ranks/placement.h"
#include "stream/portion.h"

#include <inttypes.h>
#include <string.h>

static void require_same_order(reader *input, const model_array *array) {
    id_walk walk = id_walk_begin(input);
    const char *id = NULL;
    for (int64_t problem = 0; (id = id_walk_next(&walk)); problem++) {
        const int64_t row = name_index_find(&array->rows_by_name, id);
        if (row >= 0 && row != problem)
            fail(EXIT_USAGE,
                 "%s: '%s' is its row %" PRId64 ", but problem %" PRId64
                 " of the data; sort both alike",
                 model_array_name(array), excerpt(id), row + 1, problem + 1);
    }
    id_walk_end(&walk);
}

static void require_one_each(const fit_job *job, const model_array *array) {
    const input_facts *facts = job->facts;
    const int64_t *shape = array->view.shape;
    const char *name = model_array_name(array);
    if (!facts->common_rows)
        fail(EXIT_USAGE,
             "%s: it has %" PRId64 " rows for each problem, but the problems differ in "
             "length; name columns of the data in its place",
             name, shape[1]);
    if ((size_t)shape[0] != facts->problem_count || (size_t)shape[1] != facts->common_rows)
        fail(EXIT_USAGE,
             "%s: it is %s, so it is for %" PRId64 " problems of %" PRId64
             " rows, but the data are %zu of %zu",
             name, array_shape_text(&array->view), shape[0], shape[1], facts->problem_count,
             facts->common_rows);
    if (array->rows_by_name.entries)
        require_same_order(job->input, array);
}

/* A batch of no problems, so that the plan can describe what it would give. */
static void bind_shape(const fit_job *job) {
    const size_t input_count = job->facts->request.input_count;
    double *nothing = lasting_zeros(job->starts.width + 1, sizeof *nothing);
    const portion none = {{job->facts, .offsets = lasting_zeros(1, sizeof(int64_t)),
                           .values = nothing,
                           .inputs = lasting_zeros(input_count, sizeof(double *))},
                          .starts = nothing};
    for (size_t i = 0; i < input_count; i++)
        none.data.inputs[i] = nothing;
    portion_bind(job, &none, 0, 0);
    for (size_t i = 0; i < job->run->array_count; i++)
        if (is_per_problem(&job->run->arrays[i]))
            check(job->run, model_array_bind(&job->run->arrays[i], job->run->plan));
}

fit_job job_open(const invocation *run, column_request request) {
    fit_job job = {run, .input = reader_open(run, request)};
    job.facts = reader_facts(job.input);
    for (size_t i = 0; i < run->array_count; i++)
        if (is_per_problem(&run->arrays[i]))
            require_one_each(&job, &run->arrays[i]);
    bind_shape(&job);
    return job;
}

void job_load_starts(fit_job *job, const parameter_file *file) {
    adopt_components(job->run, file);
    adopt_form(job->run, file);
    job->parameters = describe_parameters(job->run);
    job->starts = match_starts(job->run, &job->parameters, file, job->input);
    bind_shape(job);
}

void job_close(fit_job *job) {
    spool_close(&job->starts.rows);
    reader_close(job->input);
}

void job_rest(const fit_job *job) {
    bind_shape(job);
    leave_job_device(job->run);
    describe_plan(job->run); /* which settles the options that follow from the data */
}

const char *job_choose_device(const fit_job *job, int *threads) {
    const invocation *run = job->run;
    check(run, emfit_choose_device(run->plan, run->given.call, (int64_t)job->facts->problem_count,
                                   (int64_t)job->facts->row_count, threads));
    return lasting_copy(emfit_plan_device(run->plan));
}

bool job_falls_back(const fit_job *job, emfit_error error) {
    const invocation *run = job->run;
    const char *given = given_setting(&run->given, "device");
    const bool took_gpu = (!given || strcmp(given, "auto") == 0) &&
                          strncmp(emfit_plan_get(run->plan, "device"), "cuda", 4) == 0;
    if (!took_gpu || (error != EMFIT_ERROR_DEVICE && error != EMFIT_ERROR_MEMORY))
        return false;
    check(run, emfit_context_set(run->context, "device", "cpu"));
    return true;
}
