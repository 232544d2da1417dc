#include "layout.h"

#include "cell.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* How far down a header is sought below lines such as "Samples,150". */
enum { PREAMBLE_ROWS = 100 };

typedef struct {
    size_t texts, values;
} row_content;

static row_content content_of(const grid *cells, size_t row) {
    row_content content = {0};
    for (size_t column = 0; column < cells->rows[row].width; column++) {
        const cell_kind kind = read_cell(cells, grid_cell(cells, &cells->rows[row], column)).kind;
        content.texts += kind == CELL_TEXT;
        content.values += kind != CELL_TEXT && kind != CELL_EMPTY;
    }
    return content;
}

static const char *first_cell(const grid *cells, size_t row) {
    return grid_cell(cells, &cells->rows[row], 0);
}

/* "#12" may be an id and "#N/A" a value, so a comment's # stands alone or is doubled. */
static bool is_comment(const grid *cells, size_t row) {
    const char *cell = first_cell(cells, row);
    return cell[0] == '#' && (cell[1] == '\0' || cell[1] == ' ' || cell[1] == '#');
}

static size_t first_row_with_values(const grid *cells, size_t row) {
    while (row < cells->row_count && (is_comment(cells, row) || !content_of(cells, row).values))
        row++;
    return row;
}

/* Rows with values are details of an export, not data, when each opens with a label and a wider
 * row of names follows them. */
static size_t first_data_row(const grid *cells) {
    const size_t first = first_row_with_values(cells, 0);
    size_t widest = 0;
    for (size_t row = 0; row < cells->row_count && row < first + PREAMBLE_ROWS; row++) {
        if (is_comment(cells, row))
            continue;
        const row_content content = content_of(cells, row);
        if (row > first && !content.values && content.texts > widest)
            return first_row_with_values(cells, row);
        if (content.values && read_cell(cells, first_cell(cells, row)).kind != CELL_TEXT)
            break;
        const size_t extent = grid_extent(cells, &cells->rows[row]);
        widest = extent > widest ? extent : widest;
    }
    return first;
}

/* NumPy writes its header as a comment. */
static void uncomment(grid *cells, size_t row) {
    grid_row *comment = &cells->rows[row];
    const char **cell = &cells->cells[comment->first_cell];
    *cell += strspn(*cell, "# ");
    if (!**cell && cells->separator == ' ') {
        comment->first_cell++;
        comment->width--;
    }
}

/* The row's cell that stands above a number of the row `data`, or else its first. */
static const char *cell_above_a_number(const grid *cells, size_t row, size_t data) {
    for (size_t column = 0; column < cells->rows[row].width; column++) {
        const cell_kind below = read_cell(cells, grid_cell(cells, &cells->rows[data], column)).kind;
        if (below != CELL_TEXT && below != CELL_EMPTY)
            return grid_cell(cells, &cells->rows[row], column);
    }
    return first_cell(cells, row);
}

/* The row with the most names, above the row `data`; or `data` when there is none. */
static size_t best_header(const grid *cells, size_t data, const char *file) {
    size_t best = data, most = 0;
    bool tied = false;
    for (size_t row = 0; row < data; row++) {
        const bool is_sentence = cells->separator == ' ' && row + 1 < data &&
                                 data < cells->row_count &&
                                 cells->rows[row].width > cells->rows[data].width;
        const size_t names = content_of(cells, row).texts;
        if (is_comment(cells, row) || is_sentence || names < most)
            continue;
        tied = names == most && best < data && cells->rows[best].line + 1 == cells->rows[row].line;
        best = row;
        most = names;
    }
    if (data == cells->row_count && cells->has_more)
        fail(EXIT_USAGE,
             "%s holds no numbers down to line %" PRId64 ". Cells must be separated by commas, "
             "tabs, semicolons or blanks. If numbers come later, give --header or --skip N",
             file, cells->lines_above);
    if (data == cells->row_count && (tied || best + 1 < data))
        fail(EXIT_USAGE,
             "%s holds no numbers: line %" PRId64 " begins '%s'. Cells must be separated by "
             "commas, tabs, semicolons or blanks",
             file, cells->rows[data - 1].line, excerpt(first_cell(cells, data - 1)));
    if (tied) {
        const int64_t line = cells->rows[best].line;
        fail(EXIT_USAGE,
             "%s, line %" PRId64 ": '%s' is not a number, and line %" PRId64 " already looks "
             "like a header. Correct or remove the line, or give --skip %" PRId64 " if it is the "
             "header",
             file, line, excerpt(cell_above_a_number(cells, best, data)), line - 1, line - 1);
    }
    return best;
}

typedef struct {
    size_t count;
    bool whole, rising, counts_from_zero;
} number_run;

