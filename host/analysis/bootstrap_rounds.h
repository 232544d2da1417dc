/* Draws the originals' replicates, a round at a time, in the memory of the device that fits them.
 * Each original's come in order, so what is made of them does not depend on the rounds. */
#ifndef EMFIT_ANALYSIS_BOOTSTRAP_ROUNDS_H
#define EMFIT_ANALYSIS_BOOTSTRAP_ROUNDS_H

#include "host/analysis/bootstrap_originals.h"

typedef struct {
    original_set *set;
    /* For each original: its replicates so far, and how many the next round should bring them to.
     */
    int *drawn, *wanted;
    int first_open; /* none before it wants more */

    int64_t most_replicates, most_rows; /* in a round */
    replicate_place *places;
    int64_t *offsets;
    row_batch batch; /* the present round */

    simulation_job job;
    bool on_gpu;
    void *device_memory;
    double device_limit; /* the context's option, from which that memory is taken for a time */
    double progress_from, progress_to;
} replicate_rounds;

/* A replicate's results take `result_size` doubles. The rounds cover the call's present span of
 * progress. End them whatever the outcome. */
emfit_error emfit_rounds_begin(replicate_rounds *rounds, original_set *set, size_t result_size);
void emfit_rounds_end(replicate_rounds *rounds);

/* Places the next round's replicates. False if none is wanted. */
bool emfit_round_plan(replicate_rounds *rounds);
emfit_error emfit_round_draw(const replicate_rounds *rounds);
/* Fits the round with the worker, as it is bound. */
emfit_error emfit_round_fit(const replicate_rounds *rounds);

#endif
