#include "arguments.h"

#include <ctype.h>
#include <string.h>

const own_option_info own_options[OWN_OPTION_COUNT] = {
    [OPTION_COLUMNS] = {"columns", 0, "COL,...",
                        "the columns to fit, by name or by position from 1 (default: every numeric "
                        "column that has no other role)"},
    [OPTION_BY] = {"by", 0, "COL,...",
                   "key columns: each distinct key is a problem; with --rows they name the rows"},
    [OPTION_ROWS] = {"rows", 0, NULL,
                     "each row is a 1-D problem, named by a leading text column if there is one"},
    [OPTION_SAMPLE_WEIGHT] = {"sample_weight", 0, "COL", "a column of frequency weights"},
    [OPTION_SEPARATOR] = {"separator", 0, "tab|semicolon|blank|comma",
                          "what lies between cells (default: found from the file)"},
    [OPTION_DECIMAL] = {"decimal", 0, "point|comma",
                        "the decimal mark (default: found from the file)"},
    [OPTION_HEADER] = {"header", 0, NULL, "the first row holds column names, even numeric ones"},
    [OPTION_NO_HEADER] = {"no_header", 0, NULL, "the first row is data"},
    [OPTION_SKIP] = {"skip", 0, "N", "ignore the first N lines of each table"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE",
                       "write the results to FILE, and the run's settings to FILE.json (default: "
                       "standard output)"},
    [OPTION_TRACE] = {"trace", 0, "FILE",
                      "write each iteration's log-likelihood and parameters to FILE"},
    [OPTION_STRICT] = {"strict", 0, NULL, "exit with code 3 when any problem did not converge"},
    [OPTION_QUIET] = {"quiet", 'q', NULL, "show no progress and no summary"},
    [OPTION_HELP] = {"help", 'h', NULL, "show this help"},
};

const char *option_spelling(const char *name) {
    char *spelling = lasting_text("%s%s", name[1] ? "--" : "-", name);
    for (char *at = strchr(spelling, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return spelling;
}

/* The names of the command's options, then of the library's. */
static name_list all_names(void) {
    size_t count = OWN_OPTION_COUNT;
    while (emfit_option_at(NULL, (int)(count - OWN_OPTION_COUNT)))
        count++;
    name_list names = {lasting_zeros(count, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++)
        names.items[i] = i < OWN_OPTION_COUNT
                             ? own_options[i].name
                             : emfit_option_at(NULL, (int)(i - OWN_OPTION_COUNT))->name;
    return names;
}

static size_t find_option(name_list names, const char *flag) {
    const char *short_form = strlen(flag) == 3 ? flag + 1 : flag; /* --k is -k */
    for (size_t i = 0; i < names.count; i++) {
        const bool by_letter = i < OWN_OPTION_COUNT && own_options[i].letter == flag[1];
        if (by_letter || strcmp(short_form, option_spelling(names.items[i])) == 0)
            return i;
    }
    const char *nearest =
        emfit_nearest_name(flag + strspn(flag, "-"), names.items, (int64_t)names.count);
    if (nearest)
        fail(EXIT_USAGE, "unknown option %s; did you mean %s?", excerpt(flag),
             option_spelling(nearest));
    fail(EXIT_USAGE, "unknown option %s; emfit fit --help lists the options", excerpt(flag));
}

/* Reads the option in words[0], and returns how many words it took. */
static int parse_option(arguments *given, name_list names, int count, char **words) {
    const char *word = words[0];
    const size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *flag = lasting_text("%.*s", (int)length, word);
    const char *value = word[length] ? word + length + (word[length] == '=') : NULL;
    const size_t index = find_option(names, flag);

    if (index < OWN_OPTION_COUNT && !own_options[index].placeholder) {
        if (value)
            fail(EXIT_USAGE, "%s takes no value", flag);
        given->own[index] = "";
        return 1;
    }
    const int taken = value ? 1 : 2;
    if (!value && count > 1 && strncmp(words[1], "--", 2) != 0)
        value = words[1];
    if (!value || !*value)
        fail(EXIT_USAGE, "%s needs a value", flag);
    if (index < OWN_OPTION_COUNT)
        given->own[index] = value;
    else
        given->settings[given->setting_count++] =
            (setting){emfit_option_at(NULL, (int)(index - OWN_OPTION_COUNT)), value};
    return taken;
}

arguments parse_arguments(int count, char **words) {
    arguments given = {.files.items = lasting_zeros((size_t)count, sizeof(char *)),
                       .settings = lasting_zeros((size_t)count, sizeof(setting))};
    const name_list names = all_names();
    bool options_ended = false;
    for (int i = 0; i < count;) {
        if (options_ended || words[i][0] != '-' || words[i][1] == '\0') {
            if (given.model)
                given.files.items[given.files.count++] = words[i++];
            else
                given.model = words[i++];
        } else if (strcmp(words[i], "--") == 0) {
            options_ended = true;
            i++;
        } else {
            i += parse_option(&given, names, count - i, words + i);
        }
    }
    return given;
}

const char *given_setting(const arguments *given, const char *name) {
    for (size_t i = given->setting_count; i-- > 0;)
        if (strcmp(given->settings[i].option->name, name) == 0)
            return given->settings[i].value;
    return NULL;
}

int given_choice(const arguments *given, own_option option) {
    const char *value = given->own[option];
    if (!value)
        return -1;
    char *rest = lasting_copy(own_options[option].placeholder);
    for (int place = 0; rest; place++)
        if (strcmp(strsep(&rest, "|"), value) == 0)
            return place;
    fail(EXIT_USAGE, "%s: '%s' is not one of %s", option_spelling(own_options[option].name),
         excerpt(value), own_options[option].placeholder);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const char *option_named(const char *word, size_t length) {
    const emfit_option_info *option = NULL;
    for (int i = 0; (option = emfit_option_at(NULL, i)); i++)
        if (strlen(option->name) == length && memcmp(option->name, word, length) == 0)
            return option->name;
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

void check(const emfit_context *context, emfit_error error) {
    if (error != EMFIT_OK)
        fail(error == EMFIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",
             respell_options(emfit_message(context)));
}
