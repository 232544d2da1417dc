/* Some consecutive problems of a run, in the form that the library takes. */
#ifndef EMFIT_CLI_CHUNK_H
#define EMFIT_CLI_CHUNK_H

#include "columns.h"

/* What holds for the whole input. It is all known before the first chunk, and never changes. */
typedef struct {
    column_request request; /* less the inherited columns that the data lack */
    size_t problem_count, row_count;
    int64_t first_index; /* of the first problem, for the library; its number is one more */
    size_t common_rows;  /* of each problem; 0 when chunks are bound as ragged batches */
    emfit_type type;     /* of the values */
    bool is_complex;
    name_list features; /* empty with --rows, and for a lone array whose columns have no names */
    size_t feature_count;
    /* Of all the above, and of every table's ids and numbers. An array's numbers are not read in
     * advance, so it does not cover them. */
    uint64_t fingerprint;

    /* What was read and what was not, from the first file that had rows. */
    name_list columns, keys, left_out;
    name_list *input_columns;  /* one for each of the request's inputs */
    name_list not_found;       /* inherited columns that it can do without */
    const char *skipped;       /* its title lines, or NULL */
    size_t empty_lines;        /* between the rows of all the files */
    const char *first_missing; /* the place of the first missing value in any table, or NULL */
} input_facts;

typedef struct {
    size_t problem, row; /* both count from the chunk's first */
} row_place;

/* It owns all but `facts`, so any thread may use it and free it while the reader is open. */
typedef struct {
    const input_facts *facts;
    size_t first; /* how many of the run's problems come before it */
    size_t count, row_count;
    int64_t *offsets; /* count + 1 of them, from 0 */
    void *values;     /* row_count x feature_count, of the facts' type */
    double **inputs;  /* for each of the request's, row_count x its columns */
    char *id_text;
    size_t *id_starts; /* NULL when the ids are only positions */
    /* For a prediction, where each row went, in the files' order. NULL when none has moved. */
    row_place *places;
} chunk;

void chunk_free(chunk *problems);

/* Below, `problem` and `first` count from the chunk's first problem. */
size_t chunk_rows(const chunk *problems, size_t problem);
/* An id that is only a position is printed into `room`. */
const char *chunk_id(const chunk *problems, size_t problem, char room[NUMBER_TEXT_SIZE]);
/* Binds `count` problems, from `first` on, as the plan's data. */
emfit_error chunk_bind(const chunk *problems, emfit_plan *plan, size_t first, size_t count);

#endif
