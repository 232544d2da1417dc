/* Where a hidden Markov model keeps things, for the host and the kernels. */
#ifndef EMFIT_HMM_LAYOUT_H
#define EMFIT_HMM_LAYOUT_H

#include "kernels/mixtures/gaussian/layout.h"
#include "kernels/mixtures/poisson/layout.h"

/* The family's parts follow as blocks, without the weights unless the emission is a mixture. */
enum { HMM_INITIAL, HMM_TRANSITION, HMM_FIRST_PART };

/* What each run of rows keeps in its slice's memory: these vectors, then a matrix of the chain's
 * size. */
enum { RUN_ENTERING, RUN_LEAVING, RUN_FORWARD, RUN_BACKWARD, RUN_SPARE, RUN_MATRIX };

/* Up to this many, the CPU has sweeps for each number of states. */
enum { FEW_STATES = 4 };

SHARED_FUNCTION int hmm_hidden_parts(model_shape shape) {
    return shape.emission == EMISSION_GMM ? 0 : 1;
}

SHARED_FUNCTION int hmm_part_of(model_shape shape, int block) {
    return block - HMM_FIRST_PART + hmm_hidden_parts(shape);
}

/* The chain is the transition matrix, with the initial probabilities as one more row. */
SHARED_FUNCTION int hmm_chain_size(int states) {
    return (states + 1) * states;
}

/* In the parameter vector it follows the family. */
SHARED_FUNCTION int hmm_chain_at(model_shape shape) {
    const gaussian_sizes sizes = gaussian_sizes_of(shape);
    if (shape.emission == EMISSION_POISSON)
        return poisson_rate_at(shape, shape.components);
    return gaussian_spread_at(&sizes, 0) + sizes.spreads * sizes.spread_size;
}

SHARED_FUNCTION int hmm_locate(model_shape shape, int block, block_index index) {
    const int states = count_groups(shape);
    if (block == HMM_INITIAL)
        return hmm_chain_at(shape) + states * states + index.i;
    if (block == HMM_TRANSITION)
        return hmm_chain_at(shape) + index.i * states + index.j;
    return shape.emission == EMISSION_POISSON
               ? poisson_locate(shape, hmm_part_of(shape, block), index)
               : gaussian_locate(shape, hmm_part_of(shape, block), index);
}

/* A tile's own columns: how each row links to the last, the forward vector's scaling at each
 * row and its value before it, the states' densities, and their components' if a state has several.
 */
enum { HMM_LINK, HMM_SCALE, HMM_BEFORE };

enum { LINK_BEGINS = -1, LINK_PADDING, LINK_GOES_ON };

SHARED_FUNCTION int hmm_data_columns(model_shape shape) {
    return HMM_BEFORE + 2 * count_groups(shape) + (shape.group > 1 ? shape.components : 0);
}

#endif
