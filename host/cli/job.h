/* Everything that a fit or a prediction knows before it begins. */
#ifndef EMFIT_CLI_JOB_H
#define EMFIT_CLI_JOB_H

#include "input/start.h"

typedef struct {
    const invocation *run;
    reader *input;
    const input_facts *facts;
    parameter_set parameters;
    start_table starts;
} fit_job;

/* Opens the data, and binds their shape. */
fit_job job_open(const invocation *run, column_request request);
/* Sets the parameters and the starts from a file, which also gives the model's form. */
void job_load_starts(fit_job *job, const parameter_file *file);
void job_close(fit_job *job);

/* After the last chunk: makes the plan and the context as they were before the first. */
void job_rest(const fit_job *job);
/* The device that the context gives the whole job. `threads` may be NULL. */
const char *job_choose_device(const fit_job *job, int *threads);
/* Whether `auto` took a GPU that has failed in this way. If so, the context now has the CPU. */
bool job_falls_back(const fit_job *job, emfit_error error);

#endif
