/* A text cut into rows of cells, before any of them has a meaning. */
#ifndef EMFIT_CLI_GRID_H
#define EMFIT_CLI_GRID_H

#include "support.h"

typedef struct {
    const char *bytes;
    size_t size;
} text_span;

typedef struct {
    size_t first_cell, width;
    int64_t line;
} grid_row;

enum { COLUMN_LIMIT = 1 << 20 };

/* Cells are unquoted and trimmed. Rows with nothing in them are left out. */
typedef struct {
    char separator;      /* ' ' stands for any run of blanks */
    char line_end;       /* the one that counts lines; both CR and LF end a row */
    bool reads_complex;  /* else 1+2j is text */
    int64_t lines_above; /* the text that is read next */

    char *text; /* holds the cells */
    const char **cells;
    double *numbers; /* for each cell; NaN unless it is a plain number */
    grid_row *rows;
    size_t cell_count, row_count;
    size_t text_capacity, cell_capacity, row_capacity;
    bool has_more;     /* the file goes on below these rows */
    const char *error; /* why reading stopped early, or NULL */
    int64_t error_line;
} grid;

/* The text without a last line that has no end yet. */
text_span whole_lines(text_span text);
/* Puts the text's rows in place of the grid's, and returns the bytes that they took. If the file
 * `has_more`, a row that the text leaves unfinished is not taken. */
size_t grid_read(grid *cells, text_span text, bool has_more);
void grid_free(grid *cells);

/* "" past the end of the row. */
static inline const char *grid_cell(const grid *cells, const grid_row *row, size_t column) {
    return column < row->width ? cells->cells[row->first_cell + column] : "";
}

/* A row's width without its trailing empty cells. */
static inline size_t grid_extent(const grid *cells, const grid_row *row) {
    size_t extent = row->width;
    while (extent > 0 && !*cells->cells[row->first_cell + extent - 1])
        extent--;
    return extent;
}

#endif
