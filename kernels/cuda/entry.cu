/* Compiled once for each model and precision. */
#include "kernels/cuda/kernels.h"
#include "kernels/team/cuda.h"

#include <string.h>

#include "kernels/models/chosen.h"

#include "kernels/engine/engine.h"

extern __shared__ double emfit_shared_memory[];

/* `teams` is how many must fit on a multiprocessor: the most at which the kernel does not spill. */
#define KERNEL(teams)                                                                              \
    static __global__ __launch_bounds__(THREADS_PER_BLOCK, (teams) / TEAMS_PER_BLOCK) void
#define JOB const __grid_constant__ fit_job job

TEAM_INLINE int team_in_block() {
    return (int)(threadIdx.x / WARP_THREADS);
}

TEAM_INLINE int team_in_grid() {
    return (int)blockIdx.x * TEAMS_PER_BLOCK + team_in_block();
}

#define FOR_OWN_TASKS(count)                                                                       \
    for (int64_t task = team_in_grid(); task < (count); task += gridDim.x * TEAMS_PER_BLOCK)

TEAM_INLINE int shared_tile_size(const fit_job &job) {
    const int doubles_per_column = TILE_STRIDE * sizeof(real) / sizeof(double);
    return job.tile_in_shared ? job.layout.tile_columns * doubles_per_column : 0;
}

TEAM_INLINE double *team_shared_memory(const fit_job &job) {
    const int work_size = job.work_in_shared ? job.layout.work_size : 0;
    return emfit_shared_memory + team_in_block() * (shared_tile_size(job) + work_size);
}

TEAM_INLINE fit_slot slot_with_tile(const fit_job &job, int index) {
    fit_slot slot = slot_at(&job, index, job.tile_in_shared ? 0 : team_in_grid());
    if (job.tile_in_shared)
        slot.scratch = (real *)team_shared_memory(job);
    return slot;
}

/* The work holds several types, so it moves as bytes. */
TEAM_INLINE void move_work(double *to, const double *from, int size) {
    TEAM_FOR (i, size)
        memcpy(to + i, from + i, sizeof(double));
    team_sync();
}

/* The work of the other models does not turn on the number of features. */
#define MODEL_SPECIALISES_FEATURES (!MODEL_IS_WHOLE && !MODEL_HAS_PANELS)

template <int Features>
KERNEL(Features == 1 ? 12 : 8)
reside(JOB) {
    if (team_in_grid() >= job.slots)
        return;
    fit_slot slot = slot_with_tile(job, team_in_grid());
    if (job.work_in_shared) {
        double *shared = team_shared_memory(job) + shared_tile_size(job);
        move_work(shared, slot.work, job.layout.work_size);
        slot.work = shared;
    }
    /* The specialised kernel has no registers to spare for them. */
    slot.finds_errors = slot.finds_errors && Features == 0;
    engine_reside(slot, Features);
    if (job.work_in_shared)
        move_work(slot_at(&job, slot.index, 0).work, slot.work, job.layout.work_size);
}

#if !MODEL_IS_WHOLE
KERNEL(MODEL_IS_SERIAL ? 8 : 12) pass(JOB) {
    FOR_OWN_TASKS((int64_t)job.slots * job.slices_per_slot) {
        const fit_slot slot = slot_with_tile(job, (int)(task / job.slices_per_slot));
        engine_pass(&slot, (int)(task % job.slices_per_slot));
    }
}

KERNEL(32) merge(JOB) {
    FOR_OWN_TASKS((int64_t)job.slots * job.layout.statistic_count) {
        const fit_slot slot = slot_at(&job, (int)(task / job.layout.statistic_count), 0);
        const int statistic = (int)(task % job.layout.statistic_count);
        engine_merge(&slot, statistic, statistic + 1);
    }
}

KERNEL(8) advance(JOB) {
    FOR_OWN_TASKS(job.slots) {
        const fit_slot slot = slot_at(&job, (int)task, 0);
        engine_advance(&slot);
    }
}

#endif

#if MODEL_HAS_PANELS
KERNEL(8) move(JOB) {
    const int slot = team_in_grid() * job.panel.move_slots;
    if (slot < job.slots)
        model_move(&job, job.panel.move, slot);
}
#endif

typedef void (*kernel_function)(fit_job);

static kernel_function function_of(UNUSED int kernel, UNUSED const fit_job *job) {
#if !MODEL_IS_WHOLE
    if (kernel >= KERNEL_PASS && kernel <= KERNEL_ADVANCE)
        return kernel == KERNEL_PASS ? pass : kernel == KERNEL_MERGE ? merge : advance;
#endif
#if MODEL_HAS_PANELS
    if (kernel == KERNEL_MOVE)
        return move;
#endif
#if MODEL_SPECIALISES_FEATURES
    if (job->shape.features == 1 && !job->finds_errors)
        return reside<1>;
#endif
    return reside<0>;
}

static const void *address(int kernel, const fit_job *job) {
    return (const void *)function_of(kernel, job);
}

static cudaError_t launch(int kernel, const fit_job *job, int teams, size_t shared_per_team,
                          cudaStream_t stream) {
    void *arguments[] = {(void *)job};
    return cudaLaunchKernel(
        function_of(kernel, job), dim3((teams + TEAMS_PER_BLOCK - 1) / TEAMS_PER_BLOCK),
        dim3(THREADS_PER_BLOCK), arguments, TEAMS_PER_BLOCK * shared_per_team, stream);
}

extern "C" const cuda_kernels EMFIT_KERNELS = {
    {TILE_POINTS, TILE_STRIDE, sizeof(real), PANEL_GROUP, !MODEL_IS_WHOLE}, address, launch};
