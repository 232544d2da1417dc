#include "options.h"

#include <ctype.h>
#include <string.h>

enum {
    FIT = EMFIT_FOR_FIT,
    SIMULATE = EMFIT_FOR_SIMULATE,
    STUDY = EMFIT_FOR_STUDY,
    RATE = EMFIT_FOR_RATE,
    PREDICT = EMFIT_FOR_PREDICT,
    READING = FIT | PREDICT,
    ALL = EVERY_CALL
};

static const option own_options[OWN_OPTION_COUNT] = {
    [OPTION_COLUMNS] = {"columns", READING, ABOUT_DATA, "COL,...",
                        .help = "the columns to fit, by name or by position from 1 (default: every "
                                "numeric column that has no other role)"},
    [OPTION_BY] =
        {"by", READING, ABOUT_DATA, "COL,...",
         .help = "key columns: each distinct key is a problem; with --rows they name the rows"},
    [OPTION_ROWS] =
        {"rows", READING, ABOUT_DATA,
         .help = "each row is a 1-D problem, named by a leading text column if there is one"},
    [OPTION_FIRST] = {"first", READING | SIMULATE, ABOUT_DATA, "I",
                      .help = "the number of the first replicate or problem, which keys its random "
                              "numbers (default: 1)"},
    [OPTION_SEPARATOR] = {"separator", READING, ABOUT_TABLES, "tab|semicolon|blank|comma",
                          .help = "what lies between cells (default: found from the file)"},
    [OPTION_DECIMAL] = {"decimal", READING, ABOUT_TABLES, "point|comma", .is_for_arrays = true,
                        .help = "the decimal mark (default: found from the file)"},
    [OPTION_HEADER] = {"header", READING, ABOUT_TABLES, .is_for_arrays = true,
                       .help = "the first row holds column names, even numeric ones"},
    [OPTION_NO_HEADER] = {"no_header", READING, ABOUT_TABLES, .is_for_arrays = true,
                          .help = "the first row is data"},
    [OPTION_SKIP] = {"skip", READING, ABOUT_TABLES, "N",
                     .help = "ignore the first N lines of each table"},
    [OPTION_TOTALS] = {"totals", READING, ABOUT_TABLES, "keep|skip",
                       .help = "whether rows that begin with Total, Mean and the like are data "
                               "(default: stop if the last row does)"},
    [OPTION_OUTPUT] = {"output", ALL, ABOUT_OUTPUT, "FILE", .letter = 'o',
                       .help = "write CSV, or .jsonl or .h5 as FILE ends, with the run's settings "
                               "in FILE.json or HDF5 attributes (default: standard output)"},
    [OPTION_SHOW] = {"show", RATE, ABOUT_OUTPUT, "principal_angles|fisher_data|fisher_complete",
                     .help = "in place of the rates, write the angles between the blocks, or the "
                             "Fisher information of the data or of the complete data"},
    [OPTION_SE] = {"se", FIT, ABOUT_OUTPUT,
                   .help = "add standard errors, as columns NAME_se, and se_status"},
    [OPTION_RATE] = {"rate", FIT, ABOUT_OUTPUT,
                     .help = "add the column convergence_rate: the factor by which the last steps "
                             "shrank"},
    [OPTION_CANDIDATES] = {"candidates", FIT, ABOUT_OUTPUT, "FILE",
                           .help = "write a row for each value of -k and --covariance of each "
                                   "problem to FILE; all are then fitted in full"},
    [OPTION_TRACE] = {"trace", FIT, ABOUT_OUTPUT, "FILE",
                      .help = "write each iteration's log-likelihood and parameters to FILE"},
    [OPTION_WITH_DATA] = {"with_data", PREDICT, ABOUT_OUTPUT,
                          .help = "add each row's values, weight and censoring, as they were read"},
    [OPTION_SAVE_REPLICATES] = {"save_replicates", STUDY, ABOUT_OUTPUT, "FILE",
                                .help = "write a row for each replicate at each point to FILE"},
    [OPTION_NO_SECONDS] =
        {"no_seconds", STUDY, ABOUT_OUTPUT,
         .help = "leave the column seconds empty, so that every run writes the same bytes"},
    [OPTION_RESUME] = {"resume", FIT | STUDY, ABOUT_OUTPUT,
                       .help = "go on from the checkpoint that a stopped run left beside -o FILE, "
                               "if there is one"},
    [OPTION_STRICT] = {"strict", FIT | STUDY, ABOUT_OUTPUT,
                       .help = "exit with code 3 when any fit did not converge"},
    [OPTION_QUIET] = {"quiet", ALL, ABOUT_OUTPUT, .letter = 'q',
                      .help = "show no progress and no summary"},
    [OPTION_HELP] = {"help", ALL, ABOUT_OUTPUT, .letter = 'h', .help = "show this help"},
};

typedef struct {
    option *items;
    size_t count, capacity;
} option_list;

/* Several models may have the same input. */
static void add_once(option_list *list, option added) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, added.name) == 0) {
            list->items[i].calls |= added.calls;
            return;
        }
    list->items = reserve(list->items, &list->capacity, list->count + 1, sizeof added);
    list->items[list->count++] = added;
}

