#include "piece.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = sizeof(double) };

typedef struct {
    char name[32];
    uint64_t size;
} section_head;

static size_t padding_after(size_t size) {
    return -size % ALIGNMENT;
}

void section_add(record_buffer *record, const void *bytes, size_t size) {
    record->bytes = reserve(record->bytes, &record->capacity, record->size + size, 1);
    memcpy(record->bytes + record->size, bytes, size);
    record->size += size;
}

record_buffer piece_begin(piece_head head) {
    record_buffer record = {0};
    section_add(&record, &head, sizeof head);
    return record;
}

size_t section_begin(record_buffer *record, const char *name) {
    section_head head = {0};
    snprintf(head.name, sizeof head.name, "%s", name);
    section_add(record, &head, sizeof head);
    return record->size;
}

void section_end(record_buffer *record, size_t section) {
    const uint64_t size = record->size - section, zeros = 0;
    memcpy(record->bytes + section - sizeof size, &size, sizeof size);
    section_add(record, &zeros, padding_after(size));
}

/* NULL if there is none. */
static char *find_section(const record_buffer *record, const char *name, size_t *size) {
    section_head head;
    for (size_t at = sizeof(piece_head); at + sizeof head <= record->size;
         at += head.size + padding_after(head.size)) {
        memcpy(&head, record->bytes + at, sizeof head);
        at += sizeof head;
        if (head.size > record->size - at)
            return NULL;
        *size = head.size;
        if (strncmp(head.name, name, sizeof head.name) == 0)
            return record->bytes + at;
    }
    return NULL;
}

/* NULL unless it has `rows` rows of `width` numbers. */
static double *find_numbers(const record_buffer *record, const char *name, size_t rows,
                            size_t width) {
    size_t size = 0, wanted = 0;
    void *numbers = find_section(record, name, &size);
    return !__builtin_mul_overflow(rows, width * sizeof(double), &wanted) && size == wanted
               ? numbers
               : NULL;
}

static bool find_texts(const record_buffer *record, const char *name, size_t count,
                       text_list *texts) {
    size_t size = 0;
    const char *next = find_section(record, name, &size);
    if (!next || count > size)
        return false;
    texts->items = reserve(texts->items, &texts->capacity, count, sizeof *texts->items);
    const char *end = next + size;
    for (size_t i = 0; i < count; i++) {
        texts->items[i] = next;
        next = memchr(next, '\0', (size_t)(end - next));
        if (!next)
            return false;
        next++;
    }
    return true;
}

static bool are_within(const piece *results, int field, double least, double most) {
    if (field == NO_FIELD)
        return true;
    const double *values = results->fields[field];
    for (size_t i = 0; i < results->head.count * results->form->fields[field].size; i++)
        if (!(values[i] >= least && values[i] <= most))
            return false;
    return true;
}

/* These index lists. */
static bool has_known_codes(const piece *results) {
    const result_form *form = results->form;
    return are_within(results, FIELD_STATUS, 0, EMFIT_FAILED) &&
           are_within(results, FIELD_REASON, 0, INT32_MAX) &&
           are_within(results, FIELD_ITERATIONS, 0, INT32_MAX) &&
           are_within(results, form->candidate, -1, (double)form->models.count - 1) &&
           are_within(results, find_field(form, "candidate_status"), 0, EMFIT_CANCELLED) &&
           are_within(results, find_field(form, "se_status"), 0,
                      (double)form->se_statuses.count - 1);
}

size_t count_trace_rows(double status, double iterations) {
    return status == EMFIT_BAD_INPUT ? 0 : (size_t)iterations + 1;
}

static bool find_trace(const record_buffer *record, piece *results) {
    size_t rows = 0;
    for (size_t i = 0; i < results->head.count; i++)
        rows += count_trace_rows(results->fields[FIELD_STATUS][i],
                                 results->fields[FIELD_ITERATIONS][i]);
    results->trace = find_numbers(record, SECTION_TRACE, rows, results->form->trace_width);
    return results->trace != NULL;
}

const char *piece_parse(const result_form *form, const record_buffer *record, piece *results) {
    static const char lacking[] = "a record lacks results that this run needs";
    piece_head *head = &results->head;
    if (record->size < sizeof *head)
        return lacking;
    memcpy(head, record->bytes, sizeof *head);
    if (head->count == 0 || head->first > form->problem_count ||
        head->count > form->problem_count - head->first)
        return "it has problems that the data lack";
    results->form = form;
    if (!results->fields)
        results->fields = allocate_zeros((size_t)form->field_count, sizeof *results->fields);
    for (int i = 0; i < form->field_count; i++) {
        const result_field *field = &form->fields[i];
        results->fields[i] = find_numbers(record, field->name, head->count, field->size);
        if (!results->fields[i])
            return lacking;
    }
    if (!has_known_codes(results))
        return "a record has codes that this emfit does not know";
    results->has_ids = find_texts(record, SECTION_IDS, head->count, &results->ids);
    const bool is_whole = find_texts(record, SECTION_REASONS, head->count, &results->reasons) &&
                          (!form->table.names.count || find_texts(record, SECTION_CANDIDATE_REASONS,
                                                                  head->count * form->models.count,
                                                                  &results->candidate_reasons)) &&
                          (!form->trace_width || find_trace(record, results));
    return is_whole ? NULL : lacking;
}

void piece_free(piece *results) {
    free(results->fields);
    free(results->ids.items);
    free(results->reasons.items);
    free(results->candidate_reasons.items);
    *results = (piece){0};
}

const char *piece_id(const piece *results, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    if (results->has_ids)
        return results->ids.items[problem];
    number_format((double)results->form->first_index + (double)(results->head.first + problem + 1),
                  room);
    return room;
}

const double *piece_field(const piece *results, int field) {
    return field == NO_FIELD ? NULL : results->fields[field];
}
