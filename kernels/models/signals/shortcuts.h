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
 * to the residual's highest peak, and returns true, if that explains more than the source does now.
 */
TEAM_FUNCTION bool move_spare_source(const fit_slot *slot, const joint_fit *fit, double energy) {
    const spare_source spare = least_needed(fit);
    if (!(spare.loss < energy))
        return false;
    const search_grid *grid = fit->grid;
    scan_grid(slot, fit->scene, *grid, scene_matrix(fit->scene, SCENE_RESIDUAL),
              count_columns(slot->shape), false);
    const grid_peak peak = highest_peak(grid, spare.loss, INFINITY);
    if (peak.point >= 0 && team_leads())
        fit->parameters[spare.source] = location_of_w(slot->shape, w_of_point(grid, peak.point));
    team_sync();
    return peak.point >= 0;
}

/* Newton's steps cost more beside a cycle the more sources there are, so SAGE goes on alone while
 * its falls in energy shrink fast enough. */
TEAM_FUNCTION void finish_by_newton(const fit_slot *slot, const fit_state *state,
                                    const signal_scene *scene) {
    const int sources = slot->shape.components;
    const double negligible = 1e-13, slow_ratio = 0.002 * sources;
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
    const search_grid grid = grid_of(scene, WORK_ARRAY(slot, power));
    const joint_fit fit = {scene,
                           &grid,
                           SLOT_ARRAY(slot, trial),
                           WORK_ARRAY(slot, kept),
                           WORK_ARRAY(slot, joint),
                           slot->job->held,
                           work->measures.resolution};
    team_copy(fit.kept, fit.parameters, noise_place(slot->shape));
    newton_result best = {energy, false, false};
    TEAM_ROLLED
    for (int moves = 0;; moves++) {
        const newton_result result = joint_newton(&fit, best.energy, negligible);
        if (moves > 0 && !(result.energy < best.energy))
            break;
        best = result;
        if (moves == sources || !best.is_solved || !move_spare_source(slot, &fit, best.energy))
            break;
    }
    /* Sources that the caller holds together are left to SAGE. */
    if (team_leads())
        work->is_cornered = best.is_cornered && !holds_locations(slot);
    team_sync();
}

#endif
