/* What ranks say to each other. Letters from one rank to another arrive in order. */
#ifndef EMFIT_CLI_LETTERS_H
#define EMFIT_CLI_LETTERS_H

#include "ranks.h"

/* Every rank calls these at the same point, and gets the first rank's value. */
int64_t share_number(int64_t number);
/* The result lasts. The other ranks may pass NULL. */
const char *share_text(const char *text);
/* Likewise, but the first rank gets a text from each, and the others get none. */
name_list gather_texts(const char *text);

/* ---- For the files of this folder ---- */

typedef enum {
    LETTER_SHARED,
    LETTER_CLAIM,
    LETTER_GRANT,
    LETTER_UNIT,
    LETTER_NO_MORE_UNITS,
    LETTER_FAILURE,
    LETTER_SIGNAL,
    LETTER_GOODBYE
} letter_kind;

typedef struct {
    letter_kind kind;
    int64_t number;
    void *bytes; /* from malloc, or NULL. They go with the letter */
    size_t size;
    int sender;
} letter;

/* It never waits. A rank may write to itself. */
void letter_send(int rank, letter sent);
/* Waits for the oldest of that kind. */
letter letter_await(letter_kind kind);
void letter_deliver(letter arrived);

/* alone.c or transfers.c: the way to another rank. */
void letter_post(int rank, letter sent);
/* units.c: the first rank's answer to a claim, a unit, or the end of a rank's units. */
void units_answer(letter arrived);

#endif
