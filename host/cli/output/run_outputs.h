/* The files that a run writes. */
#ifndef EMFIT_CLI_RUN_OUTPUTS_H
#define EMFIT_CLI_RUN_OUTPUTS_H

#include "invocation.h"
#include "output_file.h"

typedef struct {
    output_file *results;
    bool is_array;                 /* the results are an array, in .npy or HDF5 */
    output_file *record, *details; /* may be NULL. The details are a trace, or saved replicates */
    output_file *candidates;       /* may be NULL */
} run_outputs;

run_outputs open_outputs(const invocation *run);
/* Whether to show progress while rows go to `output`, which may be NULL. */
bool shows_bar_beside(const invocation *run, const output_file *output);

#endif
