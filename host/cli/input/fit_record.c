#include "fit_record.h"

#include "file_format.h"
#include "hdf5/hdf5_files.h"

#include <jansson.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool holds_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool is_record_of(const json_t *record, const parameter_file *result) {
    const char *model = json_string_value(json_object_get(record, "model"));
    return model && (result->is_choice ? differ_only_in_choice(model, result->model_text)
                                       : strcmp(model, result->model_text) == 0);
}

fit_record fit_record_read(const char *path, const parameter_file *result) {
    char place[PATH_MAX];
    const bool is_hdf5 = names_hdf5(path);
    if (strcmp(path, "-") == 0 ||
        !realpath(is_hdf5 ? file_of_operand(path) : lasting_text("%s.json", path), place))
        return (fit_record){0};
    fit_record record = {.content =
                             is_hdf5 ? hdf5_read_record(path) : json_load_file(place, 0, NULL)};
    record.folder = lasting_copy(dirname(place));
    /* A record outlives its result when the shell writes another in its place. */
    if (!is_record_of(record.content, result))
        fit_record_free(&record);
    return record;
}

void fit_record_free(fit_record *record) {
    json_decref(record->content);
    *record = (fit_record){0};
}

bool recorded_as_data(const fit_record *record, const char *path) {
    const json_t *inputs = json_object_get(record->content, "inputs");
    for (size_t i = 0; strcmp(path, "-") != 0 && i < json_array_size(inputs); i++)
        if (holds_text(json_array_get(inputs, i), path))
            return true;
    return false;
}

const char *recorded_option(const fit_record *record, const char *name) {
    const json_t *value = json_object_get(json_object_get(record->content, "options"), name);
    if (json_is_string(value))
        return lasting_copy(json_string_value(value));
    return json_is_true(value) ? "" : NULL;
}

const char *recorded_file(const fit_record *record, const char *input) {
    const json_t *array = json_object_get(json_object_get(record->content, "arrays"), input);
    const char *file = json_string_value(json_object_get(array, "file"));
    return file && json_is_false(json_object_get(array, "per_problem"))
               ? lasting_text("%s/%s", record->folder, file)
               : NULL;
}
