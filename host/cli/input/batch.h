/* All the problems of a run, in the form that the library takes. */
#ifndef EMFIT_CLI_BATCH_H
#define EMFIT_CLI_BATCH_H

#include "reader.h"

typedef struct {
    double *values;
    size_t capacity;
    name_list columns; /* as the first file names them */
} gathered_input;

typedef struct {
    column_request request;
    size_t problem_count;
    int64_t first_index; /* of the first problem, for the library; its number is one more */
    size_t common_rows;  /* of each problem; 0 when the batch is bound as a ragged one */
    bool is_complex;

    /* A lone array is fitted where it lies. */
    reader *input;
    chunk all;
    npy_array array;

    /* Anything else is gathered, problem after problem. */
    double *values;
    gathered_input *inputs; /* one for each of the request's */
    int64_t *offsets;
    const char **ids;
    size_t value_capacity, offset_capacity, id_capacity;

    /* For a prediction, where each of the files' rows went. NULL when none can have moved. */
    bool notes_places;
    row_place *places;
    size_t place_capacity;

    name_list features; /* empty with --rows, and for a lone array */
    size_t feature_count;

    /* What was read and what was not, from the first file that had rows. */
    name_list columns, keys, left_out;
    name_list not_found;       /* inherited columns that it can do without */
    const char *skipped;       /* its title lines, or NULL */
    size_t empty_lines;        /* between the rows of all the files */
    const char *first_missing; /* the place of the first missing value in any file, or NULL */
} batch;

batch batch_read(const invocation *run, column_request request);
/* Gives a lone array's columns their names. It is left until the library has accepted their number,
 * which could be vast. */
void batch_name_array_columns(batch *problems);
void batch_free(batch *problems);

size_t batch_rows(const batch *problems, size_t problem);
/* An id that is only a position is printed into `room`. */
const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]);
/* Binds `count` problems, from `first` on, as the plan's data. */
emfit_error batch_bind(const batch *problems, emfit_plan *plan, size_t first, size_t count);

#endif
