/* The bytes of an input file. */
#ifndef EMFIT_CLI_SOURCE_H
#define EMFIT_CLI_SOURCE_H

#include "support.h"

typedef struct {
    const char *name; /* the path, or "stdin" */
    char *bytes;      /* read-only */
    size_t size;
    bool mapped;
} source;

/* "-" is standard input. Fails unless the file is an array or could be text. */
source source_open(const char *path);
void source_close(source *file);
bool source_is_array(const source *file);
/* The length of the byte-order mark that opens a text, or 0. */
size_t source_mark_bytes(const source *file);

#endif
