/* Consecutive problems of a run that lie in one array: a file's own, or the store. */
#ifndef EMFIT_CLI_SEGMENT_H
#define EMFIT_CLI_SEGMENT_H

#include "chunk.h"
#include "spool.h"

typedef struct {
    array_source *array;
    size_t first, count; /* among the run's problems */
    size_t first_in_array;
    bool by_rows; /* each row of the array is a problem */
    /* The array's columns for the features and then the inputs; for `by_rows`, for the values. They
     * are all its columns in order if `at` is NULL. */
    column_list picks;
    const char *prefix;  /* of the ids, or NULL */
    size_t first_number; /* of problems that have no ids */

    spool *places; /* NULL unless a prediction's rows have moved */
    size_t first_place;
    bool is_indivisible; /* its problems' rows were interleaved */
} segment;

/* How many problems' offsets are handled at a time. */
enum { OFFSET_BLOCK = 1 << 10 };

/* Fails unless a batch's offsets rise from 0 to its number of rows. */
void require_rising_offsets(array_source *array);

/* Below, `first` counts from the segment's first problem. */

/* Writes where each of `count` problems begins, and where the last ends. Only their differences,
 * which are the problems' rows, mean anything to the caller. */
void segment_offsets(const segment *part, size_t first, size_t count, int64_t *to);
/* Whether its ids are only the problems' positions in the run. */
bool segment_is_numbered(const segment *part);

/* A chunk whose arrays have their full size, and are filled up to its count and row_count. */
typedef struct {
    chunk problems;
    size_t id_bytes, id_capacity;
} growing_chunk;

void segment_append(const segment *part, size_t first, size_t count, growing_chunk *to);

#endif
