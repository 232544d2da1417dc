/* The command line of `emfit fit`. */
#ifndef EMFIT_CLI_ARGUMENTS_H
#define EMFIT_CLI_ARGUMENTS_H

#include "support.h"

#include <emfit.h>

/* The options that the command adds to the library's. */
typedef enum {
    OPTION_COLUMNS,
    OPTION_BY,
    OPTION_ROWS,
    OPTION_SAMPLE_WEIGHT,
    OPTION_SEPARATOR,
    OPTION_DECIMAL,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_SKIP,
    OPTION_OUTPUT,
    OPTION_TRACE,
    OPTION_STRICT,
    OPTION_QUIET,
    OPTION_HELP,
    OWN_OPTION_COUNT
} own_option;

typedef struct {
    const char *name;        /* spelled as the library's are: "sample_weight" */
    char letter;             /* the short form, or 0 */
    const char *placeholder; /* NULL for an option without a value */
    const char *help;
} own_option_info;

extern const own_option_info own_options[OWN_OPTION_COUNT];

typedef struct {
    const emfit_option_info *option;
    const char *value;
} setting;

typedef struct {
    const char *model; /* NULL when not given */
    name_list files;
    const char *own[OWN_OPTION_COUNT]; /* NULL when not given; "" for one without a value */
    setting *settings;                 /* of the library's options, in the order given */
    size_t setting_count;
} arguments;

arguments parse_arguments(int count, char **words);
/* The last value given for one of the library's options, or NULL. */
const char *given_setting(const arguments *given, const char *name);
/* The place of an option's value among the words of its placeholder, "a|b"; -1 when not given. */
int given_choice(const arguments *given, own_option option);

/* "max_iter" as "--max-iter", and "k" as "-k". */
const char *option_spelling(const char *name);
/* A text of the library's, with the options that it names spelled as on the command line. */
const char *respell_options(const char *text);
/* Fails with the library's message unless `error` is EMFIT_OK. */
void check(const emfit_context *context, emfit_error error);

#endif
