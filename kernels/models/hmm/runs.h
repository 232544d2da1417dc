/* The forward-backward recursions, with lanes across time. In each slice a lane has a run of
 * consecutive rows, and a run can be swept once it knows two vectors:
 *
 *   entering  the states' probabilities just before it, given the rows so far
 *   leaving   the likelihood of all later rows, given its last state, up to a factor
 *
 * So each lane first multiplies out its run's transfer matrix (transfer.h), and join.h finds the
 * vectors from those. Padding comes only after a problem's last row. It has density 1 in every
 * state, which leaves the likelihood as it is. So has a gap, a row with no values: both have the
 * weight 0, but the moves into a gap count. */
#ifndef EMFIT_HMM_RUNS_H
#define EMFIT_HMM_RUNS_H

#include "kernels/math/responsibility.h"
#include "kernels/models/hmm/chain.h"

/* These loops are too long for a CPU's compiler to unroll unasked. */
#ifdef __CUDACC__
#define MATRIX_ROWS_FOR ROLLED_FOR
#else
#define MATRIX_ROWS_FOR UNROLLED_FOR
#endif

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
    real *link, *scale, *before, *density, *component_density;
    bool any_begins;
} run_row;

TEAM_INLINE run_row row_of_runs(run_set runs, const data_tile *tile, int i) {
    run_row row;
    row.weight = tile->weight + i;
    row.link = tile->own + HMM_LINK * TILE_STRIDE + i;
    row.scale = tile->own + HMM_SCALE * TILE_STRIDE + i;
    row.before = tile->own + HMM_BEFORE * TILE_STRIDE + i;
    row.density = row.before + runs.states * TILE_STRIDE;
    row.component_density = row.density + (runs.group > 1 ? runs.states * TILE_STRIDE : 0);
    row.any_begins = lanes_any(lanes_load(row.link) < 0);
    return row;
}

/* 1 in the lanes whose row begins a sequence, and 0 in the others. */
TEAM_INLINE lanes begins_at(const run_row *row) {
    return lanes_max(-lanes_load(row->link), lanes_of(0));
}

/* Turns the components' log-densities into densities that sum to 1 in each row, and adds them up by
 * state. Returns the logarithm of what was divided out. */
TEAM_INLINE lanes scale_densities(run_set runs, const data_tile *tile) {
    const lanes loglik =
        responsibilities_for(row_of_runs(runs, tile, 0).component_density, tile->weight,
                             tile->count, false, runs.states * runs.group);
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        ROLLED_FOR (j, runs.states) {
            lanes density = 1 - lanes_load(row.weight);
            ROLLED_FOR (member, runs.group)
                density +=
                    lanes_load(row.component_density + (j * runs.group + member) * TILE_STRIDE);
            lanes_store(row.density + j * TILE_STRIDE, density);
        }
    }
    return loglik;
}

TEAM_INLINE lanes vector_total(run_set runs, const real *vector) {
    lanes total = lanes_load(vector);
    for (int j = 1; j < runs.states; j++)
        total += lanes_load(vector + j * TEAM_LANES);
    return total;
}

TEAM_INLINE void scale_elements(const real *from, real *to, int count, lanes scale) {
    ROLLED_FOR (j, count)
        lanes_store(to + j * TEAM_LANES, scale * lanes_load(from + j * TEAM_LANES));
}

/* A forward recursion never grows, and one step shrinks it by no more than the floor. So it is
 * scaled back only now and then, which keeps divisions out of the chain of dependent operations.
 * Returns whether it divided by the total. */
TEAM_INLINE bool keep_in_range(real *elements, int count, lanes total) {
    const real least_total = 1e-40;
    if (__builtin_expect(!lanes_any(total < least_total), true))
        return false;
    scale_elements(elements, elements, count, 1 / total);
    return true;
}

/* Takes a vector one move on, to `row`, and returns the spare vector, which holds the result. */
TEAM_INLINE real *predict(run_set runs, const run_row *row, const real *from) {
    real *to = run_vector(runs, RUN_SPARE);
    ROLLED_FOR (j, runs.states) {
        lanes sum = lanes_load(from) * runs.chain[j];
        for (int i = 1; i < runs.states; i++)
            sum += lanes_load(from + i * TEAM_LANES) * runs.chain[i * runs.states + j];
        lanes_store(to + j * TEAM_LANES, sum);
    }
    if (__builtin_expect(row->any_begins, false)) {
        const lanes begins = begins_at(row), total = vector_total(runs, from);
        const double *initial = runs.chain + runs.states * runs.states;
        ROLLED_FOR (j, runs.states)
            lanes_store(to + j * TEAM_LANES, (1 - begins) * lanes_load(to + j * TEAM_LANES) +
                                                 begins * total * initial[j]);
    }
    return to;
}

/* Takes a vector forwards past a row, and returns its total. */
TEAM_INLINE lanes step_forward(run_set runs, const run_row *row, real *vector) {
    const real *predicted = predict(runs, row, vector);
    ROLLED_FOR (j, runs.states)
        lanes_store(vector + j * TEAM_LANES, lanes_load(predicted + j * TEAM_LANES) *
                                                 lanes_load(row->density + j * TILE_STRIDE));
    return vector_total(runs, vector);
}

