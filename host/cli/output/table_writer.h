/* Writes a table in the format that its file's name ends in: CSV, JSON Lines or HDF5.
 *
 * Declare all the columns, give the cells row by row, and finish. Memory does not grow with the
 * rows, and the bytes depend on the columns and cells alone. Any thread may use a writer, one at a
 * time. Names and texts are copied. A write that fails ends the command. */
#ifndef EMFIT_CLI_TABLE_WRITER_H
#define EMFIT_CLI_TABLE_WRITER_H

#include "output_file.h"
#include "parameters.h"

/* A whole number is a count or an index, so it is never negative. */
typedef enum { COLUMN_TEXT, COLUMN_WHOLE, COLUMN_REAL, COLUMN_COMPLEX } column_kind;

typedef struct table_writer table_writer;

/* Writes nothing before the first cell. */
table_writer *table_writer_open(const output_file *output);
/* Forgets the columns and empties the file. The output must have a `temporary`. */
void table_writer_restart(table_writer *writer);
/* Completes the table and frees the writer. Write the record after this. */
void table_writer_finish(table_writer *writer);

void declare_column(table_writer *writer, const char *name, column_kind kind);
/* A column of numbers that belongs with others, as mean_2 does to `mean` and mean_2_se to
 * `mean_se`. HDF5 keeps a block in one data set. */
void declare_in_block(table_writer *writer, const char *block, const char *name, column_kind kind);
void declare_parameters(table_writer *writer, const parameter_set *set);
bool has_columns(const table_writer *writer);
/* COLUMN_WHOLE for a name that the library gives to a count, such as `k`; else COLUMN_REAL. */
column_kind kind_of_report(const char *name);
column_kind kind_of_elements(const emfit_array *array);

void write_text(table_writer *writer, const char *text);
/* For any kind but text. NaN stands for no value. */
void write_number(table_writer *writer, double value);
/* Of a dense array, in row-major order. */
void write_element(table_writer *writer, const emfit_array *array, size_t index);
void write_row_end(table_writer *writer);

#endif
