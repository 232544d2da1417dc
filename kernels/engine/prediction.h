/* A prediction evaluates a given start, and on the way the model reports on each row. */
#ifndef EMFIT_ENGINE_PREDICTION_H
#define EMFIT_ENGINE_PREDICTION_H

#include "kernels/engine/slot.h"

#if MODEL_PREDICTS_LAST
/* Reports what the passes did not, once the start in `trial` has been evaluated. One team has the
 * whole problem, and it has a scratch tile only if the problem is not sliced. */
TEAM_FUNCTION void model_predict(const fit_slot *slot, const fit_state *state);
#endif

/* The host asks only the float64 kernels. */
TEAM_INLINE bool is_predicting(const fit_slot *slot) {
    return sizeof(real) == sizeof(double) && slot->job->settings.predicts;
}

/* Writes one value of ARRAY_LABEL or another such output, if it is bound, in the caller's units.
 * A complex column counts as two, as a feature does. */
TEAM_INLINE void report_row(const fit_slot *slot, const fit_state *state, int array, int row,
                            int column, double value) {
    array_view view = slot->job->arrays[array];
    if (MODEL_TAKES_COMPLEX && is_complex_type(view.type)) {
        view = view_of_part(view, column % 2);
        column /= 2;
    }
    if (view.data)
        view_write(&view,
                   state->problem * view.stride[0] + (state->first_row + row) * view.stride[1] +
                       column * view.stride[2],
                   value);
}

/* For a problem that could not be evaluated. */
TEAM_FUNCTION void report_no_rows(const fit_slot *slot, const fit_state *state) {
    TEAM_ROLLED
    for (int array = ARRAY_LABEL; array <= ARRAY_FITTED; array++) {
        const int columns = count_row_columns(slot->shape, array);
        TEAM_FOR (row, slot->job->arrays[array].data ? state->rows : 0) {
            TEAM_ROLLED
            for (int column = 0; column < columns; column++)
                report_row(slot, state, array, row, column, array == ARRAY_LABEL ? -1 : NAN);
        }
    }
}

#endif
