/* A checkpoint's first record is a saved tally, and any others are the parts that follow it. Parts
 * are kept only when their rows would have to be written again. */
#include "study_ledger.h"

#include "output/library_table.h"
#include "output/progress.h"
#include "ranks/placement.h"

#include <math.h>
#include <stdlib.h>

static const double SECONDS_BETWEEN_SNAPSHOTS = 1, MOST_SHARE_FOR_SNAPSHOTS = 0.05;

static void require_success(const study_ledger *ledger, emfit_error error) {
    if (error)
        fail(EXIT_FAILED, "%s", emfit_message(ledger->context));
}

static emfit_error add_part(const study_ledger *ledger, const void *bytes, size_t size) {
    const size_t each = sizeof(double) * (size_t)ledger->size.numbers;
    if (size % each != 0)
        return EMFIT_ERROR_ARGUMENT;
    const emfit_table *rows = NULL;
    const emfit_error error =
        emfit_tally_add(ledger->tally, (int64_t)(size / each), bytes, ledger->rows ? &rows : NULL);
    if (rows)
        write_table_rows(ledger->rows, rows);
    return error;
}

static void take_snapshot(study_ledger *ledger) {
    const double began = seconds_now(), *state = NULL;
    int64_t length = 0;
    require_success(ledger, emfit_tally_save(ledger->tally, &state, &length));
    checkpoint_replace(ledger->kept, state, sizeof *state * (size_t)length);
    const double now = seconds_now();
    ledger->next_snapshot =
        now + fmax(SECONDS_BETWEEN_SNAPSHOTS, (now - began) / MOST_SHARE_FOR_SNAPSHOTS);
}

void ledger_add(void *user, int64_t first_replicate, const void *bytes, size_t size) {
    study_ledger *ledger = user;
    const bool keeps_parts = ledger->is_kept && ledger->rows;
    if (keeps_parts && first_replicate == 0)
        take_snapshot(ledger);
    if (keeps_parts)
        checkpoint_append(ledger->kept, bytes, size);
    require_success(ledger, add_part(ledger, bytes, size));
    if (ledger->is_kept && !keeps_parts && seconds_now() >= ledger->next_snapshot)
        take_snapshot(ledger);
}

static void take_up_checkpoint(const study_ledger *ledger) {
    record_buffer record = {0};
    uint64_t cursor = 0;
    for (bool is_first = true; checkpoint_read(ledger->kept, &cursor, &record); is_first = false) {
        const emfit_error error =
            is_first ? emfit_tally_restore(ledger->tally, (const void *)record.bytes,
                                           (int64_t)(record.size / sizeof(double)))
                     : add_part(ledger, record.bytes, record.size);
        if (error == EMFIT_ERROR_ARGUMENT)
            checkpoint_refuse(ledger->kept,
                              "its records are not of this study, or are from a later emfit");
        require_success(ledger, error);
    }
    free(record.bytes);
}

study_ledger ledger_open(const invocation *run, const run_outputs *outputs) {
    study_ledger ledger = {emfit_context_create(), .is_kept = outputs->results->target != NULL};
    if (!ledger.context)
        fail(EXIT_FAILED, "out of memory");
    check(run, emfit_study_measure(run->plan, &ledger.size));
    const emfit_error error = emfit_tally_create(ledger.context, run->plan, &ledger.tally);
    /* The plan's context has the message too, if the plan is at fault. */
    check(run, error == EMFIT_ERROR_ARGUMENT ? error : EMFIT_OK);
    require_success(&ledger, error);
    ledger.rows = outputs->details ? table_writer_open(outputs->details) : NULL;
    ledger.kept = checkpoint_open(run, outputs->results, 0);
    checkpoint_use_device(ledger.kept, run);
    checkpoint_set_device(ledger.kept, job_device(run, emfit_plan_device(run->plan)));
    take_up_checkpoint(&ledger);
    return ledger;
}

const emfit_table *ledger_summary(study_ledger *ledger) {
    if (ledger->rows)
        table_writer_finish(ledger->rows);
    ledger->rows = NULL;
    const emfit_table *summary = NULL;
    require_success(ledger, emfit_tally_summary(ledger->tally, &summary));
    return summary;
}

void ledger_close(study_ledger *ledger) {
    emfit_tally_destroy(ledger->tally);
    emfit_context_destroy(ledger->context);
}
