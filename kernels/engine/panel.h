/* What the engine asks of a model that defines MODEL_HAS_PANELS, and what its moves may use. */
#ifndef EMFIT_ENGINE_PANEL_H
#define EMFIT_ENGINE_PANEL_H

#include "kernels/engine/slot.h"

#if MODEL_HAS_PANELS
/* Whether the panel's step takes the place of a pass in this stage: STAGE_START or STAGE_ITERATE.
 * The engine then leaves the statistics alone. */
TEAM_INLINE bool model_waits(const fit_job *job, int stage);
/* Works on that slot, or on the PANEL_GROUP slots from it on. Any of them may be idle. */
TEAM_FUNCTION void model_move(const fit_job *job, int code, int slot);
#endif

TEAM_INLINE bool is_in_panel(const fit_job *job) {
    return MODEL_HAS_PANELS && job->panel.width > 0;
}

TEAM_INLINE bool waits_for_panel(UNUSED const fit_job *job, UNUSED int stage) {
#if MODEL_HAS_PANELS
    if (is_in_panel(job) && (stage == STAGE_START || stage == STAGE_ITERATE))
        return model_waits(job, stage);
#endif
    return MODEL_HAS_PANELS && stage == STAGE_PANEL_LOAD;
}

/* The memory of the group that begins at that slot: PANEL_GROUP times the plan's lane_doubles. It
 * starts with any contents. */
TEAM_INLINE double *lane_memory(const fit_job *job, int slot) {
    return job->panel.lane_memory + slot * job->panel.lane_doubles;
}

/* A slot takes only the problems whose index gives it as their place in a panel, since a BLAS may
 * round each place in its own way. */
TEAM_INLINE int64_t next_in_panel(const fit_slot *slot, const fit_state *state) {
    const fit_job *job = slot->job;
    int64_t problem =
        state->stage == STAGE_IDLE ? job->panel.first + slot->index : state->problem + job->slots;
    problem += problem < 0 ? job->slots : 0;
    return problem < job->panel.end ? problem : job->problems;
}

#endif
