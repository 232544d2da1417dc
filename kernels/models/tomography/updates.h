/* The objective and the updates of model.h, for frames side by side. */
#ifndef EMFIT_TOMOGRAPHY_UPDATES_H
#define EMFIT_TOMOGRAPHY_UPDATES_H

#include "kernels/models/tomography/columns.h"

/* 0 unless the divisor is positive. */
TEAM_INLINE lanes quotient(lanes dividend, lanes divisor) {
    return lanes_select(divisor > 0, dividend / divisor, lanes_of(0));
}

/* At least 0. What shrinks by a factor in each update would also end as a denormal, which is slow.
 */
TEAM_INLINE lanes flushed(lanes value) {
    return lanes_select(value < REAL_TINY, lanes_of(0), value);
}

/* Sums over a pixel's neighbours: of w, of w times their intensity, and of w times the squared
 * difference. */
typedef struct {
    double weight;
    lanes intensity, squares;
} neighbourhood;

TEAM_INLINE neighbourhood neighbours_of(const scan_method *method, const double *image, int pixel) {
    const double diagonal = 0.70710678118654752440;
    neighbourhood around = {0, lanes_of(0), lanes_of(0)};
    if (method->penalty == 0)
        return around;
    const int width = method->width, row = pixel / width, column = pixel % width;
    UNROLLED_FOR (place, 9) {
        const int down = place / 3 - 1, right = place % 3 - 1;
        if ((!down && !right) || (unsigned)(row + down) >= (unsigned)method->height ||
            (unsigned)(column + right) >= (unsigned)width)
            continue;
        const double weight = down && right ? diagonal : 1;
        const lanes other = item_of(image, pixel + down * width + right);
        const lanes difference = other - item_of(image, pixel);
        around.weight += weight;
        around.intensity += weight * other;
        around.squares += weight * difference * difference;
    }
    return around;
}

TEAM_FUNCTION lanes image_penalty(const frame_lanes *frames) {
    const scan_method method = *method_of(frames->job);
    const double *image = lane_array(frames, SCAN_LANE_IMAGE);
    lanes squares = lanes_of(0);
    for (int pixel = 0; method.penalty > 0 && pixel < frames->pixels; pixel++)
        squares += neighbours_of(&method, image, pixel).squares;
    /* Each pair was met twice. */
    return method.penalty / 4 * squares;
}

/* A count's log-probability less the most that it could be. In this form the ratio's rounding
 * cancels, however large the count. */
TEAM_INLINE lanes poisson_shortfall(lanes count, lanes mean) {
    const lanes ratio = lanes_select(count > 0, mean / count, lanes_of(1));
    return lanes_select(count > 0, count * (lanes_log(ratio) - (ratio - 1)), -mean);
}

/* Turns the projection into what the update reads, and gives the statistics. With the rows scaled
 * by the survival, EM needs y alpha / m, and SAGE m / alpha and alpha / r. A bin without counts
 * puts no logarithm into the objective, so SAGE takes its mean to be infinite. */
TEAM_FUNCTION void evaluate_frames(const frame_lanes *frames) {
    const fit_job *job = frames->job;
    const bool by_sage = job->settings.algorithm == ALGORITHM_SAGE;
    const bool needs_scarcity = by_sage && method_of(job)->hidden == HIDDEN_BACKGROUND;
    double *means = lane_array(frames, SCAN_LANE_MEANS);
    lanes loglik = lanes_of(0);
    for (int bin = 0; bin < frames->bins; bin++) {
        const lanes count = item_of(lane_array(frames, SCAN_LANE_COUNTS), bin);
        const lanes background = item_of(lane_array(frames, SCAN_LANE_BACKGROUND), bin);
        const lanes survival =
            frames->joint ? item_of(lane_array(frames, SCAN_LANE_SURVIVAL), bin) : lanes_of(1);
        const lanes mean = survival * item_of(means, bin) + background;
        loglik += poisson_shortfall(count, mean);
        if (frames->joint)
            loglik +=
                poisson_shortfall(item_of(lane_array(frames, SCAN_LANE_TRANSMISSION), bin),
                                  survival * SCAN_PART(job, double, SCAN_BLANK)[bin] +
                                      SCAN_PART(job, double, SCAN_TRANSMISSION_BACKGROUND)[bin]);
        set_item(means, bin,
                 by_sage ? lanes_select(count > 0, frames->joint ? mean / survival : mean,
                                        lanes_of(INFINITY))
                         : quotient(count * survival, mean));
        if (needs_scarcity)
            set_item(lane_array(frames, SCAN_LANE_SCARCITY), bin,
                     lanes_select(survival > 0, survival / background, lanes_of(0)));
    }
    set_item(means, frames->bins, lanes_of(1));
    const lanes penalty = image_penalty(frames);
    scatter_statistic(frames, SCAN_OBJECTIVE, loglik - penalty);
    scatter_statistic(frames, SCAN_PENALTY, penalty);
}

