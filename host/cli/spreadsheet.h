/* A spreadsheet runs a cell that begins with = + - or @ as a formula, unless an apostrophe comes
 * first. A text that already begins with apostrophes and such a sign gets one more, so that the
 * guard can always be taken off again. */
#ifndef EMFIT_CLI_SPREADSHEET_H
#define EMFIT_CLI_SPREADSHEET_H

#include <stdbool.h>

/* Whether to write an apostrophe before the text. */
bool needs_guard(const char *text);
const char *unguard_formula(const char *text);

#endif
