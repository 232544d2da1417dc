/* One model's kernels for one instruction set and precision. */
#ifndef EMFIT_CPU_KERNELS_H
#define EMFIT_CPU_KERNELS_H

#include "kernels/simulation.h"

/* Each does the engine's move of that name on a slot. `team` picks the scratch tile. Those
 * that the model has no use for are NULL. */
typedef struct {
    tile_format tiles;
    bool (*reside)(const fit_job *job, int slot, int team);
    void (*pass)(const fit_job *job, int slot, int slice, int team);
    void (*merge)(const fit_job *job, int slot);
    void (*advance)(const fit_job *job, int slot);
    void (*move)(const fit_job *job, int code, int slot);
} cpu_kernels;

/* Drawing data is the same code for every instruction set. */
void emfit_cpu_simulate_task(const simulation_job *job, int64_t task);

#endif
