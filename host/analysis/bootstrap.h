/* The bootstrap of each problem of a chunk, after its model has been chosen and fitted: intervals,
 * and the likelihood-ratio test of K against K + 1. */
#ifndef EMFIT_ANALYSIS_BOOTSTRAP_H
#define EMFIT_ANALYSIS_BOOTSTRAP_H

#include "host/analysis/bootstrap_originals.h"

typedef struct {
    chunked_call *call;
    bool gives_intervals, tests;
    /* A block's limits are NULL unless they are bound. */
    gathered_output *limits[2][MAX_BLOCKS], *valid_replicates;
    gathered_output *statistic, *p_value, *q_value, *test_replicates, *reason;
    double *p_values; /* of the whole batch, if q_value is bound */
} bootstrap_run;

/* Checks the options and gathers the outputs. Free the run whatever the outcome. */
emfit_error emfit_bootstrap_begin(bootstrap_run *run, chunked_call *call);
void emfit_bootstrap_free(bootstrap_run *run);

/* For the call's present chunk, over the span of progress that the call holds. The choice must keep
 * its parameters. A problem that a cancellation leaves unfinished gets that status. */
emfit_error emfit_bootstrap_chunk(bootstrap_run *run, const model_choice *choice);
/* After the last chunk is delivered: writes the q-values. */
emfit_error emfit_bootstrap_finish(const bootstrap_run *run);

/* Between the bootstrap's files. Each fills the outputs of the set's problems as it ends them. */
emfit_error emfit_bootstrap_intervals(const bootstrap_run *run, original_set *set);
emfit_error emfit_bootstrap_test(const bootstrap_run *run, original_set *set);
/* The replicates that it takes to have one in each tail. */
int emfit_fewest_replicates(double level);

#endif
