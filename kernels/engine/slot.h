/* A team's view of one slot: its state, its arrays and its tiles of data. */
#ifndef EMFIT_ENGINE_SLOT_H
#define EMFIT_ENGINE_SLOT_H

#include "kernels/job.h"
#include "kernels/state.h"

typedef struct {
    const fit_job *job;
    model_shape shape; /* a copy, so that a specialised kernel can make part of it constant */
    int index;
    double *work;
    real *data;    /* the problem, centred and scaled, tile after tile */
    real *scratch; /* one tile, which belongs to the team */
} fit_slot;

/* The slot of that index, and the scratch tile of that team, where the host allocated them. */
TEAM_INLINE fit_slot slot_at(const fit_job *job, int index, int team) {
    const fit_slot slot = {job,
                           job->shape,
                           index,
                           job->work + (int64_t)index * job->layout.work_size,
                           (real *)job->data + index * job->data_size,
                           (real *)job->tiles +
                               (int64_t)team * job->layout.tile_columns * TILE_STRIDE};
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

TEAM_INLINE bool is_held(const fit_job *job, int parameter) {
    return job->held && job->held[parameter];
}

typedef struct {
    int first, end;
} tile_range;

TEAM_INLINE tile_range slice_tiles(const fit_state *state, int slice) {
    const int tiles = (state->rows + TILE_POINTS - 1) / TILE_POINTS;
    tile_range range = {0, tiles};
    if (state->slices > 1) {
        range.first = (int)((int64_t)tiles * slice / state->slices);
        range.end = (int)((int64_t)tiles * (slice + 1) / state->slices);
    }
    return range;
}

typedef struct {
    real *x, *weight, *distance;
    int first_row, rows;
    int count; /* the rows and their padding, which has weight 0 */
} data_tile;

TEAM_INLINE data_tile tile_at(const fit_slot *slot, const fit_state *state, int index) {
    const int features = slot->shape.features, group = TEAM_ROW_GROUP * TEAM_LANES;
    data_tile tile;
    tile.x = slot->data + (int64_t)index * (features + EXTRA_COLUMNS) * TILE_STRIDE;
    tile.weight = tile.x + (features + COLUMN_WEIGHT) * TILE_STRIDE;
    tile.distance = tile.x + (features + COLUMN_DISTANCE) * TILE_STRIDE;
    tile.first_row = index * TILE_POINTS;
    tile.rows = min_int(TILE_POINTS, state->rows - tile.first_row);
    tile.count = (tile.rows + group - 1) / group * group;
    return tile;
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
        return EMFIT_FAILED;
    case EMFIT_REASON_SPIKE:
    case EMFIT_REASON_SMALL_COMPONENT:
    case EMFIT_REASON_SINGULAR:
    case EMFIT_REASON_CONSTANT:
        return EMFIT_DEGENERATE;
    default:
        return EMFIT_BAD_INPUT;
    }
}

#endif
