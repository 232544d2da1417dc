#include "options.h"

#include <ctype.h>
#include <string.h>

enum {
    FIT = EMFIT_FOR_FIT,
    SIMULATE = EMFIT_FOR_SIMULATE,
    STUDY = EMFIT_FOR_STUDY,
    ALL = FIT | SIMULATE | STUDY
};

static const option own_options[OWN_OPTION_COUNT] = {
    [OPTION_COLUMNS] = {"columns", FIT, ABOUT_DATA, "COL,...",
                        .help = "the columns to fit, by name or by position from 1 (default: every "
                                "numeric column that has no other role)"},
    [OPTION_BY] =
        {"by", FIT, ABOUT_DATA, "COL,...",
         .help = "key columns: each distinct key is a problem; with --rows they name the rows"},
    [OPTION_ROWS] =
        {"rows", FIT, ABOUT_DATA,
         .help = "each row is a 1-D problem, named by a leading text column if there is one"},
    [OPTION_FIRST] = {"first", FIT | SIMULATE, ABOUT_DATA, "I",
                      .help = "the number of the first replicate or problem, which keys its random "
                              "numbers (default: 1)"},
    [OPTION_SEPARATOR] = {"separator", FIT, ABOUT_TABLES, "tab|semicolon|blank|comma",
                          .help = "what lies between cells (default: found from the file)"},
    [OPTION_DECIMAL] = {"decimal", FIT, ABOUT_TABLES, "point|comma",
                        .help = "the decimal mark (default: found from the file)"},
    [OPTION_HEADER] = {"header", FIT, ABOUT_TABLES,
                       .help = "the first row holds column names, even numeric ones"},
    [OPTION_NO_HEADER] = {"no_header", FIT, ABOUT_TABLES, .help = "the first row is data"},
    [OPTION_SKIP] = {"skip", FIT, ABOUT_TABLES, "N",
                     .help = "ignore the first N lines of each table"},
    [OPTION_OUTPUT] =
        {"output", ALL, ABOUT_OUTPUT, "FILE", .letter = 'o',
         .help = "write to FILE, and the run's settings to FILE.json (default: standard output)"},
    [OPTION_TRACE] = {"trace", FIT, ABOUT_OUTPUT, "FILE",
                      .help = "write each iteration's log-likelihood and parameters to FILE"},
    [OPTION_SAVE_REPLICATES] = {"save_replicates", STUDY, ABOUT_OUTPUT, "FILE",
                                .help = "write a row for each replicate at each point to FILE"},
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
        if (strcmp(list->items[i].name, added.name) == 0)
            return;
    list->items = reserve(list->items, &list->capacity, list->count + 1, sizeof added);
    list->items[list->count++] = added;
}

static void list_options(option_list *list) {
    for (size_t i = 0; i < OWN_OPTION_COUNT; i++)
        add_once(list, own_options[i]);
    const emfit_input_info *input = NULL;
    for (int model = 0; emfit_model_at(model); model++)
        for (int i = 0; (input = emfit_input_at(emfit_model_at(model)->name, i)); i++)
            add_once(list,
                     (option){input->name, FIT, ABOUT_DATA, "COL", input->help, .input = input});
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(NULL, i)); i++) {
        const bool shapes_data = (info->calls & (FIT | SIMULATE)) == SIMULATE;
        const topic about = info->scope == EMFIT_SCOPE_CONTEXT ? ABOUT_DEVICE
                            : shapes_data                      ? ABOUT_DATA
                                                               : ABOUT_FIT;
        add_once(list, (option){info->name, info->calls, about, info->placeholder, info->help,
                                .library = info});
    }
}

const option *option_at(size_t index) {
    static option_list list;
    if (!list.count)
        list_options(&list);
    return index < list.count ? &list.items[index] : NULL;
}

static bool model_takes(const char *model, const char *name) {
    for (int i = 0; emfit_option_at(model, i); i++)
        if (strcmp(emfit_option_at(model, i)->name, name) == 0)
            return true;
    for (int i = 0; emfit_input_at(model, i); i++)
        if (strcmp(emfit_input_at(model, i)->name, name) == 0)
            return true;
    return false;
}

bool option_suits(const option *each, int call, const char *model) {
    const bool is_own = !each->library && !each->input;
    return (each->calls & call) && (is_own || !model || model_takes(model, each->name));
}

const char *command_name(int call) {
    return call == FIT ? "fit" : call == SIMULATE ? "simulate" : "study";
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
    const emfit_option_info *info = NULL;
    for (int i = 0; (info = emfit_option_at(NULL, i)); i++)
        if (strlen(info->name) == length && memcmp(info->name, word, length) == 0)
            return info->name;
    return NULL;
}

/* Many options are also plain words (start, noise), so one counts only as "option NAME", as
 * "NAME=value", or when it has an underscore. Quoted text is the user's, and stays as it is. */
const char *respell_options(const char *text) {
    static const char label[] = "option ";
    const char *done = "", *pending = text;
    for (const char *at = text; *at;) {
        const char *closing = *at == ' ' && at[1] == '\'' ? strchr(at + 2, '\'') : NULL;
        const bool labelled = strncmp(at, label, strlen(label)) == 0;
        const char *word = labelled ? at + strlen(label) : at;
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
