/* One run of fit, simulate or study: its command line, and the library's objects that serve it. */
#ifndef EMFIT_CLI_INVOCATION_H
#define EMFIT_CLI_INVOCATION_H

#include "arguments.h"

typedef struct {
    arguments given;
    emfit_context *context;
    emfit_plan *plan;
    const char *start_file, *truth_file; /* NULL unless the option names a file */
    double started;
} invocation;

/* Makes the plan, and sets the options that were given, but for those that name files. */
invocation invocation_open(arguments given);
void invocation_close(invocation *run);

/* Fails with the library's message unless `error` is EMFIT_OK. */
void check(const invocation *run, emfit_error error);
/* Sets an option of the plan. NULL restores its default. */
void invocation_set(const invocation *run, const char *name, const char *value);
/* Every file that the run reads. */
name_list invocation_inputs(const invocation *run);
/* The model and the options that shape it; only its name when a sweep must settle them. */
const char *describe_plan(const invocation *run);
bool is_quiet(const invocation *run);
/* The exit code of a run that made `count` fits, each of a `noun`. */
exit_code judge_fits(const invocation *run, int64_t unconverged, int64_t count, const char *noun);

#endif
