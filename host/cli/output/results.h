#ifndef EMFIT_CLI_RESULTS_H
#define EMFIT_CLI_RESULTS_H

#include "outcomes.h"
#include "output_file.h"

/* Writes a row for each problem. */
void write_results(const output_file *output, const fit_job *job, const fit_results *results);

#endif
