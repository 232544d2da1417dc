#ifndef EMFIT_CLI_CANDIDATES_H
#define EMFIT_CLI_CANDIDATES_H

#include "results.h"

/* Writes a row for each candidate of each problem. */
void write_candidates(table_writer *writer, const piece *results);

#endif
