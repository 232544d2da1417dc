#include "parameter_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_model(parameter_file *file, const char *model) {
    const int64_t column = table_find(&file->data, "model");
    char room[NUMBER_TEXT_SIZE];
    file->model_text =
        lasting_copy(column < 0 ? "" : table_text(&file->data, 0, (size_t)column, room));
    const name_list words = split_escaped(file->model_text, ' ');
    file->model_name = words.items[0];
    if (!model || strcmp(file->model_name, model) == 0)
        file->model = (name_list){words.items + 1, words.count - 1};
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

void adopt_components(const invocation *run, const parameter_file *file) {
    long components = 0;
    for (size_t column = 0; column < file->data.column_count; column++) {
        const long component = component_in(table_heading(&file->data, column));
        components = component > components ? component : components;
    }
    if (components > 0 && !given_setting(&run->given, "k") && emfit_plan_get(run->plan, "k"))
        invocation_set(run, "k", lasting_text("%ld", components));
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

int64_t *match_columns(const invocation *run, const parameter_set *set, parameter_file *file) {
    table *data = &file->data;
    int64_t *places = allocate_zeros(set->column_count, sizeof *places);
    size_t *used = allocate_zeros(set->column_count, sizeof *used), used_count = 0;
    bool *is_known = allocate_zeros(data->column_count, sizeof *is_known);
    for (size_t i = 0; i < set->column_count; i++) {
        const int64_t place = table_find(data, set->columns[i].name);
        places[i] = set->columns[i].derived ? NAME_ABSENT : place;
        if (place >= 0)
            is_known[place] = true;
        if (places[i] >= 0)
            used[used_count++] = (size_t)place;
    }
    for (size_t column = 0; column < data->column_count; column++) {
        const char *name = table_heading(data, column);
        if (!is_known[column] && component_in(name))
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
