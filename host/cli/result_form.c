#include "result_form.h"

#include "array.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const invocation *run;
    result_form form;
    size_t capacity;
} form_builder;

int find_field(const result_form *form, const char *name) {
    for (int i = 0; i < form->field_count; i++)
        if (strcmp(form->fields[i].name, name) == 0)
            return i;
    return NO_FIELD;
}

static int add_field(form_builder *builder, const char *name) {
    result_form *form = &builder->form;
    result_field field = {name, .shape.size = sizeof field.shape};
    check(builder->run, emfit_plan_describe(builder->run->plan, name, &field.shape));
    field.shape.type = EMFIT_FLOAT64;
    field.size = array_count(&field.shape, 1);
    form->fields =
        reserve(form->fields, &builder->capacity, (size_t)form->field_count + 1, sizeof field);
    form->fields[form->field_count] = field;
    return form->field_count++;
}

static field_list add_list(form_builder *builder, const char *prefix, name_list names) {
    const field_list list = {names, builder->form.field_count};
    for (size_t i = 0; i < names.count; i++)
        add_field(builder, lasting_text("%s%s", prefix, names.items[i]));
    return list;
}

/* A derived block has no companions. */
static int *add_blocks(form_builder *builder, const char *companion, bool is_wanted) {
    const parameter_set *set = builder->form.parameters;
    int *places = lasting_zeros(set->block_count, sizeof *places);
    for (size_t block = 0; block < set->block_count; block++)
        places[block] = NO_FIELD;
    for (size_t i = 0; is_wanted && i < set->column_count; i++) {
        const size_t block = set->columns[i].block;
        const char *name = set->blocks[block].name;
        if (places[block] == NO_FIELD && !(companion && set->columns[i].derived))
            places[block] =
                add_field(builder, companion ? lasting_text("%s_%s", companion, name) : name);
    }
    return places;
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

static void add_analyses(form_builder *builder, const fit_job *job) {
    const invocation *run = job->run;
    const char *const *own = run->given.own;
    result_form *form = &builder->form;
    name_list reports = plan_lines(run, "reports");
    if (job->starts.is_of_choice) /* even if all its rows agree */
        reports = with_name(reports, "k", 0);
    if (own[OPTION_SE])
        reports = with_name(reports, "se_status", reports.count);
    form->reports = add_list(builder, "", reports);
    for (int kind = 0; kind < COMPANION_COUNT; kind++)
        form->companions[kind] = add_blocks(
            builder, COMPANIONS[kind],
            kind == COMPANION_SE ? own[OPTION_SE] != NULL : !plan_has(run, "intervals", "none"));
    const bool has_choice = find_field(form, "k") != NO_FIELD || own[OPTION_CANDIDATES];
    form->candidate = has_choice ? add_field(builder, "candidate") : NO_FIELD;
    if (own[OPTION_CANDIDATES]) {
        form->table = add_list(builder, "candidate_", plan_lines(run, "candidate_reports"));
        add_field(builder, "candidate_reason");
        add_field(builder, "candidate_reason_feature");
    }
}

/* The error of the feature `dose` and the mean of the feature `dose_se` would have one name. */
static void require_distinct_names(const result_form *form) {
    const parameter_set *set = form->parameters;
    name_index names = {0};
    for (int kind = 0; kind < COMPANION_COUNT; kind++)
        for (size_t i = 0; i < set->column_count; i++)
            if (form->companions[kind][set->columns[i].block] != NO_FIELD)
                name_index_add(&names,
                               lasting_text("%s_%s", set->columns[i].name, COMPANIONS[kind]), i);
    for (size_t i = 0; names.entries && i < set->column_count; i++)
        if (name_index_find(&names, set->columns[i].name) != NAME_ABSENT)
            fail(EXIT_USAGE,
                 "the result would have two columns '%s'; rename that column of the data, or leave "
                 "it out with --columns",
                 excerpt(set->columns[i].name));
    name_index_free(&names);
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
    const input_facts *facts = job->facts;
    const column_request *request = &facts->request;
    if (emfit_plan_get(job->run->plan, "sampling"))
        text = lasting_text("%s sampling=%s", text, facts->is_complex ? "complex" : "real");
    if (request->by_rows)
        text = lasting_text("%s rows=yes", text);
    if (!request->by_rows || request->values.count)
        text = append_names(text, "columns", facts->columns);
    if (!request->by_rows || request->keys.count)
        text = append_names(text, "by", facts->keys);
    for (size_t i = 0; i < request->input_count; i++)
        text = append_names(text, request->inputs[i].info->name, facts->input_columns[i]);
    return append_arrays(text, job->run);
}

static void describe_models(const fit_job *job, result_form *form) {
    form->model = describe_model(job, describe_plan(job->run));
    form->candidates = plan_lines(job->run, "candidates");
    form->models = plan_lines(job->run, "candidates");
    for (size_t i = 0; i < form->models.count; i++)
        form->models.items[i] = describe_model(job, form->models.items[i]);
}

result_form describe_results(const fit_job *job) {
    static const char *const first_fields[] = {[FIELD_STATUS] = "status",
                                               [FIELD_REASON] = "reason",
                                               [FIELD_REASON_FEATURE] = "reason_feature",
                                               [FIELD_N] = "n",
                                               [FIELD_ITERATIONS] = "iterations",
                                               [FIELD_LOGLIK] = "loglik",
                                               [FIELD_BIC] = "bic",
                                               [FIELD_MISSING] = "missing"};
    const invocation *run = job->run;
    form_builder builder = {run, .form = {job->facts->problem_count, job->facts->first_index,
                                          .parameters = &job->parameters}};
    result_form *form = &builder.form;
    for (size_t i = 0; i < LENGTH(first_fields); i++)
        add_field(&builder, first_fields[i]);
    form->blocks = add_blocks(&builder, NULL, true);
    form->convergence_rate =
        run->given.own[OPTION_RATE] ? add_field(&builder, "convergence_rate") : NO_FIELD;
    add_analyses(&builder, job);
    require_distinct_names(form);
    if (run->given.own[OPTION_TRACE])
        form->trace_width =
            1 + (find_field(form, "objective") != NO_FIELD) + job->parameters.column_count;
    describe_models(job, form);
    form->se_statuses = plan_lines(run, "se_statuses");

    result_field *grown = form->fields;
    const size_t bytes = (size_t)form->field_count * sizeof *grown;
    form->fields = memcpy(lasting_zeros(bytes, 1), grown, bytes);
    free(grown);
    return *form;
}
