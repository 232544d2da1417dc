/* The rate of convergence that a run shows: the factor by which its steps shrank per update, as a
 * geometric mean over its last quarter or more. */
#ifndef EMFIT_ALGORITHMS_OBSERVED_RATE_H
#define EMFIT_ALGORITHMS_OBSERVED_RATE_H

#include "kernels/engine/slot.h"

TEAM_INLINE step_history *steps_of(const fit_slot *slot) {
    return (step_history *)SLOT_ARRAY(slot, steps);
}

/* Called when `trial` holds that update of `current`. Steps that are lost in rounding say nothing,
 * so the first of them ends the record. */
TEAM_FUNCTION void note_step(const fit_slot *slot, int update) {
    const double *from = SLOT_ARRAY(slot, current), *to = SLOT_ARRAY(slot, trial);
    const double resolution = sizeof(real) == sizeof(float) ? 1e-5 : 1e-12;
    double square = 0, size = 0;
    TEAM_FOR (i, slot->job->layout.parameter_count) {
        if (isnan(to[i])) /* a derived parameter, which an update does not set */
            continue;
        square += (to[i] - from[i]) * (to[i] - from[i]);
        size += to[i] * to[i];
    }
    square = team_sum(square);
    const bool lost = !(square > resolution * resolution * team_sum(size));
    step_history *steps = steps_of(slot);
    if (team_leads() && (update == 0 || steps->ended == 0)) {
        const step_mark mark = {square, (double)update};
        if (update == 0)
            steps->older = steps->newer = mark;
        /* A method that arrives in one update has only this to show. */
        if (!lost || update <= 1)
            steps->last = mark;
        if (!lost && 3 * update >= 4 * steps->newer.update) {
            steps->older = steps->newer;
            steps->newer = mark;
        }
        steps->ended = lost;
    }
    team_sync();
}

TEAM_INLINE double observed_rate(const fit_slot *slot, const run_state *run) {
    const step_history *steps = steps_of(slot);
    if (run->updates < 2 || steps->last.update == 0)
        return NAN;
    const double updates = steps->last.update - steps->older.update;
    return exp(log(steps->last.square / steps->older.square) / (2 * updates));
}

#endif
