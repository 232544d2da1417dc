/* What the host must know of a model. Each model's describe.c defines emfit_model_NAME. */
#ifndef EMFIT_MODELS_DESCRIPTION_H
#define EMFIT_MODELS_DESCRIPTION_H

#include "emfit.h"
#include "kernels/models/setup.h"

enum { MAX_MODEL_INPUTS = 6 };

/* Memory and work for one problem. Doubles, so that an absurd shape can be measured and refused. */
typedef struct {
    double parameters, statistics, work;
    bool aligns_work;      /* and the first parameter vector, so that lanes can load from them */
    int hidden_parameters; /* in the parameter vector, but never estimated */
    int scratch_columns;
    int data_columns;          /* of the model's own, in each tile of data */
    int slice_reals;           /* kept for each slice; a multiple of the most lanes, 32 */
    int row_reals;             /* for each row, in one piece: see row_memory */
    int hole_columns;          /* for each slice, if it can have holes: see holes.h */
    double hole_room;          /* doubles of the model's own there */
    double flops_per_point;    /* in one pass, roughly */
    int least_cpu_slice;       /* rows, where each slice has a cost of its own to repay */
    bool lane_per_problem;     /* so a whole warp has work only from 32 problems */
    bool has_score;            /* its standard errors come from information.h */
    const char *why_no_errors; /* or NULL if it has them */
} model_sizes;

typedef struct {
    const char *name;
    const char *alias; /* another name that it answers to, or NULL */
    block_shape shape;
    int rank;
    int feature_axes; /* a bit for each axis that counts features */
    bool symmetric;   /* in its last two axes, and held only as a whole matrix */
    bool squared;     /* in the data's units squared */
    bool tells_apart; /* components are alike if it is, so one value listed means one component */
    bool is_noise;    /* the one variance of a noise that lies over the rest of the model */
    bool derived;     /* follows from the others, so it has no start and cannot be held */
} block_description;

typedef struct {
    emfit_model_info info;
    const char *options;       /* beyond those of every model, as "a|b" */
    const char *shape_options; /* those that a stored result needs to be understood */
    const char *algorithms;    /* beyond "auto|em" */
    const char *block_names;   /* every name that a block can have */
    const char *predictions;   /* of "label|responsibility|log_density|fitted" */
    bool weighted;             /* it takes sample weights */
    bool serial;               /* each row depends on the last */
    bool takes_complex;        /* as `values` */
    bool has_own_truth;        /* supply_truth needs no option `truth` */
    bool is_slow_by_em;        /* so a study compares with plain EM only if `reach` is set */
    bool scans_for_components; /* over a grid, so that plain BIC would find some in noise */
    const char *why_no_choice; /* why no criterion can choose its `k`, or NULL */
    const char *rate_outputs;  /* of emfit_rate, or NULL */
    /* Beyond the weights; unused ones have no name. Those that can have a value for each row of
     * each problem come first, MAX_ROW_INPUTS at most. */
    emfit_input_info inputs[MAX_MODEL_INPUTS];

    /* Fills `blocks` and returns their number. */
    int (*describe_blocks)(model_shape shape, block_description *blocks);
    /* Where a block's element lies in the parameter vector. Several may share a place. */
    int (*locate)(model_shape shape, int block, block_index index);
    model_sizes (*measure)(model_shape shape, const fit_settings *settings);
    /* Sets the scaling, and the numbers of starts if they are still 0. */
    void (*complete_settings)(model_shape shape, fit_settings *settings);
    /* Readies a parameter vector for simulate.h, in place. Its probabilities are already checked.
     * Returns what else is wrong with it, or NULL. */
    const char *(*prepare_truth)(model_shape shape, double *parameters);

    /* These two may be NULL. The first returns why the shape or settings cannot be fitted, or NULL.
     * The second lists the model's options that the shape has no use for. */
    const char *(*object)(model_shape shape, const fit_settings *settings);
    const char *(*unused_options)(model_shape shape);

    /* The rest are for a model with arrays of its own, and may be NULL. */

    /* Completes setup->shape from the options and from the shapes of the inputs, which it checks.
     * Here `features` counts the caller's columns, and the components are not yet known. When
     * drawing, it may set `features` and `is_complex` too. */
    emfit_error (*find_shape)(model_setup *setup);
    /* Before each fit: reads the inputs, shares what the kernels need, and plans the panel. */
    emfit_error (*prepare)(model_setup *setup);
    /* The same before data are drawn from setup->truth. */
    emfit_error (*prepare_draws)(model_setup *setup);
    /* The same for a bootstrap, which has predicted the means and needs only their noise. */
    emfit_error (*prepare_noise)(model_setup *setup);
    /* Why no data can be drawn like those that are bound, or NULL. */
    const char *(*why_no_draws)(const model_setup *setup);
    /* Fills a block that the option `truth` leaves out, row-major, or refuses. */
    emfit_error (*supply_truth)(model_setup *setup, int block, double *values);
    /* The Cramer-Rao bound at setup->truth, for each place in the parameter vector that is not
     * `held` (which may be NULL). The variances come filled with NaN, which means none. */
    emfit_error (*bound_variances)(model_setup *setup, const unsigned char *held,
                                   double *variances);
    /* A dense array for one of the `rate_outputs`. The setup has no shape yet. */
    emfit_error (*describe_rate_output)(model_setup *setup, const char *name, emfit_array *array);
    /* Values of the block that differ by this much are the same parameter; 0 if none are. */
    double (*period)(model_shape shape, int64_t rows, int block);
} model_description;

#endif
