/* Every option of the command line: the command's own, the library's, and one for each row input.
 */
#ifndef EMFIT_CLI_OPTIONS_H
#define EMFIT_CLI_OPTIONS_H

#include "support.h"

#include <emfit.h>

typedef enum {
    OPTION_COLUMNS,
    OPTION_BY,
    OPTION_ROWS,
    OPTION_FIRST,
    OPTION_SEPARATOR,
    OPTION_DECIMAL,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_SKIP,
    OPTION_OUTPUT,
    OPTION_TRACE,
    OPTION_SAVE_REPLICATES,
    OPTION_STRICT,
    OPTION_QUIET,
    OPTION_HELP,
    OWN_OPTION_COUNT
} own_option;

/* The sections of the help, in order. */
typedef enum { ABOUT_DATA, ABOUT_FIT, ABOUT_DEVICE, ABOUT_TABLES, ABOUT_OUTPUT, TOPIC_COUNT } topic;

typedef struct {
    const char *name; /* spelled as the library's are: "max_iter" */
    int calls;        /* the commands that take it: EMFIT_FOR_FIT and the rest */
    topic topic;
    const char *placeholder; /* NULL for an option without a value */
    const char *help;
    char letter; /* the short form, or 0 */
    /* Both are NULL for one of the command's own. */
    const emfit_option_info *library;
    const emfit_input_info *input;
} option;

/* Counts up from 0 to a NULL. The command's own come first, each at its own_option. */
const option *option_at(size_t index);
/* Whether the command and the model take the option. A NULL model stands for any. */
bool option_suits(const option *each, int call, const char *model);
/* "fit" for EMFIT_FOR_FIT, and so on. */
const char *command_name(int call);

/* "max_iter" as "--max-iter", and "k" as "-k". */
const char *option_spelling(const char *name);
/* A text of the library's, with the options that it names spelled as on the command line. */
const char *respell_options(const char *text);

#endif
