/* Multiplies out the transfer matrix of each run, which costs K^3 operations a row. But a chain
 * forgets where it began, so the matrix's rows soon differ only by factors. From then on one vector
 * stands for them all, at K^2 a row. */
#ifndef EMFIT_HMM_TRANSFER_H
#define EMFIT_HMM_TRANSFER_H

#include "kernels/models/hmm/runs.h"

/* These vectors have no other use until the runs are joined. */
enum { RUN_COMMON_ROW = RUN_FORWARD, RUN_ROW_FACTORS = RUN_BACKWARD };

/* Fills those two, and says whether their product is the matrix in every lane, to rounding. An
 * entry far below the floor's share of its row can never count. */
TEAM_INLINE bool factor_matrix(run_set runs) {
    const real rounding = 1e-14, negligible = 1e-20 * PROBABILITY_FLOOR;
    real *common = run_vector(runs, RUN_COMMON_ROW);
    ROLLED_FOR (j, runs.states) {
        lanes sum = lanes_of(0);
        ROLLED_FOR (i, runs.states)
            sum += lanes_load(run_vector(runs, RUN_MATRIX + i) + j * TEAM_LANES);
        lanes_store(common + j * TEAM_LANES, sum);
    }
    const lanes whole = vector_total(runs, common);
    ROLLED_FOR (i, runs.states) {
        const real *row = run_vector(runs, RUN_MATRIX + i);
        const lanes total = vector_total(runs, row), factor = total / whole;
        lanes_store(run_vector(runs, RUN_ROW_FACTORS) + i * TEAM_LANES, factor);
        ROLLED_FOR (j, runs.states) {
            const lanes entry = lanes_load(row + j * TEAM_LANES);
            const lanes error = factor * lanes_load(common + j * TEAM_LANES) - entry;
            if (lanes_any(lanes_max(error, -error) > rounding * entry + negligible * total))
                return false;
        }
    }
    return true;
}

TEAM_INLINE void restore_matrix(run_set runs) {
    ROLLED_FOR (i, runs.states)
        scale_elements(run_vector(runs, RUN_COMMON_ROW), run_vector(runs, RUN_MATRIX + i),
                       runs.states, lanes_load(run_vector(runs, RUN_ROW_FACTORS) + i * TEAM_LANES));
}

/* Multiplies the transfer matrices by a tile's rows, from their log-densities. Adds the logarithm
 * of all that was divided out to `loglik`. */
TEAM_INLINE void transfer_tile(run_set runs, const data_tile *tile, lanes *loglik) {
    /* A warp's runs are too short to forget, and a few states too cheap to repay the look. */
    const bool may_factor = TEAM_THREADS == 1 && runs.states > FEW_STATES;
    const int rows_between_looks = 4;
    bool is_factored = false;
    *loglik += scale_densities(runs, tile);
    LANES_FOR (i, tile->count) {
        if (may_factor && !is_factored && i % (rows_between_looks * TEAM_LANES) == 0)
            is_factored = factor_matrix(runs);
        const int first = is_factored ? (int)RUN_COMMON_ROW : (int)RUN_MATRIX;
        const int vectors = is_factored ? 1 : runs.states;
        const run_row row = row_of_runs(runs, tile, i);
        lanes total = lanes_of(0);
        MATRIX_ROWS_FOR (from, vectors)
            total += step_forward(runs, &row, run_vector(runs, first + from));
        if (keep_in_range(run_vector(runs, first), vectors * runs.states, total))
            *loglik += lanes_log(total);
    }
    if (is_factored)
        restore_matrix(runs);
}

#endif
