/* Frames side by side, a lane to each: their arrays in a group's memory, and copies between those
 * and the frames' own slots. A lane whose slot is idle works on zeros. */
#ifndef EMFIT_TOMOGRAPHY_FRAMES_H
#define EMFIT_TOMOGRAPHY_FRAMES_H

#include "kernels/engine/panel.h"
#include "kernels/models/tomography/layout.h"

/* The TEAM_LANES slots from `first` on. */
typedef struct {
    const fit_job *job;
    int first, bins, pixels;
    bool joint;
} frame_lanes;

#define SCAN_PART(job, type, part) ((const type *)(job)->shared[part])

TEAM_INLINE const scan_method *method_of(const fit_job *job) {
    return SCAN_PART(job, scan_method, SCAN_PART_METHOD);
}

TEAM_INLINE double *lane_array(const frame_lanes *frames, int array) {
    return lane_memory(frames->job, frames->first) +
           scan_lane_offset(frames->job->shape, array) * TEAM_LANES;
}

TEAM_INLINE lanes item_of(const double *array, int index) {
    return lanes_load(array + (int64_t)index * TEAM_LANES);
}

TEAM_INLINE void set_item(double *array, int index, lanes value) {
    lanes_store(array + (int64_t)index * TEAM_LANES, value);
}

TEAM_INLINE fit_slot slot_in_lane(const frame_lanes *frames, int lane) {
    return slot_at(frames->job, frames->first + lane, 0);
}

TEAM_INLINE bool is_waiting(const fit_slot *slot) {
    return slot_state(slot)->stage == STAGE_ITERATE;
}

enum { FOR_ANY_STEP, FOR_FIRST_STEP, FOR_AN_UPDATE };

/* At the limit on iterations a run needs only its objective. */
TEAM_INLINE bool any_waits(const frame_lanes *frames, int what_for) {
    bool found = false;
    TEAM_FOR (lane, TEAM_LANES) {
        const fit_slot slot = slot_in_lane(frames, lane);
        const run_state *run = &slot_state(&slot)->run;
        const bool goes_on =
            run->kind == RUN_TO_POLISH || run->updates < frames->job->settings.max_iterations;
        found = found || (is_waiting(&slot) && (what_for != FOR_FIRST_STEP || run->updates == 0) &&
                          (what_for != FOR_AN_UPDATE || goes_on));
    }
    return team_any(found);
}

/* Copies go a tile at a time, which stays in the cache while each lane takes its turn. Threads read
 * neighbouring numbers, and it is the writes that are strided. */
TEAM_INLINE void fill_lane(double *tile, int lane, const double *from, int count) {
    TEAM_FOR (i, count)
        tile[i * TEAM_LANES + lane] = from ? from[i] : 0;
}

/* From that place in each slot's work. */
TEAM_FUNCTION void gather_work(const frame_lanes *frames, int array, int place, int count) {
    team_sync();
    for (int first = 0; first < count; first += TILE_POINTS) {
        for (int lane = 0; lane < TEAM_LANES; lane++) {
            const fit_slot slot = slot_in_lane(frames, lane);
            fill_lane(lane_array(frames, array) + (int64_t)first * TEAM_LANES, lane,
                      is_waiting(&slot) ? slot.work + place + first : (double *)0,
                      min_int(TILE_POINTS, count - first));
        }
    }
    team_sync();
}

/* From that column of each slot's tiles. */
TEAM_FUNCTION void gather_data(const frame_lanes *frames, int array, int column) {
    const int64_t columns = frames->job->layout.data_columns;
    for (int first = 0; first < frames->bins; first += TILE_POINTS) {
        for (int lane = 0; lane < TEAM_LANES; lane++) {
            const fit_slot slot = slot_in_lane(frames, lane);
            fill_lane(lane_array(frames, array) + (int64_t)first * TEAM_LANES, lane,
                      is_waiting(&slot)
                          ? slot.data + (first / TILE_POINTS * columns + column) * TILE_STRIDE
                          : (double *)0,
                      min_int(TILE_POINTS, frames->bins - first));
        }
    }
    team_sync();
}

TEAM_FUNCTION void scatter_work(const frame_lanes *frames, const double *from, int place,
                                int count) {
    for (int first = 0; first < count; first += TILE_POINTS) {
        TEAM_FOR (lane, TEAM_LANES) {
            const fit_slot slot = slot_in_lane(frames, lane);
            const int end = is_waiting(&slot) ? min_int(first + TILE_POINTS, count) : 0;
            for (int i = first; i < end; i++)
                slot.work[place + i] = from[(int64_t)i * TEAM_LANES + lane];
        }
    }
}

TEAM_INLINE void scatter_statistic(const frame_lanes *frames, int statistic, lanes value) {
    TEAM_FOR (lane, TEAM_LANES) {
        const fit_slot slot = slot_in_lane(frames, lane);
        if (is_waiting(&slot))
            SLOT_ARRAY(&slot, statistics)[statistic] = lanes_get(value, lane);
    }
}

#endif
