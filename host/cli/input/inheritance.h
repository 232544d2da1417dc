/* What a prediction takes from a result beside its parameters. The command line comes first. */
#ifndef EMFIT_CLI_INHERITANCE_H
#define EMFIT_CLI_INHERITANCE_H

#include "parameter_file.h"
#include "reader.h"

/* Fails unless the file is a result, all of one model. Close it. */
parameter_file result_read(const char *path);
/* Opens a run of the result's model, with the fit's options and arrays. */
invocation inherit_invocation(arguments given, const parameter_file *result);
/* The columns' roles. The values come in the order of the fit's features. */
column_request inherit_columns(const invocation *run, const parameter_file *result);

#endif
