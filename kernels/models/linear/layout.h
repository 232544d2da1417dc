/* Where the linear model keeps things, for the host and the kernels.
 *
 * Matrices are stored column after column, padded with zeros to `stride` each way. The design's
 * columns are factored in an order of their own, with the held ones last: a "position" counts in
 * that order, and so do the rows of R. */
#ifndef EMFIT_LINEAR_LAYOUT_H
#define EMFIT_LINEAR_LAYOUT_H

#include "kernels/job.h"

/* The bits of shape.form. */
enum { LINEAR_OWN_DESIGN = 1, LINEAR_FULL_NOISE = 2 };

enum {
    LINEAR_SOLVE,    /* the smallest complete-data space, which is the data themselves */
    LINEAR_SPLIT,    /* EM */
    LINEAR_CYCLIC,   /* SAGE */
    LINEAR_SHUFFLED, /* SAGE */
    LINEAR_SUPPLIED  /* EM in the caller's space */
};

/* The shared parts. The last five exist only for a shared design. */
enum {
    LINEAR_RULES,     /* a linear_rules */
    LINEAR_WHITENING, /* W, with W'W the noise's precision: a number, a diagonal or a triangle */
    LINEAR_ORDER,     /* ints: the column at each position */
    LINEAR_FIRSTS,    /* ints: the position at which each block begins, and then `free` */
    LINEAR_SHARES,    /* of the noise, for each block */
    LINEAR_IS_FREE,   /* 1 or 0 for each position */
    LINEAR_SPACE,     /* the inverse of a supplied space's information */
    LINEAR_BASIS,     /* Q; the design itself for a prediction, and its mean for drawing */
    LINEAR_LENGTHS,   /* of the whitened columns */
    LINEAR_FACTOR,    /* R, with unit columns */
    LINEAR_ERRORS,    /* the length of each row of the inverse of R, if errors are wanted */
    LINEAR_GAIN,      /* G */
    LINEAR_COUPLING   /* G R, for shuffled SAGE */
};

/* A column that is nearer than this to the span of those before it, relative to its length, depends
 * on them. Rounding leaves a truly dependent one far nearer. */
#define LINEAR_LEAST_PIVOT 1e-11
/* How far the data's information may pass a space's, which may have been written in float32. */
#define LINEAR_ADMISSIBLE_EXCESS 1e-6

/* A whole number of the CPU's vectors. */
SHARED_FUNCTION int linear_stride(int count) {
    return (count + 7) & ~7;
}

/* A whole number of any device's groups of rows. */
SHARED_FUNCTION int linear_row_stride(int rows) {
    return (rows + 31) & ~31;
}

SHARED_FUNCTION bool has_own_design(model_shape shape) {
    return shape.form & LINEAR_OWN_DESIGN;
}

SHARED_FUNCTION bool has_full_noise(model_shape shape) {
    return shape.form & LINEAR_FULL_NOISE;
}

/* Places in the model's work. The vectors that an update uses come first, and together. */
typedef struct {
    int target, residual, step; /* z, u and G u */
    int turns;                  /* ints: the blocks in a shuffled cycle */
    int raw, white;             /* a value for each row, before and after whitening */
    /* For a problem's own design. */
    int anchor, passed;
    int lengths, sums, multiples;
    int factor, gain, rows; /* `rows` has G's rows while it is made, and then G R or R G */
    int triangle;           /* R and z row after row, and then the root of the residual sum */
    int size;
} linear_places;

typedef struct {
    int method, free, blocks;
    int recurs;     /* see recurrence.h */
    int band;       /* row j of G is 0 from column j + band on */
    int noise_step; /* between the entries of W's diagonal */
    linear_places at;
    double mean_log_whitening;
} linear_rules;

enum { LINEAR_HEADER = 8 };

SHARED_FUNCTION linear_places linear_places_of(model_shape shape) {
    const int stride = linear_stride(shape.unknowns), wider = linear_stride(shape.unknowns + 1);
    const int own = has_own_design(shape), rows = linear_row_stride(shape.rows);
    linear_places at;
    at.target = LINEAR_HEADER;
    at.residual = at.target + stride;
    at.step = at.residual + stride;
    at.turns = at.step + stride;
    at.anchor = at.turns + stride;
    at.passed = at.anchor + own * stride;
    at.factor = at.passed + own * stride;
    at.gain = at.factor + own * stride * stride;
    at.rows = at.gain + own * stride * stride;
    at.triangle = at.rows + own * stride * stride;
    at.lengths = at.triangle + own * wider * wider;
    at.sums = at.lengths + own * stride;
    at.multiples = at.sums + own * 2 * wider;
    at.white = at.multiples + own * 2 * wider;
    at.raw = at.white + (has_full_noise(shape) ? rows : 0);
    at.size = at.raw + rows;
    return at;
}

#endif
