#include "fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 16 };

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

const char *file_fingerprint(const char *path, size_t most_bytes) {
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    const uint64_t size = (uint64_t)file.st_size, blocks = (size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    const uint64_t taken = blocks < most_bytes / BLOCK_BYTES ? blocks : most_bytes / BLOCK_BYTES;
    const int descriptor = open(path, O_RDONLY);
    char *block = allocate_zeros(BLOCK_BYTES, 1);
    uint64_t hash = 0;
    for (uint64_t i = 0; i < taken; i++) {
        const uint64_t place = taken > 1 ? i * (blocks - 1) / (taken - 1) : 0;
        const ssize_t count =
            descriptor < 0 ? -1 : pread(descriptor, block, BLOCK_BYTES, (off_t)place * BLOCK_BYTES);
        if (count < 0)
            fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
        hash = hash_bytes(block, (size_t)count, hash);
    }
    free(block);
    if (descriptor >= 0)
        close(descriptor);
    return lasting_text("%" PRIu64 " bytes, %016" PRIx64, size, hash);
}
