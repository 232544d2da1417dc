/* An array on disk, whose rows are read when they are wanted. A format puts this first in a struct
 * of its own.
 *
 * The calls come from one thread at a time, which may not be the one that opened it. So they use no
 * lasting memory. On an error they call fail. */
#ifndef EMFIT_CLI_ARRAY_SOURCE_H
#define EMFIT_CLI_ARRAY_SOURCE_H

#include "support.h"

#include <emfit.h>

typedef struct array_source array_source;

struct array_source {
    const char *name; /* as messages and ids show it; it outlasts the source */
    /* 1 or 2: rows x columns, which --by and --rows can split. 3: a batch of problems, each of rows
     * x columns, whether or not they are equally long. */
    int rank;
    size_t problem_count; /* 1 unless it is a batch */
    size_t row_count;     /* of all the problems together */
    size_t column_count;
    emfit_type type;        /* that read_rows gives */
    name_list column_names; /* one for each column, or empty */
    size_t spare_columns;   /* the last ones, which hold values only if --columns names them */

    /* Writes count x column_count elements, row after row. Rows count through the whole batch, and
     * those asked of a batch are always whole problems. */
    void (*read_rows)(array_source *self, size_t first, size_t count, void *to);
    /* Writes the first row of each of `count` problems, and then the row after them. The reader
     * checks that they rise from 0 to row_count. NULL when the problems are equally long. */
    void (*read_offsets)(array_source *self, size_t first, size_t count, int64_t *to);
    /* The id of a batch's problem or, for --rows, of a row. It lasts until the next call. Calls
     * mostly come in rising order. NULL when there are no ids. */
    const char *(*read_id)(array_source *self, size_t index);
    /* Lets go of descriptors and buffers, since a run may have more files than can be open. A later
     * read takes them up again. May be NULL. */
    void (*rest)(array_source *self);
    /* Frees the source too. */
    void (*close)(array_source *self);
};

#endif
