/* Outputs that appear under their names only once all of them are complete. */
#ifndef EMFIT_CLI_OUTPUT_FILE_H
#define EMFIT_CLI_OUTPUT_FILE_H

#include "support.h"

#include <stdio.h>

typedef struct {
    const char *name; /* for messages */
    FILE *stream;
    /* Both are NULL for a pipe, a device or a standard stream, which is written directly. */
    const char *target, *temporary;
    int lock; /* a descriptor of the temporary file, which keeps other runs from this output */
} output_file;

/* "-" is standard output. Fails if the path cannot be written, or is one of `inputs` or of the
 * other outputs. */
output_file *output_open(const char *path, name_list inputs);
/* The same checks, for a file that is written in another way. */
void output_reserve(const char *path, name_list inputs);
/* Fails if a write to the stream has failed. */
void output_check(const output_file *output);

void output_commit_all(void);
/* Safe in a signal handler. */
void output_discard_all(void);
/* Names the files that were written, on standard error. */
void output_report_all(void);

#endif
