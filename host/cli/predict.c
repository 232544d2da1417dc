#include "array.h"
#include "commands.h"
#include "input/inheritance.h"
#include "input/start.h"
#include "output/predictions.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "output/summary.h"

#include <stdlib.h>

enum { SLICE_ROWS = 1 << 18 };

static void load_problems(fit_job *job, parameter_file *result) {
    const invocation *run = job->run;
    const name_list features = fitted_features(result);
    job_read(job, inherit_columns(run, result));
    if (job->problems.feature_count != features.count)
        fail(EXIT_USAGE,
             "%s has %zu column%s of values, but the fit has %zu (%s); name %s with "
             "--columns",
             list_names(run->given.files), job->problems.feature_count,
             plural((int64_t)job->problems.feature_count), features.count, list_names(features),
             features.count == 1 ? "it" : "them");
    const bool is_complex = job->problems.is_complex;
    if (fitted_complex(result, is_complex) != is_complex)
        fail(EXIT_USAGE, "%s has %s values, but those that were fitted were %s",
             list_names(run->given.files), is_complex ? "complex" : "real",
             is_complex ? "real" : "complex");
    check(run, emfit_plan_name_features(run->plan, features.items, (int64_t)features.count));
    load_starts(job, result);
    batch_name_array_columns(&job->problems);
    const parameter_set *set = &job->parameters;
    for (size_t i = 0; i < set->column_count; i++)
        if (!set->columns[i].derived && !job->starts[set->columns[i].block].data)
            fail(EXIT_USAGE, "%s lacks the column '%s'; a prediction needs every parameter",
                 result->name, set->columns[i].name);
}

static bool has_parameters(const fit_job *job, size_t problem) {
    for (size_t i = 0; i < job->parameters.column_count; i++) {
        const parameter_column *column = &job->parameters.columns[i];
        const emfit_array *start = &job->starts[column->block];
        const int64_t offset = (int64_t)problem * start->strides[0] + (int64_t)column->offset;
        if (!column->derived && !isnan(array_element(start, offset, 0)))
            return true;
    }
    return false;
}

static void bind_outcome(const fit_job *job, const char *name, int32_t *data, size_t count) {
    const emfit_array array = emfit_dense_1d(data, EMFIT_INT32, (int64_t)count);
    check(job->run, emfit_plan_output(job->run->plan, name, &array));
}

static void predict_slice(const fit_job *job, fit_results *outcomes, prediction_writer *writer,
                          size_t first, size_t count) {
    const invocation *run = job->run;
    job_bind(job, first, count);
    bind_outcome(job, "status", outcomes->status + first, count);
    bind_outcome(job, "reason", outcomes->reason + first, count);
    bind_outcome(job, "reason_feature", outcomes->reason_feature + first, count);
    bind_predictions(writer);
    progress_begin(run->context, first);
    const emfit_error error = emfit_predict(run->plan);
    progress_end();
    check(run, error);
    for (size_t problem = first; problem < first + count; problem++)
        if (!has_parameters(job, problem))
            outcomes->status[problem] = STATUS_NO_PARAMETERS;
    write_predictions(writer, outcomes, first, count);
}

/* A mapped array may be larger than memory, so it goes in slices. A table is already held whole. */
static fit_results predict_all(const fit_job *job, const output_file *output, name_list features) {
    const invocation *run = job->run;
    const size_t total = job->problems.problem_count;
    const size_t most = job->problems.ids ? total : SLICE_ROWS / job->problems.common_rows + 1;
    fit_results outcomes = {total, .status = lasting_zeros(total, sizeof(int32_t)),
                            .reason = lasting_zeros(total, sizeof(int32_t)),
                            .reason_feature = lasting_zeros(total, sizeof(int32_t))};
    prediction_writer writer = {job, features, .table = table_writer_open(output)};
    progress_configure(shows_bar_beside(run, output) ? "Predicting" : NULL, total);
    for (size_t first = 0; first < total; first += most) {
        predict_slice(job, &outcomes, &writer, first, total - first < most ? total - first : most);
        outcomes.device = lasting_copy(emfit_plan_device(run->plan));
        /* Left to choose, a short last slice might go to another device. */
        if (most < total)
            check(run, emfit_context_set(run->context, "device", outcomes.device));
    }
    table_writer_finish(writer.table);
    return outcomes;
}

exit_code run_predict(arguments given) {
    parameter_file result = result_read(given.result);
    invocation run = inherit_invocation(given, &result);
    const run_outputs outputs = open_outputs(&run);
    invocation_read_arrays(&run);
    fit_job job = {.run = &run};
    load_problems(&job, &result);
    const name_list features = fitted_features(&result);
    parameter_file_close(&result);

    const fit_results outcomes = predict_all(&job, outputs.results, features);
    if (outputs.record)
        write_record(outputs.record, &run,
                     (run_facts){describe_plan(&run), outcomes.device, (int64_t)outcomes.count,
                                 job.problems.columns});
    output_commit_all();
    if (!is_quiet(&run)) {
        print_summary(&job, &outcomes);
        output_report_all();
    }
    batch_free(&job.problems);
    invocation_close(&run);
    return EXIT_RAN;
}
