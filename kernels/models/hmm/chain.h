/* The Markov chain's probabilities: their start, their update, and the copy that a pass reads.
 *
 * A pass raises every probability to at least PROBABILITY_FLOOR. Then any state can follow any
 * other, so scaled recursions never lose a path that matters later, and a detour through a row's
 * best state costs less than the floor on its densities, which therefore changes nothing.
 * Estimates are kept at the floor or above, so only what the caller gave can differ from its copy.
 * The expected number of moves along such entries bounds the error in the log-likelihood. */
#ifndef EMFIT_HMM_CHAIN_H
#define EMFIT_HMM_CHAIN_H

#include "kernels/mixtures/step.h"
#include "kernels/models/hmm/layout.h"

#define PROBABILITY_FLOOR 1e-80

TEAM_INLINE int chain_size(const fit_slot *slot) {
    return hmm_chain_size(count_groups(slot->shape));
}

/* The family's arrays begin the parameters, the statistics and the work. The chain's end them. */
TEAM_INLINE int chain_first(const fit_slot *slot) {
    return slot->job->layout.parameter_count - chain_size(slot);
}

TEAM_INLINE double *chain_counts_in(const fit_slot *slot, double *totals) {
    return noise_misses_in(slot, totals) - chain_size(slot);
}

TEAM_INLINE double *floored_chain(const fit_slot *slot) {
    return slot->work + slot->job->layout.work_size - chain_size(slot);
}

TEAM_INLINE double *joined_objective(const fit_slot *slot) {
    return floored_chain(slot) - 1;
}

/* Sets the rows of `trial` from `first` up to `end`, in proportion to counts of the chain's size.
 */
TEAM_INLINE void share_rows(const fit_slot *slot, const component_step *step, const double *counts,
                            int first, int end) {
    const int states = count_groups(slot->shape);
    team_sync();
    TEAM_ROLLED
    for (int at = first * states; at < end * states; at += states)
        maximise_shares(slot, step, chain_first(slot) + at, states, counts + at, 1);
}

/* Each state stays as it is about four times in five, and all are equally likely at first. */
TEAM_FUNCTION void start_chain(const fit_slot *slot, const component_step *step, int given_blocks) {
    const int states = count_groups(slot->shape);
    double *counts = chain_counts_in(slot, SLOT_ARRAY(slot, statistics));
    TEAM_FOR (i, chain_size(slot))
        counts[i] = i % (states + 1) == 0 ? 4 * (states - 1) : 0;
    share_rows(slot, step, counts, given_blocks & 1 << HMM_TRANSITION ? states : 0,
               given_blocks & 1 << HMM_INITIAL ? states : states + 1);
}

/* What is 0 in `current` stays 0, and nothing else becomes 0. */
TEAM_FUNCTION void maximise_chain(const fit_slot *slot, double *counts) {
    const component_step step = em_step(slot);
    const int first = chain_first(slot);
    const double *before = SLOT_ARRAY(slot, current) + first;
    double *chain = SLOT_ARRAY(slot, trial) + first;
    TEAM_FOR (i, chain_size(slot))
        counts[i] = before[i] > 0 ? counts[i] : 0;
    share_rows(slot, &step, counts, 0, count_groups(slot->shape) + 1);
    TEAM_FOR (i, chain_size(slot)) {
        if (before[i] > 0 && !is_held(slot->job, first + i))
            chain[i] = max_double(chain[i], PROBABILITY_FLOOR);
    }
    team_sync();
}

/* Some probabilities always head for 0, and a leap overshoots it. EM is slow to bring one back from
 * near 0, so a leap may take it only so far below the plain update, which is in `spare`. */
TEAM_FUNCTION void mend_chain_after_leap(const fit_slot *slot) {
    const double least_share = 0.1, *plain = SLOT_ARRAY(slot, spare) + chain_first(slot);
    double *chain = SLOT_ARRAY(slot, trial) + chain_first(slot);
    TEAM_FOR (i, chain_size(slot))
        chain[i] = max_double(chain[i], least_share * plain[i]);
    maximise_chain(slot, chain);
}

TEAM_FUNCTION void prepare_chain(const fit_slot *slot, const run_state *run) {
    if (is_leaping(run))
        mend_chain_after_leap(slot);
    const double *chain = SLOT_ARRAY(slot, trial) + chain_first(slot);
    TEAM_FOR (i, chain_size(slot))
        floored_chain(slot)[i] = max_double(chain[i], PROBABILITY_FLOOR);
    team_sync();
}

/* Whether the pass just made owes its likelihood to the floor. */
TEAM_FUNCTION bool leans_on_floor(const fit_slot *slot) {
    const double negligible_moves = 1e-10, *chain = SLOT_ARRAY(slot, trial) + chain_first(slot);
    const double *counts = chain_counts_in(slot, SLOT_ARRAY(slot, statistics));
    double moves = 0;
    TEAM_FOR (i, chain_size(slot))
        moves += chain[i] < PROBABILITY_FLOOR ? counts[i] : 0;
    moves = team_sum(moves);
    team_sync();
    return moves > negligible_moves;
}

#endif
