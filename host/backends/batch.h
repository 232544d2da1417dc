/* One call's work as a back end receives it, and what both back ends do with it. */
#ifndef EMFIT_BACKENDS_BATCH_H
#define EMFIT_BACKENDS_BATCH_H

#include <stddef.h>

#include "emfit.h"
#include "kernels/panel.h"
#include "kernels/simulation.h"

typedef struct {
    const char *name;
    array_view view;
    int64_t length[VIEW_RANK]; /* the first is 1 if all problems share the array, or it is ragged */
    bool on_device;
} batch_array;

typedef struct {
    emfit_context *context;
    int model, precision, threads;
    int64_t problems, chunk;
    const int64_t *offsets; /* on the host; NULL unless the batch is ragged */
    batch_array arrays[ARRAY_COUNT];
    double flops_per_point;
    int least_cpu_slice;
    double further_fits; /* that will follow for each problem, on the device that is chosen */
    bool lane_per_problem;
    shared_parts parts; /* in host memory */
    const panel_plan *panel;
    fit_job job; /* with what to fit and the slot's layout filled in */

    bool keeps_outputs; /* of the problems that it passes over */
    bool has_results;   /* a GPU that works alone has written some to the host */
    bool cancelled;
    double next_report;
} fit_batch;

typedef struct {
    int64_t first, count;
} problem_range;

/* A batch that is drawn, not fitted, has its data in place of an output. */
enum { SIMULATED_ARRAY = ARRAY_PARAMETER };

/* The job for a chunk of such a batch, whose data `view` shows. */
simulation_job emfit_simulation_for_chunk(const simulation_job *whole, problem_range chunk,
                                          const array_view *view);

size_t emfit_type_size(int type);
size_t emfit_shared_bytes(const shared_parts *parts);
/* The name of an array in device memory, or NULL if there is none. */
const char *emfit_array_on_device(const fit_batch *batch);
/* The rows in all the problems before that one. */
int64_t emfit_rows_before(const fit_batch *batch, int64_t problem);
/* Widens an array of offsets that the host can read. */
void emfit_read_offsets(const batch_array *array, int64_t *offsets);

/* The batch's job, with its arrays moved on to the chunk. */
fit_job emfit_job_for_chunk(const fit_batch *batch, problem_range chunk);
/* For that job's far_arrays. Fills and returns `views`, or returns NULL if it has none. */
array_view *emfit_far_views(const fit_batch *batch, problem_range chunk, array_view *views);

/* How long a back end should work between reports. */
#define ROUND_SECONDS 0.05

double emfit_seconds(void);
void emfit_cancel(fit_batch *batch);
/* Tells the caller, unless it was told a moment ago, and notes whether it cancels. */
void emfit_report_progress(fit_batch *batch, int64_t done);

#endif
