/* The gamma model's score, from the sums of y and log y that an E-step expects:
 *
 *   shape  sum (log y - digamma(shape) - log scale)
 *   scale  sum (y - shape scale) / scale^2
 *
 * The shape is orthogonal to the mean, so its direction keeps that. */
#ifndef EMFIT_GAMMA_SCORE_H
#define EMFIT_GAMMA_SCORE_H

#include "kernels/models/gamma/work.h"

TEAM_FUNCTION void model_directions(const fit_slot *slot) {
    const gamma_work *work = gamma_work_of(slot);
    const double shape = work->law.shape, scale = work->law.scale;
    const double sharpness = sqrt(max_double(shape, 1));
    const bool holds_scale = is_held(slot->job, GAMMA_SCALE);
    if (team_leads() && !is_held(slot->job, GAMMA_SHAPE)) {
        double *direction = add_direction(slot, GAMMA_SHAPE, DIRECTION_FREE, work->weight);
        direction[GAMMA_SHAPE] = holds_scale ? shape / sharpness : shape;
        direction[GAMMA_SCALE] = holds_scale ? 0 : -scale;
    }
    if (team_leads() && !holds_scale) {
        double *direction =
            add_direction(slot, GAMMA_SCALE, DIRECTION_FREE, work->weight * min_double(shape, 1));
        direction[GAMMA_SCALE] = scale / sharpness;
    }
    team_sync();
}

TEAM_FUNCTION void model_score(const fit_slot *slot, double *score) {
    const gamma_work *work = gamma_work_of(slot);
    const gamma_law *law = &work->law;
    const double *totals = SLOT_ARRAY(slot, statistics);
    if (team_leads()) {
        const double logs = work->exact[SUM_LOG] + totals[PASS_LOG];
        const double values = work->exact[SUM_VALUE] + totals[PASS_VALUE];
        score[GAMMA_SHAPE] = law->wants_logs ? logs - work->weight * law->mean_log : 0;
        score[GAMMA_SCALE] = (values - work->weight * law->mean) * law->rate * law->rate;
    }
    team_sync();
}

#endif
