#ifndef EMFIT_CLI_TRACE_H
#define EMFIT_CLI_TRACE_H

#include "results.h"

/* Writes a row for each iteration of each problem. */
void write_trace(table_writer *writer, const piece *results);

#endif
