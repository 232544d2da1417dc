/* The Gaussian mixture p(y) = sum_k weight_k N(y; mean_k, covariance_k).
 *
 * With responsibilities r_ik proportional to weight_k N(y_i; mean_k, covariance_k), and counts
 * n_k = sum_i r_ik, the updates are
 *
 *   weight_k = n_k / n
 *   mean_k = sum_i r_ik y_i / n_k
 *   covariance_k = sum_i r_ik (y_i - mean_k)(y_i - mean_k)' / n_k
 *
 *   EM    makes them all from one pass.
 *   SAGE  makes a pass for each component's mean and covariance, then one for what they share.
 *   NEM   updates the weights and means, then in a second pass with the same responsibilities the
 *         covariances, from y_i plus noise.
 */
#ifndef EMFIT_GMM_MODEL_H
#define EMFIT_GMM_MODEL_H

#include "kernels/algorithms/partition/partition.h"
#include "kernels/engine/model.h"
#include "kernels/math/moments.h"
#include "kernels/math/responsibility.h"
#include "kernels/models/gmm/density.h"
#include "kernels/models/gmm/maximise.h"
#include "kernels/models/gmm/noise.h"
#include "kernels/models/gmm/parameters.h"
#include "kernels/models/gmm/soundness.h"

TEAM_INLINE int model_substeps(const fit_job *job, const run_state *run) {
    if (job->settings.algorithm == ALGORITHM_SAGE)
        return job->shape.components + 1;
    return run->noise_cooling > 0 ? 2 : 1;
}

/* What the pending pass is for. */
TEAM_INLINE gmm_step step_of(const fit_slot *slot, const fit_state *state, const gmm_arrays *gmm) {
    const int components = gmm->sizes.components, substep = state->run.substep;
    gmm_step step = {0, components, true, true, true, false, false, false, gmm->means};
    if (state->stage == STAGE_START) {
        const int given = blocks_given_to(slot->job, state);
        step.weights = !(given & 1 << GMM_WEIGHT);
        step.means = !(given & 1 << GMM_MEAN);
        step.spreads = !(given & 1 << GMM_SPREAD);
        step.starting = true;
        step.sets_held = state->run.outcome.start == 0;
        step.centres = partition_of(slot).centres;
    } else if (slot->job->settings.algorithm == ALGORITHM_SAGE) {
        step.weights = substep == components;
        step.means = !step.weights;
        step.spreads = gmm->sizes.tied == step.weights;
        step.first = step.weights ? 0 : substep;
        step.end = step.weights ? components : substep + 1;
    } else if (state->run.noise_cooling > 0) {
        step.noisy = step.spreads = substep == 1;
        step.weights = step.means = substep == 0;
        step.centres = step.noisy ? gmm->noise_means : gmm->means;
    }
    return step;
}

TEAM_FUNCTION void model_start_begin(const fit_slot *slot, fit_state *state) {
    const gmm_sizes sizes = gmm_sizes_of(slot->shape);
    const bool means_given = (blocks_given_to(slot->job, state) & 1 << GMM_MEAN) != 0;
    const double *means = SLOT_ARRAY(slot, trial) + gmm_mean_at(&sizes, 0);
    partition_begin(slot, &state->partition, state->run.outcome.start,
                    means_given ? means : (const double *)0);
}

TEAM_INLINE bool is_partitioning(const fit_state *state) {
    return state->stage == STAGE_START && state->partition.step != PARTITION_DONE;
}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    const gmm_step step = step_of(slot, state, &gmm);
    return maximise(slot, &step, state->observations);
}

TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    if (is_partitioning(state)) {
        partition_advance(slot, state);
        return false;
    }
    model_update(slot, state);
    return true;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    const int changed = run->substep - 1;
    if (changed >= 0 && run->noise_cooling > 0) {
        prepare_noise(slot);
        return 0;
    }
    const bool at_given_means = is_at_first_start(run) && slot->job->given_blocks & 1 << GMM_MEAN;
    return prepare_densities(slot, max_int(changed, 0),
                             changed < 0 ? slot->shape.components : changed + 1, !at_given_means);
}

TEAM_INLINE void expect(const fit_slot *slot, const gmm_arrays *gmm, const data_tile *tile,
                        double *loglik) {
    const gmm_sizes *sizes = &gmm->sizes;
    for (int k = 0; k < sizes->components; k++) {
        const distance_task task = {tile->x,
                                    tile->count,
                                    gmm->means + k * sizes->features,
                                    whitener_of(gmm, k),
                                    (real)gmm->log_scale[k],
                                    scratch_column(slot, k)};
        if (sizes->full)
            tile_distances(task, sizes->features, true);
        else
            tile_distances(task, sizes->features, false);
    }
    const bool weighted = slot->job->arrays[ARRAY_SAMPLE_WEIGHT].data != 0;
    team_add(loglik, tile_responsibilities(slot->scratch, tile->weight, tile->count, weighted,
                                           sizes->components));
}

TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals) {
    if (is_partitioning(state)) {
        partition_tile(slot, &state->partition, tile, totals);
        return;
    }
    const gmm_arrays gmm = gmm_arrays_of(slot);
    const gmm_sizes *sizes = &gmm.sizes;
    const gmm_step step = step_of(slot, state, &gmm);
    if (step.starting)
        partition_shares(slot, &state->partition, tile);
    else
        expect(slot, &gmm, tile, totals);
    real *noisy = scratch_column(slot, sizes->components);
    if (step.noisy)
        add_noise(slot, state, tile, noisy);

    /* An update's first pass also evaluates the parameters, which takes every count. */
    const int end = state->run.substep == 0 ? sizes->components : step.end;
    for (int k = step.first; k < end; k++) {
        const moment_task task = {step.noisy ? noisy : tile->x, scratch_column(slot, k),
                                  tile->count, step.centres + k * sizes->features,
                                  totals + gmm_moments_at(sizes, k)};
        if (sizes->full)
            tile_moments(task, sizes->features, true);
        else
            tile_moments(task, sizes->features, false);
    }
}

/* In single precision each log_scale was rounded the same way for all of its component's points.
 * That error would not average out, so it is put back. */
TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    double lost = 0;
    if (sizeof(real) < sizeof(double)) {
        TEAM_FOR (k, gmm.sizes.components)
            lost += SLOT_ARRAY(slot, statistics)[gmm_moments_at(&gmm.sizes, k)] *
                    (gmm.log_scale[k] - (real)gmm.log_scale[k]);
        lost = team_sum(lost);
    }
    return *SLOT_ARRAY(slot, statistics) + lost;
}

TEAM_FUNCTION void model_remember(const fit_slot *slot) {
    const gmm_arrays gmm = gmm_arrays_of(slot);
    TEAM_FOR (k, gmm.sizes.components)
        gmm.counts[k] = SLOT_ARRAY(slot, statistics)[gmm_moments_at(&gmm.sizes, k)];
    team_sync();
}

#endif
