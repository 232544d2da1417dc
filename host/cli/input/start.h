#ifndef EMFIT_CLI_START_H
#define EMFIT_CLI_START_H

#include "job.h"
#include "parameter_file.h"

/* Sets the job's parameters and starts from a file, which also gives the model's form. */
void load_starts(fit_job *job, parameter_file *file);

#endif
