/* A result in JSON Lines. The first line's keys are the columns. */
#include "json_text.h"
#include "number.h"
#include "stored_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { READ_BYTES = 1 << 16 };

typedef struct {
    stored_text text;
    int64_t line;
    json_t *row;
    name_list keys, columns; /* they differ where a name has stray bytes */
    bool *is_numeric;
    text_buffer room;
    char number[NUMBER_TEXT_SIZE];
} json_rows;

/* With its line end. 0 at the end of the file. */
static size_t next_line_bytes(source *file) {
    const char *end = NULL;
    while (!(end = memchr(file->bytes, '\n', file->size)) && file->rest)
        source_fill(file, 2 * file->size + READ_BYTES);
    return end ? (size_t)(end + 1 - file->bytes) : file->size;
}

static bool is_blank(const char *bytes, size_t size) {
    while (size > 0 && strchr(" \t\r\n", bytes[size - 1]))
        size--;
    return size == 0;
}

static void parse_row(json_rows *rows, size_t size) {
    const source *file = &rows->text.rest;
    json_error_t error;
    json_decref(rows->row);
    rows->row =
        json_loadb(file->bytes, size, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    if (!json_is_object(rows->row))
        fail(EXIT_USAGE, "%s, line %" PRId64 ": each line must be an object of JSON%s%s",
             file->name, rows->line, rows->row ? "" : "; ", rows->row ? "" : excerpt(error.text));
    size_t known = 0;
    for (size_t i = 0; i < rows->keys.count; i++)
        known += json_object_get(rows->row, rows->keys.items[i]) != NULL;
    if (rows->keys.items && known < json_object_size(rows->row))
        fail(EXIT_USAGE, "%s, line %" PRId64 ": it has a key that the first line lacks", file->name,
             rows->line);
}

static bool next_row(void *state) {
    json_rows *rows = state;
    source *file = &rows->text.rest;
    if (rows->line == 0)
        source_drop(file, source_mark_bytes(file));
    for (size_t size = 0; (size = next_line_bytes(file));) {
        const bool is_row = !is_blank(file->bytes, size);
        rows->line++;
        if (is_row)
            parse_row(rows, size);
        source_drop(file, size);
        if (is_row)
            return true;
    }
    return false;
}

static void rewind_rows(void *state) {
    json_rows *rows = state;
    stored_text_rewind(&rows->text);
    rows->line = 0;
}

static const char *text_in(void *state, size_t column) {
    json_rows *rows = state;
    const json_t *cell = json_object_get(rows->row, rows->keys.items[column]);
    if (json_is_string(cell))
        return with_stray_bytes(json_string_value(cell), &rows->room);
    if (!json_is_real(cell))
        return "";
    number_format(json_real_value(cell), rows->number);
    return rows->number;
}

static const char *place_of(void *state, size_t column) {
    const json_rows *rows = state;
    return lasting_text("%s, line %" PRId64 ", column %s", rows->text.rest.name, rows->line,
                        excerpt(rows->columns.items[column]));
}

static double number_in(void *state, size_t column) {
    const json_rows *rows = state;
    const json_t *cell = json_object_get(rows->row, rows->keys.items[column]);
    double value = json_real_value(cell);
    if (json_is_real(cell) ||
        (json_is_string(cell) && number_parse(json_string_value(cell), &value)))
        return value;
    if (cell && !json_is_null(cell) && rows->is_numeric[column])
        fail(EXIT_USAGE, "%s: it is not a number", place_of(state, column));
    return NAN;
}

static void require_numbers(void *state, const size_t *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((json_rows *)state)->is_numeric[columns[i]] = true;
}

static void close_rows(void *state) {
    json_rows *rows = state;
    stored_text_close(&rows->text);
    json_decref(rows->row);
    free(rows->room.text);
    free(rows);
}

stored_table stored_json_open(stored_text text) {
    static const table_decoder decoder = {next_row, rewind_rows,     text_in,   number_in,
                                          place_of, require_numbers, close_rows};
    json_rows *rows = allocate_zeros(1, sizeof *rows);
    rows->text = text;
    next_row(rows);
    const size_t count = json_object_size(rows->row);
    rows->keys = (name_list){lasting_zeros(count, sizeof(char *)), count};
    rows->columns = (name_list){lasting_zeros(count, sizeof(char *)), count};
    rows->is_numeric = lasting_zeros(count, sizeof(bool));
    void *at = json_object_iter(rows->row);
    for (size_t i = 0; i < count; i++, at = json_object_iter_next(rows->row, at)) {
        rows->keys.items[i] = lasting_copy(json_object_iter_key(at));
        rows->columns.items[i] = lasting_copy(with_stray_bytes(rows->keys.items[i], &rows->room));
    }
    rewind_rows(rows);
    return (stored_table){rows->text.rest.name, rows->columns, &decoder, rows};
}
