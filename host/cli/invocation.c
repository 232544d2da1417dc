#include "invocation.h"

#include "output/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The library calls the data `values`, but the user knows it by its files. */
static const char *name_the_data(const invocation *run, const char *message) {
    static const char label[] = "values: ";
    if (strncmp(message, label, strlen(label)) != 0)
        return respell_options(message);
    const name_list files = run->given.files;
    const char *cause = respell_options(message + strlen(label));
    if (!files.count)
        return cause;
    const bool is_stdin = files.count == 1 && strcmp(files.items[0], "-") == 0;
    return lasting_text("%s: %s%s", is_stdin ? "stdin" : list_names(files), cause,
                        strstr(cause, "feature") ? "; choose the columns with --columns" : "");
}

void check(const invocation *run, emfit_error error) {
    if (error != EMFIT_OK)
        fail(error == EMFIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",
             name_the_data(run, emfit_message(run->context)));
}

void invocation_set(const invocation *run, const char *name, const char *value) {
    check(run, emfit_plan_set(run->plan, name, value));
}

static bool names_file(const char *value) {
    return !strchr(value, '=') || access(value, F_OK) == 0;
}

static void apply(invocation *run, const emfit_option_info *info, const char *value) {
    const bool is_start = strcmp(info->name, "start") == 0;
    const bool starts_at_truth = run->given.call == EMFIT_FOR_STUDY && strcmp(value, "truth") == 0;
    if (is_start && !starts_at_truth && names_file(value))
        run->start_file = value;
    else if (strcmp(info->name, "truth") == 0 && names_file(value))
        run->truth_file = value;
    else if (info->scope == EMFIT_SCOPE_CONTEXT)
        check(run, emfit_context_set(run->context, info->name, value));
    else
        invocation_set(run, info->name, value);
}

invocation invocation_open(arguments given) {
    invocation run = {given, emfit_context_create(), .started = seconds_now()};
    if (!run.context)
        fail(EXIT_FAILED, "out of memory");
    check(&run, emfit_plan_create(run.context, given.model, &run.plan));
    if (given.own[OPTION_HELP])
        return run;
    require_suitable_options(&given);
    for (const setting *each = given.settings; each < given.settings + given.setting_count; each++)
        if (each->option->library)
            apply(&run, each->option->library, each->value);
    return run;
}

void invocation_close(invocation *run) {
    emfit_plan_destroy(run->plan);
    emfit_context_destroy(run->context);
}

name_list invocation_inputs(const invocation *run) {
    const name_list files = run->given.files;
    name_list inputs = {lasting_zeros(files.count + 2, sizeof(char *)), files.count};
    memcpy(inputs.items, files.items, files.count * sizeof(char *));
    if (run->truth_file)
        inputs.items[inputs.count++] = run->truth_file;
    if (run->start_file)
        inputs.items[inputs.count++] = run->start_file;
    size_t stdin_uses = 0;
    for (size_t i = 0; i < inputs.count; i++)
        stdin_uses += strcmp(inputs.items[i], "-") == 0;
    if (stdin_uses > 1)
        fail(EXIT_USAGE, "standard input (-) can be read only once");
    return inputs;
}

const char *describe_plan(const invocation *run) {
    const char *text = emfit_plan_model(run->plan);
    return text ? lasting_copy(text) : run->given.model;
}

bool is_quiet(const invocation *run) {
    return run->given.own[OPTION_QUIET] != NULL;
}

exit_code judge_fits(const invocation *run, int64_t unconverged, int64_t count, const char *noun) {
    if (unconverged == 0 || !run->given.own[OPTION_STRICT])
        return EXIT_RAN;
    fprintf(stderr, "emfit: %" PRId64 " of %" PRId64 " %s%s did not converge\n", unconverged, count,
            noun, plural(count));
    return EXIT_NOT_CONVERGED;
}
