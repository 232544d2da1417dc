/* The summary's lines on missing values, the choice of a model, errors, intervals and the test. */
#ifndef EMFIT_CLI_FINDINGS_H
#define EMFIT_CLI_FINDINGS_H

#include "stream/piece.h"

typedef struct findings findings;

/* The result lasts until the command exits. */
findings *findings_open(const fit_job *job, const result_form *form);
/* Give it the pieces in order. It leaves the plan alone, so any thread may call it. */
void findings_add(findings *found, const piece *results);
void print_findings(const findings *found);

#endif
