/* What the first rank keeps of a study: its tally, its saved replicates and its checkpoint. */
#ifndef EMFIT_CLI_STUDY_LEDGER_H
#define EMFIT_CLI_STUDY_LEDGER_H

#include "checkpoint.h"
#include "output/run_outputs.h"
#include "output/table_writer.h"

typedef struct {
    emfit_context *context; /* its own, since parts arrive on another thread */
    emfit_tally *tally;
    emfit_study_size size;
    table_writer *rows; /* NULL unless replicates are saved */
    checkpoint *kept;
    bool is_kept; /* not if the results go to a stream */
    double next_snapshot;
} study_ledger;

/* With --resume, it then holds the work that was done before. Its checkpoint has the device. */
study_ledger ledger_open(const invocation *run, const run_outputs *outputs);
/* A unit_sink for the numbers of a part. */
void ledger_add(void *user, int64_t first_replicate, const void *bytes, size_t size);
/* Completes the saved replicates. The summary lasts until the ledger is closed. */
const emfit_table *ledger_summary(study_ledger *ledger);
void ledger_close(study_ledger *ledger);

#endif
