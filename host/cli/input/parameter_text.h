#ifndef EMFIT_CLI_PARAMETER_TEXT_H
#define EMFIT_CLI_PARAMETER_TEXT_H

#include "invocation.h"

/* Sets `truth` and `start` from the one-row files that they name, if any, as inline text. */
void load_parameter_texts(const invocation *run);

#endif
