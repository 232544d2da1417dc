/* Joins the runs of all slices through their transfer matrices, forwards and backwards at once.
 * Threads share the elements of the two vectors. */
#ifndef EMFIT_HMM_JOIN_H
#define EMFIT_HMM_JOIN_H

#include "kernels/models/hmm/runs.h"

/* Runs are numbered through the whole problem. */
TEAM_INLINE real *vector_of_run(const fit_slot *slot, int run, int which) {
    return run_vector(runs_of(slot, run / TEAM_LANES), which) + run % TEAM_LANES;
}

TEAM_INLINE double total_of(const real *vector, int states) {
    double total = 0;
    for (int j = 0; j < states; j++)
        total += vector[j * TEAM_LANES];
    return total;
}

/* One element of the vector on the far side of a run, from that on its near side scaled to sum to
 * 1. At the problem's two ends it goes to a vector that has no other use just now. */
TEAM_INLINE void cross_run(const fit_slot *slot, int run, bool forwards, bool last, int element) {
    const int states = count_groups(slot->shape), side = forwards ? RUN_ENTERING : RUN_LEAVING;
    const int along = forwards ? states : 1, across = forwards ? 1 : states;
    const real *from = vector_of_run(slot, run, side);
    const real *matrix = vector_of_run(slot, run, RUN_MATRIX) + element * across * TEAM_LANES;
    const double scale = 1 / total_of(from, states);
    double sum = 0;
    for (int j = 0; j < states; j++)
        sum += (scale * from[j * TEAM_LANES]) * matrix[j * along * TEAM_LANES];
    real *to = last ? vector_of_run(slot, run, forwards ? RUN_FORWARD : RUN_BACKWARD)
                    : vector_of_run(slot, forwards ? run + 1 : run - 1, side);
    to[element * TEAM_LANES] = sum;
}

/* Gives each run its entering and leaving vectors. Returns the part of the log-likelihood that was
 * left in the matrices. */
TEAM_FUNCTION double join_runs(const fit_slot *slot, int slices) {
    /* A total is at least the floor times a matrix's least total, and at most about 1. */
    const double least_product = 1e-100;
    const int states = count_groups(slot->shape), last = slices * TEAM_LANES - 1;
    TEAM_FOR (j, states) {
        vector_of_run(slot, 0, RUN_ENTERING)[j * TEAM_LANES] = 1;
        vector_of_run(slot, last, RUN_LEAVING)[j * TEAM_LANES] = 1;
    }
    team_sync();
    double sum = 0, product = 1;
    for (int run = 0; run <= last; run++) {
        TEAM_FOR (task, 2 * states) {
            const bool forwards = task < states;
            cross_run(slot, forwards ? run : last - run, forwards, run == last,
                      forwards ? task : task - states);
        }
        team_sync();
        product *= total_of(run == last ? vector_of_run(slot, run, RUN_FORWARD)
                                        : vector_of_run(slot, run + 1, RUN_ENTERING),
                            states);
        if (product < least_product || run == last) {
            sum += log(product);
            product = 1;
        }
    }
    return sum;
}

#endif
