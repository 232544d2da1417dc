/* Everything that one run of `emfit fit` knows before it fits. */
#ifndef EMFIT_CLI_JOB_H
#define EMFIT_CLI_JOB_H

#include "input/batch.h"
#include "parameters.h"

typedef struct {
    const invocation *run;
    batch problems;
    parameter_set parameters;
    emfit_array *starts; /* from a file, one for each block; `data` is NULL if it has none */
} fit_job;

/* Binds the data and the starts of `count` problems, from `first` on, and fits them. */
void fit_problems(const fit_job *job, size_t first, size_t count);

#endif
