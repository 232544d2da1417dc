/* What a file format does for a table_writer. */
#ifndef EMFIT_CLI_TABLE_ENCODER_H
#define EMFIT_CLI_TABLE_ENCODER_H

#include "table_writer.h"

typedef struct {
    char *name, *block; /* the two are equal for a column that stands alone */
    column_kind kind;
} table_column;

typedef struct {
    /* Returns the state that the others take. The columns outlast it. */
    void *(*begin)(const output_file *output, const table_column *columns, size_t count);
    void (*text)(void *state, size_t column, const char *text);
    void (*number)(void *state, size_t column, double real, double imaginary);
    void (*end_row)(void *state);
    /* Frees the state. */
    void (*finish)(void *state);
} table_encoder;

extern const table_encoder CSV_ENCODER, JSON_LINES_ENCODER;

#endif
