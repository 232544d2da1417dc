/* Everything that a fit or a prediction knows before it begins. */
#ifndef EMFIT_CLI_JOB_H
#define EMFIT_CLI_JOB_H

#include "input/batch.h"
#include "parameters.h"

typedef struct {
    const invocation *run;
    batch problems;
    parameter_set parameters;
    emfit_array *starts; /* from a file, one for each block; `data` is NULL if it has none */
    bool starts_from_choice;
} fit_job;

/* Reads the data, and binds it all. */
void job_read(fit_job *job, column_request request);
/* Binds the data, arrays and starts of `count` problems, from `first` on. */
void job_bind(const fit_job *job, size_t first, size_t count);
/* Binds them and fits them. */
void fit_problems(const fit_job *job, size_t first, size_t count);

#endif
