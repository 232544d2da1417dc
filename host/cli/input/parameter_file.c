#include "parameter_file.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FORM[] = " covariance=";

void parameter_file_rewind(const parameter_file *file) {
    file->rows.decoder->rewind(file->rows.state);
}

bool parameter_file_next(const parameter_file *file) {
    return file->rows.decoder->next(file->rows.state);
}

static const char *text_in(const parameter_file *file, size_t column) {
    return file->rows.decoder->text(file->rows.state, column);
}

const char *parameter_id(const parameter_file *file) {
    return text_in(file, file->id_column);
}

double parameter_number(const parameter_file *file, size_t column) {
    return file->rows.decoder->number(file->rows.state, column);
}

const char *parameter_place(const parameter_file *file, size_t column) {
    return file->rows.decoder->place(file->rows.state, column);
}

static const char *in_lower_case(const char *name) {
    char *lower = lasting_copy(name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

int64_t parameter_file_find(const parameter_file *file, const char *name) {
    int64_t found = name_index_find(&file->exact_names, name);
    if (found == NAME_ABSENT)
        found = name_index_find(&file->loose_names, in_lower_case(name));
    if (found == NAME_REPEATED)
        fail(EXIT_USAGE, "%s has several columns named '%s'; rename them", file->name,
             excerpt(name));
    return found;
}

/* Adds the form in a text of `model` to a list such as "full,diag", unless it is there. */
static const char *with_form(const char *forms, const char *model) {
    const char *form = strstr(model, FORM);
    form = form ? form + strlen(FORM) : "";
    const size_t length = strcspn(form, " ");
    if (length == 0 || memmem(forms, strlen(forms), form, length))
        return forms;
    return lasting_text("%s%s%.*s", forms, *forms ? "," : "", (int)length, form);
}

static void survey_model(parameter_file *file, size_t column) {
    if (file->row_count == 0) {
        file->first_model = parameter_place(file, column);
        file->model_text = lasting_copy(text_in(file, column));
    }
    const char *text = text_in(file, column);
    if (!file->odd_model && strcmp(text, file->model_text) != 0 &&
        !(file->is_choice && differ_only_in_choice(text, file->model_text)))
        file->odd_model = parameter_place(file, column);
}

/* Returns the forms of covariance that the rows of a choice have. */
static const char *survey_rows(parameter_file *file) {
    const int64_t model = parameter_file_find(file, "model");
    const int64_t k = model < 0 ? NAME_ABSENT : parameter_file_find(file, "k");
    const size_t columns = file->rows.columns.count;
    const char *forms = "";
    file->has_model = model >= 0;
    file->is_choice = k >= 0;
    file->is_padding = memset(lasting_zeros(columns, sizeof(bool)), file->is_choice, columns);
    for (; parameter_file_next(file); file->row_count++) {
        if (file->has_model)
            survey_model(file, (size_t)model);
        if (!file->is_choice)
            continue;
        forms = with_form(forms, text_in(file, (size_t)model));
        file->fewest_chosen = fmin(file->fewest_chosen, parameter_number(file, (size_t)k));
        for (size_t i = 0; i < columns; i++)
            file->is_padding[i] = file->is_padding[i] && isnan(parameter_number(file, i));
    }
    parameter_file_rewind(file);
    return forms;
}

static void read_model(parameter_file *file, const char *model, const char *forms) {
    const name_list words = split_escaped(file->model_text, ' ');
    file->model_name = words.items[0];
    if (!model || strcmp(file->model_name, model) == 0)
        file->model = (name_list){words.items + 1, words.count - 1};
    for (size_t i = 0; file->is_choice && i < file->model.count; i++)
        if (strstr(file->model.items[i], FORM + 1) == file->model.items[i])
            file->model.items[i] = lasting_text("%s%s", FORM + 1, forms);
}

parameter_file parameter_file_read(const char *model, const char *flag, const char *path) {
    if (model && strcmp(path, "-") != 0 && access(file_of_operand(path), F_OK) != 0)
        fail(EXIT_USAGE, "%s: '%s' is neither a file nor a list like \"NAME=1,2 NAME=3\"", flag,
             path);
    parameter_file file = {flag, .model_text = "", .fewest_chosen = INFINITY,
                           .rows = stored_table_open(flag, path)};
    file.name = file.rows.name;
    for (size_t i = 0; i < file.rows.columns.count; i++) {
        name_index_add(&file.exact_names, file.rows.columns.items[i], i);
        name_index_add(&file.loose_names, in_lower_case(file.rows.columns.items[i]), i);
    }
    const char *forms = survey_rows(&file);
    if (file.row_count == 0)
        fail(EXIT_USAGE, "%s: %s has no rows", flag, file.name);
    const int64_t id = parameter_file_find(&file, "id");
    file.has_ids = id >= 0;
    file.id_column = (size_t)id;
    read_model(&file, model, forms);
    return file;
}

void parameter_file_close(parameter_file *file) {
    file->rows.decoder->close(file->rows.state);
    name_index_free(&file->exact_names);
    name_index_free(&file->loose_names);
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
