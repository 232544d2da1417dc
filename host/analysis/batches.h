/* The half of a study that draws and fits, batch by batch. Errors go to the caller's context. */
#ifndef EMFIT_ANALYSIS_BATCHES_H
#define EMFIT_ANALYSIS_BATCHES_H

#include "host/analysis/replicates.h"

typedef struct {
    study_state study;

    int64_t batch;          /* replicates at a time */
    int64_t least_batch;    /* that keeps the device busy */
    size_t replicate_bytes; /* the most of any point */
    size_t result_size;     /* likewise, in doubles */
    const study_point **order;
    batch_results results;
    double *result_memory;

    /* The replicates last drawn, and what they and the results of plain EM belong to. */
    void *data;
    device_choice data_device;
    int data_key, baseline_key;
    double seconds_to_draw;

    fit_batch progress; /* counts replicates times points */
    int64_t done;
} study_run;

/* For parts of at most `longest_part` replicates. Free the run whatever the outcome. */
emfit_error emfit_batches_begin(study_run *run, emfit_plan *plan, bool tallies,
                                int64_t longest_part);
void emfit_batches_free(study_run *run);
/* Writes the numbers of those replicates. */
emfit_error emfit_batches_fit(study_run *run, problem_range part, double *numbers);

#endif
