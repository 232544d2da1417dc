#include "host/core/options.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/context.h"
#include "host/core/words.h"

/* A choice is the place of its word, and a text is 0. */
static bool parse_value(const emfit_option_info *option, const char *text, double *number) {
    const int word = emfit_word_index(option->words, emfit_span(text));
    *number = option->type == EMFIT_OPTION_CHOICE ? word : 0;
    if (option->type == EMFIT_OPTION_CHOICE || option->type == EMFIT_OPTION_TEXT)
        return *number >= 0;
    if (word >= 0) {
        *number = OPTION_WORD;
        return true;
    }
    const char *end = emfit_read_number(text, number);
    return end && !*end && *number >= option->minimum && *number <= option->maximum &&
           (option->type == EMFIT_OPTION_REAL || *number == floor(*number));
}

bool emfit_option_is_list(option_id option, const char *text) {
    return text && (option == OPTION_K || option == OPTION_COVARIANCE) &&
           (strchr(text, ',') || (option == OPTION_K && strstr(text, "..")));
}

/* Reads "A" or, for a number, "A..B". */
static bool parse_range(const emfit_option_info *option, text_span item, int *first, int *last) {
    char text[64];
    if (snprintf(text, sizeof text, "%.*s", item.length, item.start) >= (int)sizeof text)
        return false;
    char *dots = option->type == EMFIT_OPTION_INTEGER ? strstr(text, "..") : NULL;
    if (dots)
        *dots = '\0';
    double from, to;
    if (!parse_value(option, text, &from) || !parse_value(option, dots ? dots + 2 : text, &to))
        return false;
    *first = (int)from;
    *last = (int)to;
    return from <= to;
}

static int by_size(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int emfit_option_read_list(option_id option, const char *text, int *values) {
    bool listed[MOST_K + 1] = {0};
    int count = 0;
    for (text_span item; emfit_next_item(&text, ',', &item);) {
        int first, last;
        if (!parse_range(&emfit_options[option], item, &first, &last))
            return 0;
        for (int value = first; value <= last; value++) {
            if (!listed[value])
                values[count++] = value;
            listed[value] = true;
        }
    }
    if (option == OPTION_K)
        qsort(values, count, sizeof *values, by_size);
    return count;
}

static bool parse_list(option_id option, const char *text, double *number) {
    int values[MOST_K];
    const int count = emfit_option_read_list(option, text, values);
    if (count == 0)
        return false;
    bool diagonal = true;
    for (int i = 0; i < count; i++)
        diagonal = diagonal && (values[i] == COVARIANCE_DIAG || values[i] == COVARIANCE_SPHERICAL);
    *number = option == OPTION_K || count == 1 ? values[count - 1]
              : diagonal                       ? COVARIANCE_DIAG
                                               : COVARIANCE_FULL;
    return true;
}

/* Blanks part the options in a model's text. */
static void drop_blanks(char *text) {
    char *kept = text;
    for (; *text; text++) {
        if (!isspace((unsigned char)*text))
            *kept++ = *text;
    }
    *kept = '\0';
}

option_word emfit_option_word(option_id option, int value) {
    const char *rest = emfit_options[option].words;
    text_span word = emfit_span("");
    while (value-- >= 0)
        emfit_next_item(&rest, '|', &word);
    option_word copy;
    snprintf(copy.text, sizeof copy.text, "%.*s", word.length, word.start);
    return copy;
}

static emfit_error refuse_value(emfit_context *context, const emfit_option_info *option,
                                const char *text) {
    const char *joint = option->words ? ", or " : "", *words = option->words ? option->words : "";
    if (option == &emfit_options[OPTION_K]) {
        joint = ", or ";
        words = "a range (1..5) or list (1,2,4) of them";
    }
    if (option->type == EMFIT_OPTION_INTEGER)
        return REFUSE(context, "option %s: '%.80s' is not a whole number from %.0f to %.0f%s%s",
                      option->name, text, option->minimum, option->maximum, joint, words);
    if (option->type == EMFIT_OPTION_REAL && option->maximum < DBL_MAX)
        return REFUSE(context, "option %s: '%.80s' is not a number from %g to %g%s%s", option->name,
                      text, option->minimum, option->maximum, joint, words);
    if (option->type == EMFIT_OPTION_REAL)
        return REFUSE(context, "option %s: '%.80s' is not a number of 0 or more%s%s", option->name,
                      text, joint, words);
    suggestion best = emfit_suggestion_for(emfit_span(text));
    emfit_consider_list(&best, words);
    return REFUSE(context, "option %s: '%.80s' is not one of %s%s", option->name, text, words,
                  best.advice);
}

static emfit_error refuse_name(emfit_context *context, const model_description *model,
                               const char *name) {
    suggestion best = emfit_suggestion_for(emfit_span(name));
    for (int option = 0; option < OPTION_COUNT; option++) {
        if (!model || emfit_option_applies(model, option))
            emfit_consider(&best, emfit_span(emfit_options[option].name));
    }
    return REFUSE(context, "%s has no option '%.80s'%s", model ? model->info.name : "a context",
                  name, best.advice);
}

void emfit_options_init(option_values *values) {
    for (int option = 0; option < OPTION_COUNT; option++) {
        values->text[option] = NULL;
        parse_value(&emfit_options[option], emfit_options[option].fallback,
                    &values->number[option]);
    }
}

void emfit_options_free(option_values *values) {
    for (int option = 0; option < OPTION_COUNT; option++)
        free(values->text[option]);
}

emfit_error emfit_options_set(emfit_context *context, option_values *values,
                              const model_description *model, const char *name, const char *text) {
    if (!name)
        return REFUSE(context, "the option's name is NULL");
    const int id = emfit_option_find(name);
    if (id < 0 || (model && !emfit_option_applies(model, id)))
        return refuse_name(context, model, name);
    const emfit_option_info *option = &emfit_options[id];
    if (option->scope != (model ? EMFIT_SCOPE_PLAN : EMFIT_SCOPE_CONTEXT))
        return REFUSE(context, "option %s: set it with %s", name,
                      model ? "emfit_context_set" : "emfit_plan_set");

    if (text && strnlen(text, LONGEST_OPTION + 1) > LONGEST_OPTION)
        return REFUSE(context, "option %s: its text is over the limit of %d MiB", name,
                      LONGEST_OPTION >> 20);
    const char *meant = text ? text : option->fallback;
    double number;
    const bool is_list = emfit_option_is_list(id, meant);
    if (!(is_list ? parse_list(id, meant, &number) : parse_value(option, meant, &number)))
        return refuse_value(context, option, meant);
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        return emfit_out_of_memory(context);
    if (is_list && copy)
        drop_blanks(copy);
    free(values->text[id]);
    values->text[id] = copy;
    values->number[id] = number;
    return EMFIT_OK;
}

const char *emfit_option_text(const option_values *values, option_id option) {
    return values->text[option] ? values->text[option] : emfit_options[option].fallback;
}

double emfit_option_limit(const option_values *values) {
    return values->number[OPTION_LIMIT] == OPTION_WORD ? INFINITY : values->number[OPTION_LIMIT];
}