/* The root u >= 0 of P u^2 + 2 B u = C, in the form that does not cancel. It is 0 for a pixel that
 * neither a bin nor a neighbour bears on. */
TEAM_INLINE lanes positive_root(double p, lanes b, lanes c) {
    const lanes d = p > 0 ? (lanes)lanes_sqrt(b * b + p * c) : b;
    return quotient(lanes_select(b > 0, c, d - b), lanes_select(b > 0, b + d, lanes_of(p)));
}

TEAM_INLINE lanes sensitivity_of(const frame_lanes *frames, int pixel) {
    return frames->joint ? item_of(lane_array(frames, SCAN_LANE_SENSITIVITY), pixel)
                         : lanes_of(SCAN_PART(frames->job, double, SCAN_PART_COLUMN_SUMS)[pixel]);
}

/* The new image waits in place of the gains until every pixel has read its old neighbours. */
TEAM_FUNCTION void update_by_em(const frame_lanes *frames) {
    const scan_method method = *method_of(frames->job);
    const double beta = method.penalty;
    double *image = lane_array(frames, SCAN_LANE_IMAGE);
    double *gains = lane_array(frames, SCAN_LANE_GAINS);
    for (int pixel = 0; pixel < frames->pixels; pixel++) {
        const lanes old = item_of(image, pixel);
        const neighbourhood around = neighbours_of(&method, image, pixel);
        const lanes pull = beta * (around.weight * old + around.intensity);
        const lanes root =
            positive_root(2 * beta * around.weight, 0.5 * (sensitivity_of(frames, pixel) - pull),
                          item_of(gains, pixel) * old);
        set_item(gains, pixel, is_held(frames->job, pixel) ? old : flushed(root));
    }
    for (int pixel = 0; pixel < frames->pixels; pixel++)
        set_item(image, pixel, item_of(gains, pixel));
}

/* A pixel's e, and the largest a / m or a / r of its column, which bounds z. */
typedef struct {
    lanes gain, steepest;
} column_sums;

TEAM_INLINE column_sums sum_column(const frame_lanes *frames, system_column column, int hidden) {
    const double *counts = lane_array(frames, SCAN_LANE_COUNTS);
    const double *means = lane_array(frames, SCAN_LANE_MEANS);
    const double *scarcity = lane_array(frames, SCAN_LANE_SCARCITY);
    column_sums sums = {lanes_of(0), lanes_of(0)};
    for (int first = 0; first < column.count; first += SCAN_ENTRY_GROUP) {
        UNROLLED_FOR (i, SCAN_ENTRY_GROUP) {
            const int bin = column.bins[first + i];
            const double weight = column.weights[first + i];
            const lanes share = weight / item_of(means, bin);
            sums.gain += share * item_of(counts, bin);
            sums.steepest = lanes_max(
                sums.steepest, hidden == HIDDEN_ALL ? share : weight * item_of(scarcity, bin));
        }
    }
    return sums;
}

/* Any smaller z serves too. Where the penalty's curvature dwarfs the data's, a larger one would
 * gain nothing, and u - z would lose its digits. */
TEAM_INLINE lanes useful_shift(lanes shift, lanes gain, double curvature) {
    const double dwarfs = 1e4;
    if (curvature == 0)
        return lanes_select(gain > 0, shift, lanes_of(0));
    const lanes most = gain * (dwarfs / curvature);
    return lanes_select(shift < most, shift, most);
}

