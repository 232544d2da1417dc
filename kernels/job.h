/* Everything that a kernel is told: the contract between the host and the kernels. It is passed to
 * CUDA kernels by value, so it stays under 4 KB. */
#ifndef EMFIT_JOB_H
#define EMFIT_JOB_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/view.h"

enum { MAX_BLOCKS = 6, BLOCK_RANK = 3, MAX_ROW_INPUTS = 3, MAX_SHARED_PARTS = 16 };

/* These follow the order of each option's words in the option table. */
enum { ALGORITHM_AUTO, ALGORITHM_EM, ALGORITHM_SAGE, ALGORITHM_NEM };
enum { COVARIANCE_FULL, COVARIANCE_DIAG, COVARIANCE_TIED, COVARIANCE_SPHERICAL };
enum { EMISSION_GAUSSIAN, EMISSION_POISSON, EMISSION_GMM };
enum { NOISE_TRUNCATED, NOISE_SCREENED, NOISE_BLIND, NOISE_MULTIPLICATIVE };
enum { STOP_GAIN, STOP_STEP };
enum { SEARCH_CAREFUL, SEARCH_QUICK, SEARCH_FULL };
enum { ORDER_CYCLIC, ORDER_SHUFFLED };

enum { ENDLESS_NOISE = INT32_MAX, MOST_LANES = 32, MOST_TILE_STRIDE = 288 };

/* How a problem is brought into its slot. */
enum {
    SCALING_EACH_FEATURE, /* centred, with unit variance */
    SCALING_COMMON,       /* centred, with one scale for all features */
    SCALING_UNCENTRED,    /* with unit mean */
    SCALING_MAGNITUDE,    /* with one scale for all features, from their size about 0 */
    SCALING_COUNTS        /* as it is */
};

typedef struct {
    int features, covariance, emission;
    /* There are k groups of `group` components each: the components of a hidden Markov model's
     * state form a group, and everywhere else a group is one component. */
    int components, group;
    int mixture_size; /* components whose weights sum to 1 */

    int is_complex; /* 1 if each of the caller's columns is two features: real, then imaginary */
    int rows;       /* that every problem must have, to match what the batch shares; 0 for any */
    int unknowns;   /* the columns of a design or system matrix */
    int form;       /* which of its forms the model has, by its own numbering */
} model_shape;

/* A block is a named array of parameters, such as the means. Unused axes have length 1. */
typedef struct {
    int length[BLOCK_RANK];
    int component_axes; /* a bit for each axis that counts groups of components */
    int group;          /* the first axis has this many places for each; 0 means 1 */
    int simplex;        /* if not 0, each run of this many elements sums to 1 */
    bool positive;      /* every element is, or of matrices the diagonal */
} block_shape;

/* The conjugate prior of Gaussian components. */
typedef struct {
    bool is_used;
    double shrinkage, dof;
    double scale; /* negative: from the data */
} prior_settings;

typedef struct {
    int algorithm;
    bool predicts;     /* the start is only evaluated, and its rows reported */
    bool is_automatic; /* the algorithm, which is then EM, is left for the model to change */
    bool squarem;
    bool may_choose_squarem; /* the caller left that to the model too */
    int order;
    int search;
    int stop;
    double tolerance;
    int max_iterations;
    int starts, most_starts; /* more are tried while the best is unsound or in doubt */
    uint64_t seed;
    double regularize;
    bool equal_weights;
    prior_settings prior;
    int noise_kind, noise_steps;
    int clean_steps; /* before the first noisy one */
    double noise;    /* negative: in proportion to each feature's spread */
    double cooling;
    double limit; /* values from here up are censored; infinite if none is */
    double reach; /* how near the maximum counts as reaching it */
    int scaling;
} fit_settings;

/* A slot is the memory of one problem in progress. Its `work` holds a fit_state and then these
 * arrays, at offsets counted in doubles. It holds no pointers, so it can move to shared memory. */
typedef struct {
    int centre, scale; /* per feature: the slot holds (value - centre) / scale */
    int mean, spread;  /* per feature, in the caller's units */
    int missing;       /* a missing_values */
    int observed;      /* per feature: the weight of the rows that have it */
    int order;         /* of the components in the result */
    /* Parameter vectors. A model with a penalty may keep it after `trial`, and it then goes with
     * the vector to `current` and `best`. */
    int current, trial, spare, best;
    int maximum;     /* another, if the job measures reach */
    int steps;       /* a step_history, if the job measures the rate */
    int search;      /* a search_memory */
    int information; /* the arrays of information.h, if the job finds errors from a score */
    int statistics, partition, model;
    int model_size, work_size;

    int parameter_count, statistic_count;
    int data_columns;        /* of a tile of data */
    int tile_columns;        /* of a team's scratch tile */
    int slice_reals;         /* that a model keeps for each slice, from pass to pass */
    int holes, hole_columns; /* where among those holes.h has its memory, and its columns */
    int row_reals; /* and for each row, with the rows rounded up to a multiple of MOST_LANES */
} slot_layout;

