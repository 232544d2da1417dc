#include "results.h"

#include "csv_writer.h"

#include <stdlib.h>

static void *bind_column(const fit_job *job, const char *name, emfit_type type) {
    const size_t count = job->problems.problem_count;
    void *data = lasting_zeros(count, type == EMFIT_INT32 ? sizeof(int32_t) : sizeof(double));
    const emfit_array array = emfit_dense_1d(data, type, (int64_t)count);
    check(job->run, emfit_plan_output(job->run->plan, name, &array));
    return data;
}

static double *bind_block(const fit_job *job, const parameter_block *block) {
    emfit_array array = block->whole;
    array.data = lasting_zeros(job->problems.problem_count, block->size * sizeof(double));
    check(job->run, emfit_plan_output(job->run->plan, block->name, &array));
    return array.data;
}

static void unbind_outputs(const fit_job *job) {
    static const char *const columns[] = {"status", "reason", "reason_feature",  "iterations", "n",
                                          "loglik", "bic",    "convergence_rate"};
    for (size_t i = 0; i < LENGTH(columns); i++)
        check(job->run, emfit_plan_output(job->run->plan, columns[i], NULL));
    for (size_t i = 0; i < job->parameters.block_count; i++)
        check(job->run, emfit_plan_output(job->run->plan, job->parameters.blocks[i].name, NULL));
}

static const char *append_names(const char *text, const char *label, name_list names) {
    text_buffer room = {0};
    if (names.count)
        text = lasting_text("%s %s=%s", text, label, join_names(names, ',', ", ", &room));
    free(room.text);
    return text;
}

/* Of the files it gives only the inputs' names; the record has their paths. */
static const char *append_arrays(const char *text, const invocation *run) {
    name_list files = {lasting_zeros(run->array_count, sizeof(char *)), 0};
    for (size_t i = 0; i < run->array_count; i++) {
        const model_array *array = &run->arrays[i];
        if (array->is_file)
            files.items[files.count++] = array->info->name;
        else
            text = append_names(text, array->info->name, split_names(array->given));
    }
    return append_names(text, "files", files);
}

static const char *describe_model(const fit_job *job) {
    const batch *problems = &job->problems;
    const column_request *request = &problems->request;
    const char *text = describe_plan(job->run);
    if (emfit_plan_get(job->run->plan, "sampling"))
        text = lasting_text("%s sampling=%s", text, problems->is_complex ? "complex" : "real");
    if (request->by_rows)
        text = lasting_text("%s rows=yes", text);
    if (!request->by_rows || request->values.count)
        text = append_names(text, "columns", problems->columns);
    if (!request->by_rows || request->keys.count)
        text = append_names(text, "by", problems->keys);
    for (size_t i = 0; i < request->input_count; i++)
        text = append_names(text, request->inputs[i].info->name, problems->inputs[i].columns);
    return append_arrays(text, job->run);
}

fit_results fit_all(const fit_job *job) {
    fit_results results = {
        .count = job->problems.problem_count,
        .status = bind_column(job, "status", EMFIT_INT32),
        .reason = bind_column(job, "reason", EMFIT_INT32),
        .reason_feature = bind_column(job, "reason_feature", EMFIT_INT32),
        .iterations = bind_column(job, "iterations", EMFIT_INT32),
        .n = bind_column(job, "n", EMFIT_FLOAT64),
        .loglik = bind_column(job, "loglik", EMFIT_FLOAT64),
        .bic = bind_column(job, "bic", EMFIT_FLOAT64),
        .blocks = lasting_zeros(job->parameters.block_count, sizeof(double *)),
    };
    if (job->run->given.own[OPTION_RATE])
        results.convergence_rate = bind_column(job, "convergence_rate", EMFIT_FLOAT64);
    for (size_t i = 0; i < job->parameters.block_count; i++)
        results.blocks[i] = bind_block(job, &job->parameters.blocks[i]);
    fit_problems(job, 0, results.count);
    unbind_outputs(job);
    results.device = lasting_copy(emfit_plan_device(job->run->plan));
    results.model = describe_model(job);
    return results;
}

size_t count_status(const fit_results *results, int status) {
    size_t count = 0;
    for (size_t problem = 0; problem < results->count; problem++)
        count += results->status[problem] == status;
    return count;
}

const char *reason_of(const fit_job *job, const fit_results *results, size_t problem) {
    return emfit_plan_reason(job->run->plan, results->reason[problem],
                             results->reason_feature[problem]);
}

void write_results(const output_file *output, const fit_job *job, const fit_results *results) {
    static const char *const leading[] = {"id", "status", "n", "iterations", "loglik", "bic"};
    csv_writer writer = {.output = output};
    for (size_t i = 0; i < LENGTH(leading); i++)
        write_text(&writer, leading[i]);
    write_parameter_names(&writer, &job->parameters);
    if (results->convergence_rate)
        write_text(&writer, "convergence_rate");
    write_text(&writer, "model");
    write_text(&writer, "reason");
    write_row_end(&writer);

    for (size_t problem = 0; problem < results->count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        write_text(&writer, batch_id(&job->problems, problem, room));
        write_text(&writer, emfit_status_name(results->status[problem]));
        write_number(&writer, results->n[problem]);
        write_number(&writer, results->iterations[problem]);
        write_number(&writer, results->loglik[problem]);
        write_number(&writer, results->bic[problem]);
        write_parameters(&writer, &job->parameters, results->blocks, problem);
        if (results->convergence_rate)
            write_number(&writer, results->convergence_rate[problem]);
        write_text(&writer, results->model);
        write_text(&writer, reason_of(job, results, problem));
        write_row_end(&writer);
    }
}
