/* Everything that one run of `emfit fit` knows before it fits. */
#ifndef EMFIT_CLI_JOB_H
#define EMFIT_CLI_JOB_H

#include "input/batch.h"
#include "parameters.h"

typedef struct {
    arguments given;
    emfit_context *context;
    emfit_plan *plan;
    batch problems;
    parameter_set parameters;
    const char *start_file; /* NULL unless --start names a file */
    emfit_array *starts;    /* from that file, one for each block; `data` is NULL if it has none */
} fit_job;

/* Binds the data and the starts of `count` problems, from `first` on, and fits them. */
void fit_problems(const fit_job *job, size_t first, size_t count);

#endif
