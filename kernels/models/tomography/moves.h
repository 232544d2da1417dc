/* The panel's step: the objective at `trial`, and its update. A sparse matrix takes one move. With
 * a dense one, EM's products are the panel's, and the moves here come between them.
 *
 * Every step projects the image afresh, so SAGE's running means never drift, and a leap of SQUAREM
 * needs nothing of its own. */
#ifndef EMFIT_TOMOGRAPHY_MOVES_H
#define EMFIT_TOMOGRAPHY_MOVES_H

#include "kernels/models/tomography/updates.h"

/* Places in a slot's work. */
#define SCAN_WORK(job, name) ((job)->layout.model + scan_work_of((job)->shape).name)

TEAM_FUNCTION void load_counts(const frame_lanes *frames) {
    const int own = frames->job->shape.features + EXTRA_COLUMNS;
    gather_data(frames, SCAN_LANE_COUNTS, 0);
    gather_data(frames, SCAN_LANE_BACKGROUND, own + SCAN_COLUMN_BACKGROUND);
    set_item(lane_array(frames, SCAN_LANE_COUNTS), frames->bins, lanes_of(0));
    set_item(lane_array(frames, SCAN_LANE_SCARCITY), frames->bins, lanes_of(0));
    if (frames->joint) {
        gather_data(frames, SCAN_LANE_TRANSMISSION, own + SCAN_COLUMN_TRANSMISSION);
        set_item(lane_array(frames, SCAN_LANE_SURVIVAL), frames->bins, lanes_of(0));
    }
}

TEAM_FUNCTION void load_trial(const frame_lanes *frames) {
    const int trial = frames->job->layout.trial;
    if (any_waits(frames, FOR_FIRST_STEP))
        load_counts(frames);
    gather_work(frames, SCAN_LANE_IMAGE, trial, frames->pixels);
    if (frames->joint)
        gather_work(frames, SCAN_LANE_SURVIVAL, trial + frames->pixels, frames->bins);
}

TEAM_INLINE void store_means(const frame_lanes *frames) {
    scatter_work(frames, lane_array(frames, SCAN_LANE_MEANS), SCAN_WORK(frames->job, projection),
                 frames->bins);
}

TEAM_INLINE void store_image(const frame_lanes *frames) {
    scatter_work(frames, lane_array(frames, SCAN_LANE_IMAGE), SCAN_WORK(frames->job, next),
                 frames->pixels);
}

TEAM_FUNCTION void finish_survival(const frame_lanes *frames) {
    update_survival(frames);
    scatter_work(frames, lane_array(frames, SCAN_LANE_SURVIVAL),
                 SCAN_WORK(frames->job, next) + frames->pixels, frames->bins);
}

TEAM_FUNCTION void update_image(const frame_lanes *frames) {
    if (frames->joint)
        project_back(frames, SCAN_LANE_SURVIVAL, SCAN_LANE_SENSITIVITY);
    if (method_of(frames->job)->moves_level)
        update_level(frames);
    if (frames->job->settings.algorithm != ALGORITHM_SAGE) {
        project_back(frames, SCAN_LANE_MEANS, SCAN_LANE_GAINS);
        update_by_em(frames);
    } else if (method_of(frames->job)->hidden == HIDDEN_ALL) {
        update_by_sage(frames, HIDDEN_ALL);
    } else {
        update_by_sage(frames, HIDDEN_BACKGROUND);
    }
}

TEAM_FUNCTION void step_sparse(const frame_lanes *frames) {
    load_trial(frames);
    project(frames);
    if (frames->job->settings.predicts)
        store_means(frames);
    evaluate_frames(frames);
    if (!any_waits(frames, FOR_AN_UPDATE))
        return;
    update_image(frames);
    store_image(frames);
    if (frames->joint) {
        project(frames);
        finish_survival(frames);
    }
}

TEAM_FUNCTION void move_between_products(const frame_lanes *frames, int code) {
    const fit_job *job = frames->job;
    if (code == SCAN_MOVE_IMAGE) {
        gather_work(frames, SCAN_LANE_GAINS, SCAN_WORK(job, gains), frames->pixels);
        if (frames->joint)
            gather_work(frames, SCAN_LANE_SENSITIVITY, SCAN_WORK(job, sensitivity), frames->pixels);
        update_by_em(frames);
        store_image(frames);
        return;
    }
    gather_work(frames, SCAN_LANE_MEANS, SCAN_WORK(job, projection), frames->bins);
    if (code == SCAN_MOVE_SURVIVAL) {
        finish_survival(frames);
        return;
    }
    load_trial(frames);
    evaluate_frames(frames);
    store_means(frames);
}

TEAM_FUNCTION void model_move(const fit_job *job, int code, int slot) {
    for (int first = slot; first < slot + PANEL_GROUP; first += TEAM_LANES) {
        const frame_lanes frames = {job, first, job->shape.rows, job->shape.unknowns,
                                    scan_is_joint(job->shape)};
        if (!any_waits(&frames, FOR_ANY_STEP))
            continue;
        if (code == SCAN_MOVE_SPARSE)
            step_sparse(&frames);
        else
            move_between_products(&frames, code);
    }
}

#endif
