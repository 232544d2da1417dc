#include "delivery.h"

#include "output/candidates.h"
#include "output/results.h"
#include "output/trace.h"
#include "portion.h"
#include "ranks/units.h"

#include <inttypes.h>

enum { CHECKED_PROBLEMS = 1 << 13, CHECKED_BYTES = 8 << 20 };

static void note_whole_batch_facts(delivery *route, const piece *results) {
    const double *p_values = piece_field(results, find_field(results->form, "p_value"));
    for (size_t i = 0; i < results->head.count; i++) {
        route->has_missing = route->has_missing || has_missing_values(results, i);
        if (p_values)
            q_table_add(&route->family, p_values[i]);
    }
}

static uint64_t fingerprint_of_data(const fit_job *job, size_t first, size_t count) {
    uint64_t sum = 0;
    reader_seek(job->input, first);
    for (portion problems; count > 0; portion_free(&problems)) {
        portion_read(job,
                     (chunk_limits){count < CHECKED_PROBLEMS ? count : CHECKED_PROBLEMS,
                                    CHECKED_BYTES / portion_row_bytes(job->facts)},
                     &problems);
        portion_hash(job, &problems);
        sum += portion_fingerprint(&problems, 0, problems.data.count);
        count -= problems.data.count;
    }
    return sum;
}

static void take_up_piece(delivery *route, const fit_job *job, const piece *results) {
    const piece_head *head = &results->head;
    if (fingerprint_of_data(job, head->first, head->count) != head->fingerprint)
        checkpoint_refuse(route->log.kept,
                          lasting_text("the values, ids or starts have changed, among problems "
                                       "%" PRIu64 " to %" PRIu64,
                                       head->first + 1, head->first + head->count));
    note_whole_batch_facts(route, results);
    route->resumed += head->count;
}

void delivery_open(delivery *route, const fit_job *job, const result_form *form,
                   const run_outputs *outputs) {
    route->log = (journal){checkpoint_open(job->run, outputs->results, job->facts->fingerprint),
                           .form = form};
    route->tables[RESULT_TABLE].output = outputs->results;
    route->tables[CANDIDATE_TABLE].output = outputs->candidates;
    route->tables[TRACE_TABLE].output = outputs->details;
    for (follower *each = route->tables; each < route->tables + TABLE_COUNT; each++)
        each->writer = each->output ? table_writer_open(each->output) : NULL;
    route->outcomes = lasting_zeros(1, sizeof *route->outcomes);
    route->found = findings_open(job, form);
    for (const piece *results = NULL; (results = journal_read_new(&route->log));)
        take_up_piece(route, job, results);
}

static void fill_q_values(const delivery *route, piece *results) {
    const double *p_values = piece_field(results, find_field(results->form, "p_value"));
    double *q_values = results->fields[find_field(results->form, "q_value")];
    for (size_t i = 0; i < results->head.count; i++)
        q_values[i] = q_value_of(&route->family, p_values[i]);
}

static void tally_piece(delivery *route, const piece *results) {
    for (size_t i = 0; i < results->head.count; i++) {
        char room[NUMBER_TEXT_SIZE];
        const int reason = (int)results->fields[FIELD_REASON][i];
        tally_outcome(route->outcomes, (int)results->fields[FIELD_STATUS][i], reason,
                      reason ? piece_id(results, i, room) : "", results->reasons.items[i]);
    }
    findings_add(route->found, results);
}

/* What goes to a stream cannot be taken back, so it waits until nothing can fail or change. */
static bool follows(const follower *each, bool is_complete) {
    return each->output && (each->output->temporary || is_complete);
}

static void write_piece(delivery *route, int which, const piece *results) {
    table_writer *writer = route->tables[which].writer;
    if (which == RESULT_TABLE)
        write_results(writer, results, route->has_missing);
    else if (which == CANDIDATE_TABLE)
        write_candidates(writer, results);
    else
        write_trace(writer, results);
    route->tables[which].next_entry++;
}

static void catch_up(delivery *route, bool is_complete) {
    size_t entry = route->next_to_tally;
    for (const follower *each = route->tables; each < route->tables + TABLE_COUNT; each++)
        if (follows(each, is_complete) && each->next_entry < entry)
            entry = each->next_entry;
    for (; entry < route->log.ready; entry++) {
        piece *results = journal_piece(&route->log, entry);
        if (route->family.q_values)
            fill_q_values(route, results);
        for (int i = 0; i < TABLE_COUNT; i++)
            if (follows(&route->tables[i], is_complete) && route->tables[i].next_entry == entry)
                write_piece(route, i, results);
        if (route->next_to_tally == entry) {
            tally_piece(route, results);
            route->next_to_tally++;
        }
    }
}

static bool has_q_values(const delivery *route) {
    return find_field(route->log.form, "q_value") != NO_FIELD;
}

void deliver_record(void *user, int64_t unit, const void *bytes, size_t size) {
    delivery *route = user;
    if (unit != PART_OF_A_UNIT)
        return;
    checkpoint_append(route->log.kept, bytes, size);
    const piece *results = journal_read_new(&route->log);
    route->recorded += results->head.count;
    const bool had_missing = route->has_missing;
    note_whole_batch_facts(route, results);
    follower *fits = &route->tables[RESULT_TABLE];
    if (route->has_missing != had_missing && fits->next_entry > 0) {
        table_writer_restart(fits->writer);
        fits->next_entry = 0;
    }
    if (!has_q_values(route))
        catch_up(route, false);
}

void delivery_finish(delivery *route) {
    if (has_q_values(route))
        q_table_settle(&route->family);
    catch_up(route, true);
    if (route->outcomes->problems != route->log.form->problem_count)
        fail(EXIT_FAILED, "only %zu of %zu problems were fitted", route->outcomes->problems,
             route->log.form->problem_count);
    for (follower *each = route->tables; each < route->tables + TABLE_COUNT; each++)
        if (each->writer)
            table_writer_finish(each->writer);
    q_table_free(&route->family);
    journal_free(&route->log);
}
