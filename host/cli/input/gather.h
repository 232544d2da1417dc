#ifndef EMFIT_CLI_GATHER_H
#define EMFIT_CLI_GATHER_H

#include "batch.h"

/* Splits a file's table into problems, and appends them to the batch. `stacked_rows` is the rows of
 * each problem of a 3-D array, else 0. `is_alone` says that the run has no other file. */
void gather_problems(batch *problems, table *data, size_t stacked_rows, bool is_alone);

#endif
