#ifndef EMFIT_CLI_FINDINGS_H
#define EMFIT_CLI_FINDINGS_H

#include "outcomes.h"

/* The summary's lines on missing values, the choice of a model, errors, intervals and the test. */
void print_findings(const fit_job *job, const fit_results *results);

#endif
