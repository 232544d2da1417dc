/* A text becomes a table a block at a time. Its opening decides its form, and what can be judged
 * only at the end is tallied for each column. */
#include "cell.h"
#include "separator.h"
#include "table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A block and its cells fit in the second-level cache. */
enum { BLOCK_BYTES = 1 << 16, OPENING_BYTES = 1 << 18, OPENING_ROWS = 4, MANY_EMPTY_LINES = 1000 };

static text_span held_text(const source *file) {
    return (text_span){file->bytes, file->size};
}

static bool is_line_end(char character) {
    return character == '\n' || character == '\r';
}

/* The first line "sep=;" is one that Excel understands. */
static void note_separator_line(const source *file, table_format *format) {
    const char *text = file->bytes;
    if (file->size <= 5 || memcmp(text, "sep=", 4) != 0 || !is_line_end(text[5]) ||
        isalnum((unsigned char)text[4]) || strchr("+-.\"\r\n", text[4]))
        return;
    if (!format->separator)
        format->separator = text[4];
    if (!format->skipped_lines)
        format->skipped_lines = 1;
}

/* Else the opening is too short to judge. Titles may fill its first half. */
static bool has_short_lines(text_span text) {
    int rows = 0, ends = 0;
    for (size_t i = text.size / 2; i < text.size; i++) {
        ends += is_line_end(text.bytes[i]);
        rows += is_line_end(text.bytes[i]) && !is_line_end(text.bytes[i - 1]);
        if (rows == OPENING_ROWS || ends == MANY_EMPTY_LINES)
            return true;
    }
    return false;
}

static void read_opening(source *file) {
    for (size_t size = OPENING_BYTES; size <= 2 * LINE_LIMIT; size *= 2) {
        source_fill(file, size);
        if (!file->rest || has_short_lines(held_text(file)))
            return;
    }
}

static void skip_lines(source *file, grid *cells, int64_t count) {
    while (cells->lines_above < count && file->size > 0) {
        const char *end = memchr(file->bytes, cells->line_end, file->size);
        cells->lines_above += end != NULL;
        source_drop(file, end ? (size_t)(end + 1 - file->bytes) : file->size);
        if (file->size == 0)
            source_fill(file, BLOCK_BYTES);
    }
    read_opening(file);
}

/* False if the text does not hold a whole row yet. */
static bool cut_rows(table *data, source *file) {
    const size_t taken = grid_read(&data->cells, held_text(file), file->rest != NULL);
    if (data->cells.error)
        fail(EXIT_USAGE, "%s, line %" PRId64 ": %s", data->file, data->cells.error_line,
             data->cells.error);
    source_drop(file, taken);
    return taken > 0 || !file->rest;
}

static void cut_next_rows(table *data, source *file) {
    source_fill(file, 2 * file->size + BLOCK_BYTES);
    while (!cut_rows(data, file)) {
        if (file->size > LINE_LIMIT)
            fail(EXIT_USAGE, "%s, line %" PRId64 ": the row is longer than the limit of %d MiB",
                 data->file, data->cells.lines_above + 1, LINE_LIMIT_MIB);
        source_fill(file, 2 * file->size);
    }
    drop_comments(&data->cells, 0);
}

static void widen(table *data, size_t count) {
    column_content *columns = allocate_zeros(count, sizeof *columns);
    if (data->columns)
        memcpy(columns, data->columns, data->column_count * sizeof *columns);
    free(data->columns);
    data->columns = columns;
    data->column_count = count;
    name_index_free(&data->exact_names);
    name_index_free(&data->loose_names);
}

static void widen_for_rows(table *data) {
    size_t widest = 0;
    for (size_t row = 0; row < data->cells.row_count; row++) {
        const size_t extent = grid_extent(&data->cells, &data->cells.rows[row]);
        widest = extent > widest ? extent : widest;
    }
    if (widest > data->column_count)
        widen(data, widest);
}

static void adopt_columns(table *data) {
    const grid *cells = &data->cells;
    const grid_row *header = &data->layout.header;
    data->headings = allocate_zeros(header->width, sizeof *data->headings);
    for (size_t column = 0; column < header->width; column++)
        data->headings[column] = copy_text(grid_cell(cells, header, column));
    const grid_row *model = header->width || !cells->row_count ? header : &cells->rows[0];
    data->least_width = grid_extent(cells, model) + data->layout.has_row_names;
    widen(data, model->width + data->layout.has_row_names);
    if (data->format.ragged)
        widen_for_rows(data);
}

