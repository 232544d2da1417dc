#ifndef EMFIT_CLI_TRACE_H
#define EMFIT_CLI_TRACE_H

#include "results.h"

/* Fits the job again, and writes a row for each iteration. Fixes the context's device. */
void write_trace(const output_file *output, const fit_job *job, const fit_results *results);

#endif
