/* How a fit's problems are cut into units of work. Every rank works out the same. */
#ifndef EMFIT_CLI_SCHEDULE_H
#define EMFIT_CLI_SCHEDULE_H

#include "result_form.h"

typedef struct {
    size_t first, count;
} problem_span;

typedef struct {
    problem_span *items;
    size_t count;
} span_list;

/* What suits the device and the memory. */
typedef struct {
    size_t at_once; /* the problems that it takes to keep the device busy */
    chunk_limits most;
} chunk_sizes;

chunk_sizes size_chunks(const fit_job *job, const result_form *form, const char *device,
                        int threads);

typedef struct {
    span_list waiting;
    size_t next_span, problems_left;
    size_t least, most; /* problems in a unit */
    int64_t first_index, next_unit;
} schedule;

/* Every rank calls it, and takes the first rank's arguments. The first rank's list is used up. */
schedule schedule_share(span_list unfitted, chunk_sizes sizes, int64_t first_index);
/* Ask for rising numbers. Past the last unit the count is 0. */
problem_span schedule_unit(schedule *plan, int64_t unit);

#endif
