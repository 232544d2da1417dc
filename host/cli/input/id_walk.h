/* The id of each problem in turn, for checks that come before any is fitted. */
#ifndef EMFIT_CLI_ID_WALK_H
#define EMFIT_CLI_ID_WALK_H

#include "reader.h"

typedef struct {
    reader *input;
    chunk problems;
    size_t next;
    char room[NUMBER_TEXT_SIZE];
} id_walk;

id_walk id_walk_begin(reader *input);
/* It lasts until the next call. NULL after the last. */
const char *id_walk_next(id_walk *walk);
/* Leaves the reader at its beginning. */
void id_walk_end(id_walk *walk);

#endif
