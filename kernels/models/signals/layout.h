/* Where the signals model keeps things, for the host and the kernels. A source's location is its
 * frequency, its delay or its angle. */
#ifndef EMFIT_SIGNALS_LAYOUT_H
#define EMFIT_SIGNALS_LAYOUT_H

#include "kernels/job.h"
#include "kernels/math/packed.h"

/* The shape's form. The first three follow the option `kind`. The shape's unknowns count the
 * pulse's samples, or the points of the grid for an array with given positions. */
enum { SIGNALS_TONES, SIGNALS_DELAYS, SIGNALS_UNIFORM_ARRAY, SIGNALS_GIVEN_ARRAY };

/* The blocks. The last is the noise variance; real echoes have no imaginary amplitudes. */
enum { SIGNALS_LOCATION, SIGNALS_AMPLITUDE };

/* The shared parts. */
enum {
    SIGNALS_GEOMETRY, /* the positions; or the pulse over its size, as complex numbers, then its
                         size */
    SIGNALS_GRID,     /* each sensor's cosines and then sines, at the grid's points above 0 */
    SIGNALS_SPLIT,    /* EM's share of the noise for each source */
    SIGNALS_CLEAN     /* for drawing: the values without noise, row after row */
};

enum {
    SIGNALS_MOST_ROWS = 1 << 25,
    SIGNALS_MOST_JOINT = 64, /* sources in one system of equations */
    SIGNALS_GRAM_SUMS = 12,
    SIGNALS_MOST_PRODUCTS = 4 /* columns, each of which takes two of a panel's moves */
};

SHARED_FUNCTION bool is_array(model_shape shape) {
    return shape.form >= SIGNALS_UNIFORM_ARRAY;
}

/* A pulse or an array of the caller's may have sidelobes nearly as high as its peak. */
SHARED_FUNCTION bool may_mistake_sidelobes(model_shape shape) {
    return shape.components > 1 &&
           (shape.form == SIGNALS_DELAYS || shape.form == SIGNALS_GIVEN_ARRAY);
}

SHARED_FUNCTION bool is_real_tones(model_shape shape) {
    return shape.form == SIGNALS_TONES && !shape.is_complex;
}

/* Far beyond any range, a location's phases would be only rounding. */
SHARED_FUNCTION bool is_a_location(model_shape shape, double location) {
    const double limit = is_real_tones(shape) ? 0.5 : is_array(shape) ? 90 : 1e9;
    return location >= (is_real_tones(shape) ? 0 : -limit) && location <= limit;
}

SHARED_FUNCTION int amplitude_parts(model_shape shape) {
    return shape.form == SIGNALS_DELAYS && !shape.is_complex ? 1 : 2;
}

SHARED_FUNCTION int noise_block(model_shape shape) {
    return SIGNALS_AMPLITUDE + amplitude_parts(shape);
}

SHARED_FUNCTION int amplitude_place(model_shape shape, int part, int source, int column) {
    return shape.components + (part * shape.components + source) * count_columns(shape) + column;
}

SHARED_FUNCTION int noise_place(model_shape shape) {
    return amplitude_place(shape, amplitude_parts(shape), 0, 0);
}

SHARED_FUNCTION int signals_place(model_shape shape, int block, block_index index) {
    return block == SIGNALS_LOCATION
               ? index.i
               : amplitude_place(shape, block - SIGNALS_AMPLITUDE, index.i, index.j);
}

/* A table that stays in the caches is quicker to use in place than through a panel. */
SHARED_FUNCTION bool scans_by_gemm(model_shape shape) {
    const int64_t cached_entries = 1 << 21;
    return shape.form == SIGNALS_GIVEN_ARRAY && count_columns(shape) <= SIGNALS_MOST_PRODUCTS &&
           (int64_t)shape.rows * shape.unknowns > cached_entries;
}

/* A scene's row memory, counted in complex columns. The steering vectors follow these, then the
 * four matrices, and last the grid. */
enum { SCENE_GEOMETRY, SCENE_GAIN, SCENE_SPARE, SCENE_STEERING };
enum { SCENE_VALUES, SCENE_RESIDUAL, SCENE_HIDDEN, SCENE_FACTOR, SCENE_MATRICES };

SHARED_FUNCTION int scene_columns(model_shape shape) {
    return SCENE_STEERING + shape.components + SCENE_MATRICES * count_columns(shape);
}

/* A transform's grid has under 8 points to a row, and needs under 6.5 reals for each. Real tones
 * need 1.5 more, and echoes 5.5 more. */
SHARED_FUNCTION int signals_row_reals(model_shape shape) {
    const int more = shape.form == SIGNALS_DELAYS ? 44 : is_real_tones(shape) ? 12 : 0;
    const int grid = shape.form == SIGNALS_GIVEN_ARRAY ? 0 : 52 + more;
    return 2 * scene_columns(shape) + grid;
}

/* The memory of joint.h, at offsets in doubles. */
typedef struct {
    int gram, factor, coupling, overlaps, system, step, size;
} joint_layout;

SHARED_FUNCTION joint_layout joint_layout_for(int sources) {
    const int k = sources <= SIGNALS_MOST_JOINT ? sources : 0;
    joint_layout at;
    at.gram = 0;
    at.factor = at.gram + SIGNALS_GRAM_SUMS * packed_size(k);
    at.coupling = at.factor + packed_size(2 * k);
    at.overlaps = at.coupling + 2 * k * k;
    at.system = at.overlaps + 4 * k;
    at.step = at.system + packed_size(k);
    at.size = at.step + k;
    return at;
}

/* The model's work in a slot, at offsets in doubles after its few numbers. */
enum { SIGNALS_NUMBERS = 32 };

typedef struct {
    int power, products, hidden; /* for an array with given positions; the last two for a gemm */
    int order, scan_due, seen, kept, best, joint, size;
} signals_layout;

SHARED_FUNCTION signals_layout signals_layout_for(model_shape shape) {
    const int products = scans_by_gemm(shape) ? count_columns(shape) : 0;
    signals_layout at;
    at.power = SIGNALS_NUMBERS;
    at.products = at.power + (shape.form == SIGNALS_GIVEN_ARRAY ? shape.unknowns : 0);
    at.hidden = at.products + 2 * products * shape.unknowns;
    at.order = at.hidden + 2 * products * shape.rows;
    at.scan_due = at.order + shape.components;
    at.seen = at.scan_due + shape.components;
    at.kept = at.seen + noise_place(shape);
    at.best = at.kept + noise_place(shape);
    at.joint = at.best + noise_place(shape);
    at.size = at.joint + joint_layout_for(shape.components).size;
    return at;
}

#endif
