#ifndef EMFIT_CLI_RESULTS_H
#define EMFIT_CLI_RESULTS_H

#include "stream/piece.h"
#include "table_writer.h"

/* Whether the problem was fitted with some. If any was, the table has the column `missing`. */
bool has_missing_values(const piece *results, size_t problem);
/* Writes a row for each problem. */
void write_results(table_writer *writer, const piece *results, bool shows_missing);

#endif
