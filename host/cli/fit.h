#ifndef EMFIT_CLI_FIT_H
#define EMFIT_CLI_FIT_H

#include "support.h"

/* Runs `emfit fit` with the words that follow it. */
exit_code run_fit(int count, char **words);

#endif
