/* A result in CSV, perhaps as a spreadsheet saved it again. It is held a block of rows at a time.
 */
#include "spreadsheet.h"
#include "stored_text.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    stored_text text;
    table data;
    size_t rows_passed; /* in the block */
    size_t *numeric, numeric_count;
    char room[NUMBER_TEXT_SIZE];
} csv_rows;

static bool next_row(void *state) {
    csv_rows *rows = state;
    while (rows->rows_passed == rows->data.row_count) {
        if (!table_next(&rows->data, &rows->text.rest))
            return false;
        rows->rows_passed = 0;
        table_require_numbers(&rows->data, rows->numeric, rows->numeric_count, "");
    }
    rows->rows_passed++;
    return true;
}

static void begin_rows(csv_rows *rows) {
    rows->data = table_begin(&rows->text.rest, (table_format){.decimal = DECIMAL_UNKNOWN});
    rows->rows_passed = 0;
}

static void rewind_rows(void *state) {
    csv_rows *rows = state;
    const size_t columns = rows->data.column_count;
    table_free(&rows->data);
    stored_text_rewind(&rows->text);
    begin_rows(rows);
    if (rows->data.column_count != columns)
        fail(EXIT_USAGE, "%s changed while it was being read", rows->data.file);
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
    csv_rows *rows = state;
    free(rows->numeric);
    rows->numeric =
        memcpy(allocate_zeros(count, sizeof *columns), columns, count * sizeof *columns);
    rows->numeric_count = count;
    table_require_numbers(&rows->data, columns, count, "");
}

static void close_rows(void *state) {
    csv_rows *rows = state;
    table_free(&rows->data);
    stored_text_close(&rows->text);
    free(rows->numeric);
    free(rows);
}

stored_table stored_csv_open(stored_text text) {
    static const table_decoder decoder = {next_row, rewind_rows,     text_in,   number_in,
                                          place_of, require_numbers, close_rows};
    csv_rows *rows = allocate_zeros(1, sizeof *rows);
    rows->text = text;
    begin_rows(rows);
    const size_t count = rows->data.column_count;
    const name_list columns = {lasting_zeros(count, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++)
        columns.items[i] = table_name(&rows->data, i);
    return (stored_table){rows->data.file, columns, &decoder, rows};
}
