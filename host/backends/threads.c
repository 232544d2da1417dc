#include "host/backends/threads.h"

#include <ctype.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "host/backends/mode.h"

/* GNU OpenMP keeps a pool for each thread that begins regions, as large as its last team. The child
 * of a fork has that pool's records and none of its threads. */
static _Thread_local int pool_size = 1;
static _Thread_local bool pool_is_lost;

static void lose_pool(void) {
    pool_is_lost = true;
}

/* On loading, since the pool may be one that the caller's own regions made. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, lose_pool);
}

static int smaller(int64_t a, int b) {
    return a < b ? (int)a : b;
}

static int most_threads(void) {
    const bool may_nest = omp_get_active_level() < omp_get_max_active_levels();
    return may_nest ? smaller(omp_get_thread_limit(), MOST_THREADS) : 1;
}

int emfit_default_threads(void) {
    return smaller(omp_get_max_threads(), most_threads());
}

/* Those of OpenMP's threads, whose stack size it has no call to tell. */
static pthread_attr_t thread_attributes(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    const char *text = getenv("OMP_STACKSIZE");
    if (text) {
        char *rest;
        const size_t number = strtoul(text, &rest, 10);
        const int unit = toupper((unsigned char)rest[strspn(rest, " \t")]);
        const int shift = unit == 'B' ? 0 : unit == 'M' ? 20 : unit == 'G' ? 30 : 10;
        pthread_attr_setstacksize(&attributes, number << shift);
    }
    return attributes;
}

static void *wait_at(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many more threads, up to `wanted`, the system lets the process have at once. */
static int count_spare_threads(int wanted) {
    pthread_t threads[MOST_THREADS];
    pthread_attr_t attributes = thread_attributes();
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int count = 0;
    pthread_mutex_lock(&gate);
    while (count < wanted && pthread_create(threads + count, &attributes, wait_at, &gate) == 0)
        count++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&gate);
    pthread_attr_destroy(&attributes);
    return count;
}

/* OpenMP exits if it cannot start a thread, so those that it lacks are tried first, with one to
 * spare. Near a limit, half of what there is stays free for the rest of the process. */
static int affordable_threads(int threads, int running) {
    if (threads <= running)
        return threads;
    const int possible = running + count_spare_threads(threads + 1 - running);
    return possible > threads ? threads : possible / 2 > running ? possible / 2 : running;
}

static void run_team(int threads, int64_t tasks, task_function run, const void *shared) {
#pragma omp parallel num_threads(threads)
    {
        const thread_mode callers = emfit_take_own_mode();
#pragma omp for schedule(guided) nowait
        for (int64_t task = 0; task < tasks; task++)
            run(shared, task);
        emfit_restore_mode(&callers);
    }
}

void emfit_run_tasks(int threads, int64_t tasks, task_function run, const void *shared) {
    /* A nested team starts threads of its own, and leaves the pool alone. */
    const bool uses_pool = !pool_is_lost && omp_get_level() == 0;
    threads = affordable_threads(smaller(tasks, smaller(threads, most_threads())),
                                 uses_pool ? pool_size : 1);
    if (threads <= 1) {
        for (int64_t task = 0; task < tasks; task++)
            run(shared, task);
    } else if (uses_pool) {
        pool_size = threads;
        run_team(threads, tasks, run, shared);
    } else {
#pragma omp parallel num_threads(1)
        run_team(threads, tasks, run, shared);
    }
}

static bool has_room(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

int emfit_threads_for_blas(int threads) {
    /* A new thread's first allocation also reserves an arena of malloc's. */
    const size_t buffers = 48 << 20, arena = 64 << 20;
    size_t stack;
    pthread_attr_t attributes = thread_attributes();
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_destroy(&attributes);
    while (threads > 0 && !has_room(threads * buffers + (threads - 1) * (arena + stack)))
        threads /= 2;
    return threads;
}
