/* Where one problem's fit stands. All zeros is an idle slot.
 *
 * These structs have no padding, and so no bools: a GPU would give each spare byte a register. */
#ifndef EMFIT_STATE_H
#define EMFIT_STATE_H

#include <stdint.h>

/* Between launches a slot is idle or waits for a pass over its data, or for its panel. */
enum {
    STAGE_IDLE,
    STAGE_SURVEY,
    STAGE_LOAD,
    STAGE_PANEL_LOAD, /* in a panel only */
    STAGE_START,
    STAGE_TRANSFER, /* of a serial model only */
    STAGE_ITERATE,
    FIRST_STAGE_WITHOUT_PASS,
    STAGE_NEW_START = FIRST_STAGE_WITHOUT_PASS,
    STAGE_PREPARE,
    STAGE_JUDGE,
    STAGE_REPORT,
    STAGE_CLAIM
};

/* Why a run is made. All but the first follow the choice of the best start. */
enum { RUN_TO_FIT, RUN_TO_POLISH, RUN_TO_REACH, RUN_TO_TRACE, RUN_TO_INFORM, RUN_KINDS };

/* An emfit_reason and its feature in one number, so that a team agrees on one by taking the
 * largest. Zero is none. */
typedef int fit_fault;

typedef struct {
    int step, count, method;
} partition_state;

typedef struct {
    double objective, gain;
    double anchor; /* in single precision, the objective before the present run of small gains */
    int checks, passes_running;
} gain_history;

typedef struct {
    double longest_step;
    int phase, at_limit;
} squarem_state;

typedef struct {
    double square, update; /* a step's squared length, and which update it was */
} step_mark;

typedef struct {
    step_mark older, newer, last;
    double ended;
} step_history;

typedef struct {
    double count;    /* by sample weight */
    double in_tiles; /* above 0 if any stay as holes */
} missing_values;

enum { REMEMBERED_STARTS = 8 };

/* What screening.h knows of a problem's starts. */
typedef struct {
    double bar; /* minus infinity if there is none, or once it is passed */
    double price, least_shortfall, most_shortfall;
    double first_objectives[REMEMBERED_STARTS];
} search_memory;

/* How a start ended. */
typedef struct {
    double objective;
    int iterations, start;
    fit_fault fault;
    int step_was_small; /* the last update was within the tolerance of the step rule */
} run_outcome;

/* One start's iterations. `outcome` describes the parameter vector `current`. */
typedef struct {
    run_outcome outcome;
    int updates, substep;
    int kind, reach;      /* `reach` is the first iteration of the present stay near the maximum */
    double noise_cooling; /* 0 in a clean update */
    gain_history gains;
    squarem_state squarem;
} run_state;

typedef struct {
    int stage, rows, slices, passes, noise_misses;
    partition_state partition;
    int64_t problem, first_row;
    double observations;
    double loglik_offset; /* the constants that the objective leaves out */
    run_state run;
    run_outcome best;
} fit_state;

#endif
