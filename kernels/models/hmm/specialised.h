/* On the CPU, short loops of unknown length cost more than the arithmetic in them. So each sweep of
 * a tile is compiled apart for a few states of one component each. */
#ifndef EMFIT_HMM_SPECIALISED_H
#define EMFIT_HMM_SPECIALISED_H

#include "kernels/models/hmm/transfer.h"

enum { SWEEP_TRANSFER, SWEEP_FILTER, SWEEP_SMOOTH };

TEAM_INLINE void sweep_any(const fit_slot *slot, run_set runs, int sweep, const data_tile *tile,
                           lanes *loglik) {
    if (sweep == SWEEP_TRANSFER)
        transfer_tile(runs, tile, loglik);
    else if (sweep == SWEEP_FILTER)
        filter_tile(runs, tile);
    else
        smooth_tile(runs, tile, slot->scratch);
}

/* Those that a sweep can change. */
TEAM_INLINE void copy_vectors(run_set to, run_set from, int states) {
    UNROLLED_FOR (i, RUN_MATRIX - RUN_FORWARD + states + 1) {
        UNROLLED_FOR (j, states) {
            const int at = ((RUN_FORWARD + i) * states + j) * TEAM_LANES;
            lanes_store(to.memory + at, lanes_load(from.memory + at));
        }
    }
}

/* Works on a copy of the vectors, which the compiler can keep in registers. */
TEAM_INLINE void sweep_few(const fit_slot *slot, run_set runs, int sweep, const data_tile *tile,
                           lanes *loglik, int states) {
    lanes memory[(RUN_MATRIX + FEW_STATES + 1) * FEW_STATES];
    const run_set copy = {states, 1, runs.chain, (real *)memory};
    copy_vectors(copy, runs, states);
    sweep_any(slot, copy, sweep, tile, loglik);
    copy_vectors(runs, copy, states);
}

/* Only the transfer adds to `loglik`. Smoothing fills the first scratch columns. */
TEAM_INLINE void sweep_tile(const fit_slot *slot, run_set runs, int sweep, const data_tile *tile,
                            lanes *loglik) {
    const int states = TEAM_THREADS == 1 && runs.group == 1 ? runs.states : 0;
    if (states == 2)
        sweep_few(slot, runs, sweep, tile, loglik, 2);
    else if (states == 3)
        sweep_few(slot, runs, sweep, tile, loglik, 3);
    else if (states == FEW_STATES)
        sweep_few(slot, runs, sweep, tile, loglik, FEW_STATES);
    else
        sweep_any(slot, runs, sweep, tile, loglik);
}

#endif
