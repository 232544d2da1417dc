#include "journal.h"

#include <stdlib.h>
#include <string.h>

static bool read_piece(journal *log, uint64_t *cursor) {
    const uint64_t place = *cursor;
    if (!checkpoint_read(log->kept, cursor, &log->record))
        return false;
    const char *obstacle = piece_parse(log->form, &log->record, &log->current);
    if (obstacle)
        checkpoint_refuse(log->kept, obstacle);
    log->current_cursor = place;
    return true;
}

/* Where the problems of the entries before that one end. */
static size_t end_before(const journal *log, size_t entry) {
    const problem_span *last = entry > 0 ? &log->entries[entry - 1].problems : NULL;
    return last ? last->first + last->count : 0;
}

static size_t beginning_of(const journal *log, size_t entry) {
    return entry < log->entry_count ? log->entries[entry].problems.first : log->form->problem_count;
}

static void add_entry(journal *log, journal_entry added) {
    size_t place = log->entry_count;
    while (place > 0 && beginning_of(log, place - 1) > added.problems.first)
        place--;
    if (added.problems.first < end_before(log, place) ||
        added.problems.first + added.problems.count > beginning_of(log, place))
        checkpoint_refuse(log->kept, "it has a problem twice");
    log->entries = reserve(log->entries, &log->capacity, log->entry_count + 1, sizeof added);
    memmove(log->entries + place + 1, log->entries + place,
            (log->entry_count++ - place) * sizeof added);
    log->entries[place] = added;
    while (log->ready < log->entry_count &&
           beginning_of(log, log->ready) == end_before(log, log->ready))
        log->ready++;
}

piece *journal_read_new(journal *log) {
    if (!read_piece(log, &log->unread))
        return NULL;
    const piece_head *head = &log->current.head;
    add_entry(log, (journal_entry){{head->first, head->count}, log->current_cursor});
    return &log->current;
}

piece *journal_piece(journal *log, size_t entry) {
    uint64_t cursor = log->entries[entry].cursor;
    if (cursor != log->current_cursor)
        read_piece(log, &cursor);
    return &log->current;
}

span_list journal_gaps(const journal *log) {
    span_list gaps = {lasting_zeros(log->entry_count - log->ready + 1, sizeof(problem_span)), 0};
    for (size_t entry = log->ready; entry <= log->entry_count; entry++) {
        const size_t first = end_before(log, entry), end = beginning_of(log, entry);
        if (first < end)
            gaps.items[gaps.count++] = (problem_span){first, end - first};
    }
    return gaps;
}

void journal_free(journal *log) {
    piece_free(&log->current);
    free(log->record.bytes);
    free(log->entries);
}