/* How one build of the kernels stores its tiles, and what drivers it serves. */
typedef struct {
    int points, stride, real_size;
    int group;      /* slots whose lanes lie side by side in a panel */
    bool is_sliced; /* the kernels can cut a long problem into slices */
} tile_format;

/* How a long problem is cut into slices, whose statistics are added in a fixed order. */
typedef struct {
    int tile_points, tiles_per_slice, most_slices;
} slicing_rule;

typedef struct {
    unsigned long long claimed, finished;
} problem_queue;

/* Read-only arrays that a model derives from what the batch shares. */
typedef struct {
    void *data[MAX_SHARED_PARTS];
    size_t bytes[MAX_SHARED_PARTS];
} shared_parts;

/* Where the panel driver stands. Slot s takes the problems first + s, first + s + slots, ... */
typedef struct {
    int width;      /* slots in a panel; 0 under the other drivers */
    bool loads;     /* there are moves between loading and model_admit */
    bool opening;   /* in this launch, idle slots take their first problem */
    int move;       /* the code for model_move */
    int move_slots; /* to a team */
    int64_t first, end;
    int64_t lane_doubles;
    double *lane_memory;
} panel_place;

/* The arrays of a call. The first axis of each is the problem. */
enum {
    ARRAY_VALUES,
    ARRAY_SAMPLE_WEIGHT,
    ARRAY_OFFSETS,
    ARRAY_ROW_INPUT,
    ARRAY_START = ARRAY_ROW_INPUT + MAX_ROW_INPUTS,
    /* The library's own. A fit that does not pass this log-likelihood is of no use, and is reported
     * as cancelled. A problem whose bar is NaN is passed over, and its outputs stay as they are. */
    ARRAY_BAR = ARRAY_START + MAX_BLOCKS,
    FIRST_OUTPUT,
    ARRAY_STATUS = FIRST_OUTPUT,
    ARRAY_REASON,
    ARRAY_REASON_FEATURE,
    ARRAY_OBSERVATIONS,
    ARRAY_ITERATIONS,
    ARRAY_PASSES,
    ARRAY_LOGLIK,
    ARRAY_BIC,
    ARRAY_MISSING,
    ARRAY_OBJECTIVE,
    ARRAY_NOISE_MISSES,
    ARRAY_REACH,
    ARRAY_DISTANCE,
    ARRAY_MAXIMUM_LOGLIK,
    ARRAY_CONVERGENCE_RATE,
    ARRAY_TRACE_LOGLIK,
    ARRAY_TRACE_OBJECTIVE,
    ARRAY_LABEL,
    ARRAY_RESPONSIBILITY,
    ARRAY_LOG_DENSITY,
    ARRAY_FITTED,
    ARRAY_PARAMETER,
    ARRAY_TRACE = ARRAY_PARAMETER + MAX_BLOCKS,
    /* The job has no room for the rest, so it points to their views. */
    FIRST_FAR_ARRAY = ARRAY_TRACE + MAX_BLOCKS,
    ARRAY_ERROR = FIRST_FAR_ARRAY,
    ARRAY_LOW = ARRAY_ERROR + MAX_BLOCKS,
    ARRAY_HIGH = ARRAY_LOW + MAX_BLOCKS,
    ARRAY_ERROR_STATUS = ARRAY_HIGH + MAX_BLOCKS,
    ARRAY_COUNT,
    FAR_ARRAYS = ARRAY_COUNT - FIRST_FAR_ARRAY
};

typedef struct {
    /* What to fit. */
    model_shape shape;
    fit_settings settings;
    bool measures_reach, measures_rate, finds_errors;
    double interval_reach; /* in standard errors; 0 unless the job gives Wald's intervals */
    fit_settings polish;   /* for going on from the result to the maximum itself */
    int block_count;
    block_shape blocks[MAX_BLOCKS];
    int start_blocks, given_blocks; /* a bit for each block that a start needs, and that it has */
    const unsigned char *held;      /* a flag per parameter; NULL when none is held */
    bool holds_by_name;             /* `held` has more than equal weights */
    bool holds_labels,
        starts_labels; /* a block that is held, or given, tells the components' order */
    int free_parameters;
    int trace_length;
    const void *shared[MAX_SHARED_PARTS];

    /* One chunk of the batch. */
    array_view arrays[FIRST_FAR_ARRAY];
    array_view *far_arrays; /* NULL unless the job finds errors */
    int64_t problems, first_problem;
    int rows; /* of each problem, when there are no offsets */

    /* Where to work. A launch takes either the sliced problems or the others. */
    slot_layout layout;
    slicing_rule slicing;
    bool stepped, cancelled;
    int slots, slices_per_slot;
    int64_t data_size; /* of one slot, in reals */
    int64_t budget;    /* rows that a resident team passes over before it returns */
    double *work, *slice_statistics;
    void *data, *tiles;
    problem_queue *queue;
    bool work_in_shared, tile_in_shared;
    panel_place panel;
} fit_job;

