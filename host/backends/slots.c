#include "host/backends/slots.h"

#include <math.h>

#include "host/backends/panels.h"

slicing_rule emfit_slicing(const fit_batch *batch, tile_format tiles, double least_points,
                           int most_slices) {
    const fit_job *job = &batch->job;
    if (!tiles.is_sliced || emfit_has_panels(batch))
        return (slicing_rule){.tile_points = tiles.points, .tiles_per_slice = 1, .most_slices = 1};
    const double statistics_per_value = 8, most_statistics = 1 << 25, fewest_slices = 4;
    const double statistics = job->layout.statistic_count;
    const double points = fmax(least_points, statistics / statistics_per_value /
                                                 (job->shape.features + EXTRA_COLUMNS));
    return (slicing_rule){
        .tile_points = tiles.points,
        .tiles_per_slice = (int)ceil(points / tiles.points),
        .most_slices = (int)fmax(fewest_slices, fmin(most_slices, most_statistics / statistics)),
    };
}

census emfit_take_census(const fit_batch *batch, problem_range range, int driver) {
    /* Without offsets, one problem stands for all. */
    const int64_t alike = batch->offsets ? 1 : range.count;
    census found = {0};
    for (int64_t problem = range.first; problem < range.first + range.count; problem += alike) {
        const int rows =
            (int)(emfit_rows_before(batch, problem + 1) - emfit_rows_before(batch, problem));
        const int own =
            count_slices(batch->job.slicing, rows) > 1 ? DRIVER_STEPPED : DRIVER_RESIDENT;
        if (driver != (emfit_has_panels(batch) ? DRIVER_PANEL : own))
            continue;
        found.problems += alike;
        found.rows += alike * rows;
        found.longest = rows > found.longest ? rows : found.longest;
    }
    return found;
}

slot_pool emfit_pool_for(const fit_batch *batch, int driver, census problems, tile_format tiles,
                         int most_slots) {
    const fit_job *job = &batch->job;
    /* A problem of another length is refused before it is loaded. */
    if (job->shape.rows > 0 && driver != DRIVER_STEPPED && problems.problems > 0)
        problems.longest = (int)min_int64(problems.longest, job->shape.rows);
    slot_pool pool = {
        .driver = driver, .width = 1, .slices = count_slices(job->slicing, problems.longest)};
    pool.slots = (int)min_int64(most_slots, min_int64(problems.problems, batch->chunk));
    pool.most_loaded = pool.slots;
    pool.real_size = tiles.real_size;
    const size_t column_bytes = tiles.stride * pool.real_size;
    pool.work_bytes = job->layout.work_size * sizeof(double);
    const size_t rows = ((size_t)problems.longest + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
    pool.data_bytes =
        column_bytes * count_tiles(job->slicing, problems.longest) * job->layout.data_columns +
        pool.real_size * rows * job->layout.row_reals +
        pool.real_size * pool.slices * job->layout.slice_reals;
    pool.tile_bytes = column_bytes * job->layout.tile_columns;
    if (driver == DRIVER_STEPPED && problems.longest > 0) {
        pool.statistics_bytes = sizeof(double) * pool.slices * job->layout.statistic_count;
        /* Every slot has room for the longest, so one giant must not be multiplied. */
        pool.slots = (int)min_int64(pool.slots, 2 * problems.rows / problems.longest);
    }
    return pool;
}

enum { PART_QUEUE, PART_WORK, PART_STATISTICS, PART_LANES, PART_DATA, PART_TILES, PART_COUNT };

static size_t offset_of_part(const slot_pool *pool, int part) {
    const size_t bytes[PART_COUNT] = {sizeof(problem_queue),
                                      pool->slots * pool->work_bytes,
                                      pool->slots * pool->statistics_bytes,
                                      pool->slots * pool->lane_bytes,
                                      min_int64(pool->slots, pool->most_loaded) * pool->data_bytes,
                                      pool->tiles * pool->tile_bytes};
    size_t offset = 0;
    for (int before = 0; before < part; before++)
        offset += align_up(bytes[before]);
    return offset;
}

size_t emfit_pool_bytes(const slot_pool *pool) {
    return offset_of_part(pool, PART_COUNT);
}

void emfit_pool_place(const slot_pool *pool, char *memory, fit_job *job) {
    job->stepped = pool->driver == DRIVER_STEPPED;
    job->slots =
        pool->driver == DRIVER_PANEL ? pool->slots : (int)min_int64(pool->slots, job->problems);
    job->panel.width = pool->driver == DRIVER_PANEL ? pool->width : 0;
    job->panel.lane_doubles = (int64_t)(pool->lane_bytes / sizeof(double));
    job->panel.lane_memory = (double *)(memory + offset_of_part(pool, PART_LANES));
    job->slices_per_slot = pool->slices;
    job->data_size = (int64_t)(pool->data_bytes / pool->real_size);
    job->queue = (problem_queue *)memory;
    job->work = (double *)(memory + offset_of_part(pool, PART_WORK));
    job->slice_statistics = (double *)(memory + offset_of_part(pool, PART_STATISTICS));
    job->data = memory + offset_of_part(pool, PART_DATA);
    job->tiles = memory + offset_of_part(pool, PART_TILES);
}
