#ifndef EMFIT_CLI_START_H
#define EMFIT_CLI_START_H

#include "job.h"

/* Sets the job's parameters and starts from its start file, which also gives the model's form. */
void load_start_file(fit_job *job);

#endif