/* After the features, a slot's data has these columns, and then the model's own. */
enum { COLUMN_WEIGHT, COLUMN_DISTANCE, EXTRA_COLUMNS };

/* The survey's statistics: these, and then for each feature the weights of the rows that have it
 * and that lack it, and its first and second moments. */
enum { SURVEY_OBSERVATIONS, SURVEY_BAD_WEIGHTS, SURVEY_PARTIAL_ROWS, SURVEY_FEATURES };
enum { SURVEY_OBSERVED, SURVEY_MISSED, SURVEY_FIRST, SURVEY_SECOND, SURVEY_SUMS };

SHARED_FUNCTION int survey_sums_at(int feature) {
    return SURVEY_FEATURES + SURVEY_SUMS * feature;
}

/* What missing values take from each component's count, for each feature: the rows that lack it,
 * and the part of its variance, given the earlier features, that the observed values do not show.
 */
enum { TALLY_MISSED, TALLY_UNSEEN, TALLY_KINDS };

SHARED_FUNCTION int count_hole_tallies(model_shape shape) {
    return TALLY_KINDS * shape.components * shape.features;
}

SHARED_FUNCTION array_view *job_array(fit_job *job, int array) {
    return array < FIRST_FAR_ARRAY ? &job->arrays[array]
                                   : &job->far_arrays[array - FIRST_FAR_ARRAY];
}

/* The doubles that information.h needs for that many parameters. */
SHARED_FUNCTION int information_size(int parameters) {
    return parameters * (parameters + 5) + parameters * (parameters + 1) / 2;
}

SHARED_FUNCTION bool is_prediction(int array) {
    return array >= ARRAY_LABEL && array <= ARRAY_FITTED;
}

SHARED_FUNCTION bool has_a_value_per_row(int array) {
    return (array < ARRAY_START && array != ARRAY_OFFSETS) || is_prediction(array);
}

/* The features as the caller counts them. */
SHARED_FUNCTION int count_columns(model_shape shape) {
    return shape.features >> shape.is_complex;
}

SHARED_FUNCTION int count_groups(model_shape shape) {
    return shape.components / shape.group;
}

/* The numbers in one row of a prediction. */
SHARED_FUNCTION int count_row_columns(model_shape shape, int array) {
    return array == ARRAY_FITTED           ? shape.features
           : array == ARRAY_RESPONSIBILITY ? count_groups(shape)
                                           : 1;
}

SHARED_FUNCTION int count_tiles(slicing_rule rule, int rows) {
    return (rows + rule.tile_points - 1) / rule.tile_points;
}

/* Depends on the problem alone, so that its result does too. */
SHARED_FUNCTION int count_slices(slicing_rule rule, int rows) {
    const int fewest_worth_launching = 4;
    const int slices = count_tiles(rule, rows) / rule.tiles_per_slice;
    if (slices < fewest_worth_launching)
        return 1;
    return slices < rule.most_slices ? slices : rule.most_slices;
}

SHARED_FUNCTION int block_size(const block_shape *block) {
    return block->length[0] * block->length[1] * block->length[2];
}

/* Scales probabilities to sum to 1, unless they do already. False if they cannot. */
SHARED_FUNCTION bool scale_shares(double *shares, int count) {
    double total = 0;
    for (int i = 0; i < count; i++)
        total = shares[i] >= 0 && total >= 0 ? total + shares[i] : -1;
    for (int i = 0; i < count && total > 0 && (total < 1 - 1e-12 || total > 1 + 1e-12); i++)
        shares[i] /= total;
    return total > 0 && total <= DBL_MAX;
}

typedef struct {
    int i, j, l;
} block_index;

/* The indices of a block's element, counted row-major. */
SHARED_FUNCTION block_index block_unravel(const block_shape *block, int element) {
    const int row = element / block->length[2];
    const block_index index = {row / block->length[1], row % block->length[1],
                               element % block->length[2]};
    return index;
}

#endif
