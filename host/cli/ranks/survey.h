#ifndef EMFIT_CLI_SURVEY_H
#define EMFIT_CLI_SURVEY_H

#include "ranks.h"

/* Every MPI rank calls it, to learn its place among the others. */
rank_facts survey_ranks(void);

#endif
