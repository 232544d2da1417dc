#include "record.h"

#include "file_format.h"
#include "hdf5/hdf5_files.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Raise it only when a reader of the old form would misread the new. */
enum { FORMAT_VERSION = 1 };

/* JSON holds only UTF-8, so other bytes in a name become question marks. */
static json_t *text_value(const char *text) {
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = lasting_copy(text);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(ascii);
}

static json_t *list_value(name_list names) {
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(list, text_value(names.items[i]));
    return list;
}

static json_t *option_value(const invocation *run, const option *each) {
    /* A fit's start file has no inline form. */
    if (run->given.call == EMFIT_FOR_FIT && run->start_file && strcmp(each->name, "start") == 0)
        return text_value(run->start_file);
    if (each->library)
        return text_value(emfit_plan_get(run->plan, each->name));
    const char *value = given_setting(&run->given, each->name);
    return each->placeholder ? text_value(value) : json_boolean(value);
}

static json_t *options_value(const invocation *run) {
    json_t *options = json_object();
    const option *each = NULL;
    for (size_t i = 0; (each = option_at(i)); i++)
        if (i != OPTION_HELP && i != OPTION_RESUME &&
            option_suits(each, run->given.call, run->given.model))
            json_object_set_new(options, each->name, option_value(run, each));
    return options;
}

/* The way from the record's folder to a file, which holds wherever a later command runs and when
 * the two move together. NULL for a pipe. */
static const char *path_from(const output_file *record, const char *operand) {
    const char *path = file_of_operand(operand);
    struct stat file;
    char target[PATH_MAX];
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        !realpath(path, target))
        return NULL;
    const char *origin = record->target ? record->target : "/";
    origin += strspn(origin, "/") - 1;
    size_t shared = 0;
    for (size_t i = 0; origin[i] && origin[i] == target[i]; i++)
        shared = origin[i] == '/' ? i + 1 : shared;
    const char *way = lasting_copy(target + shared);
    for (const char *at = strchr(origin + shared, '/'); at; at = strchr(at + 1, '/'))
        way = lasting_text("../%s", way);
    return lasting_text("%s%s", way, operand + strlen(path));
}

static json_t *arrays_value(const output_file *record, const invocation *run) {
    json_t *arrays = json_object();
    for (size_t i = 0; i < run->array_count; i++) {
        const model_array *array = &run->arrays[i];
        json_t *shape = json_array();
        for (int axis = 0; axis < array->view.rank; axis++)
            json_array_append_new(shape, json_integer(array->view.shape[axis]));
        json_t *file = text_value(array->is_file ? path_from(record, array->given) : NULL);
        json_object_set_new(arrays, array->info->name,
                            json_pack("{so so sb}", "file", file, "shape", shape, "per_problem",
                                      is_per_problem(array)));
    }
    return arrays;
}

static void write_json(const output_file *output, const json_t *record) {
    const bool failed = json_dumpf(record, output->stream, JSON_INDENT(2)) != 0;
    fputc('\n', output->stream);
    output_check(output);
    if (failed)
        fail(EXIT_FAILED, "out of memory");
}

void write_record(const output_file *output, const invocation *run, run_facts facts) {
    const json_int_t seed = (json_int_t)strtod(emfit_plan_get(run->plan, "seed"), NULL);
    const name_list inputs =
        run->given.call == EMFIT_FOR_FIT ? run->given.files : invocation_inputs(run);
    json_t *record = json_object();
    const bool failed =
        json_object_set_new(record, "format_version", json_integer(FORMAT_VERSION)) ||
        json_object_set_new(record, "emfit_version", text_value(emfit_version())) ||
        json_object_set_new(record, "command", text_value(command_name(run->given.call))) ||
        json_object_set_new(record, "model", text_value(facts.model)) ||
        json_object_set_new(record, "seed", json_integer(seed)) ||
        json_object_set_new(record, "device", text_value(facts.device)) ||
        json_object_set_new(record, "problems", json_integer(facts.problems)) ||
        json_object_set_new(record, "options", options_value(run)) ||
        json_object_set_new(record, "inputs", list_value(inputs)) ||
        json_object_set_new(record, "columns", list_value(facts.columns)) ||
        json_object_set_new(record, "arrays", arrays_value(output, run));
    if (failed)
        fail(EXIT_FAILED, "out of memory");
    if (format_of(output->name) == FORMAT_HDF5)
        hdf5_write_record(output, record);
    else
        write_json(output, record);
    json_decref(record);
}
