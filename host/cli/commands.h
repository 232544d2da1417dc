/* The commands that run a model. */
#ifndef EMFIT_CLI_COMMANDS_H
#define EMFIT_CLI_COMMANDS_H

#include "invocation.h"

exit_code run_fit(const invocation *run);
exit_code run_simulate(const invocation *run);
exit_code run_study(const invocation *run);
exit_code run_rate(const invocation *run);
/* It opens its own invocation, once the result has named the model. */
exit_code run_predict(arguments given);

#endif
