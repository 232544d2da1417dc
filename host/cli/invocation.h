/* One run of a command: its command line, and the library's objects that serve it. */
#ifndef EMFIT_CLI_INVOCATION_H
#define EMFIT_CLI_INVOCATION_H

#include "arguments.h"
#include "input/model_array.h"

typedef struct {
    arguments given;
    emfit_context *context;
    emfit_plan *plan;
    const char *start_file, *truth_file; /* NULL unless the option names a file */
    model_array *arrays; /* the inputs that are files or numbers, and not columns of the data */
    size_t array_count;
    table_format format; /* what the user said about tables */
    double started;
} invocation;

/* Makes the plan, and sets the options that were given, but for those that name files. */
invocation invocation_open(arguments given);
void invocation_close(invocation *run);

void invocation_add_array(invocation *run, const emfit_input_info *info, const char *given,
                          bool is_file);
/* NULL unless the input is one of the run's arrays. */
const model_array *invocation_array(const invocation *run, const char *name);
/* Reads the arrays, and binds them to the plan. */
void invocation_read_arrays(const invocation *run);

/* Fails with the library's message unless `error` is EMFIT_OK. */
void check(const invocation *run, emfit_error error);
/* Sets an option of the plan. NULL restores its default. */
void invocation_set(const invocation *run, const char *name, const char *value);
/* Every file that the run reads. */
name_list invocation_inputs(const invocation *run);
/* The model and the options that shape it; only its name when a sweep must settle them. */
const char *describe_plan(const invocation *run);
/* A list that emfit_plan_get gives, such as "candidates". */
name_list plan_lines(const invocation *run, const char *name);
/* Whether the model has the option, and it has that value. */
bool plan_has(const invocation *run, const char *name, const char *value);
bool is_quiet(const invocation *run);
/* The exit code of a run that made `count` fits, each of a `noun`. */
exit_code judge_fits(const invocation *run, int64_t unconverged, int64_t count, const char *noun);

#endif
