/* One model's kernels for one instruction set and precision. */
#ifndef EMFIT_CPU_KERNELS_H
#define EMFIT_CPU_KERNELS_H

#include "kernels/job.h"

/* Each does the engine's move of that name on a slot. `team` picks the scratch tile. */
typedef struct {
    tile_format tiles;
    bool (*reside)(const fit_job *job, int slot, int team);
    void (*pass)(const fit_job *job, int slot, int slice, int team);
    void (*merge)(const fit_job *job, int slot, int first, int end);
    void (*advance)(const fit_job *job, int slot);
} cpu_kernels;

#endif
