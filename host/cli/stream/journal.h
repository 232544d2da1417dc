/* A fit's checkpoint, whose pieces come in any order and are read back in the problems' own. */
#ifndef EMFIT_CLI_JOURNAL_H
#define EMFIT_CLI_JOURNAL_H

#include "checkpoint.h"
#include "piece.h"
#include "schedule.h"

typedef struct {
    problem_span problems;
    uint64_t cursor;
} journal_entry;

typedef struct {
    checkpoint *kept;
    const result_form *form;

    journal_entry *entries; /* in the order of their problems */
    size_t entry_count, capacity;
    size_t ready; /* the entries before the first gap */
    uint64_t unread;

    record_buffer record;
    piece current;
    uint64_t current_cursor;
} journal;

/* The next record that the checkpoint has gained, or NULL. A piece lasts until the next call. */
piece *journal_read_new(journal *log);
piece *journal_piece(journal *log, size_t entry);
/* The problems that no piece has. The result lasts. */
span_list journal_gaps(const journal *log);
void journal_free(journal *log);

#endif
