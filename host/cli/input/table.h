/* Rows of numbers under named columns, from a text or an array. */
#ifndef EMFIT_CLI_TABLE_H
#define EMFIT_CLI_TABLE_H

#include "layout.h"
#include "name_index.h"
#include "number.h"
#include "source.h"

#include <emfit.h>
#include <math.h>

typedef enum { DECIMAL_UNKNOWN = -1, DECIMAL_POINT, DECIMAL_COMMA } decimal_mark;

/* What the user said about a table's form. */
typedef struct {
    char separator; /* 0 when unknown */
    decimal_mark decimal;
    header_presence header;
    int64_t skipped_lines;
    bool ragged; /* rows may differ in length */
    bool reads_complex;
} table_format;

typedef struct {
    size_t numbers, comma_numbers, texts; /* `numbers` includes those with commas */
    bool is_complex;
} column_content;

typedef struct {
    const char *file;
    table_format format;
    grid cells; /* the data rows; an array's have no text */
    layout layout;
    size_t row_count, column_count;
    double *numbers;   /* one for each cell */
    double *imaginary; /* the same, or NULL when all are real */
    column_content *columns;
    name_index exact_names, loose_names; /* built by the first search */
} table;

table table_from_text(const source *file, table_format format);
/* The rows of a problems x observations x features array, one problem after another. */
table table_from_array(const char *file, const emfit_array *array);
void table_free(table *data);

/* NULL past the end of a short row. */
static inline double *table_slot(const table *data, size_t row, size_t column) {
    if (!data->cells.text)
        return &data->numbers[row * data->column_count + column];
    const grid_row *at = &data->cells.rows[row];
    return column < at->width ? &data->numbers[at->first_cell + column] : NULL;
}

/* NaN for a cell that holds no number. */
static inline double table_number(const table *data, size_t row, size_t column) {
    const double *slot = table_slot(data, row, column);
    return slot ? *slot : NAN;
}

static inline double table_imaginary(const table *data, size_t row, size_t column) {
    const double *slot = table_slot(data, row, column);
    return slot && data->imaginary ? data->imaginary[slot - data->numbers] : 0;
}

static inline void table_set_number(table *data, size_t row, size_t column, double value) {
    double *slot = table_slot(data, row, column);
    if (slot)
        *slot = value;
}

/* An array's cell is printed into `room`. */
const char *table_text(const table *data, size_t row, size_t column, char room[NUMBER_TEXT_SIZE]);
/* The name that the header gives, or "". It lasts as long as the table. */
const char *table_heading(const table *data, size_t column);
/* The heading, or x1, x2, ... by position. It outlasts the table. */
const char *table_name(const table *data, size_t column);
/* "wells.csv, line 12, column cd4" */
const char *table_place(const table *data, size_t row, size_t column);

/* The column of this name, in any letter case if none matches exactly; or NAME_ABSENT. Fails when
 * several match. */
int64_t table_find(table *data, const char *name);
/* Reads the column's yes and no, or true and false, as 1 and 0. Fails at any other text. */
void table_read_answers(table *data, size_t column);
/* Fails, with the line, unless each cell of these columns is a number or missing. */
void table_require_numbers(const table *data, const size_t *columns, size_t count,
                           const char *advice);

#endif
