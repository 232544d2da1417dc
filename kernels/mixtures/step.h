/* The part of a family's parameters that one pass updates, and what all families do alike. */
#ifndef EMFIT_MIXTURES_STEP_H
#define EMFIT_MIXTURES_STEP_H

#include "kernels/algorithms/partition/partition.h"
#include "kernels/algorithms/squarem.h"
#include "kernels/engine/model.h"
#include "kernels/mixtures/parts.h"

typedef struct {
    int first, end; /* components */
    bool weights, locations, spreads;
    bool noisy, starting;
    bool sets_held; /* the first start gives held parameters their values */
} component_step;

TEAM_INLINE component_step em_step(const fit_slot *slot) {
    const component_step step = {0, slot->shape.components, true, true, true, false, false, false};
    return step;
}

/* From the groups of a partition. `given` has a bit for each part that the caller gave. */
TEAM_INLINE component_step starting_step(const fit_slot *slot, const fit_state *state, int given) {
    component_step step = em_step(slot);
    step.weights = !(given & 1 << PART_WEIGHT);
    step.locations = !(given & 1 << PART_LOCATION);
    step.spreads = !(given & 1 << PART_SPREAD);
    step.starting = true;
    step.sets_held = state->run.outcome.start == 0;
    return step;
}

/* NEM updates the weights and locations from clean data, and then the spreads from noisy data. */
TEAM_INLINE component_step nem_step(const fit_slot *slot, bool noisy) {
    component_step step = em_step(slot);
    step.noisy = step.spreads = noisy;
    step.weights = step.locations = !noisy;
    return step;
}

TEAM_INLINE bool step_may_set(const fit_slot *slot, const component_step *step, int parameter) {
    return step->sets_held || !is_held(slot->job, parameter);
}

TEAM_INLINE bool has_prior(const fit_slot *slot) {
    return __builtin_expect(slot->job->settings.prior.is_used, false);
}

/* A start gives each group one more point. */
TEAM_INLINE double prior_count(const component_step *step) {
    return step->starting ? 1 : 0;
}

/* Sets `length` probabilities of `trial`, from `first` on, in proportion to counts that lie
 * `stride` apart. The free ones share what the held ones leave, and stay as they are if they have
 * no count. */
TEAM_INLINE void maximise_shares(const fit_slot *slot, const component_step *step, int first,
                                 int length, const double *counts, int stride) {
    double *shares = SLOT_ARRAY(slot, trial) + first, held = 0, free_count = 0;
    TEAM_FOR (i, length) {
        if (step_may_set(slot, step, first + i))
            free_count += counts[i * stride] + prior_count(step);
        else
            held += shares[i];
    }
    free_count = team_sum(free_count);
    const double left = slot->job->held ? max_double(1 - team_sum(held), 0) : 1;
    TEAM_FOR (i, free_count > 0 ? length : 0) {
        if (step_may_set(slot, step, first + i))
            shares[i] = left * ((counts[i * stride] + prior_count(step)) / free_count);
    }
    team_sync();
}

TEAM_INLINE void maximise_weights(const fit_slot *slot, const component_step *step,
                                  const double *counts, int stride) {
    const int size = slot->shape.mixture_size;
    if (slot->job->settings.equal_weights) {
        TEAM_FOR (k, slot->shape.components)
            SLOT_ARRAY(slot, trial)[k] = 1.0 / size;
        team_sync();
        return;
    }
    for (int first = 0; first < slot->shape.components; first += size)
        maximise_shares(slot, step, first, size, counts + first * stride, stride);
}

/* A leap magnifies the rounding in the weights' sum, which would pass for a gain. And a given start
 * may have weights that should be equal. */
TEAM_INLINE void mend_weights(const fit_slot *slot, const run_state *run) {
    const component_step step = em_step(slot);
    if (is_leaping(run) || slot->job->settings.equal_weights)
        maximise_weights(slot, &step, SLOT_ARRAY(slot, trial), 1);
}

/* Groups need points, unless the caller or a prior has placed every component. */
TEAM_INLINE fit_fault check_enough_points(const fit_slot *slot, const fit_state *state) {
    const fit_job *job = slot->job;
    const bool placed = job->given_blocks == job->start_blocks &&
                        (job->holds_by_name || job->settings.max_iterations == 0);
    const bool too_few =
        state->observations < slot->shape.components && !placed && !has_prior(slot);
    return too_few ? fault_of(EMFIT_REASON_TOO_FEW, -1) : 0;
}

/* In every family the locations follow the weights. */
TEAM_INLINE const double *locations_in(const fit_slot *slot, const double *parameters) {
    return parameters + slot->shape.components;
}

TEAM_INLINE void begin_component_start(const fit_slot *slot, fit_state *state, int given) {
    partition_begin(slot, &state->partition, method_for_start(state->run.outcome.start),
                    given & 1 << PART_LOCATION ? locations_in(slot, SLOT_ARRAY(slot, trial))
                                               : (const double *)0);
}

#endif
