/* How many problems to fit between two records of the checkpoint. A call that is too long risks
 * work, and one that is too short leaves the device idle at its end. The first takes all that it is
 * offered, so that a small job is one call, and any is cut short if it proves to be slow. */
#ifndef EMFIT_CLI_PACE_H
#define EMFIT_CLI_PACE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t at_once;        /* the problems that it takes to keep the device busy */
    size_t wanted;         /* in the next call */
    double wanted_seconds; /* that they should take */
    double tail_seconds;   /* at the end of recent calls, with too few problems left */

    size_t count; /* in the present call */
    double started, drained;
    bool is_cut;
} pace;

pace pace_begin(size_t at_once);
/* How many of `offered` problems the call takes. */
size_t pace_begin_call(pace *speed, size_t offered, double now);
/* Whether to cancel the call, and go on after the problems that it has finished. */
bool pace_cuts_call(pace *speed, size_t done, double now);
void pace_end_call(pace *speed, double now);

#endif
