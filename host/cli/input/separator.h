#ifndef EMFIT_CLI_SEPARATOR_H
#define EMFIT_CLI_SEPARATOR_H

#include "grid.h"

/* In the order of the words of --separator, which is also the order of preference. */
#define SEPARATORS "\t; ,"

/* The separator that cuts the text into the most values. */
char find_separator(text_span text, bool commas_are_decimal, bool reads_complex);

#endif
