/* The progress bar, and what a signal does to a run. */
#ifndef EMFIT_CLI_PROGRESS_H
#define EMFIT_CLI_PROGRESS_H

#include "support.h"

#include <emfit.h>

/* From now on Ctrl-C and its like remove unfinished outputs, and a closed pipe is a write error. */
void handle_signals(void);
/* For a run that is too near its end to be cancelled. A second signal still stops it. */
void outlast_signal(void);
double seconds_now(void);

/* Describes the next calls, which cover `total` problems; with 0 there is one call, which knows.
 * A NULL label shows no bar. */
void progress_configure(const char *label, size_t total);
/* These enclose a long call, which a signal then cancels; progress_end then exits. */
void progress_begin(emfit_context *context, size_t first_problem);
void progress_end(void);
/* For work between the calls. */
void progress_show(size_t done);
void progress_erase(void);

#endif
