#include "grid.h"

#include "number.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_LIMIT = 1 << 20, CELL_GROWTH = 1 << 14, COMMA_NUMBER_LIMIT = 64 };
enum { LENIENT = CSV_REPALL_NL | CSV_EMPTY_IS_NULL };

typedef struct {
    grid result;
    size_t cell_capacity, row_capacity;
    char *text_end;
    grid_row row; /* the one being read */
    bool row_ended;
} grid_builder;

static void add_cell(void *bytes, size_t length, void *user) {
    grid_builder *builder = user;
    grid *cells = &builder->result;
    if (!bytes && cells->separator == ' ')
        return;
    const char *cell = bytes ? bytes : "";
    while (length > 0 && cell[length - 1] == ' ')
        length--;
    for (; length > 0 && *cell == ' '; length--)
        cell++;
    if (cells->cell_count == builder->cell_capacity)
        cells->cells = reserve(cells->cells, &builder->cell_capacity, cells->cell_count + 1,
                               sizeof *cells->cells);
    cells->cells[cells->cell_count++] = memcpy(builder->text_end, cell, length);
    builder->text_end += length + 1;
}

static void end_row(int terminator, void *user) {
    (void)terminator;
    grid_builder *builder = user;
    grid *cells = &builder->result;
    builder->row.width = cells->cell_count - builder->row.first_cell;
    if (grid_extent(cells, &builder->row) > 0) {
        cells->rows =
            reserve(cells->rows, &builder->row_capacity, cells->row_count + 1, sizeof *cells->rows);
        cells->rows[cells->row_count++] = builder->row;
    } else {
        cells->cell_count = builder->row.first_cell;
    }
    builder->row.first_cell = cells->cell_count;
    builder->row_ended = true;
}

static void *grow_cell(void *cell, size_t size) {
    return size > CELL_LIMIT ? NULL : realloc(cell, size);
}

/* A stray quote within a line is harmless text (5" disk). In a cell that runs over several lines it
 * means that a quote was never closed, and that rows are being swallowed. */
static bool parse_line(struct csv_parser *parser, grid_builder *builder, text_span line) {
    csv_set_opts(parser, builder->row_ended ? LENIENT : LENIENT | CSV_STRICT);
    builder->row_ended = false;
    return csv_parse(parser, line.bytes, line.size, add_cell, end_row, builder) == line.size;
}

static bool parse_lines(struct csv_parser *parser, grid_builder *builder, text_span text,
                        int64_t skipped_lines) {
    const char line_end = memchr(text.bytes, '\n', text.size) ? '\n' : '\r';
    const char *const end = text.bytes + text.size;
    int64_t number = 1;
    for (const char *line = text.bytes; line < end; number++) {
        const char *last = memchr(line, line_end, (size_t)(end - line));
        const size_t length = (size_t)((last ? last + 1 : end) - line);
        if (builder->row_ended)
            builder->row.line = number;
        if (number > skipped_lines && !parse_line(parser, builder, (text_span){line, length}))
            return false;
        line += length;
    }
    csv_set_opts(parser, LENIENT | CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(parser, add_cell, end_row, builder) == 0;
}

static char *copy_with_tabs_as_spaces(text_span text) {
    char *copy = allocate_zeros(text.size, 1);
    for (size_t i = 0; i < text.size; i++)
        copy[i] = (char)(text.bytes[i] == '\t' ? ' ' : text.bytes[i]);
    return copy;
}

grid grid_parse(text_span text, char separator, int64_t skipped_lines) {
    /* A cell's terminator takes the place of the separator after it, so the cells always fit. */
    grid_builder builder = {.result = {separator, .text = allocate_zeros(text.size + 1, 1)},
                            .row_ended = true};
    builder.text_end = builder.result.text;
    char *spaced = separator == ' ' ? copy_with_tabs_as_spaces(text) : NULL;
    if (spaced)
        text.bytes = spaced;

    struct csv_parser parser;
    csv_init(&parser, LENIENT);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, CELL_GROWTH);
    csv_set_realloc_func(&parser, grow_cell);
    if (!parse_lines(&parser, &builder, text, skipped_lines)) {
        builder.result.error_line = builder.row.line;
        builder.result.error = csv_error(&parser) == CSV_EPARSE
                                   ? "a quote is never closed"
                                   : "a cell is longer than 1 MiB, or a quote is never closed";
        end_row(0, &builder); /* its first cells still tell what the separator is */
    }
    csv_free(&parser);
    free(spaced);
    return builder.result;
}

void grid_free(grid *cells) {
    free(cells->text);
    free(cells->cells);
    free(cells->rows);
}

size_t grid_extent(const grid *cells, const grid_row *row) {
    size_t extent = row->width;
    while (extent > 0 && !*grid_cell(cells, row, extent - 1))
        extent--;
    return extent;
}

static bool parse_number(const grid *cells, const char *cell, cell_content *content) {
    if (number_parse(cell, &content->value))
        return true;
    double parts[2];
    content->is_complex = cells->reads_complex && number_parse_complex(cell, parts);
    if (content->is_complex) {
        content->value = isnan(parts[1]) ? NAN : parts[0];
        content->imaginary = parts[1];
    }
    return content->is_complex;
}

static bool parse_comma_number(const grid *cells, const char *cell, cell_content *content) {
    const char *comma = strchr(cell, ',');
    if (!comma || !isdigit((unsigned char)comma[1]) || strlen(cell) >= COMMA_NUMBER_LIMIT)
        return false;
    char with_points[COMMA_NUMBER_LIMIT];
    memcpy(with_points, cell, strlen(cell) + 1);
    for (char *at = strchr(with_points, ','); at; at = strchr(at, ','))
        *at = '.';
    return parse_number(cells, with_points, content);
}

static cell_kind kind_of_text(const char *cell) {
    static const char *const missing[] = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"};
    for (size_t i = 0; *cell && i < LENGTH(missing); i++)
        if (strcmp(cell, missing[i]) == 0)
            return CELL_MISSING;
    return *cell ? CELL_TEXT : CELL_EMPTY;
}

cell_content read_cell(const grid *cells, const char *cell) {
    cell_content content = {CELL_NUMBER};
    if (parse_number(cells, cell, &content))
        content.kind = isnan(content.value) ? CELL_MISSING : CELL_NUMBER;
    else if (parse_comma_number(cells, cell, &content))
        content.kind = CELL_COMMA_NUMBER;
    else
        content = (cell_content){kind_of_text(cell), .value = NAN};
    return content;
}