static option option_of_input(const emfit_input_info *input) {
    if (input->kind == EMFIT_INPUT_ROW)
        return (option){input->name, input->calls, ABOUT_DATA, "COL", input->help, .input = input};
    return (option){input->name, input->calls, ABOUT_ARRAYS, "FILE", input->help, .input = input};
}

static void list_options(option_list *list) {
    for (size_t i = 0; i < OWN_OPTION_COUNT; i++)
        add_once(list, own_options[i]);
    const emfit_input_info *input = NULL;
    for (int model = 0; emfit_model_at(model); model++)
        for (int i = 0; (input = emfit_input_at(emfit_model_at(model)->name, i)); i++)
            add_once(list, option_of_input(input));
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(NULL, i)); i++) {
        const bool shapes_data = (info->calls & (FIT | SIMULATE)) == SIMULATE;
        const topic about = info->scope == EMFIT_SCOPE_CONTEXT ? ABOUT_DEVICE
                            : shapes_data                      ? ABOUT_DATA
                                                               : ABOUT_FIT;
        /* The command takes a prediction's parameters from a result. */
        const int calls = strcmp(info->name, "start") == 0 ? info->calls & ~PREDICT : info->calls;
        add_once(list, (option){info->name, calls, about, info->placeholder, info->help,
                                .library = info});
    }
}

const option *option_at(size_t index) {
    static option_list list;
    if (!list.count)
        list_options(&list);
    return index < list.count ? &list.items[index] : NULL;
}

size_t count_options(void) {
    size_t count = 0;
    while (option_at(count))
        count++;
    return count;
}

/* Kept, since going through the library's list for each option would take longer than a small fit.
 */
static name_list options_of(const char *model) {
    static const char *listed_model;
    static name_list names;
    if (listed_model && strcmp(model, listed_model) == 0)
        return names;
    listed_model = lasting_copy(model);
    names = (name_list){lasting_zeros(count_options(), sizeof(char *)), 0};
    const emfit_option_info *info = NULL;
    while ((info = emfit_option_at(model, (int)names.count)))
        names.items[names.count++] = info->name;
    return names;
}

static bool model_takes(const char *model, const char *name, int call) {
    const name_list options = options_of(model);
    for (size_t i = 0; i < options.count; i++)
        if (strcmp(options.items[i], name) == 0)
            return true;
    const emfit_input_info *input = NULL;
    for (int i = 0; (input = emfit_input_at(model, i)); i++)
        if (strcmp(input->name, name) == 0)
            return input->calls & call;
    return false;
}

static bool has_arrays(const char *model, int call) {
    const emfit_input_info *input = NULL;
    for (int i = 0; (input = emfit_input_at(model, i)); i++)
        if (input->kind != EMFIT_INPUT_ROW && input->calls & call)
            return true;
    return false;
}

bool option_suits(const option *each, int call, const char *model) {
    if (strcmp(each->name, "candidates") == 0 && model && !model_takes(model, "criterion", call))
        return false;
    if (each->library || each->input)
        return each->calls & call && (!model || model_takes(model, each->name, call));
    return each->calls & call || (each->is_for_arrays && (!model || has_arrays(model, call)));
}

bool takes_several_columns(const emfit_input_info *input) {
    return input->rank_per_problem == 3;
}

bool model_suits(const char *model, int call) {
    return call != RATE || has_arrays(model, RATE);
}

const char *command_name(int call) {
    static const char *const names[] = {[FIT] = "fit",
                                        [SIMULATE] = "simulate",
                                        [STUDY] = "study",
                                        [RATE] = "rate",
                                        [PREDICT] = "predict"};
    return names[call];
}

const char *option_spelling(const char *name) {
    char *spelling = lasting_text("%s%s", name[1] ? "--" : "-", name);
    for (char *at = strchr(spelling, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return spelling;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const char *option_named(const char *word, size_t length) {
    const option *each = NULL;
    for (size_t i = OWN_OPTION_COUNT; (each = option_at(i)); i++)
        if (strlen(each->name) == length && memcmp(each->name, word, length) == 0)
            return each->name;
    return NULL;
}

static size_t label_length(const char *text) {
    static const char *const labels[] = {"option ", "the option ", "the input "};
    for (size_t i = 0; i < LENGTH(labels); i++)
        if (strncmp(text, labels[i], strlen(labels[i])) == 0)
            return strlen(labels[i]);
    return 0;
}

/* Many options are also plain words (start, noise), so one counts only as "option NAME", as
 * "NAME=value", or when it has an underscore. Quoted text is the user's, and stays as it is. */
const char *respell_options(const char *text) {
    const char *done = "", *pending = text;
    for (const char *at = text; *at;) {
        const char *closing = *at == ' ' && at[1] == '\'' ? strchr(at + 2, '\'') : NULL;
        const char *word = at + label_length(at);
        const bool labelled = word != at;
        const size_t length = word_length(word);
        const char *name = option_named(word, length), *after = word + length;
        if (name && (labelled || *after == '=' || strchr(name, '_'))) {
            done = lasting_text("%s%.*s%s%s", done, (int)(at - pending), pending,
                                option_spelling(name), *after == '=' ? " " : "");
            pending = after + (*after == '=');
        }
        at = closing ? closing + 1 : after + (after == at);
    }
    return lasting_text("%s%s", done, pending);
}
