/* EM's pass for two components in one dimension, the commonest batch. It has so little arithmetic
 * that a trip through the scratch tile between stages would cost as much, so the stages before the
 * exponential share one loop and those after it another. */
#ifndef EMFIT_GAUSSIAN_PAIR_H
#define EMFIT_GAUSSIAN_PAIR_H

#include "kernels/math/responsibility.h"
#include "kernels/mixtures/gaussian/arrays.h"

/* The points must be unweighted. Returns false, having done nothing, for any other shape. */
TEAM_INLINE bool gaussian_short_pass(const fit_slot *slot, const data_tile *tile, double *totals) {
    enum { PAIR = 2 };
    if (slot->shape.features != 1 || slot->shape.components != PAIR)
        return false;
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    real mean[PAIR], whitener[PAIR], offset[PAIR];
    UNROLLED_FOR (k, PAIR) {
        mean[k] = arrays.means[k];
        whitener[k] = *whitener_of(&arrays, k);
        offset[k] = (real)arrays.log_scale[k];
    }
    lanes values[PAIR], loglik = lanes_of(0), product = lanes_of(1), moments[PAIR][3] = {{loglik}};
    const component_row row = {values, 1, PAIR};
    LANES_FOR (i, tile->count) {
        UNROLLED_FOR (k, PAIR) {
            const lanes white = whitener[k] * (lanes_load(tile->x + i) - mean[k]);
            values[k] = offset[k] - white * white;
        }
        loglik += lanes_load(tile->weight + i) * factor_out_largest(row);
        UNROLLED_FOR (k, PAIR)
            lanes_store(scratch_column(slot, k) + i, values[k]);
    }
    exponentiate_ratios(slot->scratch, tile->count, PAIR);
    LANES_FOR (i, tile->count) {
        UNROLLED_FOR (k, PAIR)
            values[k] = lanes_load(scratch_column(slot, k) + i);
        product *= share_out(row, lanes_load(tile->weight + i));
        UNROLLED_FOR (k, PAIR) {
            const lanes deviation = lanes_load(tile->x + i) - mean[k],
                        weighted = values[k] * deviation;
            moments[k][0] += values[k];
            moments[k][1] += weighted;
            moments[k][2] += weighted * deviation;
        }
    }
    UNROLLED_FOR (k, PAIR)
        team_add_each(totals + gaussian_moments_at(&arrays.sizes, k), moments[k], 3);
    team_add(totals, loglik + lanes_log(product));
    return true;
}

#endif
