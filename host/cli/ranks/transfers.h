/* Letters on their way through MPI. Only one thread at a time may use these, but any may post. */
#ifndef EMFIT_CLI_TRANSFERS_H
#define EMFIT_CLI_TRANSFERS_H

#include "letters.h"

/* Moves every transfer along without waiting, and passes on the letters that have arrived whole.
 * True if any is unfinished, or anything happened. */
bool transfers_advance(void (*on_arrival)(letter));
/* Sleeps, but not past the posting of a letter. */
void transfers_rest(long nanoseconds);

#endif
