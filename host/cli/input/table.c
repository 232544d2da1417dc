#include "table.h"

#include "array.h"
#include "npy.h"
#include "separator.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Takes off a byte-order mark, and notes the first line "sep=;" that Excel understands. */
static text_span take_prologue(const source *file, table_format *format) {
    const size_t mark = source_mark_bytes(file);
    const text_span text = {file->bytes + mark, file->size - mark};
    if (text.size > 5 && memcmp(text.bytes, "sep=", 4) == 0 && strchr("\r\n", text.bytes[5])) {
        if (!format->separator)
            format->separator = text.bytes[4];
        if (!format->skipped_lines)
            format->skipped_lines = 1;
    }
    return text;
}

/* Returns the number of columns, and fails at a row that has more or fewer. */
static size_t measure_rows(const table *data) {
    const grid *cells = &data->cells;
    const bool has_header = data->layout.header.width > 0;
    if (!has_header && data->row_count == 0)
        return 0;
    const grid_row *model = has_header ? &data->layout.header : &cells->rows[0];
    const size_t least = grid_extent(cells, model) + data->layout.has_row_names;
    size_t most = model->width + data->layout.has_row_names;
    for (const grid_row *row = cells->rows; row != cells->rows + data->row_count; row++) {
        const size_t extent = grid_extent(cells, row);
        if (data->format.ragged)
            most = extent > most ? extent : most;
        else if (row->width < least || extent > most)
            fail(EXIT_USAGE,
                 "%s, line %" PRId64 ": the row that begins '%s' has %zu cell%s, but %s %" PRId64
                 " has %zu",
                 data->file, row->line, excerpt(grid_cell(cells, row, 0)), row->width,
                 plural((int64_t)row->width), has_header ? "the header on line" : "line",
                 model->line, least);
    }
    return most;
}

static cell_content read_table_cell(const table *data, const char *cell) {
    cell_content content = read_cell(&data->cells, cell);
    if (content.kind == CELL_COMMA_NUMBER && data->format.decimal == DECIMAL_POINT)
        content.kind = CELL_TEXT;
    return content;
}

static void convert_cell(table *data, size_t index, column_content *column) {
    const cell_content cell = read_table_cell(data, data->cells.cells[index]);
    data->numbers[index] = cell.value;
    column->numbers += cell.kind == CELL_NUMBER || cell.kind == CELL_COMMA_NUMBER;
    column->comma_numbers += cell.kind == CELL_COMMA_NUMBER;
    column->texts += cell.kind == CELL_TEXT;
    if (!cell.is_complex)
        return;
    if (!data->imaginary)
        data->imaginary = allocate_zeros(data->cells.cell_count, sizeof *data->imaginary);
    data->imaginary[index] = cell.imaginary;
    column->is_complex = true;
}

static void convert_cells(table *data) {
    data->numbers = allocate_zeros(data->cells.cell_count, sizeof *data->numbers);
    data->columns = allocate_zeros(data->column_count, sizeof *data->columns);
    for (size_t row = 0; row < data->row_count; row++) {
        const grid_row *at = &data->cells.rows[row];
        for (size_t column = 0; column < at->width && column < data->column_count; column++)
            convert_cell(data, at->first_cell + column, &data->columns[column]);
    }
}

table table_from_text(const source *file, table_format format) {
    const text_span text = take_prologue(file, &format);
    if (!format.separator)
        format.separator =
            find_separator(text, format.decimal == DECIMAL_COMMA, format.reads_complex);
    table data = {file->name, format,
                  .cells = grid_parse(text, format.separator, format.skipped_lines)};
    if (data.cells.error)
        fail(EXIT_USAGE, "%s, line %" PRId64 ": %s", data.file, data.cells.error_line,
             data.cells.error);
    data.cells.reads_complex = format.reads_complex;
    data.layout = take_layout(&data.cells, data.file, format.header);
    data.row_count = data.cells.row_count;
    data.column_count = measure_rows(&data);
    convert_cells(&data);
    return data;
}

table table_from_array(const char *file, const emfit_array *array) {
    table data = {file, .row_count = (size_t)(array->shape[0] * array->shape[1]),
                  .column_count = (size_t)array->shape[2], .numbers = npy_dense_copy(array, 0),
                  .imaginary = array_is_complex(array) ? npy_dense_copy(array, 1) : NULL};
    data.columns = allocate_zeros(data.column_count, sizeof *data.columns);
    for (size_t column = 0; column < data.column_count; column++)
        data.columns[column] =
            (column_content){data.row_count, .is_complex = data.imaginary != NULL};
    return data;
}

void table_free(table *data) {
    grid_free(&data->cells);
    free(data->numbers);
    free(data->imaginary);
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
    return column < shift ? "" : grid_cell(&data->cells, &data->layout.header, column - shift);
}

const char *table_name(const table *data, size_t column) {
    const char *heading = table_heading(data, column);
    return *heading ? lasting_copy(heading) : lasting_text("x%zu", column + 1);
}

