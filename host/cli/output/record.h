/* How a result was made: FILE.json beside it, or the attributes of an HDF5 file. */
#ifndef EMFIT_CLI_RECORD_H
#define EMFIT_CLI_RECORD_H

#include "invocation.h"
#include "output_file.h"

typedef struct {
    const char *model, *device;
    int64_t problems; /* fitted or drawn */
    name_list columns;
} run_facts;

/* Writes what is needed to repeat the run. The results must be finished first. */
void write_record(const output_file *output, const invocation *run, run_facts facts);

#endif
