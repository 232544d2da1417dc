#include "record.h"

#include <jansson.h>
#include <stdlib.h>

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

static json_t *options_value(const fit_job *job) {
    json_t *options = json_object();
    const emfit_option_info *option = NULL;
    for (int i = 0; (option = emfit_option_at(job->given.model, i)); i++)
        json_object_set_new(options, option->name,
                            text_value(emfit_plan_get(job->plan, option->name)));
    if (job->start_file)
        json_object_set_new(options, "start", text_value(job->start_file));
    for (int i = 0; i < OPTION_HELP; i++) {
        const char *value = job->given.own[i];
        json_object_set_new(options, own_options[i].name,
                            own_options[i].placeholder ? text_value(value) : json_boolean(value));
    }
    return options;
}

void write_record(const output_file *output, const fit_job *job, const fit_results *results) {
    const json_int_t seed = (json_int_t)strtod(emfit_plan_get(job->plan, "seed"), NULL);
    json_t *record = json_object();
    const bool failed =
        json_object_set_new(record, "format_version", json_integer(FORMAT_VERSION)) ||
        json_object_set_new(record, "emfit_version", text_value(emfit_version())) ||
        json_object_set_new(record, "model", text_value(results->model)) ||
        json_object_set_new(record, "seed", json_integer(seed)) ||
        json_object_set_new(record, "device", text_value(results->device)) ||
        json_object_set_new(record, "problems", json_integer((json_int_t)results->count)) ||
        json_object_set_new(record, "options", options_value(job)) ||
        json_object_set_new(record, "inputs", list_value(job->given.files)) ||
        json_object_set_new(record, "columns", list_value(job->problems.columns)) ||
        json_dumpf(record, output->stream, JSON_INDENT(2));
    fputc('\n', output->stream);
    output_check(output);
    if (failed)
        fail(EXIT_FAILED, "out of memory");
    json_decref(record);
}
