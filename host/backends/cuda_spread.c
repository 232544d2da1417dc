/* Shares a batch among the GPUs of a node. Each has a thread, and begins with an equal part of the
 * rows. One that runs out takes problems from the part with the most left. The caller's thread only
 * reports their progress. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "host/backends/cuda_internal.h"
#include "host/backends/staging.h"

typedef struct gpu_crew gpu_crew;

struct gpu_share {
    gpu_crew *crew; /* NULL for a GPU that works alone, on the caller's thread */
    fit_batch *batch;
    int gpu;
    gpu_visit visit;
    problem_range left;
    bool has_begun;
    int64_t done;
};

/* Its batch and context are copies, so that it has its own message and stream. */
typedef struct {
    gpu_share share;
    fit_batch batch;
    emfit_context context;
    pthread_t thread;
} crew_member;

struct gpu_crew {
    gpu_task task;
    void *user;
    crew_member *members;
    int count;

    /* For all that follows, and for each share's `left`, `has_begun` and `done`. */
    pthread_mutex_t lock;
    pthread_cond_t has_finished;
    int working;
    bool is_cancelled;
    emfit_error error; /* the first, which stops all the members */
    const crew_member *culprit;
};

/* A GPU that is still starting up keeps enough to have been worth starting. */
static int64_t count_spare(const gpu_share *share, int64_t fewest) {
    return share->left.count - (share->has_begun ? 0 : fewest);
}

static gpu_share *share_with_most_to_spare(gpu_share *own, int64_t fewest) {
    gpu_share *best = own;
    for (int i = 0; i < own->crew->count; i++) {
        gpu_share *other = &own->crew->members[i].share;
        best = count_spare(other, fewest) > count_spare(best, fewest) ? other : best;
    }
    return best;
}

static problem_range take_from(gpu_share *owner, const fit_batch *batch, size_t bytes,
                               int64_t most) {
    problem_range chunk = emfit_next_chunk(batch, owner->left.first, bytes);
    chunk.count = min_int64(chunk.count, most);
    owner->left = (problem_range){chunk.first + chunk.count, owner->left.count - chunk.count};
    return chunk;
}

problem_range emfit_share_take(gpu_share *share, size_t bytes, int64_t fewest) {
    gpu_crew *crew = share->crew;
    if (!crew)
        return take_from(share, share->batch, bytes, share->left.count);
    pthread_mutex_lock(&crew->lock);
    share->has_begun = true;
    gpu_share *owner = share->left.count > 0 ? share : share_with_most_to_spare(share, fewest);
    /* Chunks halve towards the end, so that the GPUs finish together. */
    const int64_t spare = crew->error ? 0 : count_spare(owner, fewest);
    const problem_range chunk =
        take_from(owner, share->batch, bytes, spare / 2 >= fewest ? spare / 2 : spare);
    pthread_mutex_unlock(&crew->lock);
    return chunk;
}

bool emfit_share_is_whole(const gpu_share *share) {
    return !share->crew;
}

emfit_error emfit_share_report(gpu_share *share, int64_t done) {
    fit_batch *batch = share->batch;
    gpu_crew *crew = share->crew;
    if (crew) {
        pthread_mutex_lock(&crew->lock);
        share->done = done;
        if (crew->is_cancelled || crew->error)
            emfit_cancel(batch);
        pthread_mutex_unlock(&crew->lock);
        return EMFIT_OK;
    }
    if (!batch->context->progress)
        return EMFIT_OK;
    /* The callback may use CUDA, so it gets the caller's own device, and may change that. */
    emfit_cuda_leave(&share->visit);
    emfit_report_progress(batch, done);
    return CUDA_CALL(batch->context, emfit_cuda_enter, share->gpu, &share->visit);
}

static emfit_error work_on_share(gpu_share *share, gpu_task task, void *user) {
    emfit_context *context = share->batch->context;
    emfit_error error = CUDA_CALL(context, emfit_cuda_enter, share->gpu, &share->visit);
    if (!error)
        error = task(share->batch, share->gpu, share, user);
    emfit_cuda_leave(&share->visit);
    return error;
}

