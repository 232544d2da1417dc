/* The forward-backward recursions, with lanes across time. In each slice a lane has a run of
 * consecutive rows, and a run can be swept once it knows two vectors:
 *
 *   entering  the states' probabilities just before it, given the rows so far
 *   leaving   the likelihood of all later rows, given its last state, up to a factor
 *
 * So each lane first multiplies out its run's transfer matrix, and join.h finds the vectors from
 * those. Padding comes only after a problem's last row. It has density 1 in every state, which
 * leaves the likelihood as it is. */
#ifndef EMFIT_HMM_RUNS_H
#define EMFIT_HMM_RUNS_H

#include "kernels/math/responsibility.h"
#include "kernels/models/hmm/chain.h"

/* States are few, so on the GPU unrolling a loop over them would only cost registers. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ROLLED_FOR(i, count) TEAM_ROLLED for (int i = 0; i < (count); i++)

/* The runs of one slice. Their vectors have elements TEAM_LANES apart. */
typedef struct {
    int states, group;
    const double *chain;
    real *memory;
} run_set;

TEAM_INLINE run_set runs_of(const fit_slot *slot, int slice) {
    const run_set runs = {count_groups(slot->shape), slot->shape.group, floored_chain(slot),
                          slice_memory(slot, slice)};
    return runs;
}

/* The rows of the matrix are the vectors from RUN_MATRIX on. */
TEAM_INLINE real *run_vector(run_set runs, int which) {
    return runs.memory + which * runs.states * TEAM_LANES;
}

/* One row of each run, in the columns that hmm_data_columns lists. */
typedef struct {
    const real *weight;
    real *begins, *before, *density, *component_density;
} run_row;

TEAM_INLINE run_row row_of_runs(run_set runs, const data_tile *tile, int i) {
    run_row row;
    row.weight = tile->weight + i;
    row.begins = tile->own + i;
    row.before = row.begins + TILE_STRIDE;
    row.density = row.before + runs.states * TILE_STRIDE;
    row.component_density = row.density + (runs.group > 1 ? runs.states * TILE_STRIDE : 0);
    return row;
}

/* Stores the log-densities in `columns` as densities, each row's over its largest. Returns the sum
 * of the logarithms that were taken out. */
TEAM_INLINE lanes store_densities(run_set runs, const data_tile *tile, const real *columns) {
    lanes sum = lanes_of(0);
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        const lanes weight = lanes_load(row.weight);
        lanes top;
        largest_column(columns + i, runs.states * runs.group, &top);
        sum += weight * top;
        ROLLED_FOR (j, runs.states) {
            lanes density = lanes_of(0);
            ROLLED_FOR (member, runs.group) {
                const int at = (j * runs.group + member) * TILE_STRIDE;
                const lanes own = lanes_exp(
                    lanes_max(lanes_load(columns + i + at) - top, lanes_of(REAL_LOG_FLOOR)));
                lanes_store(row.component_density + at, own);
                density += own;
            }
            lanes_store(row.density + j * TILE_STRIDE, weight * density + (1 - weight));
        }
    }
    return sum;
}

TEAM_INLINE lanes vector_total(run_set runs, const real *vector, int stride) {
    lanes total = lanes_load(vector);
    for (int j = 1; j < runs.states; j++)
        total += lanes_load(vector + j * stride);
    return total;
}

/* Copies a run's vector, scaled to sum to 1. */
TEAM_INLINE void normalise(run_set runs, const real *from, real *to, int to_stride) {
    const lanes scale = 1 / vector_total(runs, from, TEAM_LANES);
    ROLLED_FOR (j, runs.states)
        lanes_store(to + j * to_stride, scale * lanes_load(from + j * TEAM_LANES));
}

/* Takes a vector one move on, to `row`, and returns the spare vector, which holds the result. */
TEAM_INLINE real *predict(run_set runs, const run_row *row, const real *from, int stride) {
    const lanes begins = lanes_load(row->begins), goes_on = 1 - begins;
    const lanes afresh = begins * vector_total(runs, from, stride);
    const double *initial = runs.chain + runs.states * runs.states;
    real *to = run_vector(runs, RUN_SPARE);
    ROLLED_FOR (j, runs.states) {
        lanes sum = lanes_load(from) * runs.chain[j];
        for (int i = 1; i < runs.states; i++)
            sum += lanes_load(from + i * stride) * runs.chain[i * runs.states + j];
        lanes_store(to + j * TEAM_LANES, goes_on * sum + afresh * initial[j]);
    }
    return to;
}

/* Sets `to` to the vector times `scale` and the row's densities, and returns its total. */
TEAM_INLINE lanes observe(run_set runs, const run_row *row, const real *from, lanes scale,
                          real *to) {
    lanes total = lanes_of(0);
    ROLLED_FOR (j, runs.states) {
        const lanes value = lanes_load(from + j * TEAM_LANES) *
                            (scale * lanes_load(row->density + j * TILE_STRIDE));
        lanes_store(to + j * TEAM_LANES, value);
        total += value;
    }
    return total;
}

