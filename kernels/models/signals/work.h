/* What the signals model keeps in a slot, beside its scene. */
#ifndef EMFIT_SIGNALS_WORK_H
#define EMFIT_SIGNALS_WORK_H

#include <assert.h>

#include "kernels/engine/model.h"
#include "kernels/models/signals/grid.h"

typedef struct {
    /* A GPU that worked these out for itself would keep them in registers, and run short. */
    signals_layout layout;
    w_range range;
    scene_measures measures;
    double energy, objective; /* of the residual at the start of the cycle */
    double last_fall;         /* of that energy, in the cycle before */
    double travelled;         /* see note_motion */
    int prepared_rows;        /* that the tables are for; 0 if there are none */
    int start_has_scanned;    /* and its plan for the next scan holds for the first cycle */
    int holds_amplitudes;
    int is_cornered; /* Newton's steps have led to sources that are linearly dependent */
} signals_work;

static_assert(sizeof(signals_work) <= SIGNALS_NUMBERS * sizeof(double), "the slot must hold it");

TEAM_INLINE signals_work *signals_work_of(const fit_slot *slot) {
    return (signals_work *)SLOT_ARRAY(slot, model);
}

#define WORK_ARRAY(slot, name) (SLOT_ARRAY(slot, model) + signals_work_of(slot)->layout.name)

TEAM_INLINE signal_scene scene_of(const fit_slot *slot, const fit_state *state) {
    const signal_scene scene = {slot->shape, row_memory(slot, state->rows), state->rows};
    return scene;
}

TEAM_INLINE search_grid grid_of(const fit_slot *slot, const signal_scene *scene) {
    const w_range *range = &signals_work_of(slot)->range;
    const fourier_plan plan = scene_fourier(scene);
    const search_grid grid = {slot->shape.form == SIGNALS_GIVEN_ARRAY
                                  ? WORK_ARRAY(slot, power)
                                  : plan.memory + fourier_reals(plan.size),
                              range->points, range};
    return grid;
}

/* A complex value is two. */
TEAM_INLINE double count_numbers(const fit_slot *slot, const fit_state *state) {
    return (double)state->rows * slot->shape.features;
}

/* Of one real number. Rounding a frequency leaves about this much of data that have no noise, and
 * without a floor their likelihood would have no top. */
TEAM_INLINE double least_variance(int rows) {
    const double rounding = 8 * DBL_EPSILON * rows;
    return rounding * rounding;
}

#endif
