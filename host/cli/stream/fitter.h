/* Fits portions in calls of a bounded time, and submits the results of each call as a record. */
#ifndef EMFIT_CLI_FITTER_H
#define EMFIT_CLI_FITTER_H

#include "pace.h"
#include "piece.h"
#include "portion.h"

typedef struct {
    const fit_job *job;
    const result_form *form;
    pace speed;
    const _Atomic size_t *recorded; /* this run's problems so far, from all ranks, for the bar */
    /* Set while the job may still leave a GPU that fails for the CPU: until its first record. */
    bool may_fall_back;
    /* Called after that, before the record. */
    void (*on_fall_back)(void *user);
    void *user;

    double **fields; /* room for the results of a call */
    size_t *capacities;
    size_t shown;
} fitter;

void fit_portion(fitter *worker, const portion *problems);
void fitter_free(fitter *worker);

#endif
