/* Runs a batch on threads, in rounds between which the caller hears of its progress. */
#include "host/backends/cpu.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/backends/slots.h"
#include "host/core/context.h"
#include "kernels/state.h"

static fit_state *state_of(const fit_job *job, int slot) {
    return (fit_state *)(job->work + (int64_t)slot * job->layout.work_size);
}

/* How far a slot's present pass has come. Each has cache lines of its own. */
typedef struct {
    _Alignas(MEMORY_ALIGNMENT) atomic_int taken;
    atomic_int passed;
} slice_counts;

typedef struct {
    const cpu_kernels *kernels;
    const fit_job *job;
    slice_counts *counts;
    int64_t problems;
    double deadline;
} work_round;

static void reside_for_a_round(const void *shared, int64_t slot) {
    const work_round *round = shared;
    while (round->kernels->reside(round->job, (int)slot, (int)slot) &&
           emfit_seconds() < round->deadline)
        ;
}

/* Passes over one of the slot's slices, if any is left. The thread that finishes the last also
 * merges and advances, so there is no barrier at which a thread without a core holds up the rest.
 */
static bool take_slice(const cpu_kernels *kernels, const fit_job *job, slice_counts *counts,
                       int slot, int team) {
    const int slices = job->slices_per_slot;
    const int slice = counts->taken < slices ? counts->taken++ : slices;
    if (slice >= slices)
        return false;
    kernels->pass(job, slot, slice, team);
    if (++counts->passed == slices) {
        kernels->merge(job, slot);
        kernels->advance(job, slot);
        counts->passed = 0;
        if (state_of(job, slot)->stage != STAGE_IDLE)
            counts->taken = 0;
    }
    return true;
}

/* A thread keeps to a slot of its own while that has work, and otherwise helps with the others. */
static void step_for_a_round(const void *shared, int64_t team) {
    const work_round *round = shared;
    const fit_job *job = round->job;
    do {
        bool found = false;
        for (int i = 0; i < job->slots && !found; i++) {
            const int slot = (int)(team + i) % job->slots;
            found = take_slice(round->kernels, job, round->counts + slot, slot, (int)team);
        }
        if (!found)
            sched_yield();
    } while ((int64_t)__atomic_load_n(&job->queue->finished, __ATOMIC_RELAXED) < round->problems &&
             emfit_seconds() < round->deadline);
}

/* Touching a large workspace in small pages adds a tenth to a plan's first fit. Only a hint. */
static void ask_for_huge_pages(char *memory, size_t bytes) {
    const size_t page = 2 << 20, before = -(uintptr_t)memory % page;
    if (bytes >= 2 * page)
        madvise(memory + before, (bytes - before) / page * page, MADV_HUGEPAGE);
}

emfit_error emfit_cpu_reserve(emfit_context *context, cpu_workspace *workspace, size_t bytes) {
    if (workspace->bytes >= bytes)
        return EMFIT_OK;
    free(workspace->memory);
    workspace->memory = aligned_alloc(MEMORY_ALIGNMENT, bytes);
    workspace->bytes = workspace->memory ? bytes : 0;
    if (!workspace->memory)
        return FAIL(context, EMFIT_ERROR_MEMORY, "out of memory: the fit needs %zu MiB to work in",
                    (bytes >> 20) + 1);
    ask_for_huge_pages(workspace->memory, bytes);
    return EMFIT_OK;
}

static emfit_error run_driver(fit_batch *batch, const cpu_kernels *kernels, problem_range chunk,
                              int driver, cpu_workspace *workspace, int64_t *done) {
    const census problems = emfit_take_census(batch, chunk, driver);
    if (problems.problems == 0)
        return EMFIT_OK;
    slot_pool pool = emfit_pool_for(batch, driver, problems, kernels->tiles, batch->threads);
    if (driver == DRIVER_PANEL)
        return emfit_cpu_run_panels(batch, kernels, chunk, pool, workspace, done);
    pool.tiles = (int)min_int64(batch->threads, pool.slots * pool.slices);
    const size_t pool_bytes = emfit_pool_bytes(&pool);
    RETURN_IF_ERROR(emfit_cpu_reserve(batch->context, workspace,
                                      pool_bytes + pool.slots * sizeof(slice_counts)));

    fit_job job = emfit_job_for_chunk(batch, chunk);
    array_view far_views[FAR_ARRAYS];
    job.far_arrays = emfit_far_views(batch, chunk, far_views);
    emfit_pool_place(&pool, workspace->memory, &job);
    slice_counts *counts = (slice_counts *)(workspace->memory + pool_bytes);
    *job.queue = (problem_queue){0};
    for (int slot = 0; slot < job.slots; slot++) {
        *state_of(&job, slot) = (fit_state){0};
        counts[slot].taken = counts[slot].passed = 0;
    }
    while ((int64_t)job.queue->finished < problems.problems) {
        job.cancelled = batch->cancelled;
        const work_round round = {kernels, &job, counts, problems.problems,
                                  emfit_seconds() + ROUND_SECONDS};
        emfit_run_tasks(batch->threads, job.stepped ? pool.tiles : job.slots,
                        job.stepped ? step_for_a_round : reside_for_a_round, &round);
        emfit_report_progress(batch, *done + (int64_t)job.queue->finished);
    }
    *done += problems.problems;
    return EMFIT_OK;
}

emfit_error emfit_cpu_run(fit_batch *batch, int set, cpu_workspace *workspace) {
    /* Some tens of microseconds: enough to repay handing it out, and a look at the clock. */
    const double flops_per_task = 8e5;
    const int most_slices = 512;
    const cpu_kernels *kernels = emfit_cpu_at(set)->kernels[batch->model][batch->precision];
    const double points_per_task = flops_per_task / batch->flops_per_point;
    batch->job.slicing = emfit_slicing(batch, kernels->tiles,
                                       fmax(points_per_task, batch->least_cpu_slice), most_slices);
    batch->job.budget = (int64_t)points_per_task;

    int64_t done = 0;
    while (done < batch->problems) {
        const problem_range chunk = {done, min_int64(batch->chunk, batch->problems - done)};
        for (int driver = 0; driver < DRIVER_COUNT; driver++)
            RETURN_IF_ERROR(run_driver(batch, kernels, chunk, driver, workspace, &done));
    }
    return EMFIT_OK;
}

static void draw_task(const void *job, int64_t task) {
    emfit_cpu_simulate_task(job, task);
}

void emfit_cpu_draw(const simulation_job *job, int threads) {
    emfit_run_tasks(threads, count_draw_tasks(job), draw_task, job);
}

void emfit_cpu_simulate(fit_batch *batch, const simulation_job *job) {
    const int rows_per_task = 1024, values_per_thread = 1 << 20;
    const int64_t each = (int64_t)job->rows * job->shape.features;
    const int64_t most = 1 + (int64_t)values_per_thread * batch->threads / each;
    for (int64_t done = 0; done < batch->problems && !batch->cancelled;) {
        const problem_range chunk = {done, min_int64(most, batch->problems - done)};
        const fit_job placed = emfit_job_for_chunk(batch, chunk);
        simulation_job part =
            emfit_simulation_for_chunk(job, chunk, &placed.arrays[SIMULATED_ARRAY]);
        part.rows_per_task = job->serial ? job->rows : rows_per_task;
        emfit_cpu_draw(&part, batch->threads);
        done += chunk.count;
        emfit_report_progress(batch, done);
    }
}
