/* Rows of numbers under named columns, from a text or an array. It holds all its rows, or a block
 * of them at a time. */
#ifndef EMFIT_CLI_TABLE_H
#define EMFIT_CLI_TABLE_H

#include "array_source.h"
#include "layout.h"
#include "name_index.h"
#include "number.h"
#include "source.h"
#include "totals.h"

#include <emfit.h>
#include <math.h>

typedef enum { DECIMAL_UNKNOWN = -1, DECIMAL_POINT, DECIMAL_COMMA } decimal_mark;

/* What the user said about a table's form. */
typedef struct {
    char separator; /* 0 when unknown */
    decimal_mark decimal;
    header_presence header;
    int64_t skipped_lines;
    totals_rule totals;
    bool ragged; /* rows may differ in length */
    bool reads_complex;
} table_format;

typedef struct {
    int64_t line; /* 0 when there is no such cell */
    char *text;
} example;

typedef enum {
    READ_NUMBERS,
    READ_ANSWERS, /* yes and no, or true and false, are 1 and 0, and other text is an error */
    READ_NOTHING
} column_reading;

/* Of all the rows so far. */
typedef struct {
    size_t numbers, texts;
    size_t printed_numbers; /* texts such as 1,234.5, which are surely meant as numbers */
    example first_text, first_comma, first_point;
    bool has_decimal_comma; /* one that cannot be grouping thousands */
    bool is_complex;
    bool is_spare; /* it holds values only if an option says so */
    column_reading reading;
} column_content;

typedef struct {
    const char *file;
    table_format format;
    layout layout;
    char **headings; /* one for each cell of the header */
    size_t column_count;
    column_content *columns;
    name_index exact_names, loose_names; /* built by the first search */

    grid cells;        /* the block's rows; an array's have only numbers */
    double *imaginary; /* one for each cell, or NULL when all are real */
    size_t row_count;
    size_t rows_above;
    int64_t first_line, last_line; /* of the data so far */
    size_t least_width;            /* of a row */
    bool has_begun;
    totals_watch totals;
} table;

/* Reads all of a text that is in memory. */
table table_from_text(const source *file, table_format format);
/* Finds a text's form and header. The columns' `reading` may then be set. */
table table_begin(source *file, table_format format);
/* Moves to the next block, which may have no rows. False after the last. */
bool table_next(table *data, source *file);

/* An array's columns, without rows. */
table table_of_array(const array_source *array);
/* Makes these rows of the array the block. */
void table_load_rows(table *data, array_source *array, size_t first, size_t count);
void table_free(table *data);

/* NULL past the end of a short row. */
static inline const double *table_slot(const table *data, size_t row, size_t column) {
    if (!data->cells.text)
        return &data->cells.numbers[row * data->column_count + column];
    const grid_row *at = &data->cells.rows[row];
    return column < at->width ? &data->cells.numbers[at->first_cell + column] : NULL;
}

/* NaN for a cell that holds no number. */
static inline double table_number(const table *data, size_t row, size_t column) {
    const double *slot = table_slot(data, row, column);
    return slot ? *slot : NAN;
}

static inline double table_imaginary(const table *data, size_t row, size_t column) {
    const double *slot = table_slot(data, row, column);
    return slot && data->imaginary ? data->imaginary[slot - data->cells.numbers] : 0;
}

/* In the file. For an array it is the row's number. */
static inline int64_t table_line(const table *data, size_t row) {
    return data->cells.text ? data->cells.rows[row].line : (int64_t)(data->rows_above + row + 1);
}

/* An array's cell is printed into `room`. */
const char *table_text(const table *data, size_t row, size_t column, char room[NUMBER_TEXT_SIZE]);
/* The name that the header gives, or "". It lasts as long as the table. */
const char *table_heading(const table *data, size_t column);
/* The heading, or x1, x2, ... by position. It outlasts the table. */
const char *table_name(const table *data, size_t column);
/* "wells.csv, line 12, column cd4" */
const char *table_place(const table *data, size_t row, size_t column);
const char *table_place_of_line(const table *data, int64_t line, size_t column);

/* The column of this name, in any letter case if none matches exactly; or NAME_ABSENT. Fails when
 * several match. */
int64_t table_find(table *data, const char *name);
/* Fails, with the line, unless each cell so far of these columns is a number or missing. */
void table_require_numbers(const table *data, const size_t *columns, size_t count,
                           const char *advice);

#endif
