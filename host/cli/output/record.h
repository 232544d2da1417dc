#ifndef EMFIT_CLI_RECORD_H
#define EMFIT_CLI_RECORD_H

#include "results.h"

/* Writes, as JSON, what is needed to repeat the run. */
void write_record(const output_file *output, const fit_job *job, const fit_results *results);

#endif
