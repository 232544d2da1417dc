/* One batch of a point's results, and the numbers that are kept of them. */
#ifndef EMFIT_ANALYSIS_REPLICATES_H
#define EMFIT_ANALYSIS_REPLICATES_H

#include "host/analysis/study.h"

/* Outputs of a fit with one number per replicate. From RESULT_REACH on they cost further runs. */
enum {
    RESULT_STATUS,
    RESULT_ITERATIONS,
    RESULT_LOGLIK,
    RESULT_NOISE_MISSES,
    RESULT_REACH,
    RESULT_DISTANCE,
    RESULT_MAXIMUM,
    RESULT_COUNT
};

/* Outputs with an array for each block. */
enum { FAMILY_ESTIMATE, FAMILY_LOW, FAMILY_HIGH, FAMILY_ERROR, FAMILIES };

static inline int emfit_count_families(const study_point *point) {
    return point->intervals == INTERVALS_NONE   ? FAMILY_LOW
           : point->intervals == INTERVALS_WALD ? FAMILIES
                                                : FAMILY_ERROR;
}

typedef struct {
    problem_range range;
    double *own[RESULT_COUNT], *plain_em[RESULT_COUNT];
    double *blocks[FAMILIES][MAX_BLOCKS];
    double *chosen_k; /* in their place, at a point that chooses a model */
    double seconds;
} batch_results;

/* Writes the point's among the numbers of the batch's replicates. The worker must still have the
 * point's options. */
emfit_error emfit_reduce_results(const study_state *study, const study_point *point,
                                 const batch_results *results, double *numbers);

#endif
