#include "fit.h"

#include "help.h"
#include "input/start.h"
#include "output/output_file.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/summary.h"
#include "output/trace.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    output_file *results;
    output_file *record, *trace; /* may be NULL */
} run_outputs;

static void create_plan(fit_job *job) {
    job->context = emfit_context_create();
    if (!job->context)
        fail(EXIT_FAILED, "out of memory");
    check(job->context, emfit_plan_create(job->context, job->given.model, &job->plan));
}

static bool names_start_file(const setting *each) {
    return strcmp(each->option->name, "start") == 0 &&
           (!strchr(each->value, '=') || access(each->value, F_OK) == 0);
}

static void apply_settings(fit_job *job) {
    for (size_t i = 0; i < job->given.setting_count; i++) {
        const setting *each = &job->given.settings[i];
        const char *name = each->option->name;
        if (each->value != given_setting(&job->given, name))
            continue; /* a later one overrides it */
        if (names_start_file(each))
            job->start_file = each->value;
        else if (each->option->scope == EMFIT_SCOPE_CONTEXT)
            check(job->context, emfit_context_set(job->context, name, each->value));
        else
            check(job->context, emfit_plan_set(job->plan, name, each->value));
    }
}

/* The data files and the start file. */
static name_list all_inputs(const fit_job *job) {
    const name_list files = job->given.files;
    name_list inputs = {lasting_zeros(files.count + 1, sizeof(char *)), files.count};
    memcpy(inputs.items, files.items, files.count * sizeof(char *));
    if (job->start_file)
        inputs.items[inputs.count++] = job->start_file;
    size_t stdin_uses = 0;
    for (size_t i = 0; i < inputs.count; i++)
        stdin_uses += strcmp(inputs.items[i], "-") == 0;
    if (stdin_uses > 1)
        fail(EXIT_USAGE, "standard input (-) can be read only once");
    return inputs;
}

static output_file *open_csv(const char *path, name_list inputs) {
    static const char *const other_formats[] = {
        ".h5",  ".hdf5", ".hdf", ".nc",  ".npy", ".npz", ".json", ".jsonl", ".ndjson", ".parquet",
        ".tsv", ".xlsx", ".xls", ".mat", ".gz",  ".bz2", ".xz",   ".zst",   ".zip"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < LENGTH(other_formats); i++)
        if (strcasecmp(ending, other_formats[i]) == 0)
            fail(EXIT_USAGE, "cannot write %s: emfit writes CSV, not %s; end the name in .csv",
                 path, ending);
    return output_open(path, inputs);
}

static run_outputs open_outputs(const fit_job *job) {
    const name_list inputs = all_inputs(job);
    const char *path = job->given.own[OPTION_OUTPUT], *trace = job->given.own[OPTION_TRACE];
    run_outputs outputs = {.results = open_csv(path ? path : "-", inputs)};
    if (outputs.results->temporary)
        outputs.record = output_open(lasting_text("%s.json", path), inputs);
    if (trace)
        outputs.trace = open_csv(trace, inputs);
    return outputs;
}

static void load_problems(fit_job *job) {
    const batch *problems = &job->problems;
    job->problems = batch_read(&job->given);
    check(job->context, batch_bind(problems, job->plan, 0, problems->problem_count));
    if (problems->features.count)
        check(job->context, emfit_plan_name_features(job->plan, problems->features.items,
                                                     (int64_t)problems->features.count));
    if (job->start_file)
        load_start_file(job);
    else
        job->parameters = describe_parameters(job->context, job->plan);
    batch_name_array_columns(&job->problems);
}

static exit_code fit_and_write(fit_job *job) {
    const double started = seconds_now();
    const bool quiet = job->given.own[OPTION_QUIET] != NULL;
    apply_settings(job);
    const run_outputs outputs = open_outputs(job);
    load_problems(job);

    progress_configure(quiet ? NULL : "Fitting", job->problems.problem_count);
    const fit_results results = fit_all(job);
    if (outputs.record)
        write_record(outputs.record, job, &results);
    write_results(outputs.results, job, &results);
    if (outputs.trace) {
        progress_configure(quiet ? NULL : "Tracing", job->problems.problem_count);
        write_trace(outputs.trace, job, &results);
    }
    output_commit_all();

    if (!quiet) {
        print_summary(job, &results, seconds_now() - started);
        output_report_all();
    }
    const size_t unconverged = results.count - count_status(&results, EMFIT_CONVERGED);
    if (unconverged == 0 || !job->given.own[OPTION_STRICT])
        return EXIT_RAN;
    fprintf(stderr, "emfit: %zu of %zu problem%s did not converge\n", unconverged, results.count,
            plural((int64_t)results.count));
    return EXIT_NOT_CONVERGED;
}

exit_code run_fit(int count, char **words) {
    fit_job job = {.given = parse_arguments(count, words)};
    const bool wants_help = job.given.own[OPTION_HELP] != NULL;
    if (!wants_help && job.given.files.count == 0)
        fail(EXIT_USAGE, "fit needs a model and a file, as in: emfit fit %s data.csv",
             emfit_model_at(0)->name);
    if (job.given.model)
        create_plan(&job);
    exit_code code = EXIT_RAN;
    if (wants_help)
        print_fit_help(job.given.model);
    else
        code = fit_and_write(&job);
    emfit_plan_destroy(job.plan);
    emfit_context_destroy(job.context);
    batch_free(&job.problems);
    return code;
}
