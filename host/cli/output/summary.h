#ifndef EMFIT_CLI_SUMMARY_H
#define EMFIT_CLI_SUMMARY_H

#include "results.h"

/* Says on standard error what was fitted, how it went, and what to do about failures. */
/* A line on standard error for each of the model's arrays. */
void print_arrays(const invocation *run);
void print_summary(const fit_job *job, const fit_results *results);

#endif
