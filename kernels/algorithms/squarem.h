/* SQUAREM (Varadhan and Roland, 2008) around any update F.
 *
 *   t1 = F(t), t2 = F(t1), r = t1 - t, v = t2 - t1 - r
 *   p = t + 2 a r + a^2 v, with a = |r| / |v| kept between 1 and a limit
 *
 * The next t is F(p) if p is feasible and no worse than t1, and otherwise t2. */
#ifndef EMFIT_ALGORITHMS_SQUAREM_H
#define EMFIT_ALGORITHMS_SQUAREM_H

#include "kernels/engine/slot.h"

/* Which of t, t1 and p is being evaluated. */
enum { SQUAREM_BASE, SQUAREM_FIRST, SQUAREM_LEAP };

#define SQUAREM_LIMIT_FACTOR 4.0

TEAM_INLINE bool is_leaping(const run_state *run) {
    return run->squarem.phase == SQUAREM_LEAP && run->substep == 0;
}

TEAM_INLINE void squarem_begin(squarem_state *squarem) {
    squarem->phase = SQUAREM_BASE;
    squarem->longest_step = SQUAREM_LIMIT_FACTOR;
}

/* Takes t in `spare`, t1 in `current` and t2 in `trial`; leaves p in `trial` and t2 in `spare`. */
TEAM_FUNCTION void squarem_leap(const fit_slot *slot, squarem_state *squarem) {
    const int count = slot->job->layout.parameter_count;
    const double *first = SLOT_ARRAY(slot, current);
    double *base = SLOT_ARRAY(slot, spare), *second = SLOT_ARRAY(slot, trial);
    double speed = 0, bend = 0;
    TEAM_FOR (i, count) {
        const double r = first[i] - base[i], v = second[i] - first[i] - r;
        speed += r * r;
        bend += v * v;
    }
    speed = team_sum(speed);
    bend = team_sum(bend);
    const double wanted = bend > 0 ? max_double(sqrt(speed / bend), 1) : 1;
    const double step = min_double(wanted, squarem->longest_step);
    squarem->at_limit = wanted >= squarem->longest_step;
    /* The step rule has just read these vectors, in the model's own order. */
    team_sync();
    TEAM_FOR (i, count) {
        const double r = first[i] - base[i], v = second[i] - first[i] - r;
        const double leap = base[i] + 2 * step * r + step * step * v;
        base[i] = second[i];
        second[i] = leap;
    }
    team_sync();
}

/* Called when `trial` holds the update of `current`. */
TEAM_FUNCTION void squarem_after_update(const fit_slot *slot, squarem_state *squarem) {
    if (squarem->phase == SQUAREM_BASE) {
        team_copy(SLOT_ARRAY(slot, spare), SLOT_ARRAY(slot, current),
                  slot->job->layout.parameter_count);
        squarem->phase = SQUAREM_FIRST;
    } else if (squarem->phase == SQUAREM_FIRST) {
        squarem_leap(slot, squarem);
        squarem->phase = SQUAREM_LEAP;
    } else {
        if (squarem->at_limit)
            squarem->longest_step *= SQUAREM_LIMIT_FACTOR;
        squarem->phase = SQUAREM_BASE;
    }
}

TEAM_FUNCTION void squarem_fall_back(const fit_slot *slot, squarem_state *squarem) {
    team_copy(SLOT_ARRAY(slot, trial), SLOT_ARRAY(slot, spare), slot->job->layout.parameter_count);
    if (squarem->at_limit)
        squarem->longest_step = max_double(squarem->longest_step / SQUAREM_LIMIT_FACTOR, 1);
    squarem->phase = SQUAREM_BASE;
}

#endif