const char *table_place(const table *data, size_t row, size_t column) {
    const bool is_text = data->cells.text != NULL;
    return lasting_text("%s, %s %" PRId64 ", column %s", data->file, is_text ? "line" : "row",
                        is_text ? data->cells.rows[row].line : (int64_t)row + 1,
                        excerpt(table_name(data, column)));
}

static const char *in_lower_case(const char *name) {
    char *lower = lasting_copy(name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

int64_t table_find(table *data, const char *name) {
    if (!data->exact_names.entries)
        for (size_t column = 0; column < data->column_count; column++)
            name_index_add(&data->exact_names, table_name(data, column), column);
    int64_t found = name_index_find(&data->exact_names, name);
    if (found == NAME_ABSENT) {
        if (!data->loose_names.entries)
            for (size_t column = 0; column < data->column_count; column++)
                name_index_add(&data->loose_names, in_lower_case(table_name(data, column)), column);
        found = name_index_find(&data->loose_names, in_lower_case(name));
    }
    if (found == NAME_REPEATED)
        fail(EXIT_USAGE, "%s has several columns named '%s'; rename them", data->file,
             excerpt(name));
    return found;
}

static const char *cell_at(const table *data, size_t row, size_t column) {
    return grid_cell(&data->cells, &data->cells.rows[row], column);
}

void table_read_answers(table *data, size_t column) {
    static const char *const no_then_yes[] = {"false", "true", "no", "yes", "f", "t", "n", "y"};
    column_content *content = &data->columns[column];
    for (size_t row = 0; content->texts > 0 && row < data->row_count; row++) {
        const char *cell = cell_at(data, row, column);
        if (read_table_cell(data, cell).kind != CELL_TEXT)
            continue;
        size_t word = 0;
        while (word < LENGTH(no_then_yes) && strcasecmp(cell, no_then_yes[word]) != 0)
            word++;
        if (word == LENGTH(no_then_yes))
            fail(EXIT_USAGE, "%s: '%s' is not 1 or 0, TRUE or FALSE, yes or no",
                 table_place(data, row, column), excerpt(cell));
        table_set_number(data, row, column, (double)(word % 2));
        content->texts--;
        content->numbers++;
    }
}

static void refuse_text(const table *data, size_t column, const char *advice) {
    for (size_t row = 0; row < data->row_count; row++) {
        if (read_table_cell(data, cell_at(data, row, column)).kind != CELL_TEXT)
            continue;
        if (row == 0 && data->layout.header.width == 0)
            advice = "; give --header if this line holds the column names, or --skip N if it is "
                     "a title";
        fail(EXIT_USAGE, "%s: '%s' is not a number%s", table_place(data, row, column),
             excerpt(cell_at(data, row, column)), advice);
    }
}

/* As in 12,345. */
static bool may_group_thousands(const char *number) {
    number += strspn(number, "+-");
    const size_t lead = strcspn(number, ",");
    return lead >= 1 && lead <= 3 && number[0] != '0' && strlen(number + lead) == 4 &&
           strspn(number + lead + 1, "0123456789") == 3;
}

typedef struct {
    const char *text; /* NULL when there is no such cell */
    size_t row, column;
} example;

static void require_decimal_commas(const table *data, const size_t *columns, size_t count) {
    example point = {0}, comma = {0};
    bool certain = data->format.decimal == DECIMAL_COMMA;
    for (size_t row = 0; row < data->row_count; row++)
        for (size_t i = 0; i < count; i++) {
            const example cell = {cell_at(data, row, columns[i]), row, columns[i]};
            const char *mark = strpbrk(cell.text, ".,");
            if (!mark)
                continue;
            example *first = *mark == '.' ? &point : &comma;
            if (!first->text)
                *first = cell;
            certain |= *mark == ',' && !may_group_thousands(cell.text);
        }
    if (point.text && comma.text)
        fail(EXIT_USAGE,
             "%s: '%s' has a comma, but '%s' (%s) has a point; use one decimal "
             "mark, and no thousands separators",
             table_place(data, comma.row, comma.column), comma.text, excerpt(point.text),
             table_place(data, point.row, point.column));
    if (point.text)
        fail(EXIT_USAGE, "%s: '%s' has a point, but --decimal is comma",
             table_place(data, point.row, point.column), excerpt(point.text));
    if (comma.text && !certain)
        fail(EXIT_USAGE,
             "%s: the comma in '%s' could mark decimals or thousands; give --decimal comma, or "
             "save the file without thousands separators",
             table_place(data, comma.row, comma.column), comma.text);
}

void table_require_numbers(const table *data, const size_t *columns, size_t count,
                           const char *advice) {
    bool has_commas = data->format.decimal == DECIMAL_COMMA;
    for (size_t i = 0; i < count; i++) {
        if (data->columns[columns[i]].texts > 0)
            refuse_text(data, columns[i], advice);
        has_commas |= data->columns[columns[i]].comma_numbers > 0;
    }
    if (has_commas)
        require_decimal_commas(data, columns, count);
}
