#include "parameter_file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FORM[] = " covariance=";

/* Each form that a row has, once, as "full,diag". */
static const char *list_forms(const table *data, size_t column) {
    const char *forms = "";
    for (size_t row = 0; row < data->row_count; row++) {
        char room[NUMBER_TEXT_SIZE];
        const char *form = strstr(table_text(data, row, column, room), FORM);
        form = form ? form + strlen(FORM) : "";
        char word[NUMBER_TEXT_SIZE];
        snprintf(word, sizeof word, "%.*s", (int)strcspn(form, " "), form);
        if (!strstr(forms, word))
            forms = lasting_text("%s%s%s", forms, *forms ? "," : "", word);
    }
    return forms;
}

static void read_model(parameter_file *file, const char *model) {
    const int64_t column = table_find(&file->data, "model");
    char room[NUMBER_TEXT_SIZE];
    file->model_text =
        lasting_copy(column < 0 ? "" : table_text(&file->data, 0, (size_t)column, room));
    const name_list words = split_escaped(file->model_text, ' ');
    file->model_name = words.items[0];
    if (!model || strcmp(file->model_name, model) == 0)
        file->model = (name_list){words.items + 1, words.count - 1};
    file->is_choice = column >= 0 && table_find(&file->data, "k") >= 0;
    for (size_t i = 0; file->is_choice && i < file->model.count; i++)
        if (strncmp(file->model.items[i], FORM + 1, strlen(FORM + 1)) == 0)
            file->model.items[i] =
                lasting_text("%s%s", FORM + 1, list_forms(&file->data, (size_t)column));
}

parameter_file parameter_file_read(const char *model, const char *flag, const char *path) {
    if (model && strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        fail(EXIT_USAGE, "%s: '%s' is neither a file nor a list like \"NAME=1,2 NAME=3\"", flag,
             path);
    source text = source_open(path);
    if (source_is_array(&text))
        fail(EXIT_USAGE, "%s: %s is an array, but must be a table like a result", flag, text.name);
    parameter_file file = {
        flag, .data = table_from_text(&text, (table_format){.decimal = DECIMAL_UNKNOWN})};
    source_close(&text);
    if (file.data.row_count == 0)
        fail(EXIT_USAGE, "%s: %s has no rows", flag, file.data.file);
    read_model(&file, model);
    return file;
}

const char *model_setting(const parameter_file *file, const char *name) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < file->model.count; i++)
        if (strncmp(file->model.items[i], name, length) == 0 && file->model.items[i][length] == '=')
            return file->model.items[i] + length + 1;
    return NULL;
}

static const char *past_choice(const char *text) {
    while (strncmp(text, " k=", 3) == 0 || strncmp(text, FORM, strlen(FORM)) == 0)
        text += 1 + strcspn(text + 1, " ");
    return text;
}

bool differ_only_in_choice(const char *one, const char *other) {
    for (;; one++, other++) {
        one = past_choice(one);
        other = past_choice(other);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

name_list fitted_features(const parameter_file *result) {
    const char *columns = model_setting(result, "columns");
    return columns && !model_setting(result, "rows") ? split_joined(columns) : numbered_names(1);
}

bool fitted_with_file(const parameter_file *file, const char *input) {
    const name_list inputs = split_joined(model_setting(file, "files"));
    for (size_t i = 0; i < inputs.count; i++)
        if (strcmp(inputs.items[i], input) == 0)
            return true;
    return false;
}

bool fitted_complex(const parameter_file *file, bool otherwise) {
    const char *sampling = model_setting(file, "sampling");
    return sampling ? strcmp(sampling, "complex") == 0 : otherwise;
}

/* The 2 of "mean_2", "mean_2_cd4" and "transition_2_1"; 0 for a name of another form. */
static long component_in(const char *name) {
    const char *mark = strchr(name, '_');
    if (!mark || !isdigit((unsigned char)mark[1]))
        return 0;
    char *end = NULL;
    const long component = strtol(mark + 1, &end, 10);
    return *end == '\0' || *end == '_' ? component : 0;
}

static bool has_number(const table *data, size_t column) {
    for (size_t row = 0; row < data->row_count; row++)
        if (!isnan(table_number(data, row, column)))
            return true;
    return false;
}

/* 0 for a column that is only padding. */
static long component_held(const parameter_file *file, size_t column) {
    const long component = component_in(table_heading(&file->data, column));
    return component && file->is_choice && !has_number(&file->data, column) ? 0 : component;
}

static long fewest_chosen(parameter_file *file, long most) {
    const size_t column = (size_t)table_find(&file->data, "k");
    long fewest = most;
    for (size_t row = 0; row < file->data.row_count; row++) {
        const double k = table_number(&file->data, row, column);
        fewest = k < (double)fewest ? (long)fmax(k, 1) : fewest;
    }
    return fewest;
}

void adopt_components(const invocation *run, parameter_file *file) {
    long most = file->is_choice;
    for (size_t column = 0; column < file->data.column_count; column++) {
        const long component = component_held(file, column);
        most = component > most ? component : most;
    }
    if (most == 0 || given_setting(&run->given, "k") || !emfit_plan_get(run->plan, "k"))
        return;
    const long fewest = file->is_choice ? fewest_chosen(file, most) : most;
    invocation_set(run, "k",
                   fewest < most ? lasting_text("%ld..%ld", fewest, most)
                                 : lasting_text("%ld", most));
}

/* A real number, such as a limit, tells of the file's data and not of its parameters. */
static const char *form_setting(const parameter_file *file, const emfit_option_info *info) {
    const bool is_form = info->scope == EMFIT_SCOPE_PLAN && info->type != EMFIT_OPTION_REAL &&
                         strcmp(info->name, "k") != 0;
    return is_form ? model_setting(file, info->name) : NULL;
}

void adopt_form(const invocation *run, const parameter_file *file) {
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(run->given.model, i)); i++) {
        const char *value = form_setting(file, info),
                   *given = given_setting(&run->given, info->name);
        if (value && given && strcmp(value, given) != 0)
            return; /* the file's other options may have no use in that form */
    }
    for (int i = 0; (info = emfit_option_at(run->given.model, i)); i++)
        if (form_setting(file, info))
            invocation_set(run, info->name, form_setting(file, info));
}

