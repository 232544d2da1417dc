/* Starts from a file of parameters, put in the order of the problems. */
#ifndef EMFIT_CLI_START_H
#define EMFIT_CLI_START_H

#include "parameter_file.h"
#include "parameters.h"
#include "reader.h"
#include "spool.h"

typedef struct {
    const char *input; /* "start_mean"; NULL for a block that the file lacks */
    size_t offset;     /* within a row */
} start_block;

/* Zeroed, it stands for no file. */
typedef struct {
    start_block *blocks; /* one for each of the parameters' */
    size_t width;        /* the numbers in a row */
    spool rows;          /* one for each problem, or one for all */
    bool is_shared, is_of_choice;
} start_table;

/* Fails unless each problem has its row. If the file has the problems' own order, memory does not
 * grow with them. Leaves the reader at its beginning. */
start_table match_starts(const invocation *run, const parameter_set *set,
                         const parameter_file *file, reader *input);
/* The rows of some problems, which the caller frees; NULL without a file. */
double *read_starts(const start_table *starts, size_t first, size_t count);
/* How far apart read_starts puts the problems' rows. */
size_t start_stride(const start_table *starts);

#endif
