/* The commands that take a model. */
#ifndef EMFIT_CLI_COMMANDS_H
#define EMFIT_CLI_COMMANDS_H

#include "session.h"

exit_code run_fit(const session *run);
exit_code run_simulate(const session *run);
exit_code run_study(const session *run);

#endif
