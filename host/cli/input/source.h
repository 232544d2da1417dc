/* The bytes of an input file, unpacked if it is gzip. */
#ifndef EMFIT_CLI_SOURCE_H
#define EMFIT_CLI_SOURCE_H

#include "support.h"

enum { LINE_LIMIT_MIB = 32, LINE_LIMIT = LINE_LIMIT_MIB << 20 };

/* The first three members alone describe bytes that are already in memory. */
typedef struct {
    const char *name; /* the path, or "stdin" */
    char *bytes;      /* read and not yet dropped */
    size_t size;

    struct gzFile_s *rest; /* NULL once the end is read */
    bool is_plain_file;    /* so its path gives the same bytes again, at any offset */
    bool is_binary;
    char *buffer;
    size_t capacity, line_bytes;
} source;

/* Reads enough to tell the format. "-" is standard input. This and any later read fail unless the
 * file is an array or could be text. */
source source_begin(const char *path);
/* Reads on until it holds `size` bytes, or the file ends. */
void source_fill(source *file, size_t size);
void source_fill_all(source *file);
void source_drop(source *file, size_t size);
/* Reads the whole file. */
source source_open(const char *path);
void source_close(source *file);

bool source_is_array(const source *file);
/* The length of the byte-order mark that opens a text, or 0. */
size_t source_mark_bytes(const source *file);

#endif
