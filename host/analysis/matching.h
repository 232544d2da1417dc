/* Matches a fit's components to those of a truth, since their labels are arbitrary. */
#ifndef EMFIT_ANALYSIS_MATCHING_H
#define EMFIT_ANALYSIS_MATCHING_H

#include "host/core/plan.h"

typedef struct {
    const model_description *model;
    const resolved_plan *fit;
    const double *truths[MAX_BLOCKS]; /* NULL for a block that the truth lacks */
    double *precisions;         /* of each feature, so that its units do not decide the match */
    double periods[MAX_BLOCKS]; /* 0 for a block that does not wrap around */
    bool matches;               /* if not, the labels stay */
    int *source;                /* for each of the truth's components, the fit's */
    double *costs, *prices;
    int *links;
} label_matcher;

/* Whether the truth has the same block as the fit. */
bool emfit_same_block(const resolved_plan *fit, const resolved_plan *truth, int block);

/* Matches to the plan's truth, if it has one. False when memory runs out. Free the matcher either
 * way. */
bool emfit_matcher_begin(label_matcher *matcher, const emfit_plan *plan);
/* Matches to these dense blocks from now on, which are of a problem with that many rows. */
void emfit_matcher_aim(label_matcher *matcher, const double *const *truths, int64_t rows);
void emfit_matcher_free(label_matcher *matcher);

/* The value, moved by whole periods of its block to lie nearest to the truth. */
double emfit_unwrapped(const label_matcher *matcher, int block, double value, double truth);

/* `blocks` are one problem's estimates, dense. */
void emfit_match_labels(label_matcher *matcher, const double *const *blocks);
/* The estimate that the last match puts at that index of a block. */
double emfit_matched_value(const label_matcher *matcher, const double *const *blocks, int block,
                           block_index index);

#endif
