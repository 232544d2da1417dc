/* The panel driver on the CPU: each thread has a panel of its own, and calls the BLAS itself. */
#include <cblas.h>
#include <stdatomic.h>
#include <string.h>

#include "host/backends/cpu.h"
#include "host/backends/panels.h"
#include "host/core/context.h"

/* A multiple of the sizes of the BLAS's register blocks, and of a group. */
enum { WIDEST_PANEL = 96, PANEL_BYTES = 32 << 20, MOST_TURNS = 16 };

typedef struct {
    fit_job job;
    bool is_cleared, is_busy;
} thread_panel;

typedef struct {
    const fit_batch *batch;
    const cpu_kernels *kernels;
    int turns;            /* problems that a slot takes in one opening */
    _Atomic int64_t next; /* the first problem of the next opening */
} panel_run;

typedef struct {
    panel_run *run;
    char *memory;
    size_t each; /* thread's bytes */
    double deadline;
} panel_round;

static void multiply(gemm_call call) {
    cblas_dgemm(CblasColMajor, call.transposes_a ? CblasTrans : CblasNoTrans, CblasNoTrans, call.m,
                call.n, call.k, call.alpha, call.a, call.lda, call.b, call.ldb, call.beta, call.c,
                call.ldc);
}

/* Makes the moves, and takes each slot on until it waits again. False when all are idle. */
static bool step(const cpu_kernels *kernels, const fit_job *job, const panel_move *moves) {
    const int slots = emfit_slots_in_use(job);
    for (const panel_move *move = moves; move && move->kind != MOVE_NONE && !job->cancelled;
         move++) {
        const int each = move->kind == MOVE_ACROSS ? kernels->tiles.group : 1;
        if (move->kind == MOVE_PRODUCT)
            multiply(emfit_gemm_for(job, move, 0));
        for (int slot = 0; move->kind != MOVE_PRODUCT && slot < slots; slot += each)
            kernels->move(job, move->code, slot);
    }
    bool is_busy = false;
    for (int slot = 0; slot < slots; slot++)
        is_busy |= kernels->reside(job, slot, 0);
    return is_busy;
}

/* False when no problem is left. */
static bool open_next(panel_run *run, thread_panel *own) {
    fit_job *job = &own->job;
    const int64_t first = atomic_fetch_add(&run->next, (int64_t)run->turns * job->slots);
    if (first >= job->problems)
        return false;
    /* A product reads every slot, so none may hold a denormal from an earlier call. */
    if (!own->is_cleared)
        memset(job->work, 0, sizeof(double) * job->slots * job->layout.work_size);
    own->is_cleared = true;
    emfit_open_panels(run->batch, job, first, run->turns);
    own->is_busy = step(run->kernels, job, NULL);
    job->panel.opening = false;
    if (own->is_busy && job->panel.loads)
        own->is_busy = step(run->kernels, job, run->batch->panel->loading);
    return true;
}

static thread_panel *panel_of(const panel_round *round, int64_t thread) {
    return (thread_panel *)(round->memory + thread * round->each);
}

static void work_for_a_round(const void *shared, int64_t thread) {
    const panel_round *round = shared;
    panel_run *run = round->run;
    thread_panel *own = panel_of(round, thread);
    own->job.cancelled = run->batch->cancelled;
    do {
        if (own->is_busy)
            own->is_busy = step(run->kernels, &own->job, run->batch->panel->step);
        else if (!open_next(run, own))
            return;
    } while (emfit_seconds() < round->deadline);
}

emfit_error emfit_cpu_run_panels(fit_batch *batch, const cpu_kernels *kernels, problem_range chunk,
                                 slot_pool pool, cpu_workspace *workspace, int64_t *done) {
    emfit_size_panels(batch, kernels->tiles, WIDEST_PANEL, PANEL_BYTES, 0, &pool);
    pool.tiles = 1;
    fit_job job = emfit_job_for_chunk(batch, chunk);
    array_view far_views[FAR_ARRAYS];
    job.far_arrays = emfit_far_views(batch, chunk, far_views);
    job.panel.width = pool.width;
    const int64_t origin = emfit_panel_origin(&job);
    const int64_t panels = (chunk.count - origin + pool.width - 1) / pool.width;
    int threads = (int)min_int64(batch->threads, panels);
    const size_t each = align_up(sizeof(thread_panel)) + emfit_pool_bytes(&pool);
    RETURN_IF_ERROR(emfit_cpu_reserve(batch->context, workspace, threads * each));
    threads = emfit_has_move(batch, MOVE_PRODUCT) ? emfit_threads_for_blas(threads) : threads;
    if (threads == 0)
        return emfit_out_of_memory(batch->context);
    for (int thread = 0; thread < threads; thread++) {
        char *memory = workspace->memory + thread * each;
        emfit_pool_place(&pool, memory + align_up(sizeof(thread_panel)), &job);
        *job.queue = (problem_queue){0};
        *(thread_panel *)memory = (thread_panel){.job = job};
    }

    /* Long openings waste fewer lanes at their ends, and short ones share the work more evenly. */
    const int64_t even_turns = threads > 1 ? 1 + panels / (4 * (int64_t)threads) : panels;
    const bool refills = batch->panel->loading[0].kind == MOVE_NONE;
    panel_run run = {batch, kernels, refills ? (int)min_int64(even_turns, MOST_TURNS) : 1, origin};
    for (int64_t finished = 0; finished < chunk.count;) {
        const panel_round round = {&run, workspace->memory, each, emfit_seconds() + ROUND_SECONDS};
        emfit_run_tasks(threads, threads, work_for_a_round, &round);
        finished = 0;
        for (int thread = 0; thread < threads; thread++)
            finished += (int64_t)panel_of(&round, thread)->job.queue->finished;
        emfit_report_progress(batch, *done + finished);
    }
    *done += chunk.count;
    return EMFIT_OK;
}
