#ifndef EMFIT_CLI_ADVICE_H
#define EMFIT_CLI_ADVICE_H

#include "job.h"

/* What to do about a problem's reason, with options that this model can use; or NULL. */
const char *advice_for(const fit_job *job, int reason);

#endif
