/* Compiled once for each model, instruction set and precision. */
#include "kernels/cpu/kernels.h"
#include "kernels/team/cpu.h"

#include "kernels/models/chosen.h"

#include "kernels/engine/engine.h"

static bool reside_in_1d(fit_slot slot) {
    return engine_reside(slot, 1);
}

static bool reside_in_2d(fit_slot slot) {
    return engine_reside(slot, 2);
}

static bool reside(const fit_job *job, int slot, int team) {
    const fit_slot own = slot_at(job, slot, team);
    if (job->shape.features == 1)
        return reside_in_1d(own);
    return job->shape.features == 2 ? reside_in_2d(own) : engine_reside(own, 0);
}

static void pass(const fit_job *job, int slot, int slice, int team) {
    const fit_slot own = slot_at(job, slot, team);
    engine_pass(&own, slice);
}

static void merge(const fit_job *job, int slot, int first, int end) {
    const fit_slot own = slot_at(job, slot, 0);
    engine_merge(&own, first, end);
}

static void advance(const fit_job *job, int slot) {
    const fit_slot own = slot_at(job, slot, 0);
    engine_advance(&own);
}

const cpu_kernels EMFIT_KERNELS = {
    {TILE_POINTS, TILE_STRIDE, sizeof(real)}, reside, pass, merge, advance};
