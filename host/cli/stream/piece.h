/* The results of some consecutive problems, and the record that holds them in a checkpoint and on
 * the way between ranks. docs/scale.md describes its bytes. */
#ifndef EMFIT_CLI_PIECE_H
#define EMFIT_CLI_PIECE_H

#include "result_form.h"
#include "resume/checkpoint_format.h"

typedef struct {
    uint64_t first, count;
    uint64_t fingerprint; /* of what was read for these problems */
} piece_head;

/* The sections of a record beside the form's fields. A list of texts has a NUL after each. */
#define SECTION_IDS "id" /* absent if the ids are positions */
#define SECTION_REASONS "reason_text"
#define SECTION_CANDIDATE_REASONS "candidate_reason_text"
#define SECTION_TRACE "trace"

record_buffer piece_begin(piece_head head);
/* A section's bytes are all that are added until it ends. Pass the result to section_end. */
size_t section_begin(record_buffer *record, const char *name);
void section_add(record_buffer *record, const void *bytes, size_t size);
void section_end(record_buffer *record, size_t section);

typedef struct {
    const char **items;
    size_t capacity;
} text_list;

/* It points into a record. Empty when zeroed, and reused from record to record. */
typedef struct {
    piece_head head;
    const result_form *form;
    double **fields;
    bool has_ids;
    text_list ids, reasons, candidate_reasons;
    const double *trace; /* the rows of each problem in turn */
} piece;

/* Takes any bytes that are aligned for a double. Returns what is wrong with them, or NULL. */
const char *piece_parse(const result_form *form, const record_buffer *record, piece *results);
void piece_free(piece *results);

/* Below, `problem` counts from the piece's first. A position is printed into `room`. */
const char *piece_id(const piece *results, size_t problem, char room[NUMBER_TEXT_SIZE]);
/* NULL for NO_FIELD. */
const double *piece_field(const piece *results, int field);
/* For a fit with that status and that many iterations. */
size_t count_trace_rows(double status, double iterations);

#endif
