#include "table.h"

#include "array.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

table table_of_array(const array_source *array) {
    const name_list names = array->column_names;
    if (array->column_count > COLUMN_LIMIT)
        fail(EXIT_USAGE, "%s has %zu columns, which is past the limit of %d%s", array->name,
             array->column_count, COLUMN_LIMIT,
             array->rank == 2 ? "; if each row is a problem, give --rows and name no columns" : "");
    table data = {array->name, .layout.header.width = names.count,
                  .headings = allocate_zeros(names.count, sizeof(char *)),
                  .column_count = array->column_count,
                  .columns = allocate_zeros(array->column_count, sizeof(column_content))};
    for (size_t column = 0; column < names.count; column++)
        data.headings[column] = copy_text(names.items[column]);
    for (size_t column = 0; column < data.column_count; column++) {
        const bool is_spare = column + array->spare_columns >= data.column_count;
        data.columns[column] = (column_content){
            array->row_count, .is_complex = type_is_complex(array->type) && !is_spare,
            .is_spare = is_spare};
    }
    return data;
}

void table_load_rows(table *data, array_source *array, size_t first, size_t count) {
    const size_t cells = count * data->column_count;
    const emfit_array stored = {.type = (int32_t)array->type,
                                .data = allocate_zeros(cells, type_bytes(array->type))};
    if (count > 0)
        array->read_rows(array, first, count, stored.data);
    free(data->cells.numbers);
    free(data->imaginary);
    data->cells.numbers = allocate_zeros(cells, sizeof(double));
    data->imaginary = array_is_complex(&stored) ? allocate_zeros(cells, sizeof(double)) : NULL;
    for (size_t i = 0; i < cells; i++) {
        data->cells.numbers[i] = array_element(&stored, (int64_t)i, 0);
        if (data->imaginary)
            data->imaginary[i] = array_element(&stored, (int64_t)i, 1);
    }
    free(stored.data);
    data->rows_above = first;
    data->row_count = count;
}

void table_free(table *data) {
    grid_free(&data->cells);
    free(data->imaginary);
    for (size_t column = 0; column < data->layout.header.width; column++)
        free(data->headings[column]);
    free(data->headings);
    for (size_t column = 0; data->columns && column < data->column_count; column++) {
        free(data->columns[column].first_text.text);
        free(data->columns[column].first_comma.text);
        free(data->columns[column].first_point.text);
    }
    free(data->columns);
    name_index_free(&data->exact_names);
    name_index_free(&data->loose_names);
}

const char *table_text(const table *data, size_t row, size_t column, char room[NUMBER_TEXT_SIZE]) {
    if (data->cells.text)
        return grid_cell(&data->cells, &data->cells.rows[row], column);
    number_format(table_number(data, row, column), room);
    return room;
}

const char *table_heading(const table *data, size_t column) {
    const size_t shift = data->layout.has_row_names;
    return column >= shift && column - shift < data->layout.header.width
               ? data->headings[column - shift]
               : "";
}

const char *table_name(const table *data, size_t column) {
    const char *heading = table_heading(data, column);
    return *heading ? lasting_copy(heading) : lasting_text("x%zu", column + 1);
}

const char *table_place_of_line(const table *data, int64_t line, size_t column) {
    return lasting_text("%s, %s %" PRId64 ", column %s", data->file,
                        data->cells.text ? "line" : "row", line, excerpt(table_name(data, column)));
}

const char *table_place(const table *data, size_t row, size_t column) {
    return table_place_of_line(data, table_line(data, row), column);
}

/* The caller frees it. */
static char *search_key(const char *name, bool ignores_case) {
    char *key = copy_text(name);
    for (char *at = key; ignores_case && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

static int64_t search(table *data, const char *name, bool ignores_case) {
    name_index *names = ignores_case ? &data->loose_names : &data->exact_names;
    const size_t unindexed = names->entries ? 0 : data->column_count;
    for (size_t column = 0; column < unindexed; column++) {
        char numbered[NUMBER_TEXT_SIZE];
        snprintf(numbered, sizeof numbered, "x%zu", column + 1);
        const char *heading = table_heading(data, column);
        char *key = search_key(*heading ? heading : numbered, ignores_case);
        name_index_add(names, key, column);
        free(key);
    }
    char *key = search_key(name, ignores_case);
    const int64_t found = name_index_find(names, key);
    free(key);
    return found;
}

int64_t table_find(table *data, const char *name) {
    int64_t found = search(data, name, false);
    if (found == NAME_ABSENT)
        found = search(data, name, true);
    if (found == NAME_REPEATED)
        fail(EXIT_USAGE, "%s has several columns named '%s'; rename them", data->file,
             excerpt(name));
    return found;
}

static _Noreturn void refuse_text(const table *data, size_t column, const char *advice) {
    const example *cell = &data->columns[column].first_text;
    if (cell->line == data->first_line && data->layout.header.width == 0)
        advice =
            "; give --header if this line holds the column names, or --skip N if it is a title";
    fail(EXIT_USAGE, "%s: '%s' is not a number%s", table_place_of_line(data, cell->line, column),
         excerpt(cell->text), advice);
}

typedef struct {
    example cell;
    size_t column;
} earliest;

static void keep_earlier(earliest *first, example cell, size_t column) {
    if (cell.line && (!first->cell.line || cell.line < first->cell.line))
        *first = (earliest){cell, column};
}

static const char *cite(const table *data, earliest first) {
    return lasting_text("%s: '%s'", table_place_of_line(data, first.cell.line, first.column),
                        excerpt(first.cell.text));
}

static void require_one_decimal_mark(const table *data, const size_t *columns, size_t count) {
    earliest point = {0}, comma = {0};
    bool is_certain = data->format.decimal == DECIMAL_COMMA;
    for (size_t i = 0; i < count; i++) {
        const column_content *content = &data->columns[columns[i]];
        keep_earlier(&point, content->first_point, columns[i]);
        keep_earlier(&comma, content->first_comma, columns[i]);
        is_certain |= content->has_decimal_comma;
    }
    if (point.cell.line && comma.cell.line)
        fail(EXIT_USAGE,
             "%s has a comma, but '%s' (%s) has a point; use one decimal mark, and no thousands "
             "separators",
             cite(data, comma), excerpt(point.cell.text),
             table_place_of_line(data, point.cell.line, point.column));
    if (point.cell.line && is_certain)
        fail(EXIT_USAGE, "%s has a point, but --decimal is comma", cite(data, point));
    if (comma.cell.line && !is_certain)
        fail(EXIT_USAGE,
             "%s: the comma in '%s' could mark decimals or thousands; give --decimal comma, or "
             "save the file without thousands separators",
             table_place_of_line(data, comma.cell.line, comma.column), comma.cell.text);
}

void table_require_numbers(const table *data, const size_t *columns, size_t count,
                           const char *advice) {
    for (size_t i = 0; i < count; i++)
        if (data->columns[columns[i]].texts > 0)
            refuse_text(data, columns[i], advice);
    require_one_decimal_mark(data, columns, count);
}
