/* The library's one use of OpenMP, and its guards against runtimes that end or hang the process. */
#ifndef EMFIT_BACKENDS_THREADS_H
#define EMFIT_BACKENDS_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_THREADS = 1024 };

/* As many as a parallel region would have, if the calling thread began one. */
int emfit_default_threads(void);

/* Runs each task once, in the library's own mode. It may use fewer threads, down to the caller's
 * alone, so no task may wait for another to begin. */
typedef void (*task_function)(const void *shared, int64_t task);
void emfit_run_tasks(int threads, int64_t tasks, task_function run, const void *shared);

/* BLIS aborts if it cannot allocate its buffers. This is how many of that many threads have room
 * for them now, which may be none. */
int emfit_threads_for_blas(int threads);

#endif
