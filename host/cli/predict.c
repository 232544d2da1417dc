#include "commands.h"
#include "input/inheritance.h"
#include "output/predictions.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "output/summary.h"
#include "stream/feeder.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK_ROWS = 1 << 18, CHUNK_BYTES = 16 << 20, CHUNK_PROBLEMS = 1 << 14 };

static void open_job(const invocation *run, const parameter_file *result, fit_job *job) {
    const name_list features = fitted_features(result);
    *job = job_open(run, inherit_columns(run, result));
    if (job->facts->feature_count != features.count)
        fail(EXIT_USAGE,
             "%s has %zu column%s of values, but the fit has %zu (%s); name %s with "
             "--columns",
             list_names(run->given.files), job->facts->feature_count,
             plural((int64_t)job->facts->feature_count), features.count, list_names(features),
             features.count == 1 ? "it" : "them");
    const bool is_complex = job->facts->is_complex;
    if (fitted_complex(result, is_complex) != is_complex)
        fail(EXIT_USAGE, "%s has %s values, but those that were fitted were %s",
             list_names(run->given.files), is_complex ? "complex" : "real",
             is_complex ? "real" : "complex");
    check(run, emfit_plan_name_features(run->plan, features.items, (int64_t)features.count));
    job_load_starts(job, result);
    const parameter_set *set = &job->parameters;
    for (size_t i = 0; i < set->column_count; i++)
        if (!set->columns[i].derived && !job->starts.blocks[set->columns[i].block].input)
            fail(EXIT_USAGE, "%s lacks the column '%s'; a prediction needs every parameter",
                 result->name, set->columns[i].name);
}

static bool has_parameters(const fit_job *job, const portion *problems, size_t problem) {
    const double *row = problems->starts + problem * start_stride(&job->starts);
    for (size_t i = 0; i < job->parameters.column_count; i++) {
        const parameter_column *column = &job->parameters.columns[i];
        if (!column->derived &&
            !isnan(row[job->starts.blocks[column->block].offset + column->offset]))
            return true;
    }
    return false;
}

static bool read_next(void *user, portion *next) {
    const fit_job *job = user;
    const size_t affordable = CHUNK_BYTES / portion_row_bytes(job->facts);
    return portion_read(
        job, (chunk_limits){CHUNK_PROBLEMS, affordable < CHUNK_ROWS ? affordable : CHUNK_ROWS},
        next);
}

static int32_t *bind_outcome(const invocation *run, const char *name, size_t count) {
    int32_t *data = allocate_zeros(count, sizeof *data);
    const emfit_array array = emfit_dense_1d(data, EMFIT_INT32, (int64_t)count);
    check(run, emfit_plan_output(run->plan, name, &array));
    return data;
}

static void evaluate(const fit_job *job, size_t first) {
    const invocation *run = job->run;
    progress_begin(run->context, first);
    emfit_error error = emfit_predict(run->plan);
    if (first == 0 && job_falls_back(job, error))
        error = emfit_predict(run->plan);
    progress_end();
    check(run, error);
}

static void predict_portion(prediction_writer *writer, const portion *problems,
                            outcome_tally *outcomes) {
    const fit_job *job = writer->job;
    const invocation *run = job->run;
    const size_t count = problems->data.count;
    portion_bind(job, problems, 0, count);
    int32_t *statuses = bind_outcome(run, "status", count),
            *reasons = bind_outcome(run, "reason", count),
            *features = bind_outcome(run, "reason_feature", count);
    bind_predictions(writer);
    evaluate(job, problems->data.first);
    for (size_t i = 0; i < count; i++) {
        char room[NUMBER_TEXT_SIZE];
        if (!has_parameters(job, problems, i))
            statuses[i] = STATUS_NO_PARAMETERS;
        tally_outcome(outcomes, statuses[i], reasons[i], chunk_id(&problems->data, i, room),
                      emfit_plan_reason(run->plan, reasons[i], features[i]));
    }
    write_predictions(writer, &problems->data, statuses);
    free(statuses);
    free(reasons);
    free(features);
}

/* Returns the device. */
static const char *predict_all(fit_job *job, const output_file *output, name_list features,
                               outcome_tally *outcomes) {
    const invocation *run = job->run;
    check(run, emfit_context_set(run->context, "device", job_choose_device(job, NULL)));
    prediction_writer writer = {job, features, .table = table_writer_open(output)};
    progress_configure(shows_bar_beside(run, output) ? "Predicting" : NULL,
                       job->facts->problem_count);
    feeder *ahead = feeder_start(read_next, job);
    for (portion next; feeder_next(ahead, &next); portion_free(&next))
        predict_portion(&writer, &next, outcomes);
    table_writer_finish(writer.table);
    const char *device = lasting_copy(emfit_plan_device(run->plan));
    job_rest(job);
    return device;
}

exit_code run_predict(arguments given) {
    parameter_file result = result_read(given.result);
    invocation run = inherit_invocation(given, &result);
    const run_outputs outputs = open_outputs(&run);
    invocation_read_arrays(&run);
    fit_job job;
    open_job(&run, &result, &job);
    const name_list features = fitted_features(&result);
    parameter_file_close(&result);

    outcome_tally *outcomes = lasting_zeros(1, sizeof *outcomes);
    const char *device = predict_all(&job, outputs.results, features, outcomes);
    if (outputs.record)
        write_record(outputs.record, &run,
                     (run_facts){describe_plan(&run), device, (int64_t)outcomes->problems,
                                 job.facts->columns});
    output_commit_all();
    if (!is_quiet(&run)) {
        print_summary(&job, outcomes, device);
        output_report_all();
    }
    job_close(&job);
    invocation_close(&run);
    return EXIT_RAN;
}
