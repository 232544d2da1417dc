/* What the host must know of a model. Each model's describe.c defines emfit_model_NAME. */
#ifndef EMFIT_MODELS_DESCRIPTION_H
#define EMFIT_MODELS_DESCRIPTION_H

#include "emfit.h"
#include "kernels/job.h"

/* Memory and work for one problem. Doubles, so that an absurd shape can be measured and refused. */
typedef struct {
    double parameters, statistics, work;
    int scratch_columns;
    double flops_per_point; /* in one pass, roughly */
} model_sizes;

typedef struct {
    const char *name;
    const char *alias; /* another name that it answers to, or NULL */
    block_shape shape;
    int rank;
    int feature_axes; /* a bit for each axis that counts features */
    bool symmetric;   /* in its last two axes, and held only as a whole matrix */
    bool sums_to_one;
    bool tells_apart; /* components are alike if it is, so one value listed means one component */
} block_description;

typedef struct {
    emfit_model_info info;
    const char *options;       /* beyond those of every model, as "a|b" */
    const char *block_names;   /* every name that a block can have */
    const char *shape_options; /* those that a stored result needs to be understood */
    /* Fills `blocks` and returns their number. */
    int (*describe_blocks)(model_shape shape, block_description *blocks);
    /* Where a block's element lies in the parameter vector. Several may share a place. */
    int (*locate)(model_shape shape, int block, block_index index);
    model_sizes (*measure)(model_shape shape, const fit_settings *settings);
    /* Sets what the model's shape decides, and the numbers of starts if they are still 0. */
    void (*complete_settings)(model_shape shape, fit_settings *settings);
} model_description;

#endif
