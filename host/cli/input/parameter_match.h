/* Brings a plan and a file of parameters into agreement. */
#ifndef EMFIT_CLI_PARAMETER_MATCH_H
#define EMFIT_CLI_PARAMETER_MATCH_H

#include "parameter_file.h"
#include "parameters.h"

/* Sets `k` as the file's columns show it, or for a choice its rows, unless it was given. */
void adopt_components(const invocation *run, const parameter_file *file);
/* Sets the other options that shaped the file's parameters, unless the user chose another form. */
void adopt_form(const invocation *run, const parameter_file *file);

/* For each parameter, its column in the file; NAME_ABSENT for a derived one, and in a block that
 * the file lacks. The caller frees the result. */
int64_t *match_columns(const invocation *run, const parameter_set *set, const parameter_file *file);

#endif
