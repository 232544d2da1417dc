/* What the engine asks of a model for standard errors, which it gives in one of two ways.
 *
 * With MODEL_HAS_SCORE it gives the gradient of its objective, and directions in which to
 * difference that. A direction should be about as long as the change that one observation could
 * detect, and nearly orthogonal to the others in complete data. Then one step suits them all, and
 * the information keeps its digits whatever the units and correlations. */
#ifndef EMFIT_ENGINE_SCORE_H
#define EMFIT_ENGINE_SCORE_H

#include "kernels/engine/slot.h"

enum {
    DIRECTION_NONE,
    DIRECTION_FREE,
    DIRECTION_BOUNDED, /* going back by its whole length takes its parameter to 0 */
    DIRECTION_AT_BOUND
};

/* Each parameter has a place for a direction. */
typedef struct {
    int size;
    double *kind;
    double *worth; /* roughly, the information of complete data along it */
    double *slope; /* of the objective along it, at the fit */
    double *score, *score_ahead;
    double *directions; /* a row each */
    double *matrix;     /* the information among the directions, packed */
} information_arrays;

TEAM_INLINE information_arrays information_of(const fit_slot *slot) {
    const int size = slot->job->layout.parameter_count;
    double *first = SLOT_ARRAY(slot, information);
    const information_arrays arrays = {size,
                                       first,
                                       first + size,
                                       first + 2 * size,
                                       first + 3 * size,
                                       first + 4 * size,
                                       first + 5 * size,
                                       first + (5 + size) * size};
    return arrays;
}

/* Returns the parameter's direction, all zeros, for one thread to fill. */
TEAM_INLINE double *add_direction(const fit_slot *slot, int parameter, int kind, double worth) {
    const information_arrays information = information_of(slot);
    information.kind[parameter] = kind;
    information.worth[parameter] = worth;
    return information.directions + parameter * information.size;
}

#if MODEL_HAS_SCORE
/* Both follow a pass at `trial`, and may spoil what model_prepare made. The first adds a direction
 * for each free parameter. The second comes after it, and may spoil the statistics too. */
TEAM_FUNCTION void model_directions(const fit_slot *slot);
TEAM_FUNCTION void model_score(const fit_slot *slot, double *score);
#endif

#if MODEL_KNOWS_ERRORS
/* Fills in the standard errors of `best`, with NaN for one that has none. Returns EMFIT_SE_OK, or
 * why there are none at all. */
TEAM_FUNCTION int model_errors(const fit_slot *slot, const fit_state *state, double *errors);
/* The true noise variance over the fitted one, on average. A positive block is that variance. */
TEAM_INLINE double model_noise_shortfall(const fit_slot *slot, const fit_state *state);
#else
#define model_noise_shortfall(slot, state) 1.0
#endif

#endif
