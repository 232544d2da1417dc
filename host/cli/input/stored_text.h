/* The text of a stored table, which is passed over more than once. */
#ifndef EMFIT_CLI_STORED_TEXT_H
#define EMFIT_CLI_STORED_TEXT_H

#include "source.h"
#include "stored_table.h"

typedef struct {
    source rest;  /* what this pass has yet to read */
    source whole; /* of a pipe, which cannot be read again; else empty */
} stored_text;

void stored_text_rewind(stored_text *text);
void stored_text_close(stored_text *text);

/* These take the text over. */
stored_table stored_csv_open(stored_text text);
stored_table stored_json_open(stored_text text);

#endif
