/* What the engine asks of a model. An entry file includes one model's model.h, which defines these,
 * and then the engine. A model works in the slot's units: the data are centred and scaled. */
#ifndef EMFIT_ENGINE_MODEL_H
#define EMFIT_ENGINE_MODEL_H

#include "kernels/engine/slot.h"

/* The caller's value is shift + scale * parameters[index]. */
typedef struct {
    int index;
    bool repeats; /* an earlier element of the block has the same index */
    double shift, scale;
} parameter_place;

/* The caller's start serves for the first start only. */
TEAM_INLINE int blocks_given_to(const fit_job *job, const fit_state *state) {
    return state->run.outcome.start == 0 ? job->given_blocks : 0;
}

TEAM_INLINE bool is_at_first_start(const run_state *run) {
    return run->outcome.start == 0 && run->updates == 0 && run->substep == 0;
}

/* After the survey. The offset turns an objective into a log-likelihood in the caller's units. */
TEAM_FUNCTION fit_fault model_check_data(const fit_slot *slot, const fit_state *state);
TEAM_FUNCTION double model_loglik_offset(const fit_slot *slot, const fit_state *state);

/* Starting. `trial` holds the blocks that the caller gave, and passes follow until
 * model_start_advance has filled the rest and returns true. */
TEAM_FUNCTION bool model_accept_given(const fit_slot *slot);
TEAM_INLINE bool model_blames_given(const fit_job *job);
TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state);
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state);

/* Iterating. An update has one or more substeps, each of which prepares `trial`, passes over the
 * tiles and changes `trial`. The first also gives the objective, after which model_remember keeps
 * what model_soundness will need of the statistics. */
TEAM_INLINE int model_substeps(const fit_job *job, const run_state *run);
TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run);
TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals);
TEAM_FUNCTION double model_objective(const fit_slot *slot);
TEAM_FUNCTION void model_remember(const fit_slot *slot);
TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state);
/* From `current` to `trial`, in the caller's units. */
TEAM_FUNCTION double model_step_size(const fit_slot *slot);

/* Finishing. */
TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state);
TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k);
TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index);

#endif
