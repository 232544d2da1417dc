/* Where the tomography model keeps things, for the host and the kernels. */
#ifndef EMFIT_TOMOGRAPHY_LAYOUT_H
#define EMFIT_TOMOGRAPHY_LAYOUT_H

#include "kernels/job.h"

/* The shape's `rows` are the detector's bins, its `unknowns` the pixels, and its form is this. */
enum { SCAN_EMISSION, SCAN_JOINT };

/* The derived `objective` is the last block, so without `survival` it is the second. */
enum { SCAN_INTENSITY, SCAN_SURVIVAL };

/* The inputs with a number for each bin, then the matrix. */
enum {
    SCAN_BACKGROUND,
    SCAN_TRANSMISSION,
    SCAN_BLANK,
    SCAN_TRANSMISSION_BACKGROUND,
    SCAN_BIN_INPUTS,
    SCAN_SYSTEM = SCAN_BIN_INPUTS
};

/* The shared parts. The first are the inputs with a number for each bin. */
enum {
    SCAN_PART_METHOD = SCAN_BIN_INPUTS,
    SCAN_PART_STARTS, /* where each column's entries begin, and where the last ends */
    SCAN_PART_BINS,
    SCAN_PART_WEIGHTS,
    SCAN_PART_DENSE, /* the matrix's transpose, if gemm does the products */
    SCAN_PART_COLUMN_SUMS,
    SCAN_PART_ROW_SUMS,
    SCAN_PART_ORDER,
    SCAN_PART_MEANS /* of the counts to draw */
};

/* After the last pixel's column comes one of the row sums, which is a uniform image's. A column is
 * padded to a multiple of this with zeros, in a spare bin after the last. */
enum { SCAN_ENTRY_GROUP = 4 };

/* What a pixel's hidden data take in besides its own counts. These follow the option's words. */
enum { HIDDEN_BACKGROUND, HIDDEN_ALL };

typedef struct {
    double penalty;
    int height, width; /* of the image; 0 if it has no shape */
    int hidden;
    int turns;        /* of pixels in an update of SAGE */
    bool moves_level; /* an update of SAGE first adds one number to every pixel */
} scan_method;

/* A step is either the first move alone, or the others between products. */
enum { SCAN_MOVE_SPARSE, SCAN_MOVE_RATIOS, SCAN_MOVE_IMAGE, SCAN_MOVE_SURVIVAL };

/* A tile's own columns. */
enum { SCAN_COLUMN_BACKGROUND, SCAN_COLUMN_TRANSMISSION, SCAN_COLUMNS };

/* The statistics of a step, and those of loading. */
enum { SCAN_OBJECTIVE, SCAN_PENALTY, SCAN_STEP_STATISTICS };
enum {
    SCAN_NEGATIVE,
    SCAN_STRAY,
    SCAN_SATURATED,  /* the log-likelihood of means that equal the counts */
    SCAN_ALL_COUNTS, /* of both scans, and the background */
    SCAN_NET_COUNTS,
    SCAN_SENSITIVITY, /* the counts to expect of an image of ones */
    SCAN_STATISTICS
};

SHARED_FUNCTION bool scan_is_joint(model_shape shape) {
    return shape.form == SCAN_JOINT;
}

/* The parameter vector has the intensities, any survival probabilities, and a step's statistics. */
SHARED_FUNCTION int scan_estimates(model_shape shape) {
    return shape.unknowns + (scan_is_joint(shape) ? shape.rows : 0);
}

SHARED_FUNCTION bool scan_is_objective(model_shape shape, int block) {
    return block == SCAN_SURVIVAL + scan_is_joint(shape);
}

SHARED_FUNCTION int scan_locate(model_shape shape, int block, block_index index) {
    if (scan_is_objective(shape, block))
        return scan_estimates(shape) + SCAN_OBJECTIVE;
    return block == SCAN_SURVIVAL ? shape.unknowns + index.i : index.i;
}

/* Places in the model's part of a slot's work. */
typedef struct {
    int has_strays, saturated, level;   /* from loading; the last is the start's intensity */
    int magnifier;                      /* of the objective, for the engine */
    int next;                           /* the update of `trial` */
    int projection, gains, sensitivity; /* what the products read and write */
    int size;
} scan_work;

SHARED_FUNCTION scan_work scan_work_of(model_shape shape) {
    const int next = 4, projection = next + scan_estimates(shape), gains = projection + shape.rows;
    const scan_work work = {
        0, 1, 2, 3, next, projection, gains, gains + shape.unknowns, gains + 2 * shape.unknowns};
    return work;
}

/* The arrays in a group's memory: three with a number for each pixel, and the rest with one for
 * each bin. Only a joint estimate has those from SCAN_LANE_SURVIVAL on. */
enum {
    SCAN_LANE_IMAGE,
    SCAN_LANE_GAINS,
    SCAN_LANE_SENSITIVITY,
    SCAN_LANE_COUNTS,
    SCAN_LANE_MEANS,
    SCAN_LANE_BACKGROUND,
    SCAN_LANE_SCARCITY,
    SCAN_LANE_SURVIVAL,
    SCAN_LANE_TRANSMISSION,
    SCAN_LANE_ARRAYS
};

SHARED_FUNCTION int64_t scan_lane_offset(model_shape shape, int array) {
    const int of_pixels = array < SCAN_LANE_COUNTS ? array : SCAN_LANE_COUNTS;
    return (int64_t)of_pixels * shape.unknowns + (int64_t)(array - of_pixels) * (shape.rows + 1);
}

#endif
