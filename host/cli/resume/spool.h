/* Bytes that are appended and read back: the oldest in a file, and the newest in memory. */
#ifndef EMFIT_CLI_SPOOL_H
#define EMFIT_CLI_SPOOL_H

#include "support.h"

/* Empty when zeroed. */
typedef struct {
    const char *name; /* of the file, for messages; NULL while there is none */
    int descriptor;
    uint64_t stored; /* bytes in the file */
    char *newest;
    size_t newest_size, newest_capacity;
} spool;

uint64_t spool_size(const spool *bytes);
/* Past a few MiB, a spool without a file gets a nameless one in $TMPDIR. */
void spool_append(spool *bytes, const void *added, size_t size);
/* Moves what is in memory to the file. On failure it sets errno, and the file is as it was. */
bool spool_flush(spool *bytes);
void spool_read(const spool *bytes, uint64_t offset, void *into, size_t size);
void spool_close(spool *bytes);

#endif
