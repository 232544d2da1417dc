/* What the text of one cell stands for. */
#ifndef EMFIT_CLI_CELL_H
#define EMFIT_CLI_CELL_H

#include "grid.h"

typedef enum {
    CELL_NUMBER,
    CELL_COMMA_NUMBER, /* a number if its comma is a decimal mark */
    CELL_MISSING,      /* NA and the like */
    CELL_EMPTY,
    CELL_TEXT
} cell_kind;

typedef struct {
    cell_kind kind;
    bool is_complex;
    double value, imaginary; /* `value` is NaN for all but the numbers */
} cell_content;

cell_content read_cell(const grid *cells, const char *cell);
/* As in 12,345. */
bool may_group_thousands(const char *number);
/* Whether a text is a number set for print: with its thousands grouped, or a typeset minus sign. */
bool is_printed_number(const char *text);

#endif
