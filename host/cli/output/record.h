/* FILE.json, beside a result. */
#ifndef EMFIT_CLI_RECORD_H
#define EMFIT_CLI_RECORD_H

#include "invocation.h"
#include "output_file.h"

typedef struct {
    const char *model, *device;
    int64_t problems; /* fitted or drawn */
    name_list columns;
} run_facts;

/* Writes, as JSON, what is needed to repeat the run. */
void write_record(const output_file *output, const invocation *run, run_facts facts);
/* The file that a fit of `model` had for an input that its problems shared, as the record beside
 * `result` has it; or NULL. */
const char *recorded_file(const char *result, const char *model, const char *input);

#endif
