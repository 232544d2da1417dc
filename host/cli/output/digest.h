#ifndef EMFIT_CLI_DIGEST_H
#define EMFIT_CLI_DIGEST_H

#include "invocation.h"

/* Says on standard error what a study found, and what to do about its failures. */
void print_digest(const invocation *run, const emfit_table *summary);

#endif
