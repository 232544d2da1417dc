/* What `auto` adds to the end of a cycle of SAGE. */
#ifndef EMFIT_SIGNALS_SHORTCUTS_H
#define EMFIT_SIGNALS_SHORTCUTS_H

#include "kernels/models/signals/newton.h"
#include "kernels/models/signals/scans.h"

TEAM_INLINE bool holds_locations(const fit_slot *slot) {
    bool found = false;
    for (int k = 0; k < slot->shape.components; k++)
        found = found || is_held(slot->job, k);
    return found;
}

TEAM_INLINE bool may_use_newton(const fit_slot *slot) {
    const int sources = slot->shape.components;
    return slot->job->settings.is_automatic && sources > 1 && sources <= SIGNALS_MOST_JOINT &&
           !signals_work_of(slot)->holds_amplitudes;
}

/* Two sources can share one peak while another peak has none. Moves the source that is least needed
 * to the residual's highest peak, and returns true, if that might do better. Its neighbours have
 * yet to close the gap, so the peak need only explain a part of what the source does now. */
TEAM_FUNCTION bool move_spare_source(const fit_slot *slot, const joint_fit *fit,
                                     newton_result now) {
    const spare_source spare = least_needed(fit);
    const double wanted = now.is_cornered ? 0 : 0.25 * spare.loss;
    if (spare.source < 0 || !(wanted < now.energy))
        return false;
    const search_grid *grid = fit->grid;
    scan_grid(slot, fit->scene, *grid, scene_matrix(fit->scene, SCENE_RESIDUAL),
              count_columns(slot->shape), false);
    const grid_peak peak = highest_peak(grid, wanted, INFINITY);
    if (peak.point >= 0 && team_leads())
        fit->parameters[spare.source] = location_of_w(slot->shape, w_of_point(grid, peak.point));
    team_sync();
    return peak.point >= 0;
}

/* Newton's steps cost about as much as 2 + 0.8 k cycles. SAGE goes on alone while its falls in
 * energy shrink fast enough to finish in fewer, which takes a factor of about exp(16). */
TEAM_FUNCTION void finish_by_newton(const fit_slot *slot, const fit_state *state,
                                    const signal_scene *scene) {
    const int sources = slot->shape.components;
    const double negligible = 1e-13, slow_ratio = exp(-16 / (2 + 0.8 * sources));
    signals_work *work = signals_work_of(slot);
    const double energy = matrix_energy(scene, SCENE_RESIDUAL), fall = work->energy - energy;
    const double rounding = 1e-2 * count_numbers(slot, state) * least_variance(state->rows);
    const bool is_slow = state->run.updates > 0 && fall > slow_ratio * work->last_fall &&
                         fall > negligible * energy && energy > rounding;
    team_sync();
    if (team_leads())
        work->last_fall = is_slow ? 0 : fall;
    if (!is_slow)
        return;
    const search_grid grid = grid_of(slot, scene);
    const joint_fit fit = {scene,
                           &grid,
                           SLOT_ARRAY(slot, trial),
                           WORK_ARRAY(slot, kept),
                           WORK_ARRAY(slot, joint),
                           slot->job->held,
                           work->measures.resolution};
    newton_result best = {energy, false};
    team_copy(WORK_ARRAY(slot, best), fit.parameters, noise_place(slot->shape));
    TEAM_ROLLED
    for (int moves = 0;; moves++) {
        const newton_result result = joint_newton(&fit, negligible);
        /* A move can lead back to the same maximum. */
        const bool is_better = result.energy < best.energy * (moves ? 1 - 1e-9 : 1);
        best.is_cornered = is_better || moves == 0 ? result.is_cornered : best.is_cornered;
        if (is_better) {
            best.energy = result.energy;
            team_copy(WORK_ARRAY(slot, best), fit.parameters, noise_place(slot->shape));
        }
        if (!is_better || moves == sources || !move_spare_source(slot, &fit, result))
            break;
    }
    team_sync();
    team_copy(fit.parameters, WORK_ARRAY(slot, best), noise_place(slot->shape));
    /* Sources that the caller holds together are left to SAGE. */
    if (team_leads())
        work->is_cornered = best.is_cornered && !holds_locations(slot);
    team_sync();
}

#endif