static _Noreturn void refuse_columns(const invocation *run, const parameter_set *set,
                                     const parameter_file *file, const char *cause) {
    name_list names = {lasting_zeros(set->column_count, sizeof(char *)), 0};
    for (size_t i = 0; i < set->column_count; i++)
        if (!set->columns[i].derived)
            names.items[names.count++] = set->columns[i].name;
    fail(EXIT_USAGE, "%s: %s %s. The parameters of this model (%s) are %s", file->flag,
         file->data.file, cause, describe_plan(run), list_names(names));
}

/* The first parameter that the file lacks from a block that it has, or NULL. */
static const char *find_gap(const parameter_set *set, const int64_t *places) {
    bool *has_block = lasting_zeros(set->block_count, sizeof *has_block);
    for (size_t i = 0; i < set->column_count; i++)
        has_block[set->columns[i].block] |= places[i] >= 0;
    for (size_t i = 0; i < set->column_count; i++)
        if (places[i] < 0 && has_block[set->columns[i].block])
            return set->columns[i].name;
    return NULL;
}

/* A choice writes a simpler covariance out in the form of its columns. */
static int64_t find_parameter(parameter_file *file, const parameter_column *column) {
    table *data = &file->data;
    int64_t place = table_find(data, column->name);
    if (place >= 0 || !file->is_choice)
        return place;
    const name_list features = fitted_features(file);
    const char *name = column->name, *feature = features.items[column->offset % features.count];
    const char *others[] = {lasting_text("%s_%s", name, feature),
                            lasting_text("co%s_%s", name, feature),
                            lasting_text("co%s_%s_%s", name, feature, feature)};
    for (size_t i = 0; place < 0 && i < LENGTH(others); i++)
        place = table_find(data, others[i]);
    return place;
}

static bool is_companion(table *data, const char *name) {
    const char *mark = strrchr(name, '_');
    for (int kind = 0; mark && kind < COMPANION_COUNT; kind++)
        if (strcmp(mark + 1, COMPANIONS[kind]) == 0)
            return table_find(data, lasting_text("%.*s", (int)(mark - name), name)) >= 0;
    return false;
}

/* The padding of a choice may be in any column of the model's own components. */
static bool is_stray(parameter_file *file, size_t column, long components) {
    return component_held(file, column) > (file->is_choice ? components : 0) &&
           !is_companion(&file->data, table_heading(&file->data, column));
}

int64_t *match_columns(const invocation *run, const parameter_set *set, parameter_file *file) {
    table *data = &file->data;
    int64_t *places = allocate_zeros(set->column_count, sizeof *places);
    size_t *used = allocate_zeros(set->column_count, sizeof *used), used_count = 0;
    bool *is_known = allocate_zeros(data->column_count, sizeof *is_known);
    long components = 0;
    for (size_t i = 0; i < set->column_count; i++) {
        const int64_t place = find_parameter(file, &set->columns[i]);
        const long component = component_in(set->columns[i].name);
        components = component > components ? component : components;
        places[i] = set->columns[i].derived ? NAME_ABSENT : place;
        if (place >= 0)
            is_known[place] = true;
        if (places[i] >= 0)
            used[used_count++] = (size_t)place;
    }
    for (size_t column = 0; column < data->column_count; column++) {
        const char *name = table_heading(data, column);
        if (!is_known[column] && is_stray(file, column, components))
            refuse_columns(run, set, file,
                           lasting_text("has a column '%s' that fits no parameter", excerpt(name)));
    }
    if (used_count == 0)
        refuse_columns(run, set, file, "has no column of parameters");
    const char *gap = find_gap(set, places);
    if (gap)
        refuse_columns(run, set, file, lasting_text("lacks the column '%s'", excerpt(gap)));
    table_require_numbers(data, used, used_count, "");
    free(is_known);
    free(used);
    return places;
}
