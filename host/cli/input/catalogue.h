/* What a run's input holds and where each problem lies, from one pass over its files. */
#ifndef EMFIT_CLI_CATALOGUE_H
#define EMFIT_CLI_CATALOGUE_H

#include "invocation.h"
#include "segment.h"
#include "store.h"

typedef struct {
    input_facts facts;
    segment *segments;
    size_t segment_count, segment_capacity;
    problem_store *store;
    spool copies; /* of arrays that cannot be read twice */
} catalogue;

/* Its segments point into it, so it must not move. */
void catalogue_read(catalogue *contents, const invocation *run, column_request request);
void catalogue_free(catalogue *contents);

#endif
