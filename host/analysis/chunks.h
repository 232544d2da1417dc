/* A call that takes several fits for each problem. It goes through the caller's batch chunk by
 * chunk, fits with a worker plan, gathers the chunk's outputs on the host, and delivers them. */
#ifndef EMFIT_ANALYSIS_CHUNKS_H
#define EMFIT_ANALYSIS_CHUNKS_H

#include "host/core/plan.h"

typedef struct {
    char name[LONGEST_ARRAY_NAME + 1];
    int role, rank;
    /* The caller's array, with NULL data if it is not bound. The lengths hold either way. */
    batch_array target;
    int64_t size;   /* for one problem */
    double *values; /* the chunk's, dense */
    /* Whether it is what the chosen candidate gives; if so, what the last one gave, in its shape.
     */
    bool follows_choice;
    double *latest;
} gathered_output;

typedef struct {
    emfit_plan *plan, *worker;
    /* While the call lasts, the context has the one device that was chosen, and a callback that
     * turns a worker's progress into the call's. This is the context as the caller left it. */
    emfit_context callers_context;
    fit_batch batch; /* the caller's whole */
    int64_t *offsets;

    int output_count;
    gathered_output outputs[MOST_BINDINGS];
    double *memory;
    /* What a step needs beyond the outputs, which bounds a chunk too. */
    size_t bytes_per_problem, bytes_per_row;

    int64_t most_problems; /* in a chunk */
    problem_range chunk;
    int64_t *chunk_offsets;
    /* The worker's next call takes the call's progress from this many problems to that many. */
    double progress_from, progress_to;
} chunked_call;

/* Checks the plan. Pass the outcome, now or later, to emfit_call_end, which gives the call's. */
emfit_error emfit_call_begin(chunked_call *call, emfit_plan *plan, int64_t first_problem,
                             bool predicts);
emfit_error emfit_call_end(chunked_call *call, emfit_error error);
/* In its place, for a call that has turned out to need no worker. */
void emfit_call_close(chunked_call *call);

/* Adds an output, bound or not, unless it is there already. `output` may be NULL. */
emfit_error emfit_call_gather(chunked_call *call, const char *name, bool follows_choice,
                              gathered_output **output);
/* After the outputs are known: settles the device, and makes room for a chunk. */
emfit_error emfit_call_choose_device(chunked_call *call);
emfit_error emfit_call_reserve(chunked_call *call);

/* False after the last. */
bool emfit_call_next_chunk(chunked_call *call);
int64_t emfit_call_chunk_rows(const chunked_call *call);
/* Makes a plan of the same model that candidate, with the chunk's inputs and no outputs. */
emfit_error emfit_call_configure(const chunked_call *call, emfit_plan *worker,
                                 candidate_model candidate);
/* Fits or predicts with such a plan. Being cancelled is no error: the batch notes it, and this run
 * and every later one mark their problems as cancelled. */
emfit_error emfit_call_run(const chunked_call *call, emfit_plan *worker, bool predicts);
/* Writes dense values for those problems, if the caller has bound the output. */
emfit_error emfit_call_store(const chunked_call *call, const gathered_output *output,
                             const double *values, problem_range range);
/* Writes the chunk's part of every output that the caller has bound. */
emfit_error emfit_call_deliver(const chunked_call *call);

#endif
