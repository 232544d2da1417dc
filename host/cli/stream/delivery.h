/* The way from a fit's records to its outputs. Each record goes into the checkpoint, and every
 * output is written from there, so no format needs a way of its own to resume. */
#ifndef EMFIT_CLI_DELIVERY_H
#define EMFIT_CLI_DELIVERY_H

#include "journal.h"
#include "output/findings.h"
#include "output/run_outputs.h"
#include "output/table_writer.h"
#include "output/tally.h"
#include "q_values.h"

/* A table that is written from the journal. */
typedef struct {
    const output_file *output; /* NULL if it is not wanted */
    table_writer *writer;
    size_t next_entry;
} follower;

enum { RESULT_TABLE, CANDIDATE_TABLE, TRACE_TABLE, TABLE_COUNT };

typedef struct {
    journal log;
    follower tables[TABLE_COUNT];
    _Atomic size_t recorded; /* problems, by this run */
    size_t resumed;          /* problems, by earlier runs */

    /* These depend on all the problems. */
    bool has_missing;
    q_table family;

    size_t next_to_tally;
    outcome_tally *outcomes;
    findings *found;
} delivery;

/* Takes up any work that the checkpoint has, and fails unless it was done on the same data. */
void delivery_open(delivery *route, const fit_job *job, const result_form *form,
                   const run_outputs *outputs);
/* A unit_sink. */
void deliver_record(void *user, int64_t unit, const void *bytes, size_t size);
/* After the last record: completes the tables and the tallies. */
void delivery_finish(delivery *route);

#endif
