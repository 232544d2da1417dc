#include "invocation.h"

#include "input/separator.h"
#include "output/progress.h"
#include "ranks/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One about an output opens with its name, but the user knows the option that called for it. */
static const char *name_the_analysis(const invocation *run, const char *message) {
    const char *cause = message + strcspn(message, ": ");
    const bool is_of_errors = strncmp(message, "se_", 3) == 0;
    if (*cause != ':' || (!is_of_errors && strncmp(message, "lo_", 3) != 0))
        return respell_options(message);
    return lasting_text("%s%s", is_of_errors && run->given.own[OPTION_SE] ? "--se" : "--intervals",
                        respell_options(cause));
}

/* A message about an input opens with its name, or with that of one of its sparse parts. */
static const char *name_the_input(const invocation *run, const char *message) {
    static const char *const endings[] = {":", "_rows:", "_columns:", "_values:", "_shape:"};
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++)
        for (size_t j = 0; j < LENGTH(endings); j++) {
            const char *label = lasting_text("%s%s", info->name, endings[j]);
            const model_array *array = invocation_array(run, info->name);
            if (strncmp(message, label, strlen(label)) == 0)
                return lasting_text("%s:%s",
                                    array ? model_array_name(array) : option_spelling(info->name),
                                    respell_options(message + strlen(label)));
        }
    return name_the_analysis(run, message);
}

/* The library calls the data `values`, but the user knows it by its files. */
static const char *name_the_data(const invocation *run, const char *message) {
    static const char label[] = "values: ";
    if (strncmp(message, label, strlen(label)) != 0)
        return name_the_input(run, message);
    const name_list files = run->given.files;
    const char *cause = respell_options(message + strlen(label));
    if (!files.count)
        return cause;
    const bool is_stdin = files.count == 1 && strcmp(files.items[0], "-") == 0;
    const bool is_of_columns = strstr(cause, "feature") || strstr(cause, " columns");
    return lasting_text(
        "%s: %s%s", is_stdin ? "stdin" : list_names(files), cause,
        is_of_columns
            ? "; choose the columns with --columns, or give --rows if each row is a problem"
            : "");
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
    return !strchr(value, '=') || access(file_of_operand(value), F_OK) == 0;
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

void invocation_add_array(invocation *run, const emfit_input_info *info, const char *given,
                          bool is_file) {
    run->arrays[run->array_count++] = (model_array){info, given, .is_file = is_file};
}

const model_array *invocation_array(const invocation *run, const char *name) {
    for (size_t i = 0; i < run->array_count; i++)
        if (strcmp(run->arrays[i].info->name, name) == 0)
            return &run->arrays[i];
    return NULL;
}

static bool names_columns(const arguments *given, const emfit_input_info *info, const char *value) {
    struct stat file;
    const bool is_file = strcmp(value, "-") == 0 ||
                         (stat(file_of_operand(value), &file) == 0 && !S_ISDIR(file.st_mode));
    return !is_file && info->rank_per_problem > 0 && given->files.count > 0 &&
           !given->own[OPTION_ROWS];
}

static void note_arrays(invocation *run) {
    run->arrays = lasting_zeros(count_options(), sizeof *run->arrays);
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(run->given.model, i)); i++) {
        const char *value = given_setting(&run->given, info->name);
        if (!value || info->kind == EMFIT_INPUT_ROW)
            continue;
        if (is_inline_array(value))
            invocation_add_array(run, info, value, false);
        else if (!names_columns(&run->given, info, value))
            invocation_add_array(run, info, value, true);
    }
}

void invocation_read_arrays(const invocation *run) {
    for (model_array *array = run->arrays; array != run->arrays + run->array_count; array++) {
        model_array_read(array, run->format);
        check(run, model_array_bind(array, run->plan));
    }
}

/* The library tells by taking or refusing some. */
static bool takes_complex_values(emfit_plan *plan) {
    const emfit_array none = emfit_dense_1d(NULL, EMFIT_COMPLEX128, 0);
    return emfit_plan_input(plan, "values", &none) == EMFIT_OK &&
           emfit_plan_input(plan, "values", NULL) == EMFIT_OK;
}

static table_format given_format(const arguments *given) {
    table_format format = {.decimal = (decimal_mark)given_choice(given, OPTION_DECIMAL)};
    format.totals = (totals_rule)given_choice(given, OPTION_TOTALS);
    const int separator = given_choice(given, OPTION_SEPARATOR);
    if (separator >= 0)
        format.separator = SEPARATORS[separator];
    if (given->own[OPTION_HEADER] && given->own[OPTION_NO_HEADER])
        fail(EXIT_USAGE, "--header and --no-header contradict each other");
    if (given->own[OPTION_HEADER] || given->own[OPTION_NO_HEADER])
        format.header = given->own[OPTION_HEADER] ? HEADER_PRESENT : HEADER_ABSENT;
    const char *skip = given->own[OPTION_SKIP];
    char *end = NULL;
    if (skip && ((format.skipped_lines = strtoll(skip, &end, 10)) < 0 || *end))
        fail(EXIT_USAGE, "--skip: '%s' is not a number of lines", excerpt(skip));
    return format;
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
    run.format = given_format(&given);
    run.format.reads_complex = takes_complex_values(run.plan);
    note_arrays(&run);
    return run;
}

void invocation_close(invocation *run) {
    emfit_plan_destroy(run->plan);
    emfit_context_destroy(run->context);
    for (size_t i = 0; i < run->array_count; i++)
        model_array_free(&run->arrays[i]);
}

name_list invocation_inputs(const invocation *run) {
    const name_list files = run->given.files;
    name_list inputs = {lasting_zeros(files.count + run->array_count + 3, sizeof(char *)),
                        files.count};
    memcpy(inputs.items, files.items, files.count * sizeof(char *));
    if (run->truth_file)
        inputs.items[inputs.count++] = run->truth_file;
    if (run->start_file)
        inputs.items[inputs.count++] = run->start_file;
    if (run->given.result)
        inputs.items[inputs.count++] = run->given.result;
    for (size_t i = 0; i < run->array_count; i++)
        if (run->arrays[i].is_file)
            inputs.items[inputs.count++] = run->arrays[i].given;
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

name_list plan_lines(const invocation *run, const char *name) {
    const char *text = emfit_plan_get(run->plan, name);
    check(run, text ? EMFIT_OK : EMFIT_ERROR_ARGUMENT);
    name_list lines = split_escaped(text, '\n');
    lines.count -= lines.count > 0 && !*lines.items[lines.count - 1];
    return lines;
}

bool plan_has(const invocation *run, const char *name, const char *value) {
    const char *text = emfit_plan_get(run->plan, name);
    return text && strcmp(text, value) == 0;
}

bool is_quiet(const invocation *run) {
    return run->given.own[OPTION_QUIET] || !is_first_rank();
}

exit_code judge_fits(const invocation *run, int64_t unconverged, int64_t count, const char *noun) {
    if (unconverged == 0 || !run->given.own[OPTION_STRICT])
        return EXIT_RAN;
    fprintf(stderr, "emfit: %" PRId64 " of %" PRId64 " %s%s did not converge\n", unconverged, count,
            noun, plural(count));
    return EXIT_NOT_CONVERGED;
}
