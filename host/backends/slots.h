/* The memory in which teams work: how much, and where each part lies. */
#ifndef EMFIT_BACKENDS_SLOTS_H
#define EMFIT_BACKENDS_SLOTS_H

#include "host/backends/batch.h"

enum { DRIVER_RESIDENT, DRIVER_STEPPED, DRIVER_PANEL, DRIVER_COUNT };

/* The problems that fall to one driver. */
typedef struct {
    int64_t problems, rows;
    int longest;
} census;

/* Slices of at least `least_points`. Their statistics take no more than a few times the memory of
 * their data, nor grow past a fixed size however long the problem. */
slicing_rule emfit_slicing(const fit_batch *batch, tile_format tiles, double least_points,
                           int most_slices);

census emfit_take_census(const fit_batch *batch, problem_range range, int driver);

/* One driver's share of a back end's memory. */
typedef struct {
    int driver, slots, slices;
    int width;           /* `slots` is a multiple of it: those of a panel, or else 1 */
    int64_t most_loaded; /* the slots from here up never get a problem, so they need no data */
    size_t real_size, work_bytes, statistics_bytes, lane_bytes, data_bytes; /* per slot */
    int tiles;                                                              /* scratch tiles */
    size_t tile_bytes;
} slot_pool;

/* A pool for those problems, of at most `most_slots` slots and as yet no scratch tiles. The
 * panel driver's needs emfit_size_panels too. */
slot_pool emfit_pool_for(const fit_batch *batch, int driver, census problems, tile_format tiles,
                         int most_slots);
size_t emfit_pool_bytes(const slot_pool *pool);
/* Points the job at `memory`. Its queue and work lie first, and the caller must clear them. */
void emfit_pool_place(const slot_pool *pool, char *memory, fit_job *job);

/* Enough for any vector load or GPU memory transaction. */
enum { MEMORY_ALIGNMENT = 256 };

static inline size_t align_up(size_t bytes) {
    return (bytes + MEMORY_ALIGNMENT - 1) / MEMORY_ALIGNMENT * MEMORY_ALIGNMENT;
}

static inline int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
