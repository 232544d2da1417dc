/* Adds the problems of one file to a catalogue. */
#ifndef EMFIT_CLI_INTAKE_H
#define EMFIT_CLI_INTAKE_H

#include "catalogue.h"

/* `is_alone` says that the command names this file and no other. */
void take_in_file(catalogue *contents, const invocation *run, const char *path, bool is_alone);

#endif
