/* CSV and JSON Lines. A row is put together in memory, and goes to the stream in one call. */
#include "json_text.h"
#include "number.h"
#include "spreadsheet.h"
#include "table_encoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const output_file *output;
    const table_column *columns;
    text_buffer line;
    size_t length;
    /* JSON's `,"name":` for each column, one after another. */
    char *keys;
    size_t *key_starts;
} text_table;

static char *room_for(text_table *out, size_t bytes) {
    text_buffer *line = &out->line;
    if (out->length + bytes > line->capacity)
        line->text = reserve(line->text, &line->capacity, out->length + bytes, 1);
    return line->text + out->length;
}

static inline void append_bytes(text_table *out, const char *bytes, size_t count) {
    memcpy(room_for(out, count + 1), bytes, count);
    out->length += count;
}

static inline void append(text_table *out, const char *text) {
    append_bytes(out, text, strlen(text));
}

static void append_number(text_table *out, double value) {
    out->length += number_format(value, room_for(out, NUMBER_TEXT_SIZE));
}

static void end_line(text_table *out, const char *ending) {
    append(out, ending);
    if (fwrite_unlocked(out->line.text, 1, out->length, out->output->stream) < out->length)
        output_check(out->output);
    out->length = 0;
}

static text_table *open_table(const output_file *output, const table_column *columns) {
    text_table *out = allocate_zeros(1, sizeof *out);
    *out = (text_table){.output = output, .columns = columns};
    return out;
}

static void finish(void *state) {
    text_table *out = state;
    output_check(out->output);
    free(out->line.text);
    free(out->keys);
    free(out->key_starts);
    free(out);
}

/* ---- CSV ---- */

static void csv_text(void *state, size_t column, const char *text) {
    text_table *out = state;
    /* Some spreadsheets also cut at semicolons and tabs. */
    const bool is_quoted = strpbrk(text, ",\"\r\n;\t") != NULL;
    if (column > 0)
        append(out, ",");
    if (is_quoted)
        append(out, "\"");
    if (needs_guard(text))
        append(out, "'");
    for (const char *quote = NULL; is_quoted && (quote = strchr(text, '"')); text = quote + 1) {
        append_bytes(out, text, (size_t)(quote - text));
        append(out, "\"\"");
    }
    append(out, text);
    if (is_quoted)
        append(out, "\"");
}

static void csv_number(void *state, size_t column, double real, double imaginary) {
    text_table *out = state;
    if (column > 0)
        append(out, ",");
    if (isnan(real))
        return;
    if (out->columns[column].kind != COLUMN_COMPLEX) {
        append_number(out, real);
        return;
    }
    /* Without the brackets, a spreadsheet would take -1+2j for a formula. */
    append(out, "(");
    append_number(out, real);
    append(out, signbit(imaginary) ? "" : "+");
    append_number(out, imaginary);
    append(out, "j)");
}

static void csv_end_row(void *state) {
    end_line(state, "\n");
}

static void *csv_begin(const output_file *output, const table_column *columns, size_t count) {
    text_table *out = open_table(output, columns);
    for (size_t i = 0; i < count; i++)
        csv_text(out, i, columns[i].name);
    csv_end_row(out);
    return out;
}

const table_encoder CSV_ENCODER = {csv_begin, csv_text, csv_number, csv_end_row, finish};

/* ---- JSON Lines ---- */

static void append_json_string(text_table *out, const char *text) {
    static const char ESCAPE[] = "\\uefff";
    char *const start = room_for(out, (strlen(text) + 1) * sizeof ESCAPE), *end = start;
    *end++ = '"';
    for (const char *at = text; *at;) {
        const unsigned char byte = (unsigned char)*at;
        size_t length = byte < 0x80 ? byte >= ' ' : stands_for_byte(at) ? 0 : utf8_length(at);
        if (byte == '"' || byte == '\\')
            *end++ = '\\';
        if (length == 0) {
            end +=
                snprintf(end, sizeof ESCAPE, "\\u%04x", byte < ' ' ? byte : STRAY_BYTE_BASE + byte);
            at++;
        }
        while (length-- > 0)
            *end++ = *at++;
    }
    *end++ = '"';
    out->length += (size_t)(end - start);
}

static void append_key(text_table *out, size_t column) {
    const size_t *starts = out->key_starts + column;
    append_bytes(out, out->keys + starts[0], starts[1] - starts[0]);
}

static void json_text(void *state, size_t column, const char *text) {
    append_key(state, column);
    append_json_string(state, text);
}

/* JSON has no infinity. Python's float, JavaScript's Number and R's as.numeric read these texts. */
static void append_json_number(text_table *out, double value) {
    if (isfinite(value))
        append_number(out, value);
    else
        append(out, isnan(value) ? "null" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

static void json_number(void *state, size_t column, double real, double imaginary) {
    text_table *out = state;
    append_key(out, column);
    if (out->columns[column].kind != COLUMN_COMPLEX || isnan(real)) {
        append_json_number(out, real);
        return;
    }
    append(out, "[");
    append_json_number(out, real);
    append(out, ",");
    append_json_number(out, imaginary);
    append(out, "]");
}

static void json_end_row(void *state) {
    end_line(state, "}\n");
}

static void *json_begin(const output_file *output, const table_column *columns, size_t count) {
    text_table *out = open_table(output, columns);
    out->key_starts = allocate_zeros(count + 1, sizeof *out->key_starts);
    for (size_t i = 0; i < count; i++) {
        append(out, i == 0 ? "{" : ",");
        append_json_string(out, columns[i].name);
        append(out, ":");
        out->key_starts[i + 1] = out->length;
    }
    out->keys = out->line.text;
    out->line = (text_buffer){0};
    out->length = 0;
    return out;
}

const table_encoder JSON_LINES_ENCODER = {json_begin, json_text, json_number, json_end_row, finish};