static void *run_member(void *argument) {
    crew_member *member = argument;
    gpu_crew *crew = member->share.crew;
    const emfit_error error = work_on_share(&member->share, crew->task, crew->user);
    pthread_mutex_lock(&crew->lock);
    if (error && !crew->error) {
        crew->error = error;
        crew->culprit = member;
    }
    crew->working--;
    pthread_cond_signal(&crew->has_finished);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* A team takes a warp's width of rows at a time, so even the shortest problem costs that much. */
static double work_before(const fit_batch *batch, int64_t problem) {
    return (double)emfit_rows_before(batch, problem) + (double)problem * WARP_THREADS;
}

/* Where the first of `parts` equal parts of the problems from `first` on ends. None is empty. */
static int64_t end_of_part(const fit_batch *batch, int64_t first, int parts) {
    const double before = work_before(batch, first);
    const double goal = before + (work_before(batch, batch->problems) - before) / parts;
    int64_t low = parts > 1 ? first + 1 : batch->problems, high = batch->problems - (parts - 1);
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (work_before(batch, middle) + work_before(batch, middle + 1) < 2 * goal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void deal_shares(gpu_crew *crew, const fit_batch *batch) {
    int64_t first = 0;
    for (int gpu = 0; gpu < crew->count; gpu++) {
        crew_member *member = &crew->members[gpu];
        const int64_t end = end_of_part(batch, first, crew->count - gpu);
        member->context = *batch->context;
        member->context.stream = NULL;
        member->batch = *batch;
        member->batch.context = &member->context;
        member->share = (gpu_share){
            .crew = crew, .batch = &member->batch, .gpu = gpu, .left = {first, end - first}};
        first = end;
    }
}

/* With the lock held, which it gives up while it waits and while the caller's callback runs. */
static void report_until_finished(gpu_crew *crew, fit_batch *batch) {
    const long second = 1000000000;
    while (crew->working > 0) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += (long)(ROUND_SECONDS * (double)second);
        until = (struct timespec){until.tv_sec + until.tv_nsec / second, until.tv_nsec % second};
        pthread_cond_timedwait(&crew->has_finished, &crew->lock, &until);
        int64_t done = 0;
        for (int i = 0; i < crew->count; i++)
            done += crew->members[i].share.done;
        pthread_mutex_unlock(&crew->lock);
        emfit_report_progress(batch, done);
        pthread_mutex_lock(&crew->lock);
        crew->is_cancelled = batch->cancelled;
    }
}

static emfit_error run_crew(gpu_crew *crew, fit_batch *batch) {
    pthread_mutex_lock(&crew->lock);
    int started = 0;
    while (started < crew->count && !pthread_create(&crew->members[started].thread, NULL,
                                                    run_member, &crew->members[started]))
        started++;
    if (started < crew->count)
        crew->error =
            FAIL(batch->context, EMFIT_ERROR_MEMORY, "cannot start a thread for cuda:%d", started);
    crew->working = started;
    report_until_finished(crew, batch);
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < started; i++)
        pthread_join(crew->members[i].thread, NULL);
    if (crew->culprit)
        emfit_set_message(batch->context, "cuda:%d: %s", crew->culprit->share.gpu,
                          crew->culprit->context.message);
    return crew->error;
}

emfit_error emfit_cuda_spread(fit_batch *batch, gpu_range gpus, gpu_task task, void *user) {
    if (gpus.count == 1) {
        gpu_share whole = {.batch = batch, .gpu = gpus.first, .left = {0, batch->problems}};
        return work_on_share(&whole, task, user);
    }
    RETURN_IF_ERROR(emfit_cuda_wait(batch->context));
    gpu_crew crew = {.task = task,
                     .user = user,
                     .count = (int)min_int64(gpus.count, batch->problems),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    crew.members = calloc(gpus.count, sizeof *crew.members);
    if (!crew.members)
        return emfit_out_of_memory(batch->context);
    deal_shares(&crew, batch);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&crew.has_finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    const emfit_error error = run_crew(&crew, batch);
    pthread_cond_destroy(&crew.has_finished);
    free(crew.members);
    return error;
}