TEAM_INLINE void fill_matrix(run_set runs, real diagonal) {
    ROLLED_FOR (i, runs.states + 1) {
        ROLLED_FOR (j, runs.states)
            lanes_store(run_vector(runs, RUN_MATRIX + i) + j * TEAM_LANES,
                        lanes_of(i == j ? diagonal : 0));
    }
}

TEAM_INLINE void begin_filtering(run_set runs) {
    const real *entering = run_vector(runs, RUN_ENTERING);
    scale_elements(entering, run_vector(runs, RUN_FORWARD), runs.states,
                   1 / vector_total(runs, entering));
}

/* Carries the forward vector through a tile, and leaves its value before each row. */
TEAM_INLINE void filter_tile(run_set runs, const data_tile *tile) {
    real *forward = run_vector(runs, RUN_FORWARD);
    LANES_FOR (i, tile->count) {
        const run_row row = row_of_runs(runs, tile, i);
        ROLLED_FOR (j, runs.states)
            lanes_store(row.before + j * TILE_STRIDE, lanes_load(forward + j * TEAM_LANES));
        const lanes total = step_forward(runs, &row, forward);
        lanes_store(row.scale, lanes_of(1));
        if (keep_in_range(forward, runs.states, total))
            lanes_store(row.scale, 1 / total);
    }
}

/* From here on the products of the forward and backward vectors are probabilities, because the
 * backward one repeats the other's scaling. The matrix now counts moves. */
TEAM_INLINE void begin_smoothing(run_set runs) {
    const real *leaving = run_vector(runs, RUN_LEAVING);
    lanes total = lanes_of(0);
    ROLLED_FOR (j, runs.states)
        total += lanes_load(run_vector(runs, RUN_FORWARD) + j * TEAM_LANES) *
                 lanes_load(leaving + j * TEAM_LANES);
    scale_elements(leaving, run_vector(runs, RUN_BACKWARD), runs.states, 1 / total);
    fill_matrix(runs, 0);
}

/* Writes the row's responsibilities to `shares`. Takes the forward vector back past the row, and
 * leaves in the spare one the likelihoods of the rows from this one on. */
TEAM_INLINE void smooth_row(run_set runs, const run_row *row, real *shares) {
    const lanes weight = lanes_load(row->weight), scale = lanes_load(row->scale);
    ROLLED_FOR (j, runs.states) {
        real *forward = run_vector(runs, RUN_FORWARD) + j * TEAM_LANES;
        const lanes backward = lanes_load(run_vector(runs, RUN_BACKWARD) + j * TEAM_LANES);
        const lanes density = lanes_load(row->density + j * TILE_STRIDE);
        const lanes share = weight * (lanes_load(forward) * backward);
        lanes_store(forward, lanes_load(row->before + j * TILE_STRIDE));
        lanes_store(run_vector(runs, RUN_SPARE) + j * TEAM_LANES, backward * (scale * density));
        ROLLED_FOR (member, runs.group) {
            const int at = (j * runs.group + member) * TILE_STRIDE;
            lanes_store(shares + at,
                        runs.group == 1
                            ? share
                            : share * (lanes_load(row->component_density + at) / density));
        }
    }
}

/* Counts the moves along one row of the chain, from that forward value, and returns the backward
 * value. The counts still lack the factor of each move's own probability. */
TEAM_INLINE lanes move_from(run_set runs, int from, lanes forward) {
    const real *onward = run_vector(runs, RUN_SPARE);
    const double *chain = runs.chain + from * runs.states;
    real *moves = run_vector(runs, RUN_MATRIX + from);
    lanes backward = lanes_load(onward) * chain[0];
    for (int j = 1; j < runs.states; j++)
        backward += lanes_load(onward + j * TEAM_LANES) * chain[j];
    ROLLED_FOR (j, runs.states)
        lanes_store(moves + j * TEAM_LANES, lanes_load(moves + j * TEAM_LANES) +
                                                forward * lanes_load(onward + j * TEAM_LANES));
    return backward;
}

/* After smooth_row, takes the backward vector past the row. */
TEAM_INLINE void step_back(run_set runs, const run_row *row) {
    const lanes goes_on = lanes_max(lanes_load(row->link), lanes_of(0));
    const real *forward = run_vector(runs, RUN_FORWARD);
    real *backward = run_vector(runs, RUN_BACKWARD);
    MATRIX_ROWS_FOR (from, runs.states)
        lanes_store(backward + from * TEAM_LANES,
                    move_from(runs, from, goes_on * lanes_load(forward + from * TEAM_LANES)));
    if (__builtin_expect(row->any_begins, false)) {
        const lanes begins = begins_at(row);
        const lanes afresh = move_from(runs, runs.states, begins * vector_total(runs, forward));
        ROLLED_FOR (j, runs.states)
            lanes_store(backward + j * TEAM_LANES,
                        (1 - begins) * lanes_load(backward + j * TEAM_LANES) + begins * afresh);
    }
}

/* Carries both vectors backwards through a tile, and fills a column of `shares` for each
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
