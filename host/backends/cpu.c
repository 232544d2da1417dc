/* Runs a batch on OpenMP threads, in rounds between which the caller hears of its progress. */
#include "host/backends/cpu.h"

#include <omp.h>
#include <stdlib.h>

#include "host/backends/slots.h"
#include "host/core/context.h"
#include "kernels/state.h"

int emfit_cpu_default_threads(void) {
    return omp_get_max_threads();
}

static fit_state *state_of(const fit_job *job, int slot) {
    return (fit_state *)(job->work + (int64_t)slot * job->layout.work_size);
}

/* The stepped driver's three moves in one thread. False when the slot has no problem left. */
static bool step_alone(const cpu_kernels *kernels, const fit_job *job, int slot) {
    for (int slice = 0; slice < job->slices_per_slot; slice++)
        kernels->pass(job, slot, slice, slot);
    kernels->merge(job, slot, 0, job->layout.statistic_count);
    kernels->advance(job, slot);
    return state_of(job, slot)->stage != STAGE_IDLE;
}

static void work_apart(const cpu_kernels *kernels, const fit_job *job) {
    const double deadline = emfit_seconds() + ROUND_SECONDS;
#pragma omp parallel for schedule(static, 1) num_threads(job->slots) if (job->slots > 1)
    for (int slot = 0; slot < job->slots; slot++) {
        bool busy = true;
        do
            busy = job->stepped ? step_alone(kernels, job, slot) : kernels->reside(job, slot, slot);
        while (busy && emfit_seconds() < deadline);
    }
}

static void step_together(const cpu_kernels *kernels, const fit_job *job, int threads) {
    const int slices = job->slices_per_slot, statistics = job->layout.statistic_count;
    const int group = 32, groups = (statistics + group - 1) / group;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(guided)
        for (int task = 0; task < job->slots * slices; task++)
            kernels->pass(job, task / slices, task % slices, omp_get_thread_num());
#pragma omp for schedule(static)
        for (int task = 0; task < job->slots * groups; task++) {
            const int first = task % groups * group;
            kernels->merge(job, task / groups, first, (int)min_int64(first + group, statistics));
        }
#pragma omp for schedule(dynamic) nowait
        for (int slot = 0; slot < job->slots; slot++)
            kernels->advance(job, slot);
    }
}

/* Threads share a problem only when there are too few to go round, or a pass outlasts a round. The
 * same functions see the same slices either way, so the results are the same bits. */
static bool threads_must_share(const fit_batch *batch, census problems) {
    const double flops_in_a_moment = 1e8, problems_per_thread = 8;
    return (double)problems.rows < problems_per_thread * batch->threads * problems.longest ||
           problems.longest * batch->flops_per_point > flops_in_a_moment;
}

static emfit_error reserve(emfit_context *context, cpu_workspace *workspace, size_t bytes) {
    if (workspace->bytes >= bytes)
        return EMFIT_OK;
    free(workspace->memory);
    workspace->memory = aligned_alloc(MEMORY_ALIGNMENT, bytes);
    workspace->bytes = workspace->memory ? bytes : 0;
    if (!workspace->memory)
        return FAIL(context, EMFIT_ERROR_MEMORY, "out of memory: the fit needs %zu MiB to work in",
                    (bytes >> 20) + 1);
    return EMFIT_OK;
}

static emfit_error run_driver(fit_batch *batch, const cpu_kernels *kernels, problem_range chunk,
                              int driver, cpu_workspace *workspace, int64_t *done) {
    const census problems = emfit_take_census(batch, chunk, driver);
    if (problems.problems == 0)
        return EMFIT_OK;
    slot_pool pool = emfit_pool_for(batch, driver, problems, kernels->tiles, batch->threads);
    const bool together = driver == DRIVER_STEPPED && threads_must_share(batch, problems);
    pool.tiles = (int)min_int64(batch->threads, together ? pool.slots * pool.slices : pool.slots);
    RETURN_IF_ERROR(reserve(batch->context, workspace, emfit_pool_bytes(&pool)));

    fit_job job = emfit_job_for_chunk(batch, chunk);
    emfit_pool_place(&pool, workspace->memory, &job);
    *job.queue = (problem_queue){0};
    for (int slot = 0; slot < job.slots; slot++)
        *state_of(&job, slot) = (fit_state){0};
    while ((int64_t)job.queue->finished < problems.problems) {
        job.cancelled = batch->cancelled;
        if (together)
            step_together(kernels, &job, pool.tiles);
        else
            work_apart(kernels, &job);
        emfit_report_progress(batch, *done + (int64_t)job.queue->finished);
    }
    *done += problems.problems;
    return EMFIT_OK;
}

emfit_error emfit_cpu_run(fit_batch *batch, int set, cpu_workspace *workspace) {
    /* Some tens of microseconds: enough to repay a barrier, or a look at the clock. */
    const double flops_per_task = 8e5;
    const int most_slices = 512;
    const cpu_kernels *kernels = emfit_cpu_at(set)->kernels[batch->model][batch->precision];
    const double points_per_task = flops_per_task / batch->flops_per_point;
    batch->job.slicing =
        emfit_slicing(&batch->job, kernels->tiles.points, points_per_task, most_slices);
    batch->job.budget = (int64_t)points_per_task;

    int64_t done = 0;
    while (done < batch->problems) {
        const problem_range chunk = {done, min_int64(batch->chunk, batch->problems - done)};
        for (int driver = 0; driver < DRIVER_COUNT; driver++)
            RETURN_IF_ERROR(run_driver(batch, kernels, chunk, driver, workspace, &done));
    }
    return EMFIT_OK;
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
        const int64_t tasks = chunk.count * tasks_per_problem(&part);
#pragma omp parallel for schedule(guided) num_threads(batch->threads) if (tasks > 1)
        for (int64_t task = 0; task < tasks; task++)
            emfit_cpu_simulate_task(&part, task);
        done += chunk.count;
        emfit_report_progress(batch, done);
    }
}
