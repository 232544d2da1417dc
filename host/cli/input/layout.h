/* Which rows of a grid are titles, which is the header, and which are data. */
#ifndef EMFIT_CLI_LAYOUT_H
#define EMFIT_CLI_LAYOUT_H

#include "grid.h"

typedef enum { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT } header_presence;

typedef struct {
    grid_row header;     /* of width 0 when there is none */
    bool has_row_names;  /* the rows have a first cell that the header lacks, as R writes them */
    int64_t title_lines; /* the last line of the titles, or 0 */
} layout;

/* Leaves only the data among the grid's rows. Fails when the header could be read in two ways,
 * unless `in_doubt` says what a first row such as 0,1,2 is. */
layout take_layout(grid *cells, const char *file, header_presence presence,
                   header_presence in_doubt);

#endif
