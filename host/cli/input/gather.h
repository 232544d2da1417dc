/* Makes problems of a file's draft, and adds them to the store. */
#ifndef EMFIT_CLI_GATHER_H
#define EMFIT_CLI_GATHER_H

#include "draft.h"
#include "store.h"

typedef struct {
    draft *rows;
    column_list picks; /* the table's columns for the features, and then for the inputs */
    bool has_keys;
    bool is_scattered;   /* a key may have rows in several places */
    bool notes_places;   /* in the store, for all its rows */
    const char *prefix;  /* of its ids, or NULL */
    size_t first_number; /* of rows that have no names */
} gathering;

typedef struct {
    int64_t line; /* 0 when there is none */
    size_t column;
} gap_place;

/* Returns where the file's first missing value is. */
gap_place gather_problems(const gathering *file, problem_store *store);

#endif
