#include "pace.h"

#include <math.h>
#include <stdint.h>

static const double SHORTEST_CALL = 1, LONGEST_CALL = 300; /* in seconds */
static const double IDLE_SHARE = 0.05;
/* With nothing finished after this long, the problems are taken to be very slow. */
static const double PATIENCE = 30;

pace pace_begin(size_t at_once) {
    return (pace){at_once, SIZE_MAX, .wanted_seconds = SHORTEST_CALL / 4};
}

size_t pace_begin_call(pace *speed, size_t offered, double now) {
    speed->count = offered - offered / 3 <= speed->wanted ? offered : speed->wanted;
    speed->started = now;
    speed->drained = INFINITY;
    speed->is_cut = false;
    return speed->count;
}

/* `rate` is in problems a second. */
static size_t problems_at(const pace *speed, double rate) {
    const double at_once = (double)speed->at_once;
    const double tail = fmax(speed->tail_seconds, at_once / rate);
    const double seconds = fmin(fmax(tail / IDLE_SHARE, SHORTEST_CALL), LONGEST_CALL);
    return speed->at_once * (size_t)fmax(1, rate * seconds / at_once);
}

static void adopt_rate(pace *speed, double rate) {
    speed->wanted = problems_at(speed, rate);
    speed->wanted_seconds = (double)speed->wanted / rate;
}

bool pace_cuts_call(pace *speed, size_t done, double now) {
    const double elapsed = now - speed->started;
    if (speed->count - done <= speed->at_once)
        speed->drained = fmin(speed->drained, now);
    if (speed->is_cut || speed->drained <= now || elapsed < 2 * speed->wanted_seconds ||
        (done < speed->at_once && elapsed < PATIENCE))
        return speed->is_cut;
    const double rate = fmax((double)done, 1) / elapsed;
    speed->is_cut = speed->count / 3 > problems_at(speed, rate);
    if (speed->is_cut)
        adopt_rate(speed, rate);
    return speed->is_cut;
}

void pace_end_call(pace *speed, double now) {
    if (speed->is_cut)
        return;
    speed->tail_seconds = fmax(now - speed->drained, 0.75 * speed->tail_seconds);
    adopt_rate(speed, (double)speed->count / fmax(now - speed->started, 1e-6));
}
