#include "outcomes.h"

#include "array.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const invocation *run;
    name_list bound;
    size_t capacity;
} binder;

static void *bind_output(binder *outputs, const char *name, emfit_type type) {
    const invocation *run = outputs->run;
    emfit_array array = {.size = sizeof array};
    check(run, emfit_plan_describe(run->plan, name, &array));
    array.type = type;
    array.data = lasting_zeros(array_count(&array, 0), array_element_bytes(&array));
    check(run, emfit_plan_output(run->plan, name, &array));
    name_list *bound = &outputs->bound;
    bound->items = reserve(bound->items, &outputs->capacity, bound->count + 1, sizeof name);
    bound->items[bound->count++] = name;
    return array.data;
}

static output_list bind_list(binder *outputs, const char *prefix, name_list names) {
    const output_list list = {names, lasting_zeros(names.count, sizeof(double *))};
    for (size_t i = 0; i < names.count; i++)
        list.values[i] =
            bind_output(outputs, lasting_text("%s%s", prefix, names.items[i]), EMFIT_FLOAT64);
    return list;
}

static double **bind_blocks(binder *outputs, const parameter_set *set, const char *companion) {
    double **blocks = lasting_zeros(set->block_count, sizeof *blocks);
    for (size_t i = 0; i < set->column_count; i++) {
        const size_t block = set->columns[i].block;
        const char *name = set->blocks[block].name;
        if (!blocks[block] && !(companion && set->columns[i].derived))
            blocks[block] = bind_output(
                outputs, companion ? lasting_text("%s_%s", companion, name) : name, EMFIT_FLOAT64);
    }
    return blocks;
}

static name_list with_name(name_list names, const char *name, size_t place) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return names;
    const name_list longer = {lasting_zeros(names.count + 1, sizeof name), names.count + 1};
    for (size_t i = 0; i < longer.count; i++)
        longer.items[i] = i == place ? name : names.items[i - (i > place)];
    return longer;
}

static void bind_analyses(binder *outputs, const fit_job *job, fit_results *results) {
    const invocation *run = job->run;
    const char *const *own = run->given.own;
    name_list reports = plan_lines(run, "reports");
    if (job->starts_from_choice) /* even if all its rows agree */
        reports = with_name(reports, "k", 0);
    if (own[OPTION_SE])
        reports = with_name(reports, "se_status", reports.count);
    results->reports = bind_list(outputs, "", reports);
    for (int kind = 0; kind < COMPANION_COUNT; kind++)
        if (kind == COMPANION_SE ? own[OPTION_SE] != NULL : !plan_has(run, "intervals", "none"))
            results->companions[kind] = bind_blocks(outputs, &job->parameters, COMPANIONS[kind]);
    if (find_output(&results->reports, "k") || own[OPTION_CANDIDATES])
        results->candidate = bind_output(outputs, "candidate", EMFIT_INT32);
    if (own[OPTION_CANDIDATES]) {
        results->table = bind_list(outputs, "candidate_", plan_lines(run, "candidate_reports"));
        results->table_reason = bind_output(outputs, "candidate_reason", EMFIT_INT32);
        results->table_reason_feature =
            bind_output(outputs, "candidate_reason_feature", EMFIT_INT32);
    }
}

/* The error of the feature `dose` and the mean of the feature `dose_se` would have one name. */
static void require_distinct_names(const parameter_set *set, const fit_results *results) {
    name_index names = {0};
    for (int kind = 0; kind < COMPANION_COUNT; kind++) {
        for (size_t i = 0; results->companions[kind] && i < set->column_count; i++)
            name_index_add(&names, lasting_text("%s_%s", set->columns[i].name, COMPANIONS[kind]),
                           i);
    }
    for (size_t i = 0; names.entries && i < set->column_count; i++)
        if (name_index_find(&names, set->columns[i].name) != NAME_ABSENT)
            fail(EXIT_USAGE,
                 "the result would have two columns '%s'; rename that column of the data, or leave "
                 "it out with --columns",
                 excerpt(set->columns[i].name));
    name_index_free(&names);
}

static bool has_missing(const fit_results *results) {
    for (size_t problem = 0; problem < results->count; problem++)
        if (results->missing[problem] > 0 && results->status[problem] != EMFIT_BAD_INPUT)
            return true;
    return false;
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

static const char *describe_model(const fit_job *job, const char *text) {
    const batch *problems = &job->problems;
    const column_request *request = &problems->request;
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
    const invocation *run = job->run;
    binder outputs = {.run = run};
    fit_results results = {
        .count = job->problems.problem_count,
        .status = bind_output(&outputs, "status", EMFIT_INT32),
        .reason = bind_output(&outputs, "reason", EMFIT_INT32),
        .reason_feature = bind_output(&outputs, "reason_feature", EMFIT_INT32),
        .iterations = bind_output(&outputs, "iterations", EMFIT_INT32),
        .n = bind_output(&outputs, "n", EMFIT_FLOAT64),
        .loglik = bind_output(&outputs, "loglik", EMFIT_FLOAT64),
        .bic = bind_output(&outputs, "bic", EMFIT_FLOAT64),
        .missing = bind_output(&outputs, "missing", EMFIT_FLOAT64),
        .blocks = bind_blocks(&outputs, &job->parameters, NULL),
        .models = plan_lines(run, "candidates"),
    };
    if (run->given.own[OPTION_RATE])
        results.convergence_rate = bind_output(&outputs, "convergence_rate", EMFIT_FLOAT64);
    bind_analyses(&outputs, job, &results);
    require_distinct_names(&job->parameters, &results);
    fit_problems(job, 0, results.count);
    for (size_t i = 0; i < outputs.bound.count; i++)
        check(run, emfit_plan_output(run->plan, outputs.bound.items[i], NULL));
    free(outputs.bound.items);

    results.missing = has_missing(&results) ? results.missing : NULL;
    results.device = lasting_copy(emfit_plan_device(run->plan));
    results.model = describe_model(job, describe_plan(run));
    for (size_t i = 0; i < results.models.count; i++)
        results.models.items[i] = describe_model(job, results.models.items[i]);
    return results;
}

const double *find_output(const output_list *list, const char *name) {
    for (size_t i = 0; i < list->names.count; i++)
        if (strcmp(list->names.items[i], name) == 0)
            return list->values[i];
    return NULL;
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
