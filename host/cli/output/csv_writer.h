/* Writes CSV a cell at a time. */
#ifndef EMFIT_CLI_CSV_WRITER_H
#define EMFIT_CLI_CSV_WRITER_H

#include "output_file.h"
#include "parameters.h"

typedef struct {
    const output_file *output;
    bool in_row;
} csv_writer;

/* Quoted where needed, and guarded against being run as a formula. */
void write_text(csv_writer *writer, const char *text);
/* NaN is an empty cell. */
void write_number(csv_writer *writer, double value);
/* Of a dense array, in row-major order. A complex one is written as (1.5-2j). */
void write_element(csv_writer *writer, const emfit_array *array, size_t index);
void write_parameter_names(csv_writer *writer, const parameter_set *set);
/* `blocks` holds each block's values, a whole block for each `index`. */
void write_parameters(csv_writer *writer, const parameter_set *set, double *const *blocks,
                      size_t index);
/* Fails if the output could not be written. */
void write_row_end(csv_writer *writer);

#endif