TEAM_INLINE void fill_matrix(run_set runs, real diagonal) {
    ROLLED_FOR (i, runs.states + 1) {
        ROLLED_FOR (j, runs.states)
            lanes_store(run_vector(runs, RUN_MATRIX + i) + j * TEAM_LANES,
                        lanes_of(i == j ? diagonal : 0));
    }
}

/* Multiplies the transfer matrices by a tile's rows. Each step divides them by their last `total`.
 * Returns the logarithm of all that was divided out. */
TEAM_INLINE lanes transfer_tile(run_set runs, const data_tile *tile, lanes *total) {
    /* Leaves room for one more total, which is at least the floor. A tile is too short for the
     * product to overflow. */
    const real least_product = 1e-200;
    lanes product = lanes_of(1), sum = lanes_of(0), last = *total;
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        const lanes scale = 1 / last;
        product *= last;
        if (lanes_any(product < least_product)) {
            sum += lanes_log(product);
            product = lanes_of(1);
        }
        last = lanes_of(0);
        ROLLED_FOR (from, runs.states) {
            real *vector = run_vector(runs, RUN_MATRIX + from);
            last += observe(runs, &row, predict(runs, &row, vector, TEAM_LANES), scale, vector);
        }
    }
    *total = last;
    return sum + lanes_log(product);
}

/* Carries the moving vector forwards through a tile, and leaves its value before each row. */
TEAM_INLINE void filter_tile(run_set runs, const data_tile *tile) {
    real *moving = run_vector(runs, RUN_MOVING);
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        normalise(runs, moving, row.before, TILE_STRIDE);
        observe(runs, &row, predict(runs, &row, row.before, TILE_STRIDE), lanes_of(1), moving);
    }
}

/* Writes a row's responsibilities to `shares`, from the likelihoods of the later rows in the moving
 * vector. Leaves in the spare vector each state's probability given all rows, over that given the
 * rows before. */
TEAM_INLINE void smooth_row(run_set runs, const run_row *row, real *shares) {
    const real *later = run_vector(runs, RUN_MOVING);
    real *spare = predict(runs, row, row->before, TILE_STRIDE);
    lanes total = lanes_of(0);
    ROLLED_FOR (j, runs.states)
        total += lanes_load(spare + j * TEAM_LANES) * lanes_load(later + j * TEAM_LANES) *
                 lanes_load(row->density + j * TILE_STRIDE);
    const lanes scale = 1 / total, weight = lanes_load(row->weight);
    ROLLED_FOR (j, runs.states) {
        const lanes gain = lanes_load(later + j * TEAM_LANES) * scale;
        const lanes share = weight * gain * lanes_load(spare + j * TEAM_LANES);
        ROLLED_FOR (member, runs.group) {
            const int at = (j * runs.group + member) * TILE_STRIDE;
            lanes_store(shares + at, share * lanes_load(row->component_density + at));
        }
        lanes_store(spare + j * TEAM_LANES, gain * lanes_load(row->density + j * TILE_STRIDE));
    }
}

/* After smooth_row, takes the moving vector back past the row, and adds the expected moves into it
 * to the matrix. They still lack the factor of their own probability. */
TEAM_INLINE void step_back(run_set runs, const run_row *row) {
    const lanes begins = lanes_load(row->begins), goes_on = lanes_load(row->weight) - begins;
    const real *gains = run_vector(runs, RUN_SPARE);
    real *firsts = run_vector(runs, RUN_MATRIX + runs.states);
    ROLLED_FOR (i, runs.states) {
        const lanes before = goes_on * lanes_load(row->before + i * TILE_STRIDE);
        real *moves = run_vector(runs, RUN_MATRIX + i);
        lanes later = lanes_of(0);
        ROLLED_FOR (j, runs.states) {
            const lanes gain = lanes_load(gains + j * TEAM_LANES);
            later += gain * runs.chain[i * runs.states + j];
            lanes_store(moves + j * TEAM_LANES, lanes_load(moves + j * TEAM_LANES) + before * gain);
        }
        lanes_store(run_vector(runs, RUN_MOVING) + i * TEAM_LANES, (1 - begins) * later + begins);
        lanes_store(firsts + i * TEAM_LANES, lanes_load(firsts + i * TEAM_LANES) +
                                                 begins * lanes_load(gains + i * TEAM_LANES));
    }
}

/* Carries the moving vector backwards through a tile, and fills a column of `shares` for each
 * component. */
TEAM_INLINE void smooth_tile(run_set runs, const data_tile *tile, real *shares) {
    for (int i = tile->count - TEAM_LANES; i >= 0; i -= TEAM_LANES) {
        const run_row row = row_of_runs(runs, tile, i);
        smooth_row(runs, &row, shares + i);
        step_back(runs, &row);
    }
}

TEAM_INLINE void add_moves(run_set runs, double *counts) {
    ROLLED_FOR (i, hmm_chain_size(runs.states))
        team_add(counts + i,
                 lanes_load(run_vector(runs, RUN_MATRIX) + i * TEAM_LANES) * runs.chain[i]);
}

#endif
