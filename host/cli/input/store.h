/* The problems of a run's tables, on disk in their final order. It reads back as a batch whose
 * columns are the features and then the inputs. */
#ifndef EMFIT_CLI_STORE_H
#define EMFIT_CLI_STORE_H

#include "array_source.h"
#include "spool.h"

typedef struct {
    array_source array; /* its columns and type must be set before any row is added */
    spool rows, ends, ids;
    spool places; /* a row_place in the store for each row of the files whose rows moved */
    struct XXH3_state_s *hash;
} problem_store;

/* Close its `array`. */
problem_store *store_open(void);
void store_add_rows(problem_store *store, const double *cells, size_t count);
/* Makes a problem of the rows since the last. Its id is "file:key", or the one that is not NULL. */
void store_end_problem(problem_store *store, const char *file, const char *key);
/* Of the problems' ids, lengths and numbers. */
uint64_t store_fingerprint(const problem_store *store);

/* Writes "file:key", or the one that is not NULL, and a NUL. Returns the size, and with no place to
 * write `to` does only that. */
size_t write_id(const char *file, const char *key, char *to);

#endif
