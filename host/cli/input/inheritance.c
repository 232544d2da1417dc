#include "inheritance.h"

#include "fit_record.h"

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
    if (!result.has_model)
        fail(EXIT_USAGE,
             "%s has no column 'model', so it is not a result of emfit fit. The result "
             "comes before the data",
             result.name);
    if (!is_model(result.model_name))
        fail(EXIT_USAGE, "%s: there is no model '%s'", result.first_model,
             excerpt(result.model_name));
    if (result.odd_model)
        fail(EXIT_USAGE, "%s: it differs from the first row's; predict with one model at a time",
             result.odd_model);
    return result;
}

static bool may_inherit(const invocation *run, const emfit_input_info *info) {
    const bool is_shown = run->given.own[OPTION_WITH_DATA] && info->kind == EMFIT_INPUT_ROW;
    return (info->calls & EMFIT_FOR_PREDICT || is_shown) && !given_setting(&run->given, info->name);
}

/* How the fit read its files says nothing about other files. */
static void inherit_reading(arguments *given, const fit_record *record) {
    for (size_t i = 0; i < given->files.count; i++)
        if (!recorded_as_data(record, given->files.items[i]))
            return;
    const bool settles_header = given->own[OPTION_HEADER] || given->own[OPTION_NO_HEADER];
    for (size_t i = 0; i < OWN_OPTION_COUNT; i++) {
        const char *value = recorded_option(record, option_at(i)->name);
        const bool is_settled =
            given->own[i] || (settles_header && (i == OPTION_HEADER || i == OPTION_NO_HEADER));
        if (value && !is_settled && (option_at(i)->topic == ABOUT_TABLES || i == OPTION_FIRST))
            store_option(given, i, value);
    }
}

/* The other options come with the parameters, as they do from a start. */
static void inherit_real_options(const invocation *run, const parameter_file *result) {
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(run->given.model, i)); i++) {
        const char *value = model_setting(result, info->name);
        if (value && info->type == EMFIT_OPTION_REAL && !given_setting(&run->given, info->name))
            invocation_set(run, info->name, value);
    }
}

static const char *inherited_file(const parameter_file *result, const fit_record *record,
                                  const char *name) {
    const char *path = recorded_file(record, name), *flag = option_spelling(name);
    if (!path)
        fail(EXIT_USAGE,
             "the fit had a file as %s; give it again, since there is no %s.json that names one "
             "for all problems",
             flag, result->name);
    if (access(file_of_operand(path), F_OK) != 0)
        fail(EXIT_USAGE, "the fit had %s %s, which is not there now; give %s", flag, path, flag);
    return path;
}

static void inherit_arrays(invocation *run, const parameter_file *result,
                           const fit_record *record) {
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++) {
        const char *value = model_setting(result, info->name);
        if (info->kind == EMFIT_INPUT_ROW || !may_inherit(run, info))
            continue;
        if (fitted_with_file(result, info->name))
            invocation_add_array(run, info, inherited_file(result, record, info->name), true);
        else if (value && is_inline_array(unescaped(value)))
            invocation_add_array(run, info, unescaped(value), false);
    }
}

invocation inherit_invocation(arguments given, const parameter_file *result) {
    fit_record record = fit_record_read(given.result, result);
    given.model = result->model_name;
    inherit_reading(&given, &record);
    invocation run = invocation_open(given);
    inherit_real_options(&run, result);
    inherit_arrays(&run, result, &record);
    fit_record_free(&record);
    return run;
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
