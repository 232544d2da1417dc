/* A team's view of one slot: its state, its arrays and its tiles of data. */
#ifndef EMFIT_ENGINE_SLOT_H
#define EMFIT_ENGINE_SLOT_H

#include "kernels/job.h"
#include "kernels/state.h"

/* A model defines those of these that hold for it as 1, before it includes anything. */
#ifndef MODEL_IS_SERIAL /* each row depends on the last */
#define MODEL_IS_SERIAL 0
#endif
#ifndef MODEL_IS_WHOLE /* one team takes a whole problem, however long */
#define MODEL_IS_WHOLE 0
#endif
#ifndef MODEL_HAS_PANELS /* see panel.h */
#define MODEL_HAS_PANELS 0
#endif
#ifndef MODEL_PREDICTS_LAST /* see prediction.h */
#define MODEL_PREDICTS_LAST 0
#endif
#ifndef MODEL_IS_PENALISED /* its objective is the log-likelihood less model_penalty */
#define MODEL_IS_PENALISED 0
#endif
#ifndef MODEL_MARGINALISES /* it takes missing values: see holes.h */
#define MODEL_MARGINALISES 0
#endif
#ifndef MODEL_KNOWS_GAIN /* it can tell how far its objective is from the maximum */
#define MODEL_KNOWS_GAIN 0
#endif
#ifndef MODEL_HAS_DOUBTS /* it can tell that a sound fit may be only a local maximum */
#define MODEL_HAS_DOUBTS 0
#endif
#ifndef MODEL_CAN_STALL /* it updates some parameters by multiplying them */
#define MODEL_CAN_STALL 0
#endif
#ifndef MODEL_HAS_SCORE /* see score.h, for this and the next */
#define MODEL_HAS_SCORE 0
#endif
#ifndef MODEL_KNOWS_ERRORS
#define MODEL_KNOWS_ERRORS 0
#endif
#ifndef MODEL_KEEPS_TABLES /* in a slot, from one problem to the next */
#define MODEL_KEEPS_TABLES 0
#endif
#ifndef MODEL_TAKES_COMPLEX
#define MODEL_TAKES_COMPLEX 0
#endif
/* What an objective of minus infinity means. */
#ifndef MODEL_REASON_IF_RULED_OUT
#define MODEL_REASON_IF_RULED_OUT                                                                  \
    (MODEL_IS_SERIAL ? EMFIT_REASON_IMPOSSIBLE : EMFIT_REASON_OVERFLOW)
#endif

typedef struct {
    const fit_job *job;
    model_shape shape; /* a copy, so that a specialised kernel can make part of it constant */
    int index;
    double *work;
    real *data;        /* the problem, centred and scaled, tile after tile */
    real *scratch;     /* one tile, which belongs to the team */
    bool finds_errors; /* a copy too */
} fit_slot;

/* The slot of that index, and the scratch tile of that team, where the host allocated them. */
TEAM_INLINE fit_slot slot_at(const fit_job *job, int index, int team) {
    const fit_slot slot = {job,
                           job->shape,
                           index,
                           job->work + (int64_t)index * job->layout.work_size,
                           (real *)job->data + index * job->data_size,
                           (real *)job->tiles +
                               (int64_t)team * job->layout.tile_columns * TILE_STRIDE,
                           job->finds_errors};
    return slot;
}

TEAM_INLINE fit_state *slot_state(const fit_slot *slot) {
    return (fit_state *)slot->work;
}

/* One of the arrays that slot_layout names. */
#define SLOT_ARRAY(slot, name) ((slot)->work + (slot)->job->layout.name)

/* Where a pass over one slice leaves its sums. */
TEAM_INLINE double *slice_statistics(const fit_slot *slot, int slice) {
    const fit_job *job = slot->job;
    if (!job->stepped)
        return SLOT_ARRAY(slot, statistics);
    return job->slice_statistics +
           ((int64_t)slot->index * job->slices_per_slot + slice) * job->layout.statistic_count;
}

TEAM_INLINE double bar_of(const fit_slot *slot, const fit_state *state) {
    const array_view *bars = &slot->job->arrays[ARRAY_BAR];
    return bars->data ? ((const double *)bars->data)[bars->origin + state->problem] : -INFINITY;
}

TEAM_INLINE missing_values *missing_in(const fit_slot *slot) {
    return (missing_values *)SLOT_ARRAY(slot, missing);
}

TEAM_INLINE bool is_held(const fit_job *job, int parameter) {
    return job->held && job->held[parameter];
}

/* The last statistic is the engine's own: rows whose noise failed NEM's condition. */
TEAM_INLINE double *noise_misses_in(const fit_slot *slot, double *totals) {
    return totals + slot->job->layout.statistic_count - 1;
}

/* Rows lie in their order, lane after lane, unless the model is serial. Then each lane has a run of
 * `steps` consecutive rows, and takes the next with every vector of the slice. */
typedef struct {
    int index, first_tile, end_tile, first_row, end_row, steps;
} data_slice;

