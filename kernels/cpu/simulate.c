#include "kernels/cpu/kernels.h"
#include "kernels/team/cpu.h"

#include "kernels/engine/simulate.h"

void emfit_cpu_simulate_task(const simulation_job *job, int64_t task) {
    engine_simulate(job, task);
}
