/* Hashes that tell whether bytes or files are as they were. Checkpoints store them, so they must
 * never change. */
#ifndef EMFIT_CLI_FINGERPRINT_H
#define EMFIT_CLI_FINGERPRINT_H

#include "support.h"

/* XXH3, of 64 bits. To go on from earlier bytes, give their hash as the seed. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
/* A regular file's size and a hash: of all of it if it has at most `most_bytes`, and else of that
 * many, evenly spread. NULL for anything else, such as a pipe. */
const char *file_fingerprint(const char *path, size_t most_bytes);

#endif
