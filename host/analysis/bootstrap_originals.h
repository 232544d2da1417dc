/* The problems from which replicates are drawn: some of a chunk's, which have one winning model.
 * They are copied to the host as doubles, in the rows that kernels/simulation.h describes. */
#ifndef EMFIT_ANALYSIS_BOOTSTRAP_ORIGINALS_H
#define EMFIT_ANALYSIS_BOOTSTRAP_ORIGINALS_H

#include "host/analysis/selection.h"

typedef struct {
    const model_choice *choice;
    chunked_call *call;
    const batch_array *inputs; /* the chunk's, by role, where the host can read them */
    candidate_model candidate;
    int digits; /* of their numbers of observations */
    bool resamples;
    int count;
    const int64_t *members; /* their indices in the chunk */

    /* The rest is emfit_originals_gather's. The setup's scratch is the memory of it all. */
    model_setup setup;
    int width, truth_size;
    original_problem *problems; /* one that cannot have replicates has no drawn rows */
    int64_t *offsets;
    double *rows, *totals, *means, *truths;
    /* Dense, one problem after another. A block that the replicates find for themselves has no
     * starts. */
    double *fits[MAX_BLOCKS], *starts[MAX_BLOCKS];
    int block_sizes[MAX_BLOCKS];
    /* The block that is the noise's variance, or -1, and what each problem draws with for it. */
    int noise_block;
    double *drawn_noise;
    /* A fit's bits depend on its index, so a call of the worker takes only one's replicates. */
    bool is_fitted_apart;
} original_set;

/* Problems in rows of the originals' width. */
typedef struct {
    double *rows;
    int memory; /* an emfit_memory */
    const int64_t *offsets;
    int64_t count;
    bool is_weighted;
} row_batch;

/* The most doubles that an original takes for each of its rows. */
size_t emfit_original_row_size(const chunked_call *call);
/* The most device memory that the chunk's problem of that index takes as an original. */
size_t emfit_original_bytes(const chunked_call *call, int64_t member);
/* End the set's setup whatever the outcome. */
emfit_error emfit_originals_gather(original_set *set);
/* NULL when memory runs out. It lasts as long as the set. */
void *emfit_originals_scratch(original_set *set, size_t count, size_t size);

/* The originals from `first` on that one call of the worker may take. */
row_batch emfit_originals_from(const original_set *set, int first);
/* Makes the worker the set's model, with that `k`, for those problems and with no outputs. */
emfit_error emfit_bind_rows(const original_set *set, int k, const row_batch *batch);
/* Gives the worker dense doubles for an output, or for the start of a block. */
emfit_error emfit_bind_result(emfit_plan *worker, const char *name, double *values);
emfit_error emfit_bind_starts(emfit_plan *worker, int block, double *values);

#endif
