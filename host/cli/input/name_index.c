/* A Jansson object is a hash table, and its unchecked calls take any bytes as a key. */
#include "name_index.h"

#include <jansson.h>

void name_index_add(name_index *index, const char *name, size_t value) {
    if (!index->entries)
        index->entries = json_object();
    const bool is_new = name_index_find(index, name) == NAME_ABSENT;
    json_t *entry = json_integer(is_new ? (json_int_t)value : NAME_REPEATED);
    if (json_object_set_new_nocheck(index->entries, name, entry) != 0)
        fail(EXIT_FAILED, "out of memory");
}

int64_t name_index_find(const name_index *index, const char *name) {
    const json_t *entry = json_object_get(index->entries, name);
    return entry ? json_integer_value(entry) : NAME_ABSENT;
}

void name_index_free(name_index *index) {
    json_decref(index->entries);
    index->entries = NULL;
}