TEAM_INLINE void update_by_sage(const frame_lanes *frames, int hidden) {
    const fit_job *job = frames->job;
    const scan_method method = *method_of(job);
    double *image = lane_array(frames, SCAN_LANE_IMAGE);
    for (int turn = 0; turn < method.turns; turn++) {
        const int pixel = SCAN_PART(job, int, SCAN_PART_ORDER)[turn];
        if (is_held(job, pixel))
            continue;
        const system_column column = column_of_pixel(job, pixel);
        const column_sums sums = sum_column(frames, column, hidden);
        const neighbourhood around = neighbours_of(&method, image, pixel);
        const double curvature = method.penalty * around.weight;
        const lanes old = item_of(image, pixel), room = 1 / sums.steepest;
        const lanes shift =
            useful_shift(hidden == HIDDEN_ALL ? (lanes)lanes_max(room - old, lanes_of(0)) : room,
                         sums.gain, curvature);
        const lanes pull = method.penalty * around.intensity + curvature * shift;
        const lanes root = positive_root(curvature, 0.5 * (sensitivity_of(frames, pixel) - pull),
                                         sums.gain * (old + shift));
        const lanes updated = flushed(root - shift);
        set_item(image, pixel, updated);
        add_column(column, updated - old, lane_array(frames, SCAN_LANE_MEANS));
    }
}

/* A heavy penalty ties each pixel to its neighbours, so that cycles barely change the image's
 * level. This is SAGE's update for the uniform image that lies under all the pixels, which the
 * penalty ignores. */
TEAM_FUNCTION void update_level(const frame_lanes *frames) {
    const system_column column = column_of_pixel(frames->job, frames->pixels);
    double *image = lane_array(frames, SCAN_LANE_IMAGE);
    lanes most_fall = lanes_of(-INFINITY), sensitivity = lanes_of(0);
    for (int pixel = 0; pixel < frames->pixels; pixel++) {
        if (is_held(frames->job, pixel))
            return;
        most_fall = lanes_max(most_fall, -item_of(image, pixel));
        sensitivity += sensitivity_of(frames, pixel);
    }
    const column_sums sums = sum_column(frames, column, HIDDEN_ALL);
    const lanes wanted = quotient(sums.gain - sensitivity, sensitivity * sums.steepest);
    /* With no counts at all, the lower the better. */
    const lanes rise = lanes_select(sums.gain > 0, lanes_max(most_fall, wanted), most_fall);
    for (int pixel = 0; pixel < frames->pixels; pixel++)
        set_item(image, pixel, item_of(image, pixel) + rise);
    add_column(column, rise, lane_array(frames, SCAN_LANE_MEANS));
}

/* From the new image's projection. A bin that neither scan's source reaches keeps its value. */
TEAM_FUNCTION void update_survival(const frame_lanes *frames) {
    const fit_job *job = frames->job;
    double *survival = lane_array(frames, SCAN_LANE_SURVIVAL);
    for (int bin = 0; bin < frames->bins; bin++) {
        const double blank = SCAN_PART(job, double, SCAN_BLANK)[bin];
        const lanes old = item_of(survival, bin);
        const lanes emitted = item_of(lane_array(frames, SCAN_LANE_MEANS), bin);
        const lanes seen =
            quotient(emitted * item_of(lane_array(frames, SCAN_LANE_COUNTS), bin),
                     old * emitted + item_of(lane_array(frames, SCAN_LANE_BACKGROUND), bin)) +
            quotient(blank * item_of(lane_array(frames, SCAN_LANE_TRANSMISSION), bin),
                     old * blank + SCAN_PART(job, double, SCAN_TRANSMISSION_BACKGROUND)[bin]);
        const lanes sent = emitted + blank;
        const lanes updated = lanes_select(sent > 0, flushed(old * seen / sent), old);
        if (!is_held(job, frames->pixels + bin))
            set_item(survival, bin, lanes_select(updated < 1, updated, lanes_of(1)));
    }
}

#endif
