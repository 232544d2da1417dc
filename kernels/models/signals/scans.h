/* How a slot's grid is scanned, and when it need not be. */
#ifndef EMFIT_SIGNALS_SCANS_H
#define EMFIT_SIGNALS_SCANS_H

#include "kernels/models/signals/search.h"
#include "kernels/models/signals/work.h"

TEAM_FUNCTION void offer_to_panel(const fit_slot *slot, const signal_scene *scene, int which) {
    const complex_column offered = {WORK_ARRAY(slot, hidden), scene->rows};
    TEAM_ROLLED
    for (int t = 0; t < count_columns(slot->shape) && is_in_panel(slot->job); t++) {
        TEAM_FOR (n, scene->rows)
            set_number(column_after(offered, t), n,
                       number_at(column_after(scene_matrix(scene, which), t), n));
    }
    team_sync();
}

/* Adds a bound on how far the source's signal has moved since it was last seen. No X has moved
 * further than the sum of these, and nor has the root of the power at any point of a grid. So once
 * a scan has found a peak well above its rivals, more scans would change nothing for a known
 * distance. */
TEAM_FUNCTION void note_motion(const fit_slot *slot, int source) {
    const model_shape shape = slot->shape;
    const double *trial = SLOT_ARRAY(slot, trial);
    double *seen = WORK_ARRAY(slot, seen), size = 0, change = 0;
    for (int part = 0; part < amplitude_parts(shape); part++) {
        const int first = amplitude_place(shape, part, source, 0);
        TEAM_FOR (t, count_columns(shape)) {
            const double now = trial[first + t], step = now - seen[first + t];
            size += now * now;
            change += step * step;
            seen[first + t] = now;
        }
    }
    size = team_sum(size);
    change = team_sum(change);
    if (team_leads()) {
        signals_work *work = signals_work_of(slot);
        const double moved =
            fabs(trial[source] - seen[source]) * (is_array(shape) ? FULL_TURN / 360 : 1);
        work->travelled +=
            sqrt(change * work->measures.energy) + sqrt(size) * moved * work->measures.speed;
        seen[source] = trial[source];
    }
    team_sync();
}

TEAM_FUNCTION void note_cycle(const fit_slot *slot, const run_state *run) {
    const int sources = slot->shape.components;
    if (run->updates == 0) {
        signals_work *work = signals_work_of(slot);
        TEAM_FOR (k, work->start_has_scanned ? 0 : sources)
            WORK_ARRAY(slot, scan_due)[k] = 0;
        team_sync();
        if (team_leads()) {
            work->travelled = 0;
            work->start_has_scanned = 0;
        }
        team_copy(WORK_ARRAY(slot, seen), SLOT_ARRAY(slot, trial), noise_place(slot->shape));
    }
    /* Only SQUAREM and Newton's steps move a source out of its turn. */
    const bool may_have_moved = slot->job->settings.is_automatic || slot->job->settings.squarem ||
                                run->kind == RUN_TO_POLISH;
    TEAM_ROLLED
    for (int k = 0; k < sources && may_have_moved; k++)
        note_motion(slot, k);
}

TEAM_FUNCTION void scan_grid(const fit_slot *slot, const signal_scene *scene, search_grid grid,
                             complex_column matrix, int columns, bool starting) {
    const double *table = (const double *)slot->job->shared[SIGNALS_GRID],
                 shrink = 1 / signals_work_of(slot)->measures.energy;
    if (is_in_panel(slot->job) && starting)
        scan_products(grid, WORK_ARRAY(slot, products), columns, shrink);
    else if (slot->shape.form == SIGNALS_GIVEN_ARRAY)
        scan_by_table(scene, grid, table, matrix, columns, shrink);
    else
        scan_by_fourier(scene, grid, matrix, columns, shrink);
}

/* The lead can close from three sides: X lifts a rival, X lowers the peak, and the source leaves
 * it. */
TEAM_FUNCTION void plan_next_scan(const fit_slot *slot, const search_grid *grid, int source,
                                  summit top, bool starting) {
    signals_work *work = signals_work_of(slot);
    const double rival = highest_rival(grid, top.w, work->measures.resolution, 0.3 * top.value);
    const double lead = sqrt(SEEN_SHARE * max_double(top.value, 0)) - sqrt(max_double(rival, 0));
    if (team_leads()) {
        WORK_ARRAY(slot, scan_due)[source] = (starting ? 0 : work->travelled) + lead / 3;
        work->start_has_scanned = starting;
    }
}

#endif
