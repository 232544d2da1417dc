/* A thread that reads the next portion while the last is in use. */
#ifndef EMFIT_CLI_FEEDER_H
#define EMFIT_CLI_FEEDER_H

#include "portion.h"

/* False when there are no more. */
typedef bool (*portion_source)(void *user, portion *next);
typedef struct feeder feeder;

feeder *feeder_start(portion_source supply, void *user);
/* Free each portion before asking for the next, and there are never more than two. After the last
 * it returns false, and the feeder is gone. */
bool feeder_next(feeder *ahead, portion *next);

#endif
