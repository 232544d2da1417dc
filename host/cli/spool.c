#include "spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 256 << 10, READ_AHEAD = 64 << 10 };

/* /tmp is often held in memory, and /var/tmp rarely. */
const char *spool_folder(void) {
    const char *set = getenv("TMPDIR");
    if (set && *set)
        return set;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

uint64_t spool_size(const spool *bytes) {
    return bytes->stored + bytes->newest_size;
}

bool spool_flush(spool *bytes) {
    for (size_t done = 0; done < bytes->newest_size;) {
        const ssize_t count = pwrite(bytes->descriptor, bytes->newest + done,
                                     bytes->newest_size - done, (off_t)(bytes->stored + done));
        if (count < 0) {
            const int cause = errno;
            const int ignored = ftruncate(bytes->descriptor, (off_t)bytes->stored);
            (void)ignored; /* a reader drops a torn end */
            errno = cause;
            return false;
        }
        done += (size_t)count;
    }
    bytes->stored += bytes->newest_size;
    bytes->newest_size = 0;
    return true;
}

static void spill(spool *bytes) {
    if (!bytes->name) {
        const char *folder = spool_folder();
        char *path = lasting_text("%s/emfit-XXXXXX", folder);
        bytes->name = lasting_text("a temporary file in %s (TMPDIR)", folder);
        bytes->descriptor = mkstemp(path);
        if (bytes->descriptor >= 0)
            unlink(path);
    }
    if (bytes->descriptor < 0 || !spool_flush(bytes))
        fail(EXIT_FAILED, "cannot write %s: %s", bytes->name, strerror(errno));
}

void *spool_extend(spool *bytes, size_t size) {
    if (bytes->newest_size > MOST_IN_MEMORY)
        spill(bytes);
    bytes->newest = reserve(bytes->newest, &bytes->newest_capacity, bytes->newest_size + size, 1);
    bytes->newest_size += size;
    return bytes->newest + bytes->newest_size - size;
}

void spool_append(spool *bytes, const void *added, size_t size) {
    if (size > 0)
        memcpy(spool_extend(bytes, size), added, size);
}

void spool_read(const spool *bytes, uint64_t offset, void *into, size_t size) {
    char *next = into;
    while (size > 0 && offset < bytes->stored) {
        const size_t wanted = size < bytes->stored - offset ? size : bytes->stored - offset;
        const ssize_t count = pread(bytes->descriptor, next, wanted, (off_t)offset);
        if (count <= 0)
            fail(EXIT_FAILED, "cannot read %s: %s", bytes->name,
                 count < 0 ? strerror(errno) : "it has become shorter");
        next += count;
        offset += (uint64_t)count;
        size -= (size_t)count;
    }
    if (size > 0)
        memcpy(next, bytes->newest + (offset - bytes->stored), size);
}

const void *spool_view(spool *bytes, uint64_t offset, size_t size) {
    if (bytes->newest && offset >= bytes->stored)
        return bytes->newest + (offset - bytes->stored);
    if (!bytes->viewed || offset < bytes->view_offset ||
        offset + size > bytes->view_offset + bytes->view_size) {
        const uint64_t left = spool_size(bytes) - offset;
        bytes->view_offset = offset;
        bytes->view_size = size > READ_AHEAD ? size : left < READ_AHEAD ? left : READ_AHEAD;
        bytes->viewed = reserve(bytes->viewed, &bytes->view_capacity, bytes->view_size, 1);
        spool_read(bytes, offset, bytes->viewed, bytes->view_size);
    }
    return bytes->viewed + (offset - bytes->view_offset);
}

void spool_close(spool *bytes) {
    if (bytes->name)
        close(bytes->descriptor);
    free(bytes->newest);
    free(bytes->viewed);
    *bytes = (spool){0};
}
