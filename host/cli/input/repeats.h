#ifndef EMFIT_CLI_REPEATS_H
#define EMFIT_CLI_REPEATS_H

#include "spool.h"

/* Whether a 64-bit hash is in the spool twice. It takes a few MiB however many there are. */
bool has_repeats(spool *hashes);

#endif
