#include "file_format.h"
#include "hdf5/hdf5_files.h"
#include "stored_text.h"

#include <string.h>
#include <sys/stat.h>

void stored_text_rewind(stored_text *text) {
    const char *name = text->whole.name ? text->whole.name : text->rest.name;
    source_close(&text->rest);
    text->rest = text->whole.name
                     ? (source){name, .bytes = text->whole.bytes, .size = text->whole.size}
                     : source_begin(name);
}

void stored_text_close(stored_text *text) {
    source_close(&text->rest);
    source_close(&text->whole);
}

static stored_text open_text(const char *path) {
    struct stat file;
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        return (stored_text){.rest = source_begin(path)};
    stored_text text = {.whole = source_open(path)};
    stored_text_rewind(&text);
    return text;
}

stored_table stored_table_open(const char *flag, const char *path) {
    if (names_hdf5(path))
        return stored_hdf5_open(flag, path);
    const stored_text text = open_text(path);
    const source *opening = &text.rest;
    if (source_is_array(opening))
        fail(EXIT_USAGE, "%s: %s is an array, but must be a table like a result", flag,
             opening->name);
    const size_t mark = source_mark_bytes(opening);
    return opening->size > mark && opening->bytes[mark] == '{' ? stored_json_open(text)
                                                               : stored_csv_open(text);
}
