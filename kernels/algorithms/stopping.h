/* Stopping by the gain still to come. A small gain alone proves nothing when convergence is slow,
 * so successive gains are extrapolated as a geometric series (Aitken). */
#ifndef EMFIT_ALGORITHMS_STOPPING_H
#define EMFIT_ALGORITHMS_STOPPING_H

#include "kernels/state.h"

/* How far rounding can move the objective. Errors in single observations average out; those in the
 * parameters, which are double, do not. */
TEAM_INLINE double objective_rounding(const fit_state *state, double objective) {
    const double size = state->observations + fabs(objective);
    return size * (8 * DBL_EPSILON + REAL_EPSILON / sqrt((double)state->rows));
}

/* Whether the gain since the last record is too small to matter at any rate that a fit could
 * finish at. It spares a fast fit the rest of SQUAREM's cycle. Single precision cannot tell. */
TEAM_INLINE bool gain_is_negligible(const gain_history *history, double objective,
                                    double tolerance) {
    return sizeof(real) == sizeof(double) && history->checks > 0 &&
           fabs(objective - history->objective) < 1e-4 * tolerance;
}

/* Small gains up to the next record say nothing of what is left. */
TEAM_INLINE void distrust_gains(gain_history *history) {
    history->passes_running = -1;
}

/* Single precision hides gains that add up to much, so their sum must stay hidden too, for a time
 * that grows with how slow the fit has been. Its noise can be far above `rounding`, as with nearly
 * dependent features, but noise sets new records ever more seldom. */
TEAM_INLINE bool stays_hidden(gain_history *history, bool small, double band) {
    const double rise = history->objective - history->anchor;
    const bool stays = rise <= 0 || (small && rise <= band);
    history->passes_running = stays ? history->passes_running + 1 : 0;
    history->anchor = stays ? history->anchor : history->objective;
    return history->passes_running >= 2 + (history->checks - 1) / 4;
}

/* Records the next objective, and says whether less than `tolerance` remains to gain. The estimate
 * must hold twice running, because gains can be erratic. A method that is `monotone` loses only to
 * rounding. */
TEAM_INLINE bool gains_are_spent(gain_history *history, double objective, double tolerance,
                                 double rounding, bool monotone) {
    const double gain = objective - history->objective, before = history->gain;
    const int gains_seen = history->checks++;
    history->objective = objective;
    history->gain = gain;
    if (gains_seen == 0) {
        history->anchor = objective;
        return false;
    }

    bool small = (monotone ? gain : fabs(gain)) <= rounding;
    if (gains_seen > 1) {
        const bool going_in_circles = fabs(gain + before) <= rounding;
        /* |gain| / (1 - ratio) < tolerance, which no ratio of 1 or more can meet. */
        const bool tail_is_small = fabs(gain * before) < tolerance * (fabs(before) - fabs(gain));
        small = small || going_in_circles || tail_is_small;
    }
    if (sizeof(real) < sizeof(double)) {
        /* Any other method may truly be falling, unless it still goes up and down this late. */
        const int late = 30;
        const bool only_wavers = monotone || (gains_seen > late && gain * before < 0);
        return stays_hidden(history, small, 2 * max_double(rounding, tolerance)) &&
               (small || only_wavers);
    }
    history->passes_running = small ? history->passes_running + 1 : 0;
    return history->passes_running >= 2;
}

#endif
