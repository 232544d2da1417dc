/* A table that emfit may have written, in any of its formats, read a row at a time. */
#ifndef EMFIT_CLI_STORED_TABLE_H
#define EMFIT_CLI_STORED_TABLE_H

#include "support.h"

typedef struct {
    /* Moves to the next row, or at the end returns false. */
    bool (*next)(void *state);
    /* Goes back to before the first row. */
    void (*rewind)(void *state);
    /* These are of the current row. A text lasts until the next call. No number is NaN. */
    const char *(*text)(void *state, size_t column);
    double (*number)(void *state, size_t column);
    /* "fits.csv, line 12, column mean_1" */
    const char *(*place)(void *state, size_t column);
    /* Makes it an error, now or when the row is reached, that one of these columns holds text. */
    void (*require_numbers)(void *state, const size_t *columns, size_t count);
    void (*close)(void *state);
} table_decoder;

typedef struct {
    const char *name;
    name_list columns;
    const table_decoder *decoder;
    void *state;
} stored_table;

/* `flag` is what the user gave the file as, for messages. */
stored_table stored_table_open(const char *flag, const char *path);

#endif
