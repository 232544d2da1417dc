/* The processes of a job. alone.c is the one process of `emfit`, and mpi.c the ranks of
 * `emfit-mpi`. Every rank runs the whole command, but only the first prints and writes. */
#ifndef EMFIT_CLI_RANKS_H
#define EMFIT_CLI_RANKS_H

#include "support.h"

typedef struct {
    int rank, count;
    int local_rank;  /* among the ranks of its node */
    int threads;     /* its share of the cores, or 0 if no other rank has any of them */
    const char *cpu; /* the best `device` that every processor runs; NULL for one process */
} rank_facts;

/* The first and the last thing that a process does. */
void ranks_start(void);
void ranks_finish(void);

const rank_facts *this_rank(void);

static inline bool is_first_rank(void) {
    return this_rank()->rank == 0;
}

/* For `fail`. It returns only where the message is to be printed: on one thread of one rank. */
void ranks_report_failure(exit_code code, const char *message);
/* Ends the job with that exit code, and returns only if this process is left. Safe in a signal
 * handler. */
void ranks_abort(int code);

#endif
