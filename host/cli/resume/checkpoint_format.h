/* The bytes of a checkpoint, as docs/scale.md describes them. */
#ifndef EMFIT_CLI_CHECKPOINT_FORMAT_H
#define EMFIT_CLI_CHECKPOINT_FORMAT_H

#include "spool.h"

/* Room that is reused from record to record. Empty when zeroed; its owner frees `bytes`. */
typedef struct {
    char *bytes; /* aligned as malloc's are */
    size_t size, capacity;
} record_buffer;

/* Names, each with a text. Empty when zeroed; its owner frees `bytes`. */
typedef record_buffer fact_list;

void facts_add(fact_list *facts, const char *name, const char *value);
/* The name after `name`, or after NULL the first; NULL after the last. */
const char *facts_next(const fact_list *facts, const char *name);
/* For a name that facts_next gave. */
const char *fact_value(const char *name);
/* NULL if there is no such name. */
const char *facts_find(const fact_list *facts, const char *name);

void format_write_header(spool *file, const fact_list *header);
void format_write_record(spool *file, const void *bytes, size_t size);
/* Reads the record at `*offset` and moves past it. False at the end, or at a damaged record. */
bool format_read_record(const spool *file, uint64_t *offset, record_buffer *record);

typedef struct {
    const char *obstacle; /* why the file cannot be used, or NULL */
    fact_list header;     /* the caller frees it, even after an obstacle */
    /* Where the whole records begin and end. Both are 0 if the file ends within its header. */
    uint64_t records_begin, records_end;
} checkpoint_contents;

/* Takes any bytes. */
checkpoint_contents checkpoint_parse(const spool *file);

#endif
