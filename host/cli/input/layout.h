/* Which rows of a grid are titles, which is the header, and which are data. */
#ifndef EMFIT_CLI_LAYOUT_H
#define EMFIT_CLI_LAYOUT_H

#include "grid.h"

typedef enum {
    HEADER_UNKNOWN,
    HEADER_PRESENT,
    HEADER_ABSENT,
    HEADER_OF_MATRIX /* unknown, but a row such as 0,1,2 stays among the data for the caller to
                        judge */
} header_presence;

typedef struct {
    grid_row header;     /* of width 0 when there is none */
    bool has_row_names;  /* the rows have a first cell that the header lacks, as R writes them */
    int64_t title_lines; /* the last line of the titles, or 0 */
} layout;

/* Leaves only the data among the grid's rows. Fails when the header could be read in two ways. */
layout take_layout(grid *cells, const char *file, header_presence presence);
/* Leaves out the comments among rows of data, and all the rows before `start`. */
void drop_comments(grid *cells, size_t start);

#endif
