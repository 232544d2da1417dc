#include "arguments.h"

#include "number.h"

#include <math.h>
#include <string.h>

/* The library's limit on replicates. */
static const double LAST_NUMBER = 1e12;

static _Noreturn void refuse_flag(const arguments *given, const char *flag) {
    name_list names = {lasting_zeros(count_options(), sizeof(char *)), 0};
    for (size_t i = 0; option_at(i); i++)
        if (option_suits(option_at(i), given->call, given->model))
            names.items[names.count++] = option_at(i)->name;
    const char *nearest =
        emfit_nearest_name(flag + strspn(flag, "-"), names.items, (int64_t)names.count);
    if (nearest)
        fail(EXIT_USAGE, "unknown option %s; did you mean %s?", excerpt(flag),
             option_spelling(nearest));
    fail(EXIT_USAGE, "unknown option %s; emfit %s --help lists the options", excerpt(flag),
         command_name(given->call));
}

static size_t find_option(const arguments *given, const char *flag) {
    const char *short_form = strlen(flag) == 3 ? flag + 1 : flag; /* --k is -k */
    const option *each = NULL;
    for (size_t i = 0; (each = option_at(i)); i++)
        if (each->letter == flag[1] || strcmp(short_form, option_spelling(each->name)) == 0)
            return i;
    refuse_flag(given, flag);
}

/* Appends sweeps such as "max-iter=5,50;--tol=0,1" with their names as the library spells them. */
static const char *add_sweeps(const char *earlier, const char *sweeps) {
    for (char *rest = lasting_copy(sweeps); rest;) {
        char *sweep = strsep(&rest, ";");
        sweep += strspn(sweep, " -");
        for (char *at = sweep; *at && *at != '='; at++)
            if (*at == '-')
                *at = '_';
        earlier = earlier ? lasting_text("%s;%s", earlier, sweep) : sweep;
    }
    return earlier;
}

void store_option(arguments *given, size_t index, const char *value) {
    setting *slot = given->settings;
    while (slot->option && slot->option != option_at(index))
        slot++;
    given->setting_count += !slot->option;
    slot->option = option_at(index);
    slot->value = strcmp(slot->option->name, "sweep") == 0 ? add_sweeps(slot->value, value) : value;
    if (index < OWN_OPTION_COUNT)
        given->own[index] = value;
}

/* Reads the option in words[0], and returns how many words it took. */
static int parse_option(arguments *given, int count, char **words) {
    const char *word = words[0];
    const size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *flag = lasting_text("%.*s", (int)length, word);
    const char *value = word[length] ? word + length + (word[length] == '=') : NULL;
    const size_t index = find_option(given, flag);

    if (!option_at(index)->placeholder) {
        if (value)
            fail(EXIT_USAGE, "%s takes no value", flag);
        store_option(given, index, "");
        return 1;
    }
    const int taken = value ? 1 : 2;
    if (!value && count > 1 && strncmp(words[1], "--", 2) != 0)
        value = words[1];
    if (!value || !*value)
        fail(EXIT_USAGE, "%s needs a value", flag);
    store_option(given, index, value);
    return taken;
}

arguments parse_arguments(int call, int count, char **words) {
    arguments given = {call, .files.items = lasting_zeros((size_t)count, sizeof(char *)),
                       .settings = lasting_zeros(count_options(), sizeof(setting))};
    const char **subject = call == EMFIT_FOR_PREDICT ? &given.result : &given.model;
    bool options_ended = false;
    for (int i = 0; i < count;) {
        if (options_ended || words[i][0] != '-' || words[i][1] == '\0') {
            if (*subject)
                given.files.items[given.files.count++] = words[i++];
            else
                *subject = words[i++];
        } else if (strcmp(words[i], "--") == 0) {
            options_ended = true;
            i++;
        } else {
            i += parse_option(&given, count - i, words + i);
        }
    }
    return given;
}

/* "emfit fit, emfit study and emfit rate" */
static const char *list_commands(int calls) {
    const char *text = "";
    for (int call = EMFIT_FOR_FIT; call <= LAST_CALL; call *= 2) {
        const char *joint = calls < 2 * call ? " and " : ", ";
        if (calls & call)
            text = lasting_text("%s%semfit %s", text, *text ? joint : "", command_name(call));
    }
    return text;
}

void require_suitable_options(const arguments *given) {
    const char *command = command_name(given->call);
    for (size_t i = 0; i < given->setting_count; i++) {
        const option *each = given->settings[i].option;
        if (!option_suits(each, given->call, NULL))
            fail(EXIT_USAGE, "%s is for %s, not for emfit %s", option_spelling(each->name),
                 list_commands(each->calls), command);
        if (!option_suits(each, given->call, given->model))
            fail(EXIT_USAGE, "%s has no option %s; emfit %s %s --help lists its options",
                 given->model, option_spelling(each->name), command, given->model);
    }
}

const char *given_setting(const arguments *given, const char *name) {
    for (size_t i = 0; i < given->setting_count; i++)
        if (strcmp(given->settings[i].option->name, name) == 0)
            return given->settings[i].value;
    return NULL;
}

int given_choice(const arguments *given, own_option id) {
    const char *value = given->own[id], *choices = option_at(id)->placeholder;
    if (!value)
        return -1;
    char *rest = lasting_copy(choices);
    for (int place = 0; rest; place++)
        if (strcmp(strsep(&rest, "|"), value) == 0)
            return place;
    fail(EXIT_USAGE, "%s: '%s' is not one of %s", option_spelling(option_at(id)->name),
         excerpt(value), choices);
}

int64_t given_first_index(const arguments *given) {
    const char *text = given->own[OPTION_FIRST];
    double number = 1;
    if (text && !(number_parse(text, &number) && number >= 1 && number <= LAST_NUMBER &&
                  number == floor(number)))
        fail(EXIT_USAGE, "--first: '%s' is not a whole number from 1 to %.0f", excerpt(text),
             LAST_NUMBER);
    return (int64_t)number - 1;
}
