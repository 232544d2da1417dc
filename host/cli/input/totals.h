/* Rows such as "Total" and "Mean", which people add below their data. */
#ifndef EMFIT_CLI_TOTALS_H
#define EMFIT_CLI_TOTALS_H

#include "grid.h"

/* The last two are in the order of the words of --totals. */
typedef enum { TOTALS_UNKNOWN = -1, TOTALS_KEPT, TOTALS_SKIPPED } totals_rule;

/* Empty when zeroed. */
typedef struct {
    uint32_t words_seen; /* a bit for each */
    bool has_rows;
    int64_t suspect_line; /* of the last row so far, if it is like a total; else 0 */
    char suspect[16];
} totals_watch;

/* Takes each block of a file's rows in turn. Leaves out the totals, or fails if the file ends in
 * what may be one. */
void treat_totals(grid *cells, totals_rule rule, totals_watch *watch, const char *file);

#endif
