/* A panel is a row of slots whose problems move in step, so that work on a matrix that they share
 * is done for all at once. A model lists that work as moves. */
#ifndef EMFIT_PANEL_H
#define EMFIT_PANEL_H

#include "kernels/job.h"

enum {
    MOVE_NONE,
    MOVE_PRODUCT, /* one gemm over every slot's work, whatever its stage */
    MOVE_EACH,    /* model_move, with a team for each slot */
    MOVE_ACROSS   /* model_move, with a team for each group of slots and a lane for each slot */
};

enum { MOST_MOVES = 8 };

typedef struct {
    int kind;
    int code; /* tells model_move which move it is */

    /* A product is: to = scale * M * from + keep * to. M has `rows` and `columns`, and the shared
     * part holds it, or its transpose, row-major. `from` and `to` are places in a slot's work. */
    int part, rows, columns;
    bool transposed;
    int from, to;
    double scale, keep;
} panel_move;

/* Each list ends at its first MOVE_NONE. With no moves at all, the problems need no panel. */
typedef struct {
    /* Once, between the pass that loads and model_admit. With none, a slot that has finished takes
     * another problem at once; with any, it waits for the whole panel. */
    panel_move loading[MOST_MOVES + 1];
    /* In place of each pass for which model_waits holds. */
    panel_move step[MOST_MOVES + 1];
    /* Doubles for each slot, which a group holds together and keeps from move to move. */
    int64_t lane_doubles;
} panel_plan;

#endif
