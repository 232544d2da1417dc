/* The information is R'R, so a standard error is the length of a row of the inverse of R. The host
 * has found them for a shared design. */
#ifndef EMFIT_LINEAR_ERRORS_H
#define EMFIT_LINEAR_ERRORS_H

#include "kernels/engine/model.h"
#include "kernels/models/linear/arrays.h"

/* Solves R'x = e for the unit vector at that position, and returns |x|^2. */
TEAM_INLINE double inverse_row_square(const fit_slot *slot, int position) {
    double *x = LINEAR_WORK(slot, residual), square = 0;
    clear_vector(x, stride_of(slot));
    TEAM_ROLLED
    for (int i = position; i < rules_of(slot)->free; i++) {
        const double *column =
            LINEAR_WORK(slot, factor) + shared_indices(slot, LINEAR_ORDER)[i] * stride_of(slot);
        team_sync();
        const double entry = ((i == position) - dot_product(column, x, i)) / column[i];
        team_sync();
        if (team_leads())
            x[i] = entry;
        square += entry * entry;
    }
    team_sync();
    return square;
}

TEAM_FUNCTION int model_errors(const fit_slot *slot, UNUSED const fit_state *state,
                               double *errors) {
    const bool is_own = has_own_design(slot->shape);
    if (header_of(slot)->dependence)
        return EMFIT_SE_SINGULAR;
    TEAM_ROLLED
    for (int i = 0; i < rules_of(slot)->free; i++) {
        const double length =
            is_own ? sqrt(inverse_row_square(slot, i)) : shared_numbers(slot, LINEAR_ERRORS)[i];
        if (team_leads())
            errors[shared_indices(slot, LINEAR_ORDER)[i]] = length / *SLOT_ARRAY(slot, scale);
    }
    team_sync();
    return EMFIT_SE_OK;
}

/* The noise is known. */
TEAM_INLINE double model_noise_shortfall(UNUSED const fit_slot *slot,
                                         UNUSED const fit_state *state) {
    return 1;
}

#endif
