/* Numbered units of work, handed to whichever rank asks next. Their results reach the first rank in
 * order, so the output does not depend on the ranks. */
#ifndef EMFIT_CLI_UNITS_H
#define EMFIT_CLI_UNITS_H

#include "ranks.h"

/* Receives the result of a claim. It runs on a thread of its own, on the first rank. The bytes last
 * until it returns. */
typedef void (*unit_sink)(void *user, int64_t first_unit, const void *bytes, size_t size);

/* Every rank calls these two, around its work. Only the first rank's arguments count. There
 * units_end returns when the sink has had every unit. */
void units_begin(int64_t first_unit, unit_sink sink, void *user);
void units_end(void);

/* Gives this rank the next `count` units, and returns the first. The units need not be counted
 * beforehand: a rank that finds the first to be past the last submits nothing more. A claim waits
 * while the sink is far behind, so a thread must submit one before it makes another, unless other
 * threads submit for it. One thread of a rank claims. */
int64_t units_claim(int64_t count);
/* The result of a whole claim. It takes over the bytes, which are from malloc or NULL. It never
 * waits, and any thread may call it. */
void units_submit(int64_t first_unit, void *bytes, size_t size);
/* In place of a first unit, for results that must not wait for their turn. The sink gets them as
 * they come, and before any claim that their rank submits later. */
enum { PART_OF_A_UNIT = -1 };

#endif
