#include "inheritance.h"

#include "output/record.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool is_model(const char *name) {
    for (int i = 0; emfit_model_at(i); i++)
        if (strcmp(emfit_model_at(i)->name, name) == 0)
            return true;
    return false;
}

parameter_file result_read(const char *path) {
    if (is_model(path) && access(path, F_OK) != 0)
        fail(EXIT_USAGE, "predict takes a result in place of a model, as in: emfit predict "
                         "fits.csv data.csv");
    parameter_file result = parameter_file_read(NULL, "predict", path);
    table *data = &result.data;
    const int64_t column = table_find(data, "model");
    if (column < 0)
        fail(EXIT_USAGE,
             "%s has no column 'model', so it is not a result of emfit fit. The result "
             "comes before the data",
             data->file);
    if (!is_model(result.model_name))
        fail(EXIT_USAGE, "%s: there is no model '%s'", table_place(data, 0, (size_t)column),
             excerpt(result.model_name));
    for (size_t row = 1; row < data->row_count; row++) {
        char room[NUMBER_TEXT_SIZE];
        if (strcmp(table_text(data, row, (size_t)column, room), result.model_text) != 0)
            fail(EXIT_USAGE,
                 "%s: it differs from the first row's; predict with one model at a time",
                 table_place(data, row, (size_t)column));
    }
    return result;
}

static bool lists(name_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

static bool may_inherit(const invocation *run, const emfit_input_info *info) {
    const bool is_shown = run->given.own[OPTION_WITH_DATA] && info->kind == EMFIT_INPUT_ROW;
    return (info->calls & EMFIT_FOR_PREDICT || is_shown) && !given_setting(&run->given, info->name);
}

static const char *inherited_file(const invocation *run, const parameter_file *result,
                                  const char *name) {
    const char *path = recorded_file(run->given.result, result->model_text, name);
    const char *flag = option_spelling(name);
    if (!path)
        fail(EXIT_USAGE,
             "the fit had a file as %s; give it again, since %s.json does not name one "
             "that all problems share",
             flag, result->data.file);
    if (access(path, F_OK) != 0)
        fail(EXIT_USAGE, "the fit had %s %s, which is not there now; give %s", flag, path, flag);
    return path;
}

void inherit_model(invocation *run, const parameter_file *result) {
    /* The other options come with the parameters, as they do from a start. */
    const emfit_option_info *form = NULL;
    for (int i = 0; (form = emfit_option_at(run->given.model, i)); i++) {
        const char *value = model_setting(result, form->name);
        if (value && form->type == EMFIT_OPTION_REAL && !given_setting(&run->given, form->name))
            invocation_set(run, form->name, value);
    }
    const name_list files = split_joined(model_setting(result, "files"));
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++) {
        const char *value = model_setting(result, info->name);
        if (info->kind == EMFIT_INPUT_ROW || !may_inherit(run, info))
            continue;
        if (lists(files, info->name))
            invocation_add_array(run, info, inherited_file(run, result, info->name), true);
        else if (value && is_inline_array(unescaped(value)))
            invocation_add_array(run, info, unescaped(value), false);
    }
}

name_list fitted_features(const parameter_file *result) {
    const char *columns = model_setting(result, "columns");
    return columns && !model_setting(result, "rows") ? split_joined(columns) : numbered_names(1);
}

/* A column with a feature's name stands for that feature. The rest stand for the rest, in turn. */
static name_list in_order_of(name_list features, name_list chosen) {
    if (features.count != chosen.count)
        return chosen;
    name_list ordered = {lasting_zeros(chosen.count, sizeof(char *)), chosen.count};
    bool *is_placed = lasting_zeros(chosen.count, sizeof *is_placed);
    int (*const comparisons[])(const char *, const char *) = {strcmp, strcasecmp, NULL};
    for (size_t pass = 0; pass < LENGTH(comparisons); pass++)
        for (size_t i = 0; i < chosen.count; i++)
            for (size_t place = 0; !is_placed[i] && place < features.count; place++) {
                is_placed[i] = !ordered.items[place] &&
                               (!comparisons[pass] ||
                                comparisons[pass](chosen.items[i], features.items[place]) == 0);
                if (is_placed[i])
                    ordered.items[place] = chosen.items[i];
            }
    return ordered;
}

static void inherit_inputs(const invocation *run, const parameter_file *result,
                           column_request *request) {
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++) {
        const char *value = model_setting(result, info->name);
        if (!value || !may_inherit(run, info) || invocation_array(run, info->name))
            continue;
        if (!request->by_rows)
            request->inputs[request->input_count++] = (row_input){info, split_joined(value), true};
        else if (info->kind != EMFIT_INPUT_ROW)
            fail(EXIT_USAGE, "the fit took %s from columns, which --rows has not; give a file",
                 option_spelling(info->name));
    }
}

column_request inherit_columns(const invocation *run, const parameter_file *result) {
    column_request request = given_request(run);
    const bool was_by_rows = model_setting(result, "rows") != NULL;
    if (was_by_rows && !request.by_rows &&
        request.values.count + request.keys.count + request.input_count == 0)
        request.by_rows = request.inherits_rows = true;
    if (!request.by_rows)
        request.values = in_order_of(fitted_features(result), request.values);
    if (request.by_rows == was_by_rows) {
        request.inherits_values = !request.values.count;
        request.inherits_keys = !request.keys.count;
    }
    if (request.inherits_values)
        request.values = split_joined(model_setting(result, "columns"));
    if (request.inherits_keys)
        request.keys = split_joined(model_setting(result, "by"));
    inherit_inputs(run, result, &request);
    return request;
}
