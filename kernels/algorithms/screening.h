/* Spares the iterations of starts that will not change the result.
 *
 * A slow start cannot be told from a hopeless one: many leave a plateau for a better maximum after
 * a thousand updates. So within one fit, a start is dropped only when it repeats an earlier one.
 * A candidate in a choice of models has more to do, which is to pass its bar, and most fall well
 * short. Until one of its starts has passed, they are given up by the odds, which `search` sets. */
#ifndef EMFIT_ALGORITHMS_SCREENING_H
#define EMFIT_ALGORITHMS_SCREENING_H

#include "kernels/algorithms/squarem.h"
#include "kernels/algorithms/stopping.h"
#include "kernels/engine/exchange.h"

TEAM_INLINE search_memory *search_in(const fit_slot *slot) {
    return (search_memory *)SLOT_ARRAY(slot, search);
}

/* Writes what every thread of the team has just read. */
TEAM_INLINE void note_for_search(double *place, double value) {
    team_sync();
    if (team_leads())
        *place = value;
    team_sync();
}

/* How a start ends that was dropped, and a fit that did not pass its bar. */
TEAM_INLINE fit_fault dropped_fault(void) {
    return fault_of(EMFIT_REASON_CANCELLED, -1);
}

/* Whether the start, just evaluated, is an earlier one again. k-means often ends in one partition
 * from different seeds. */
TEAM_INLINE bool repeats_a_start(const fit_slot *slot, const fit_state *state) {
    const run_outcome *outcome = &state->run.outcome;
    double *first_objectives = search_in(slot)->first_objectives;
    const double rounding = objective_rounding(state, outcome->objective);
    bool repeats = false;
    TEAM_FOR (start, min_int(outcome->start, REMEMBERED_STARTS))
        repeats = repeats || fabs(first_objectives[start] - outcome->objective) <= rounding;
    if (outcome->start < REMEMBERED_STARTS)
        note_for_search(first_objectives + outcome->start, outcome->objective);
    return team_any(repeats);
}

/* Whether it is about to end at the best start's maximum. Slow ones are left alone, since what
 * they share may be a saddle. */
TEAM_INLINE bool retraces_the_best(const fit_settings *settings, const fit_state *state) {
    const int most_iterations = 50;
    const run_outcome *outcome = &state->run.outcome, *best = &state->best;
    const double gap = best->objective - outcome->objective;
    return settings->squarem && outcome->start > 0 && !best->fault && gap >= 0 &&
           gap < min_double(1000 * settings->tolerance, 1e-6) * state->observations &&
           max_int(outcome->iterations, best->iterations) <= most_iterations;
}

/* Named algorithms run as published, and a tolerance of 0 asks for every update. */
TEAM_INLINE bool may_drop_starts(const fit_settings *settings) {
    return settings->is_automatic && settings->tolerance > 0;
}

TEAM_INLINE bool is_repetition(const fit_slot *slot, const fit_state *state) {
    const fit_settings *settings = &slot->job->settings;
    if (!may_drop_starts(settings) || settings->most_starts == 1)
        return false;
    return state->run.updates == 0 ? repeats_a_start(slot, state)
                                   : retraces_the_best(settings, state);
}

TEAM_INLINE bool has_bar(const fit_slot *slot) {
    return search_in(slot)->bar > -INFINITY;
}

/* The odds are measured for SQUAREM's cycles. */
TEAM_INLINE bool is_screening(const fit_slot *slot) {
    const fit_settings *settings = &slot->job->settings;
    return has_bar(slot) && may_drop_starts(settings) && settings->squarem &&
           settings->stop == STOP_GAIN;
}

/* How far the last point that was accepted lies below the bar. */
TEAM_INLINE double shortfall(const fit_slot *slot, const fit_state *state) {
    return search_in(slot)->bar -
           result_loglik(slot, state, SLOT_ARRAY(slot, current), &state->run.outcome);
}

/* What BIC charges for one component, in log-likelihood: the scale of a shortfall. */
TEAM_INLINE double component_price(const fit_slot *slot, const fit_state *state) {
    return (slot->job->free_parameters + 1.0) / count_groups(slot->shape) *
           max_double(0.5 * log(state->observations), 1);
}

/* Whether the last cycle's gain, kept up for many cycles, would still fall short. The nearer the
 * bar, the more cycles are allowed for. */
TEAM_INLINE bool is_hopeless(const fit_slot *slot, const fit_state *state) {
    const run_state *run = &state->run;
    if (!is_screening(slot) || run->squarem.phase != SQUAREM_BASE || run->gains.checks < 3)
        return false;
    const bool quick = slot->job->settings.search == SEARCH_QUICK;
    const double gap = shortfall(slot, state), nearness = search_in(slot)->price / gap;
    const double cycles = quick ? max_double(20 * nearness * nearness, 10)
                                : max_double(2000 * nearness * nearness, 30);
    return gap > 0 && gap > cycles * fabs(run->gains.gain);
}

/* Notes how a start that was not dropped has ended. True if it is the first to pass the bar. */
TEAM_INLINE bool passes_bar(const fit_slot *slot, const fit_state *state) {
    search_memory *search = search_in(slot);
    if (!has_bar(slot) || !is_sound(&state->run.outcome))
        return false;
    const double gap = shortfall(slot, state);
    note_for_search(&search->least_shortfall, min_double(search->least_shortfall, gap));
    note_for_search(&search->most_shortfall, max_double(search->most_shortfall, gap));
    return gap < 0;
}

/* Whether the starts so far have all ended far below the bar, also for how much they differ. */
TEAM_INLINE bool is_out_of_reach(const fit_slot *slot, const fit_state *state) {
    const search_memory *search = search_in(slot);
    const bool quick = slot->job->settings.search == SEARCH_QUICK;
    const double range = search->most_shortfall - search->least_shortfall;
    return is_screening(slot) && is_sound(&state->best) &&
           state->run.outcome.start >= (quick ? 1 : 2) &&
           search->least_shortfall >
               (quick ? 0.25 * search->price : 1.5 * search->price + 3 * range);
}

/* Before a problem's first start. */
TEAM_INLINE void begin_search(const fit_slot *slot, const fit_state *state) {
    search_memory *search = search_in(slot);
    TEAM_FOR (start, REMEMBERED_STARTS)
        search->first_objectives[start] = NAN;
    if (team_leads()) {
        search->bar = bar_of(slot, state);
        search->price = search->bar > -INFINITY ? component_price(slot, state) : 0;
        search->least_shortfall = INFINITY;
        search->most_shortfall = 0;
    }
    team_sync();
}

#endif
