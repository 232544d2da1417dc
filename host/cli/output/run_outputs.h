/* The files that a run writes. */
#ifndef EMFIT_CLI_RUN_OUTPUTS_H
#define EMFIT_CLI_RUN_OUTPUTS_H

#include "invocation.h"
#include "output_file.h"

typedef struct {
    output_file *results;
    bool is_array;                 /* the results are a .npy, as only simulated data can be */
    output_file *record, *details; /* may be NULL. The details are a trace, or saved replicates */
} run_outputs;

run_outputs open_outputs(const invocation *run);

#endif
