/* Compiled once for each model, instruction set and precision. */
#include "kernels/cpu/kernels.h"
#include "kernels/team/cpu.h"

#include "kernels/models/chosen.h"

#include "kernels/engine/engine.h"

/* Specialising the whole fit by dimension, as the GPU does, gains nothing measurable here. */
static bool reside(const fit_job *job, int slot, int team) {
    return engine_reside(slot_at(job, slot, team), 0);
}

#if !MODEL_IS_WHOLE
static void pass(const fit_job *job, int slot, int slice, int team) {
    const fit_slot own = slot_at(job, slot, team);
    engine_pass(&own, slice);
}

static void merge(const fit_job *job, int slot) {
    const fit_slot own = slot_at(job, slot, 0);
    engine_merge(&own, 0, job->layout.statistic_count);
}

static void advance(const fit_job *job, int slot) {
    const fit_slot own = slot_at(job, slot, 0);
    engine_advance(&own);
}

#endif

const cpu_kernels EMFIT_KERNELS = {
    .tiles = {TILE_POINTS, TILE_STRIDE, sizeof(real), PANEL_GROUP, !MODEL_IS_WHOLE},
    .reside = reside,
#if !MODEL_IS_WHOLE
    .pass = pass,
    .merge = merge,
    .advance = advance,
#endif
#if MODEL_HAS_PANELS
    .move = model_move,
#endif
};
