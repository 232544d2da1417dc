/* The most probable path of states. It is serial in the rows, and threads share the states. */
#ifndef EMFIT_HMM_VITERBI_H
#define EMFIT_HMM_VITERBI_H

#include "kernels/engine/prediction.h"
#include "kernels/models/hmm/runs.h"

/* One row's columns. Those of the forward vector now hold the logarithms of the states' densities,
 * and those of the densities the best state before each. */
typedef struct {
    const real *link, *log_density;
    real *best_before;
} path_row;

TEAM_INLINE path_row path_row_at(const fit_slot *slot, const data_slice *slice, int row) {
    real *own = (real *)point_of_row(slot, slice, row) +
                (slot->shape.features + EXTRA_COLUMNS) * TILE_STRIDE;
    const path_row columns = {own + HMM_LINK * TILE_STRIDE, own + HMM_BEFORE * TILE_STRIDE,
                              own + (HMM_BEFORE + count_groups(slot->shape)) * TILE_STRIDE};
    return columns;
}

TEAM_INLINE int best_state(const real *scores, int states) {
    int best = 0;
    ROLLED_FOR (j, states)
        best = scores[j] > scores[best] ? j : best;
    return best;
}

/* The scores stay relative to the last row's best, so that they keep their digits. */
TEAM_INLINE void extend_paths(path_row row, const double *log_chain, int states, const real *from,
                              real *to) {
    const int leader = best_state(from, states);
    const bool begins = *row.link < 0;
    TEAM_FOR (j, states) {
        int before = leader;
        double best = begins ? from[leader] + log_chain[states * states + j] : -INFINITY;
        ROLLED_FOR (i, begins ? 0 : states) {
            const double score = from[i] + log_chain[i * states + j];
            before = score > best ? i : before;
            best = max_double(score, best);
        }
        row.best_before[j * TILE_STRIDE] = before;
        to[j] = best - from[leader] + row.log_density[j * TILE_STRIDE];
    }
    team_sync();
}

/* The chain is the caller's, without its floor, so the path makes no forbidden move. */
TEAM_FUNCTION void report_best_path(const fit_slot *slot, const fit_state *state) {
    const int states = count_groups(slot->shape);
    double *log_chain = floored_chain(slot);
    real *scores = slice_memory(slot, 0);
    TEAM_FOR (i, chain_size(slot))
        log_chain[i] = log(SLOT_ARRAY(slot, trial)[chain_first(slot) + i]);
    TEAM_FOR (j, states)
        scores[j] = 0;
    team_sync();
    ROLLED_FOR (index, state->slices) {
        const data_slice slice = slice_at(state, index);
        TEAM_ROLLED
        for (int row = slice.first_row; row < slice.end_row; row++)
            extend_paths(path_row_at(slot, &slice, row), log_chain, states,
                         scores + row % 2 * states, scores + (row + 1) % 2 * states);
    }
    int label = best_state(scores + state->rows % 2 * states, states);
    for (int index = team_leads() ? state->slices - 1 : -1; index >= 0; index--) {
        const data_slice slice = slice_at(state, index);
        TEAM_ROLLED
        for (int row = slice.end_row - 1; row >= slice.first_row; row--) {
            report_row(slot, state, ARRAY_LABEL, row, 0, label);
            label = (int)path_row_at(slot, &slice, row).best_before[label * TILE_STRIDE];
        }
    }
}

#endif