TEAM_INLINE int padded_count(int rows) {
    const int group = TEAM_ROW_GROUP * TEAM_LANES;
    return (rows + group - 1) / group * group;
}

TEAM_INLINE data_slice slice_at(const fit_state *state, int index) {
    const int tiles = (state->rows + TILE_POINTS - 1) / TILE_POINTS;
    data_slice slice = {index, 0, tiles, 0, 0, 0};
    if (state->slices > 1) {
        slice.first_tile = (int)((int64_t)tiles * index / state->slices);
        slice.end_tile = (int)((int64_t)tiles * (index + 1) / state->slices);
    }
    slice.first_row = slice.first_tile * TILE_POINTS;
    slice.end_row = min_int(slice.end_tile * TILE_POINTS, state->rows);
    slice.steps = padded_count(slice.end_row - slice.first_row) / TEAM_LANES;
    return slice;
}

/* The layout's slice_reals. */
TEAM_INLINE real *slice_memory(const fit_slot *slot, int slice) {
    return slot->data + slot->job->data_size - (int64_t)(slice + 1) * slot->job->layout.slice_reals;
}

/* The layout's row_reals, for a problem of that many rows. They follow its tiles. */
TEAM_INLINE real *row_memory(const fit_slot *slot, int rows) {
    const int64_t tiles = (rows + TILE_POINTS - 1) / TILE_POINTS;
    return slot->data + tiles * slot->job->layout.data_columns * TILE_STRIDE;
}

typedef struct {
    real *x, *weight, *distance, *own;
    data_slice slice;
    int first_place;
    int count; /* the rows and their padding, which has weight 0 */
} data_tile;

TEAM_INLINE data_tile tile_at(const fit_slot *slot, const data_slice *slice, int index) {
    const int features = slot->shape.features;
    data_tile tile;
    tile.x = slot->data + (int64_t)index * slot->job->layout.data_columns * TILE_STRIDE;
    tile.weight = tile.x + (features + COLUMN_WEIGHT) * TILE_STRIDE;
    tile.distance = tile.x + (features + COLUMN_DISTANCE) * TILE_STRIDE;
    tile.own = tile.x + (features + EXTRA_COLUMNS) * TILE_STRIDE;
    tile.slice = *slice;
    tile.first_place = index * TILE_POINTS;
    tile.count = padded_count(min_int(TILE_POINTS, slice->end_row - tile.first_place));
    return tile;
}

/* The problem's row at place i of the tile. Padding has rows from the slice's end_row up. */
TEAM_INLINE int row_at(const data_tile *tile, int i) {
    const int place = tile->first_place + i - tile->slice.first_row;
    return tile->slice.first_row +
           (MODEL_IS_SERIAL ? place % TEAM_LANES * tile->slice.steps + place / TEAM_LANES : place);
}

/* The row's first feature; the tile's other columns follow TILE_STRIDE apart. */
TEAM_INLINE const real *point_of_row(const fit_slot *slot, const data_slice *slice, int row) {
    unsigned place = row - slice->first_row;
    if (MODEL_IS_SERIAL)
        place = place % slice->steps * TEAM_LANES + place / slice->steps;
    return tile_at(slot, slice, slice->first_tile + (int)(place / TILE_POINTS)).x +
           place % TILE_POINTS;
}

TEAM_INLINE real *scratch_column(const fit_slot *slot, int column) {
    return slot->scratch + column * TILE_STRIDE;
}

/* The feature is -1 when none is to blame. Of two faults the one with the later reason is larger,
 * and then the one with the earlier feature. */
TEAM_INLINE fit_fault fault_of(int reason, int feature) {
    return reason << 16 | (0xfffe - feature);
}

TEAM_INLINE int fault_reason(fit_fault fault) {
    return fault >> 16;
}

TEAM_INLINE int fault_feature(fit_fault fault) {
    return fault ? 0xfffe - (fault & 0xffff) : -1;
}

TEAM_INLINE int fault_status(fit_fault fault) {
    switch (fault_reason(fault)) {
    case EMFIT_REASON_NONE:
        return EMFIT_CONVERGED;
    case EMFIT_REASON_MAX_ITER:
        return EMFIT_MAX_ITER;
    case EMFIT_REASON_CANCELLED:
        return EMFIT_CANCELLED;
    case EMFIT_REASON_OVERFLOW:
    case EMFIT_REASON_IMPOSSIBLE:
        return EMFIT_FAILED;
    case EMFIT_REASON_SPIKE:
    case EMFIT_REASON_SMALL_COMPONENT:
    case EMFIT_REASON_SINGULAR:
    case EMFIT_REASON_CONSTANT:
    case EMFIT_REASON_NO_MAXIMUM:
    case EMFIT_REASON_RANK_DEFICIENT:
    case EMFIT_REASON_COINCIDENT:
    case EMFIT_REASON_NO_SIGNAL:
    case EMFIT_REASON_STRAY_COUNTS:
    case EMFIT_REASON_ROUNDING:
        return EMFIT_DEGENERATE;
    default:
        return EMFIT_BAD_INPUT;
    }
}

#endif
