// The command's own C, which the tests compile in.
#ifndef EMFIT_TESTS_CLI_PACE_OF_CALLS_H
#define EMFIT_TESTS_CLI_PACE_OF_CALLS_H

extern "C" {
#include "../../host/cli/stream/pace.h"
}

#endif
