/* Every option of the command line: the command's own, the library's, and one for each input.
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
    OPTION_TOTALS,
    OPTION_OUTPUT,
    OPTION_SHOW,
    OPTION_SE,
    OPTION_RATE,
    OPTION_CANDIDATES,
    OPTION_TRACE,
    OPTION_WITH_DATA,
    OPTION_SAVE_REPLICATES,
    OPTION_NO_SECONDS,
    OPTION_RESUME,
    OPTION_STRICT,
    OPTION_QUIET,
    OPTION_HELP,
    OWN_OPTION_COUNT
} own_option;

/* The sections of the help, in order. */
typedef enum {
    ABOUT_DATA,
    ABOUT_ARRAYS,
    ABOUT_FIT,
    ABOUT_DEVICE,
    ABOUT_TABLES,
    ABOUT_OUTPUT,
    TOPIC_COUNT
} topic;

typedef struct {
    const char *name; /* spelled as the library's are: "max_iter" */
    int calls;        /* the commands that take it: EMFIT_FOR_FIT and the rest */
    topic topic;
    const char *placeholder; /* NULL for an option without a value */
    const char *help;
    char letter;        /* the short form, or 0 */
    bool is_for_arrays; /* other commands take it too, if the model has arrays for them */
    /* Both are NULL for one of the command's own. */
    const emfit_option_info *library;
    const emfit_input_info *input;
} option;

size_t count_options(void);
/* Counts up from 0 to a NULL. The command's own come first, each at its own_option. */
const option *option_at(size_t index);
/* Whether the command and the model take the option. A NULL model stands for any. */
bool option_suits(const option *each, int call, const char *model);
/* Whether columns of a table may give the input a vector for each row, as they do a design. */
bool takes_several_columns(const emfit_input_info *input);
/* Whether the model has anything for the command to do. */
bool model_suits(const char *model, int call);

enum { LAST_CALL = EMFIT_FOR_PREDICT, EVERY_CALL = 2 * LAST_CALL - 1 };
/* "fit" for EMFIT_FOR_FIT, and so on. */
const char *command_name(int call);

/* "max_iter" as "--max-iter", and "k" as "-k". */
const char *option_spelling(const char *name);
/* A text of the library's, with the options that it names spelled as on the command line. */
const char *respell_options(const char *text);

#endif
