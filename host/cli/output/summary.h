/* What the command says on standard error. */
#ifndef EMFIT_CLI_SUMMARY_H
#define EMFIT_CLI_SUMMARY_H

#include "job.h"
#include "tally.h"

void print_line(const char *label, const char *text);
/* A line for each of the model's arrays. */
void print_arrays(const invocation *run);
/* What was fitted, how it went, and what to do about failures. */
void print_summary(const fit_job *job, const outcome_tally *outcomes, const char *device);

#endif
