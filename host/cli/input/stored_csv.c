/* A result in CSV, perhaps as a spreadsheet saved it again. */
#include "spreadsheet.h"
#include "stored_table.h"
#include "table.h"

#include <stdlib.h>

typedef struct {
    table data;
    size_t rows_passed;
    char room[NUMBER_TEXT_SIZE];
} csv_rows;

static bool next_row(void *state) {
    csv_rows *rows = state;
    if (rows->rows_passed == rows->data.row_count)
        return false;
    rows->rows_passed++;
    return true;
}

static void rewind_rows(void *state) {
    ((csv_rows *)state)->rows_passed = 0;
}

static const char *text_in(void *state, size_t column) {
    csv_rows *rows = state;
    return unguard_formula(table_text(&rows->data, rows->rows_passed - 1, column, rows->room));
}

static double number_in(void *state, size_t column) {
    const csv_rows *rows = state;
    return table_number(&rows->data, rows->rows_passed - 1, column);
}

static const char *place_of(void *state, size_t column) {
    const csv_rows *rows = state;
    return table_place(&rows->data, rows->rows_passed - 1, column);
}

static void require_numbers(void *state, const size_t *columns, size_t count) {
    table_require_numbers(&((csv_rows *)state)->data, columns, count, "");
}

static void close_rows(void *state) {
    table_free(&((csv_rows *)state)->data);
    free(state);
}

stored_table stored_csv_open(const char *flag, const char *path) {
    static const table_decoder decoder = {next_row, rewind_rows,     text_in,   number_in,
                                          place_of, require_numbers, close_rows};
    source text = source_open(path);
    if (source_is_array(&text))
        fail(EXIT_USAGE, "%s: %s is an array, but must be a table like a result", flag, text.name);
    csv_rows *rows = allocate_zeros(1, sizeof *rows);
    rows->data = table_from_text(&text, (table_format){.decimal = DECIMAL_UNKNOWN});
    source_close(&text);
    const size_t count = rows->data.column_count;
    const name_list columns = {lasting_zeros(count, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++)
        columns.items[i] = table_name(&rows->data, i);
    return (stored_table){rows->data.file, columns, &decoder, rows};
}
