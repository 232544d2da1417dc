/* Fits each candidate to a chunk, and keeps for each problem the outputs of the best sound one. */
#ifndef EMFIT_ANALYSIS_SELECTION_H
#define EMFIT_ANALYSIS_SELECTION_H

#include "host/analysis/chunks.h"

typedef struct {
    chunked_call *call;
    /* Once a chunk is chosen for, their `values` are the winners'. `candidate` is -1 where no
     * candidate was sound. `icl` is NULL unless it is needed, and `blocks` unless they are. */
    gathered_output *candidate, *k, *free_parameters, *status, *n, *loglik, *bic, *aic, *icl;
    gathered_output *criterion, *blocks[MAX_BLOCKS];
    bool fits_all;   /* to the end, also where they are losing */
    int *starting_k; /* for the whole batch; NULL unless a padded start settles it */
    double *bars;
    int64_t *sources; /* for each of an output's elements, its place among a candidate's */
} model_choice;

/* Gathers what a choice needs and every bound output that the call does not yet have, and with
 * `keeps_parameters` the blocks. Free the choice whatever the outcome. */
emfit_error emfit_choice_begin(model_choice *choice, chunked_call *call, bool keeps_parameters);
void emfit_choice_free(model_choice *choice);

/* For the call's present chunk, over the span of progress that the call holds. A cancelled chunk is
 * no error: its problems have that status. */
emfit_error emfit_choose(model_choice *choice);

/* Copies a block of the winner for the chunk's problem of that index, dense and in the shape that
 * it has in `winner`, a resolved plan for that candidate. */
void emfit_chosen_block(const model_choice *choice, const emfit_plan *winner, int block,
                        int64_t problem, double *values);
/* The other way: writes such a block as one problem's part of the plan's padded one. */
void emfit_pad_block(const emfit_plan *plan, const emfit_plan *winner, int block,
                     const double *values, double *padded);

#endif
