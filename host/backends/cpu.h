/* The CPU back end. */
#ifndef EMFIT_BACKENDS_CPU_H
#define EMFIT_BACKENDS_CPU_H

#include "host/backends/slots.h"
#include "host/backends/threads.h"
#include "host/core/models.h"
#include "host/core/options.h"
#include "kernels/cpu/kernels.h"

typedef struct {
    const char *name, *description;
    const cpu_kernels *kernels[MODEL_COUNT][PRECISION_COUNT];
} instruction_set;

/* Those that this processor runs, best first; NULL past the last. */
const instruction_set *emfit_cpu_at(int index);

/* Kept from one fit to the next. */
typedef struct {
    char *memory;
    size_t bytes;
} cpu_workspace;

/* Runs every task of the job. */
void emfit_cpu_draw(const simulation_job *job, int threads);
/* The batch has the output array, as SIMULATED_ARRAY. */
void emfit_cpu_simulate(fit_batch *batch, const simulation_job *job);

emfit_error emfit_cpu_run(fit_batch *batch, int set, cpu_workspace *workspace);

/* Between the files of this back end. */
emfit_error emfit_cpu_reserve(emfit_context *context, cpu_workspace *workspace, size_t bytes);
emfit_error emfit_cpu_run_panels(fit_batch *batch, const cpu_kernels *kernels, problem_range chunk,
                                 slot_pool pool, cpu_workspace *workspace, int64_t *done);

#endif
