/* Where the gamma model keeps things, for the host and the kernels. */
#ifndef EMFIT_GAMMA_LAYOUT_H
#define EMFIT_GAMMA_LAYOUT_H

#include "kernels/job.h"

/* The blocks, and their places in the parameter vector. */
enum { GAMMA_SHAPE, GAMMA_SCALE, GAMMA_BLOCKS };

enum { GAMMA_EVENT, GAMMA_UPPER };

/* Values that agree to five digits have this shape. Beyond it, rounding decides the fit. */
#define GAMMA_MOST_SHAPE 1e10

/* A tile's own columns list its censored rows, up to the first weight of 0. */
enum {
    CENSORED_WEIGHT,
    CENSORED_LOWER,
    CENSORED_UPPER,
    CENSORED_LOG_LOWER,
    CENSORED_LOG_UPPER,
    CENSORED_LOG_WIDTH,
    CENSORED_COLUMNS
};

/* Weighted sums of 1, y and log y. */
enum { SUM_WEIGHT, SUM_VALUE, SUM_LOG, SUMS };

/* The statistics of loading. A censored row stands for its one finite end, or for its middle. */
enum {
    LOADED_NOT_POSITIVE,
    LOADED_BAD_CENSORING,
    LOADED_EXACT,
    LOADED_LEFT = LOADED_EXACT + SUMS,
    LOADED_RIGHT = LOADED_LEFT + SUMS,
    LOADED_BOUNDED = LOADED_RIGHT + SUMS,
    LOADED_STATISTICS = LOADED_BOUNDED + SUMS
};

/* Doubles in the slot for the model's own use. */
enum { GAMMA_WORK = 16 };

#endif
