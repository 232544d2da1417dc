/* What the command says on standard error. */
#ifndef EMFIT_CLI_SUMMARY_H
#define EMFIT_CLI_SUMMARY_H

#include "results.h"

void print_line(const char *label, const char *text);
/* "A1 and 3 more" */
const char *name_problems(const fit_job *job, size_t first, size_t count);
/* A line for each of the model's arrays. */
void print_arrays(const invocation *run);
/* What was fitted, how it went, and what to do about failures. */
void print_summary(const fit_job *job, const fit_results *results);

#endif