table table_begin(source *file, table_format format) {
    read_opening(file);
    source_drop(file, source_mark_bytes(file));
    note_separator_line(file, &format);
    table data = {file->name, format, .cells.reads_complex = format.reads_complex};
    data.cells.line_end = memchr(file->bytes, '\n', file->size) ? '\n' : '\r';
    skip_lines(file, &data.cells, format.skipped_lines);
    data.cells.separator =
        format.separator
            ? format.separator
            : find_separator(file->rest ? whole_lines(held_text(file)) : held_text(file),
                             format.decimal == DECIMAL_COMMA, format.reads_complex);
    cut_rows(&data, file);
    data.layout = take_layout(&data.cells, data.file, format.header);
    if (data.cells.row_count == 0 && data.cells.has_more)
        fail(EXIT_USAGE,
             "%s has no rows of data down to line %" PRId64 "; give --skip N if any follow",
             data.file, data.cells.lines_above);
    adopt_columns(&data);
    return data;
}

static void require_width(const table *data, const grid_row *row) {
    if (row->width >= data->least_width &&
        (row->width <= data->column_count || grid_extent(&data->cells, row) <= data->column_count))
        return;
    const grid_row *header = &data->layout.header;
    fail(EXIT_USAGE,
         "%s, line %" PRId64 ": the row that begins '%s' has %zu cell%s, but %s %" PRId64
         " has %zu",
         data->file, row->line, excerpt(grid_cell(&data->cells, row, 0)), row->width,
         plural((int64_t)row->width), header->width ? "the header on line" : "line",
         header->width ? header->line : data->first_line, data->least_width);
}

static void note_example(example *first, const char *cell, int64_t line) {
    if (!first->line)
        *first = (example){line, copy_text(cell)};
}

static double read_answer(const table *data, const char *cell, int64_t line, size_t column) {
    static const char *const no_then_yes[] = {"false", "true", "no", "yes", "f", "t", "n", "y"};
    for (size_t word = 0; word < LENGTH(no_then_yes); word++)
        if (strcasecmp(cell, no_then_yes[word]) == 0)
            return (double)(word % 2);
    fail(EXIT_USAGE, "%s: '%s' is not 1 or 0, TRUE or FALSE, yes or no",
         table_place_of_line(data, line, column), excerpt(cell));
}

/* Any cell but a plain number. Returns whether it is a number after all. */
static bool read_other_cell(table *data, const grid_row *row, size_t column) {
    const size_t index = row->first_cell + column;
    const char *text = data->cells.cells[index];
    column_content *content = &data->columns[column];
    cell_content cell = read_cell(&data->cells, text);
    if (cell.kind == CELL_COMMA_NUMBER && data->format.decimal == DECIMAL_POINT)
        cell = (cell_content){CELL_TEXT, .value = NAN};
    if (cell.kind == CELL_TEXT && content->reading == READ_ANSWERS)
        cell = (cell_content){CELL_NUMBER, .value = read_answer(data, text, row->line, column)};
    if (cell.kind == CELL_TEXT) {
        note_example(&content->first_text, text, row->line);
        content->texts++;
        content->printed_numbers += is_printed_number(text);
    }
    if (cell.kind == CELL_COMMA_NUMBER) {
        note_example(&content->first_comma, text, row->line);
        content->has_decimal_comma = content->has_decimal_comma || !may_group_thousands(text);
    }
    if (cell.is_complex) {
        if (!data->imaginary)
            data->imaginary = allocate_zeros(data->cells.cell_count, sizeof *data->imaginary);
        data->imaginary[index] = cell.imaginary;
        content->is_complex = true;
    }
    data->cells.numbers[index] = cell.value;
    return cell.kind == CELL_NUMBER || cell.kind == CELL_COMMA_NUMBER;
}

static void read_row(table *data, const grid_row *row) {
    const size_t width = row->width < data->column_count ? row->width : data->column_count;
    const double *numbers = data->cells.numbers + row->first_cell;
    const char *const *texts = data->cells.cells + row->first_cell;
    for (size_t column = 0; column < width; column++) {
        column_content *content = &data->columns[column];
        if (content->reading == READ_NOTHING ||
            (isnan(numbers[column]) && !read_other_cell(data, row, column)))
            continue;
        content->numbers++;
        if (!content->first_point.line && strchr(texts[column], '.'))
            note_example(&content->first_point, texts[column], row->line);
    }
}

bool table_next(table *data, source *file) {
    grid *cells = &data->cells;
    if (data->has_begun && !cells->has_more)
        return false;
    if (data->has_begun)
        cut_next_rows(data, file);
    data->has_begun = true;
    treat_totals(cells, data->format.totals, &data->totals, data->file);
    if (data->format.ragged)
        widen_for_rows(data);
    free(data->imaginary);
    data->imaginary = NULL;
    data->rows_above += data->row_count;
    data->row_count = cells->row_count;
    for (size_t i = 0; i < data->row_count; i++) {
        const grid_row *row = &cells->rows[i];
        data->first_line = data->first_line ? data->first_line : row->line;
        data->last_line = row->line;
        if (!data->format.ragged)
            require_width(data, row);
        read_row(data, row);
    }
    return true;
}

table table_from_text(const source *file, table_format format) {
    source text = {file->name, file->bytes, .size = file->size};
    table data = table_begin(&text, format);
    table_next(&data, &text);
    return data;
}
