/* CSV and JSON Lines. A row is put together in memory, and goes to the stream in one call. */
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

static char *room_for(text_table *table, size_t bytes) {
    text_buffer *line = &table->line;
    if (table->length + bytes > line->capacity)
        line->text = reserve(line->text, &line->capacity, table->length + bytes, 1);
    return line->text + table->length;
}

static inline void append_bytes(text_table *table, const char *bytes, size_t count) {
    memcpy(room_for(table, count + 1), bytes, count);
    table->length += count;
}

static inline void append(text_table *table, const char *text) {
    append_bytes(table, text, strlen(text));
}

static void append_number(text_table *table, double value) {
    table->length += number_format(value, room_for(table, NUMBER_TEXT_SIZE));
}

static void end_line(text_table *table, const char *ending) {
    append(table, ending);
    if (fwrite_unlocked(table->line.text, 1, table->length, table->output->stream) < table->length)
        output_check(table->output);
    table->length = 0;
}

static text_table *open_table(const output_file *output, const table_column *columns) {
    text_table *table = allocate_zeros(1, sizeof *table);
    *table = (text_table){.output = output, .columns = columns};
    return table;
}

static void finish(void *state) {
    text_table *table = state;
    output_check(table->output);
    free(table->line.text);
    free(table->keys);
    free(table->key_starts);
    free(table);
}

/* ---- CSV ---- */

static void csv_text(void *state, size_t column, const char *text) {
    text_table *table = state;
    /* Some spreadsheets also cut at semicolons and tabs. */
    const bool is_quoted = strpbrk(text, ",\"\r\n;\t") != NULL;
    if (column > 0)
        append(table, ",");
    if (is_quoted)
        append(table, "\"");
    if (needs_guard(text))
        append(table, "'");
    for (const char *quote = NULL; is_quoted && (quote = strchr(text, '"')); text = quote + 1) {
        append_bytes(table, text, (size_t)(quote - text));
        append(table, "\"\"");
    }
    append(table, text);
    if (is_quoted)
        append(table, "\"");
}

static void csv_number(void *state, size_t column, double real, double imaginary) {
    text_table *table = state;
    if (column > 0)
        append(table, ",");
    if (isnan(real))
        return;
    if (table->columns[column].kind != COLUMN_COMPLEX) {
        append_number(table, real);
        return;
    }
    /* Without the brackets, a spreadsheet would take -1+2j for a formula. */
    append(table, "(");
    append_number(table, real);
    append(table, signbit(imaginary) ? "" : "+");
    append_number(table, imaginary);
    append(table, "j)");
}

static void csv_end_row(void *state) {
    end_line(state, "\n");
}

static void *csv_begin(const output_file *output, const table_column *columns, size_t count) {
    text_table *table = open_table(output, columns);
    for (size_t i = 0; i < count; i++)
        csv_text(table, i, columns[i].name);
    csv_end_row(table);
    return table;
}

const table_encoder CSV_ENCODER = {csv_begin, csv_text, csv_number, csv_end_row, finish};

/* ---- JSON Lines ---- */

/* Of the UTF-8 character of two to four bytes that begins the text; 0 if there is none. */
static size_t character_length(const unsigned char *text) {
    const unsigned char lead = text[0];
    const size_t length = lead > 0xF4    ? 0
                          : lead >= 0xF0 ? 4
                          : lead >= 0xE0 ? 3
                          : lead >= 0xC2 ? 2
                                         : 0;
    /* These bounds leave out overlong forms, surrogates and whatever lies past U+10FFFF. */
    const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++)
        if (text[i] < (i == 1 ? low : 0x80) || text[i] > (i == 1 ? high : 0xBF))
            return 0;
    return length;
}

static void append_json_string(text_table *table, const char *text) {
    static const char ESCAPE[] = "\\udcff";
    char *const start = room_for(table, (strlen(text) + 1) * sizeof ESCAPE), *end = start;
    *end++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = *at >= 0x80 ? character_length(at) : *at >= ' ';
        if (*at == '"' || *at == '\\')
            *end++ = '\\';
        /* A stray byte becomes a lone surrogate, as in Python's surrogateescape, so none is lost.
         */
        if (length == 0) {
            end += snprintf(end, sizeof ESCAPE, "\\u%s%02x", *at < ' ' ? "00" : "dc", *at);
            at++;
        }
        while (length-- > 0)
            *end++ = (char)*at++;
    }
    *end++ = '"';
    table->length += (size_t)(end - start);
}

static void append_key(text_table *table, size_t column) {
    const size_t *starts = table->key_starts + column;
    append_bytes(table, table->keys + starts[0], starts[1] - starts[0]);
}

static void json_text(void *state, size_t column, const char *text) {
    append_key(state, column);
    append_json_string(state, text);
}

/* JSON has no infinity. Python's float, JavaScript's Number and R's as.numeric read these texts. */
static void append_json_number(text_table *table, double value) {
    if (isfinite(value))
        append_number(table, value);
    else
        append(table, isnan(value) ? "null" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

static void json_number(void *state, size_t column, double real, double imaginary) {
    text_table *table = state;
    append_key(table, column);
    if (table->columns[column].kind != COLUMN_COMPLEX || isnan(real)) {
        append_json_number(table, real);
        return;
    }
    append(table, "[");
    append_json_number(table, real);
    append(table, ",");
    append_json_number(table, imaginary);
    append(table, "]");
}

static void json_end_row(void *state) {
    end_line(state, "}\n");
}

static void *json_begin(const output_file *output, const table_column *columns, size_t count) {
    text_table *table = open_table(output, columns);
    table->key_starts = allocate_zeros(count + 1, sizeof *table->key_starts);
    for (size_t i = 0; i < count; i++) {
        append(table, i == 0 ? "{" : ",");
        append_json_string(table, columns[i].name);
        append(table, ":");
        table->key_starts[i + 1] = table->length;
    }
    table->keys = table->line.text;
    table->line = (text_buffer){0};
    table->length = 0;
    return table;
}

const table_encoder JSON_LINES_ENCODER = {json_begin, json_text, json_number, json_end_row, finish};
