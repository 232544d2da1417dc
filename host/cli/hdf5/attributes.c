/* A run's record as the attributes of a file. Numbers, texts and lists of texts keep their types,
 * and anything deeper is a text of JSON. */
#include "objects.h"

#include <jansson.h>
#include <stdlib.h>

static void write_one_text(hid_t file, const char *name, const char *text) {
    if (!text)
        fail(EXIT_FAILED, "out of memory");
    const hid_t type = text_type(0);
    write_attribute(file, name, type, (const void *)&text);
    H5Tclose(type);
}

static void write_member(hid_t file, const char *name, const json_t *value) {
    if (json_is_integer(value)) {
        const int64_t number = json_integer_value(value);
        write_attribute(file, name, H5T_NATIVE_INT64, &number);
    } else if (json_is_string(value)) {
        write_one_text(file, name, json_string_value(value));
    } else if (json_is_array(value)) {
        const size_t count = json_array_size(value);
        const name_list names = {allocate_zeros(count, sizeof(char *)), count};
        for (size_t i = 0; i < count; i++)
            names.items[i] = json_string_value(json_array_get(value, i));
        write_names(file, name, names);
        free(names.items);
    } else if (json_is_object(value)) {
        char *text = json_dumps(value, 0);
        write_one_text(file, name, text);
        free(text);
    }
}

void hdf5_write_record(const output_file *output, json_t *record) {
    begin_writing(output);
    const hid_t file = reopen_output();
    for (void *at = json_object_iter(record); at; at = json_object_iter_next(record, at))
        write_member(file, json_object_iter_key(at), json_object_iter_value(at));
    must(H5Fclose(file));
    end_hdf5();
}

static const char *read_one_text(hid_t group, const char *name) {
    const name_list texts = read_names(group, name);
    return texts.count == 1 ? texts.items[0] : "";
}

json_t *hdf5_read_record(const char *path) {
    begin_reading(path);
    const hid_t group = open_named(path);
    const name_list names = read_names(group, "inputs");
    json_t *record = json_object(), *inputs = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(inputs, json_string(names.items[i]));
    json_object_set_new(record, "inputs", inputs);
    json_object_set_new(record, "model", json_string(read_one_text(group, "model")));
    json_object_set_new(record, "options", json_loads(read_one_text(group, "options"), 0, NULL));
    json_object_set_new(record, "arrays", json_loads(read_one_text(group, "arrays"), 0, NULL));
    H5Oclose(group);
    end_hdf5();
    return record;
}
