/* What the engine asks of a model. An entry file includes one model's model.h, which defines these,
 * and then the engine. A model works in the slot's units: the data are centred and scaled. */
#ifndef EMFIT_ENGINE_MODEL_H
#define EMFIT_ENGINE_MODEL_H

#include "kernels/engine/load.h"
#include "kernels/engine/panel.h"
#include "kernels/engine/prediction.h"
#include "kernels/engine/score.h"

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
    return run->kind != RUN_TO_POLISH && run->outcome.start == 0 && run->updates == 0 &&
           run->substep == 0;
}

/* A parameter near 0 that each update multiplies can gain next to nothing for a long time, and then
 * much. This says whether the update of `current` has raised one that is far below `usual`. */
TEAM_INLINE bool any_grows(const fit_slot *slot, int first, int end, double usual) {
    const double least_growth = 1.02, near_zero = 1e-3 * usual;
    const double *from = SLOT_ARRAY(slot, current) + first, *to = SLOT_ARRAY(slot, trial) + first;
    bool grows = false;
    TEAM_FOR (i, end - first)
        grows |= (to[i] > least_growth * from[i]) & (from[i] > 0) & (from[i] < near_zero);
    return team_any(grows);
}

#if MODEL_KEEPS_TABLES
/* An idle slot is about to take a problem. Its memory may hold anything. */
TEAM_FUNCTION void model_open_slot(const fit_slot *slot);
#endif

/* Loading. Each tile is in place when model_load_tile sees it; it may check the values, fill the
 * model's own columns and add to `totals`. model_admit finds the totals in the slot's statistics,
 * and sets the state's loglik_offset. */
TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, double *totals);
TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state);

/* Starting. `trial` holds the blocks that the caller gave, and passes through model_tile follow
 * until model_start_advance has filled the rest and returns true. None of this happens when the
 * caller gave every block. */
TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state);
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state);
/* Whether this fault, from preparing the first start, lies in a block that the caller gave. */
TEAM_INLINE bool model_blames_given(const fit_job *job, fit_fault fault);

/* Iterating. An update has one or more substeps, each of which prepares `trial`, passes over the
 * tiles and changes `trial`. The first also gives the objective, after which model_remember keeps
 * what model_soundness will need of the statistics. A fault from preparing a leap of SQUAREM
 * only rejects the leap. */
TEAM_INLINE int model_substeps(const fit_job *job, const run_state *run);
TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run);
TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals);
#if MODEL_IS_SERIAL
/* A serial model iterates on whole slices in place of tiles. Before an update's first pass it gets
 * one more, in STAGE_TRANSFER, after which model_join tells each slice what it needs of the others.
 * An objective of minus infinity means that the parameters rule the data out. */
TEAM_FUNCTION void model_join(const fit_slot *slot, const fit_state *state);
TEAM_FUNCTION void model_slice(const fit_slot *slot, const fit_state *state,
                               const data_slice *slice, double *totals);
#endif
TEAM_FUNCTION double model_objective(const fit_slot *slot);
#if MODEL_KNOWS_GAIN
/* What the objective can still gain from the point just evaluated. */
TEAM_FUNCTION double model_gain_left(const fit_slot *slot, const run_state *run);
/* After an update, it may make up to `most` more of `trial` without a pass, while the gain left is
 * not within the tolerance. They must have the bits of updates made singly. Returns their number.
 */
TEAM_FUNCTION int model_hurry(const fit_slot *slot, const run_state *run, int most);
#endif
TEAM_FUNCTION void model_remember(const fit_slot *slot);
TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state);
#if MODEL_CAN_STALL
/* Whether any_grows holds for those parameters that the update multiplies. */
TEAM_INLINE bool model_is_growing(const fit_slot *slot);
#else
#define model_is_growing(slot) false
#endif
/* The largest change of a parameter, in the caller's units. */
TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to);

/* Predicting. A model calls report_row for each output that its description lists: in the pass that
 * evaluates the start, or afterwards from model_predict (prediction.h). */

/* Finishing. The sort key belongs to a group of components. */
TEAM_INLINE double model_loglik(const fit_slot *slot, const fit_state *state, double objective);
#if MODEL_IS_PENALISED
/* model_loglik keeps the penalty in, so that fits are compared by their objectives. */
TEAM_INLINE double model_penalty(const fit_slot *slot, const double *parameters);
#else
#define model_penalty(slot, parameters) 0
#endif
TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, const fit_state *state);
#if MODEL_HAS_DOUBTS
/* Whether `best`, which is sound, is worth another start. */
TEAM_FUNCTION bool model_doubts_best(const fit_slot *slot, const fit_state *state);
#else
#define model_doubts_best(slot, state) false
#endif
TEAM_INLINE double model_sort_key(const fit_slot *slot, const double *parameters, int k);
TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index);

#endif
