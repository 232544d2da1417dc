/* One run of fit, simulate or study: its command line, and the library's objects that serve it. */
#ifndef EMFIT_CLI_SESSION_H
#define EMFIT_CLI_SESSION_H

#include "arguments.h"

typedef struct {
    arguments given;
    emfit_context *context;
    emfit_plan *plan;
    const char *start_file, *truth_file; /* NULL unless the option names a file */
    double started;
} session;

/* Makes the plan, and sets the options that were given, but for those that name files. */
session session_open(arguments given);
void session_close(session *run);

/* Fails with the library's message unless `error` is EMFIT_OK. */
void check(const session *run, emfit_error error);
/* Sets an option of the plan. NULL restores its default. */
void session_set(const session *run, const char *name, const char *value);
/* Every file that the run reads. */
name_list session_inputs(const session *run);
/* The model and the options that shape it; only its name when a sweep must settle them. */
const char *describe_plan(const session *run);
bool is_quiet(const session *run);
/* The exit code of a run that made `count` fits, each of a `noun`. */
exit_code judge_fits(const session *run, int64_t unconverged, int64_t count, const char *noun);

#endif
