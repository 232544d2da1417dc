/* A team's view of the linear model's arrays, and the vector arithmetic on them. */
#ifndef EMFIT_LINEAR_ARRAYS_H
#define EMFIT_LINEAR_ARRAYS_H

#include <assert.h>

#include "kernels/engine/load.h"
#include "kernels/models/linear/layout.h"

typedef struct {
    double precision;        /* the objective is -precision * |u|^2 / 2 */
    double weight;           /* of the objective in the log-likelihood */
    double square, rounding; /* of u, as the recurrence keeps them */
    double tolerance;        /* for the gain left */
    fit_fault dependence;
} linear_header;

static_assert(sizeof(linear_header) <= LINEAR_HEADER * sizeof(double), "the slot must hold it");

#define LINEAR_WORK(slot, name) (SLOT_ARRAY(slot, model) + rules_of(slot)->at.name)
/* An array of the problem's own design, or of the shared one. */
#define DESIGN_ARRAY(slot, name, part)                                                             \
    (has_own_design((slot)->shape) ? LINEAR_WORK(slot, name) : shared_numbers(slot, part))

TEAM_INLINE linear_header *header_of(const fit_slot *slot) {
    return (linear_header *)SLOT_ARRAY(slot, model);
}

TEAM_INLINE const linear_rules *rules_of(const fit_slot *slot) {
    return (const linear_rules *)slot->job->shared[LINEAR_RULES];
}

TEAM_INLINE const double *shared_numbers(const fit_slot *slot, int part) {
    return (const double *)slot->job->shared[part];
}

TEAM_INLINE const int *shared_indices(const fit_slot *slot, int part) {
    return (const int *)slot->job->shared[part];
}

TEAM_INLINE int stride_of(const fit_slot *slot) {
    return linear_stride(slot->shape.unknowns);
}

/* LANES_FOR over a padded vector, which a warp may overhang. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define VECTOR_FOR(i, count) TEAM_ROLLED for (int i = 0; i + team_rank() < (count); i += TEAM_LANES)

enum { COLUMNS_AT_ONCE = 4 };

TEAM_INLINE int whole_columns(int count) {
    return (count + COLUMNS_AT_ONCE - 1) & -COLUMNS_AT_ONCE;
}

/* The sum of x[j] times the lanes at matrix + j * stride, for j in whole groups of columns that
 * cover those from `first` up to `end`. */
TEAM_INLINE lanes combine_columns(const double *matrix, int stride, const double *x, int first,
                                  int end) {
    lanes sums[COLUMNS_AT_ONCE] = ALL_ZEROS;
    first &= -COLUMNS_AT_ONCE;
    matrix += (int64_t)first * stride;
    TEAM_ROLLED
    for (int j = first; j < end; j += COLUMNS_AT_ONCE, matrix += COLUMNS_AT_ONCE * stride) {
        UNROLLED_FOR (k, COLUMNS_AT_ONCE)
            sums[k] += lanes_load(matrix + k * stride) * x[j + k];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* These three work lane by lane, so they need no barrier between them. */

TEAM_INLINE void clear_vector(double *vector, int count) {
    VECTOR_FOR (i, count)
        lanes_store(vector + i, lanes_of(0));
}

TEAM_INLINE void scale_vector(double *to, const double *from, double factor, int count) {
    VECTOR_FOR (i, count)
        lanes_store(to + i, lanes_load(from + i) * factor);
}

TEAM_INLINE void add_multiple(double *to, const double *from, double factor, int count) {
    VECTOR_FOR (i, count)
        lanes_store(to + i, lanes_load(to + i) + lanes_load(from + i) * factor);
}

TEAM_INLINE double dot_product(const double *a, const double *b, int count) {
    lanes sum = lanes_of(0);
    VECTOR_FOR (i, count)
        sum += lanes_load(a + i) * lanes_load(b + i);
    return lanes_sum(sum);
}

/* The diagonal of W. */
TEAM_INLINE double whitening_at(const fit_slot *slot, int row) {
    return shared_numbers(slot, LINEAR_WHITENING)[(int64_t)row * rules_of(slot)->noise_step];
}

/* The tile's rows of a full W times `raw`, which holds the rows up to the tile's end. */
TEAM_FUNCTION void whiten_in_full(const fit_slot *slot, const data_tile *tile, double *to) {
    const double *whitening = shared_numbers(slot, LINEAR_WHITENING) + tile->first_place;
    team_sync();
    LANES_FOR (i, tile->count)
        lanes_store(to + i,
                    combine_columns(whitening + i, linear_row_stride(slot->shape.rows),
                                    LINEAR_WORK(slot, raw), 0, tile->first_place + i + TEAM_LANES));
    team_sync();
}

TEAM_INLINE int rows_in_tile(const data_tile *tile) {
    return min_int(tile->count, tile->slice.end_row - tile->first_place);
}

#endif
