/* Counts of a run's outcomes, whose memory does not grow with the problems. */
#ifndef EMFIT_CLI_TALLY_H
#define EMFIT_CLI_TALLY_H

#include "support.h"

#include <emfit.h>

/* Beside the library's statuses: a prediction whose fit had failed. */
enum { STATUS_NO_PARAMETERS = -1 };
enum { STATUS_LIMIT = EMFIT_CANCELLED + 1, REASON_LIMIT = 256 };

typedef struct {
    size_t count;
    const char *first; /* its id, as a message shows it */
} problem_group;

void group_add(problem_group *group, const char *id);
/* "A1 and 3 more: REMARK" on standard error, unless the group is empty. */
void print_group(problem_group group, const char *remark);

typedef struct {
    problem_group problems;
    const char *text; /* of the first */
} reason_tally;

/* Empty when zeroed. */
typedef struct {
    size_t problems, statuses[STATUS_LIMIT];
    reason_tally reasons[STATUS_LIMIT][REASON_LIMIT];
    problem_group unfitted;
} outcome_tally;

void tally_outcome(outcome_tally *outcomes, int status, int reason, const char *id,
                   const char *reason_text);

#endif
