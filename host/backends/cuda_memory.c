/* Decides how a batch uses a GPU's memory. */
#include <math.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/staging.h"
#include "host/core/models.h"

#define DECLARE(model, narrowest, unused)                                                          \
    extern const cuda_kernels emfit_##model##_cuda_64, emfit_##model##_cuda_##narrowest;
FOR_EACH_MODEL(DECLARE, 0)

#define ADDRESSES(model, narrowest, unused)                                                        \
    {&emfit_##model##_cuda_64, &emfit_##model##_cuda_##narrowest},
static const cuda_kernels *const all_kernels[MODEL_COUNT][PRECISION_COUNT] = {
    FOR_EACH_MODEL(ADDRESSES, 0)};

enum { ROWS_PER_SLICE = 2048, MOST_SLICES = 4096, WIDEST_PANEL = 2048, PANEL_BYTES = 64 << 20 };

/* Puts in shared memory what leaves room for eight teams on a multiprocessor, and counts the teams
 * that then run at once. */
static emfit_error size_driver(const fit_batch *batch, int gpu, const cuda_kernels *kernels,
                               int driver, driver_setup *setup) {
    const int fewest_teams = 8;
    emfit_context *context = batch->context;
    const census problems = emfit_take_census(batch, (problem_range){0, batch->problems}, driver);
    *setup =
        (driver_setup){.pool = emfit_pool_for(batch, driver, problems, kernels->tiles, INT32_MAX)};
    if (problems.problems == 0)
        return EMFIT_OK;
    int shared, multiprocessors, blocks;
    CUDA_TRY(context, cudaDeviceGetAttribute, &shared, cudaDevAttrMaxSharedMemoryPerBlockOptin,
             gpu);
    CUDA_TRY(context, cudaDeviceGetAttribute, &multiprocessors, cudaDevAttrMultiProcessorCount,
             gpu);
    slot_pool *pool = &setup->pool;
    const size_t allowance = shared / fewest_teams;
    setup->tile_in_shared = pool->tile_bytes <= allowance;
    setup->shared_per_team = setup->tile_in_shared ? pool->tile_bytes : 0;
    setup->work_in_shared =
        driver == DRIVER_RESIDENT && setup->shared_per_team + pool->work_bytes <= allowance;
    setup->shared_per_team += setup->work_in_shared ? pool->work_bytes : 0;

    const void *kernel =
        kernels->address(driver == DRIVER_STEPPED ? KERNEL_PASS : KERNEL_RESIDE, &batch->job);
    /* Always the most, since every thread's fits on this GPU share the kernel's one setting. */
    CUDA_TRY(context, cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
             shared);
    CUDA_TRY(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel,
             THREADS_PER_BLOCK, TEAMS_PER_BLOCK * setup->shared_per_team);
    setup->teams = (blocks > 0 ? blocks : 1) * multiprocessors * TEAMS_PER_BLOCK;
    if (driver == DRIVER_PANEL) {
        /* Where lanes run across problems, a team takes a whole group of them. */
        emfit_size_panels(batch, kernels->tiles, WIDEST_PANEL, PANEL_BYTES,
                          (int64_t)setup->teams * kernels->tiles.group, pool);
        setup->teams = pool->slots;
    }
    pool->slots = (int)min_int64(pool->slots, setup->teams);
    return EMFIT_OK;
}

/* Gives up slots and teams until the pool fits in `room` or can shrink no more. Returns its size.
 */
static size_t fit_pool(driver_setup *setup, size_t room) {
    slot_pool *pool = &setup->pool;
    for (;;) {
        const int64_t useful = min_int64(setup->teams, (int64_t)pool->slots * pool->slices);
        const int blocks = (int)(useful + TEAMS_PER_BLOCK - 1) / TEAMS_PER_BLOCK;
        pool->tiles = setup->tile_in_shared ? 0 : blocks * TEAMS_PER_BLOCK;
        const bool keeps_teams = blocks <= 1 || pool->driver == DRIVER_PANEL;
        if (emfit_pool_bytes(pool) <= room || (pool->slots <= pool->width && keeps_teams))
            return emfit_pool_bytes(pool);
        if (pool->slots > pool->width)
            pool->slots -= (pool->slots / pool->width + 7) / 8 * pool->width;
        else
            setup->teams = (blocks + 1) / 2 * TEAMS_PER_BLOCK;
    }
}

static size_t largest_problem_bytes(const fit_batch *batch) {
    int64_t longest = 0;
    for (int64_t problem = 1; batch->offsets && problem < batch->problems; problem++) {
        const int64_t *offsets = batch->offsets;
        if (offsets[problem + 1] - offsets[problem] > offsets[longest + 1] - offsets[longest])
            longest = problem;
    }
    return emfit_staged_size(batch, (problem_range){longest, 1}).total_bytes;
}

/* A chunk should give every team several tasks, yet leave most of the memory to the slots. */
static void size_buffers(const fit_batch *batch, size_t limit, bool takes_all, cuda_setup *setup) {
    const double least_bytes = 64 << 20, most_bytes = 1 << 30, tasks_per_team = 4;
    const size_t whole = emfit_staged_size(batch, (problem_range){0, batch->problems}).total_bytes;
    const double tasks = fmax((double)batch->problems,
                              (double)emfit_rows_before(batch, batch->problems) / ROWS_PER_SLICE);
    double teams = 0;
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        teams = fmax(teams, setup->drivers[driver].teams);
    double wanted = fmax(least_bytes, (double)whole * tasks_per_team * teams / tasks);
    wanted = fmin(fmin(wanted, (double)whole), fmin(most_bytes, (double)limit / 8));
    setup->buffer_bytes = max_size(align_up((size_t)wanted), largest_problem_bytes(batch));
    const bool one_chunk = emfit_next_chunk(batch, 0, setup->buffer_bytes).count == batch->problems;
    setup->buffers = takes_all && one_chunk ? 1 : STAGING_BUFFERS;
}

static int64_t count_problems_to_fill(const cuda_setup *setup) {
    int64_t most = 1;
    for (const driver_setup *driver = setup->drivers; driver < setup->drivers + DRIVER_COUNT;
         driver++) {
        const int64_t filling = min_int64(driver->pool.slots, driver->teams / driver->pool.slices);
        most = filling > most ? filling : most;
    }
    return most;
}

static size_t staging_bytes(const cuda_setup *setup) {
    return setup->header_bytes + setup->buffers * setup->buffer_bytes;
}

/* Shrinks the chunks and slots towards `limit`, and returns the device memory that they take. */
static size_t fit_into(const fit_batch *batch, size_t limit, bool takes_all, cuda_setup *setup) {
    size_buffers(batch, limit, takes_all, setup);
    const size_t fixed = staging_bytes(setup) + setup->shared_bytes;
    size_t pools = 0;
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        pools =
            max_size(pools, fit_pool(&setup->drivers[driver], limit > fixed ? limit - fixed : 0));
    setup->problems_to_fill = min_int64(count_problems_to_fill(setup), batch->chunk);
    return fixed + pools;
}

static emfit_error claim_memory(const fit_batch *batch, int gpu, bool takes_all,
                                gpu_workspace *workspace, cuda_setup *setup) {
    emfit_context *context = batch->context;
    size_t limit;
    RETURN_IF_ERROR(emfit_cuda_room(context, gpu, workspace->device_bytes, &limit));
    for (;;) {
        const size_t bytes = fit_into(batch, limit, takes_all, setup);
        if (bytes > limit)
            return FAIL(
                context, EMFIT_ERROR_MEMORY,
                "the largest problem needs %zu MiB of device memory, and %zu MiB are at hand",
                (bytes >> 20) + 1, limit >> 20);
        const emfit_error error =
            emfit_cuda_reserve(context, workspace, bytes, limit, staging_bytes(setup));
        if (error != EMFIT_ERROR_MEMORY)
            return error;
        /* Another thread or process may have taken the memory since it was measured. */
        RETURN_IF_ERROR(emfit_cuda_room(context, gpu, workspace->device_bytes, &limit));
        if (limit >= bytes)
            return error;
    }
}

emfit_error emfit_cuda_set_up(fit_batch *batch, int gpu, bool takes_all, gpu_workspace *workspace,
                              cuda_setup *setup) {
    RETURN_IF_ERROR(emfit_cuda_open(batch->context, workspace));
    if (emfit_has_move(batch, MOVE_PRODUCT))
        RETURN_IF_ERROR(emfit_cuda_blas_open(batch->context, &workspace->blas));
    setup->kernels = all_kernels[batch->model][batch->precision];
    batch->job.slicing = emfit_slicing(batch, setup->kernels->tiles, ROWS_PER_SLICE, MOST_SLICES);
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        RETURN_IF_ERROR(size_driver(batch, gpu, setup->kernels, driver, &setup->drivers[driver]));
    setup->header_bytes = align_up(
        max_size(sizeof(problem_queue), batch->job.held ? batch->job.layout.parameter_count : 0) +
        (batch->job.finds_errors ? FAR_VIEW_BYTES : 0));
    setup->shared_bytes = emfit_shared_bytes(&batch->parts);
    return claim_memory(batch, gpu, takes_all, workspace, setup);
}