static number_run numbers_of(const grid *cells, size_t row) {
    number_run run = {0, true, true, true};
    double previous = -INFINITY;
    for (size_t column = 0; column < cells->rows[row].width; column++) {
        const cell_content cell = read_cell(cells, grid_cell(cells, &cells->rows[row], column));
        const double value = cell.value;
        if (isnan(value))
            continue;
        run.whole &= !cell.is_complex && value == trunc(value);
        run.rising &= value > previous;
        run.counts_from_zero &= value == (double)run.count++;
        previous = value;
    }
    return run;
}

/* pandas numbers its columns from 0, and people name them by year or by dose. */
static bool is_numeric_header(const grid *cells, size_t row, const char *file, bool is_matrix) {
    if (row + 1 >= cells->row_count)
        return false;
    const number_run run = numbers_of(cells, row);
    if (run.count > 0 && run.counts_from_zero && !*first_cell(cells, row))
        return true;
    const bool like_names = run.counts_from_zero ? run.count > 1 : run.count > 2 && run.rising;
    if (!is_matrix && like_names && run.whole && !numbers_of(cells, row + 1).whole)
        fail(EXIT_USAGE,
             "%s, line %" PRId64 ": these rising whole numbers could be column names or data; "
             "give --header or --no-header",
             file, cells->rows[row].line);
    return false;
}

/* True when the data could also be a single column with decimal commas. */
static bool may_be_decimal_commas(const grid *cells, size_t data) {
    for (size_t row = data; row < cells->row_count; row++) {
        const grid_row *at = &cells->rows[row];
        const char *fraction = grid_cell(cells, at, 1);
        if (at->width > 2 || fraction[strspn(fraction, "0123456789eE+-")] ||
            strchr(first_cell(cells, row), '.') ||
            read_cell(cells, first_cell(cells, row)).kind == CELL_TEXT)
            return false;
    }
    for (size_t row = data; row < cells->row_count && cells->separator == ','; row++)
        if (grid_extent(cells, &cells->rows[row]) == 2)
            return true;
    return false;
}

static bool has_row_names(const grid *cells, size_t header) {
    bool fills_last_column = false;
    for (size_t row = header + 1; row < cells->row_count; row++) {
        const grid_row *at = &cells->rows[row];
        const cell_content first = read_cell(cells, first_cell(cells, row));
        if (at->width != cells->rows[header].width + 1 ||
            (first.kind != CELL_TEXT && first.value != (double)(row - header)))
            return false;
        fills_last_column |= grid_extent(cells, at) == at->width;
    }
    return fills_last_column;
}

/* Sets `*start` to the header's row and returns true, or to the first data row. */
static bool find_header(grid *cells, const char *file, bool is_matrix, size_t *start) {
    const size_t data = first_data_row(cells);
    const size_t header = *start = best_header(cells, data, file);
    if (data == cells->row_count)
        return header < data;
    const size_t extent = grid_extent(cells, &cells->rows[data]);
    if (header < data) {
        if (cells->rows[header].width == 1 && may_be_decimal_commas(cells, data))
            fail(EXIT_USAGE,
                 "%s, line %" PRId64 ": one name stands above rows that have commas. Give "
                 "--decimal comma if they are decimal marks, or --skip %" PRId64 " if the name is "
                 "a title",
                 file, cells->rows[header].line, cells->rows[header].line);
        const bool is_title = grid_extent(cells, &cells->rows[header]) == 1 && extent > 1;
        if (!is_title || has_row_names(cells, header))
            return true;
    }
    if (data > 0 && is_comment(cells, data - 1)) {
        uncomment(cells, data - 1);
        const row_content content = content_of(cells, data - 1);
        *start = data - 1;
        if (content.texts == extent && !content.values)
            return true;
    }
    *start = data;
    return is_numeric_header(cells, data, file, is_matrix);
}

layout take_layout(grid *cells, const char *file, header_presence presence) {
    size_t start = 0;
    const bool has_header = presence == HEADER_UNKNOWN || presence == HEADER_OF_MATRIX
                                ? find_header(cells, file, presence == HEADER_OF_MATRIX, &start)
                                : presence == HEADER_PRESENT && cells->row_count > 0;
    layout found = {.title_lines = start > 0 ? cells->rows[start - 1].line : 0};
    if (has_header) {
        found.header = cells->rows[start];
        found.has_row_names = has_row_names(cells, start++);
    }
    drop_comments(cells, start);
    return found;
}

void drop_comments(grid *cells, size_t start) {
    size_t kept = 0;
    for (size_t row = start; row < cells->row_count; row++) {
        /* With cells beside it, "# 12" is an id. */
        if (!is_comment(cells, row) ||
            (cells->separator != ' ' && grid_extent(cells, &cells->rows[row]) > 1))
            cells->rows[kept++] = cells->rows[row];
    }
    cells->row_count = kept;
}
