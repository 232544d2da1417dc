/* The command line of a command that runs a model. */
#ifndef EMFIT_CLI_ARGUMENTS_H
#define EMFIT_CLI_ARGUMENTS_H

#include "options.h"

typedef struct {
    const option *option;
    const char *value;
} setting;

typedef struct {
    int call;           /* the command: EMFIT_FOR_FIT or one of the rest */
    const char *model;  /* NULL when not given */
    const char *result; /* what `predict` takes in place of a model */
    name_list files;
    const char *own[OWN_OPTION_COUNT]; /* NULL when not given; "" for one without a value */
    setting *settings;                 /* one for each option that was given */
    size_t setting_count;
} arguments;

/* The last value of a repeated option counts, but sweeps add up. */
arguments parse_arguments(int call, int count, char **words);
/* As if the option at that index had been given. */
void store_option(arguments *given, size_t index, const char *value);
/* Fails unless the command and the model, which must exist, take each option that was given. */
void require_suitable_options(const arguments *given);

/* The value given for an option, or NULL. */
const char *given_setting(const arguments *given, const char *name);
/* The place of an option's value among the words of its placeholder, "a|b"; -1 when not given. */
int given_choice(const arguments *given, own_option id);
/* The library's index, from 0, of the problem or replicate that --first numbers from 1. */
int64_t given_first_index(const arguments *given);

#endif
