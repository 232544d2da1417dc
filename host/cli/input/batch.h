/* All the problems of a run, in the form that the library takes. */
#ifndef EMFIT_CLI_BATCH_H
#define EMFIT_CLI_BATCH_H

#include "arguments.h"
#include "columns.h"
#include "npy.h"

typedef struct {
    double *values;
    size_t capacity;
} growing_column;

typedef struct {
    column_request request;
    size_t problem_count;
    int64_t first_index; /* of the first problem, for the library; its number is one more */

    /* A lone array is fitted where it lies. */
    source file;
    npy_array array;

    /* Anything else is gathered into a ragged batch. */
    double *values;
    growing_column *inputs; /* one for each of the request's */
    int64_t *offsets;
    const char **ids;
    size_t value_capacity, offset_capacity, id_capacity;

    name_list features; /* empty with --rows, and for a lone array */
    size_t feature_count;

    /* What was read and what was not, from the first file that had rows. */
    name_list columns, keys, input_columns, left_out;
    const char *skipped;       /* its title lines, or NULL */
    const char *first_missing; /* the place of the first missing value in any file, or NULL */
} batch;

batch batch_read(const arguments *given);
/* Gives a lone array's columns their names. It is left until the library has accepted their number,
 * which could be vast. */
void batch_name_array_columns(batch *problems);
void batch_free(batch *problems);

/* An id that is only a position is printed into `room`. */
const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]);
/* Binds `count` problems, from `first` on, as the plan's data. */
emfit_error batch_bind(const batch *problems, emfit_plan *plan, size_t first, size_t count);

#endif
