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
    char *viewed; /* a copy of the bytes from `view_offset` on */
    uint64_t view_offset;
    size_t view_size, view_capacity;
} spool;

uint64_t spool_size(const spool *bytes);
/* Past 256 KiB, a spool without a file gets a nameless one in $TMPDIR. */
void spool_append(spool *bytes, const void *added, size_t size);
/* Appends bytes that the caller sets before the spool's next call. */
void *spool_extend(spool *bytes, size_t size) __attribute__((returns_nonnull));
/* Moves what is in memory to the file. On failure it sets errno, and the file is as it was. */
bool spool_flush(spool *bytes);
void spool_read(const spool *bytes, uint64_t offset, void *into, size_t size);
/* Lasts until the spool's next call. It reads ahead, and a view within the last one is free. */
const void *spool_view(spool *bytes, uint64_t offset, size_t size) __attribute__((returns_nonnull));
void spool_close(spool *bytes);

/* Where the nameless files go. */
const char *spool_folder(void);

#endif
