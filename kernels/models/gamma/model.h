/* The gamma distribution, from exact and censored values.
 *
 *   EM   replaces each censored y and log y by its mean within the row's interval. With m and l the
 *        means over all rows, log(shape) - digamma(shape) = log m - l, and scale = m / shape.
 *   NEM  adds unconditioned noise to the exact values in the m that gives the scale. The shape
 *        comes from clean data, because the logs of values clipped near 0 would decide it. */
#ifndef EMFIT_GAMMA_MODEL_H
#define EMFIT_GAMMA_MODEL_H

#define MODEL_HAS_SCORE 1

#include "kernels/algorithms/nem.h"
#include "kernels/engine/model.h"
#include "kernels/models/gamma/censoring.h"
#include "kernels/models/gamma/score.h"

TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, double *totals) {
    sort_rows(slot, state, tile, totals);
    sum_exact_rows(slot, tile, totals);
    finish_censored_rows(slot, tile, totals);
}

TEAM_INLINE double sum_over_kinds(const double *totals, int sum) {
    return totals[LOADED_EXACT + sum] + totals[LOADED_LEFT + sum] + totals[LOADED_RIGHT + sum] +
           totals[LOADED_BOUNDED + sum];
}

/* Data without a maximum are admitted, so that their start is evaluated and returned. */
TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    const double *totals = SLOT_ARRAY(slot, statistics), *exact = totals + LOADED_EXACT;
    if (totals[LOADED_NOT_POSITIVE] > 0)
        return fault_of(EMFIT_REASON_NOT_POSITIVE, 0);
    if (totals[LOADED_BAD_CENSORING] > 0)
        return fault_of(EMFIT_REASON_BAD_CENSORING, -1);
    state->loglik_offset = -exact[SUM_LOG] - exact[SUM_WEIGHT] * log(*SLOT_ARRAY(slot, scale));
    const fit_fault no_maximum = check_for_maximum(slot, state);
    if (team_leads()) {
        gamma_work *work = gamma_work_of(slot);
        const double weight = sum_over_kinds(totals, SUM_WEIGHT);
        work->weight = weight;
        UNROLLED_FOR (sum, SUMS)
            work->exact[sum] = exact[sum];
        work->guessed_mean = weight > 0 ? sum_over_kinds(totals, SUM_VALUE) / weight : 1;
        work->guessed_mean_log = weight > 0 ? sum_over_kinds(totals, SUM_LOG) / weight : 0;
        work->no_maximum = no_maximum;
    }
    team_sync();
    return 0;
}

/* The most likely shape for complete data with these means. It is infinite if they are constant. */
TEAM_FUNCTION double best_shape(const fit_slot *slot, bool scale_is_set, double mean,
                                double mean_log) {
    if (scale_is_set)
        return invert_digamma(mean_log - log(SLOT_ARRAY(slot, trial)[GAMMA_SCALE]));
    const double gap = log(mean) - mean_log;
    return gap > 0 ? invert_digamma_gap(gap) : INFINITY;
}

TEAM_FUNCTION void model_start_begin(UNUSED const fit_slot *slot, UNUSED fit_state *state) {}

/* The first start fits the guessed values. Later ones stray from it by a random factor. */
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    const int start = state->run.outcome.start, given = blocks_given_to(job, state);
    const bool has_shape = start ? is_held(job, GAMMA_SHAPE) : given & 1 << GAMMA_SHAPE;
    const bool has_scale = start ? is_held(job, GAMMA_SCALE) : given & 1 << GAMMA_SCALE;
    if (team_leads()) {
        const gamma_work *work = gamma_work_of(slot);
        const random_stream stream = {job->settings.seed, PURPOSE_START, 0, start, 0};
        const double factor = start ? exp(4 * random_uniform(&stream, 0, 0) - 2) : 1;
        double *trial = SLOT_ARRAY(slot, trial);
        if (!has_shape) {
            const double shape =
                factor * best_shape(slot, has_scale, work->guessed_mean, work->guessed_mean_log);
            trial[GAMMA_SHAPE] = shape <= GAMMA_MOST_SHAPE ? shape : 1;
        }
        if (!has_scale)
            trial[GAMMA_SCALE] = (has_shape ? factor : 1) * work->guessed_mean / trial[GAMMA_SHAPE];
    }
    team_sync();
    return true;
}

/* The default start is always valid. */
TEAM_INLINE bool model_blames_given(UNUSED const fit_job *job, UNUSED fit_fault fault) {
    return true;
}

TEAM_INLINE int model_substeps(UNUSED const fit_job *job, UNUSED const run_state *run) {
    return 1;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, UNUSED const run_state *run) {
    const double shape = SLOT_ARRAY(slot, trial)[GAMMA_SHAPE];
    const double scale = SLOT_ARRAY(slot, trial)[GAMMA_SCALE];
    const bool valid = shape > 0 && scale >= DBL_MIN && is_finite(shape * scale);
    if (valid && shape <= GAMMA_MOST_SHAPE && team_leads())
        gamma_work_of(slot)->law = gamma_law_of(shape, scale, !is_held(slot->job, GAMMA_SHAPE));
    team_sync();
    if (shape > GAMMA_MOST_SHAPE)
        return fault_of(EMFIT_REASON_CONSTANT, -1);
    return valid ? 0 : fault_of(EMFIT_REASON_OVERFLOW, -1);
}

/* A miss is noise that makes its value less probable. */
TEAM_FUNCTION void sum_noisy_values(const fit_slot *slot, const fit_state *state,
                                    const data_tile *tile, double *totals) {
    const double least_share = 1e-12;
    const gamma_law *law = &gamma_work_of(slot)->law;
    const random_stream stream = nem_stream(slot, state);
    const double size = nem_scale(slot, state, 0, 0);
    const bool counting = nem_counts_misses(slot, state);
    double sum = 0, misses = 0;
    TEAM_FOR (i, tile->count) {
        if (tile->weight[i] == 0)
            continue;
        const double noise = nem_draw(random_uniform(&stream, row_at(tile, i), 0), size, false, 0);
        const double value = tile->x[i], noisy = max_double(value + noise, least_share * value);
        sum += tile->weight[i] * noisy;
        misses += counting && (law->shape - 1) * log(noisy / value) < (noisy - value) * law->rate;
    }
    sum = team_sum(sum);
    if (team_leads())
        totals[PASS_NOISY_VALUE] += sum;
    if (counting)
        nem_add_misses(slot, totals, misses);
}

/* The pass has left the censored rows' log-probabilities and means. */
TEAM_FUNCTION void report_tile(const fit_slot *slot, const fit_state *state,
                               const data_tile *tile) {
    const gamma_law *law = &gamma_work_of(slot)->law;
    const input_column values = column_of(slot, state, ARRAY_VALUES, 0);
    const double unit = *SLOT_ARRAY(slot, scale);
    TEAM_FOR (i, tile->count) {
        const bool exact = tile->weight[i] > 0;
        slot->scratch[i] = exact ? value_at(&values, row_at(tile, i)) : unit * slot->scratch[i];
    }
    LANES_FOR (i, tile->count) {
        const lanes log_y = log_in_unit(lanes_load(slot->scratch + i), unit);
        const lanes exact =
            gamma_log_front(law, lanes_load(tile->x + i), log_y) - log_y - log(unit);
        lanes_store(tile->distance + i, lanes_select(lanes_load(tile->weight + i) > 0, exact,
                                                     lanes_load(tile->distance + i)));
    }
    TEAM_FOR (i, min_int(tile->count, state->rows - tile->first_place)) {
        report_row(slot, state, ARRAY_LOG_DENSITY, row_at(tile, i), 0, tile->distance[i]);
        report_row(slot, state, ARRAY_FITTED, row_at(tile, i), 0, slot->scratch[i]);
    }
}

TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              double *totals) {
    if (state->stage == STAGE_START)
        return;
    lanes sums[PASS_NOISY_VALUE] = ALL_ZEROS;
    for (int i = 0; lists_rows_at(slot, tile, i); i += TEAM_LANES) {
        const gamma_interval interval = censored_interval(tile, i);
        const gamma_moments moments = gamma_moments_in(&gamma_work_of(slot)->law, &interval);
        const lanes weight = lanes_load(censored_column(tile, CENSORED_WEIGHT) + i);
        sums[PASS_LOGLIK] += weight * moments.log_mass;
        sums[PASS_VALUE] += weight * moments.mean;
        sums[PASS_LOG] += weight * moments.mean_log;
        if (is_predicting(slot)) {
            lanes_store(tile->distance + i, moments.log_mass);
            lanes_store(slot->scratch + i, moments.mean);
        }
    }
    if (is_predicting(slot))
        report_tile(slot, state, tile);
    team_add_each(totals, sums, PASS_NOISY_VALUE);
    if (state->run.noise_cooling > 0)
        sum_noisy_values(slot, state, tile, totals);
}

/* An exact value's density is its front over y, and the offset holds the sum of log y. */
TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    const gamma_law *law = &gamma_work_of(slot)->law;
    const double *exact = gamma_work_of(slot)->exact, weight = exact[SUM_WEIGHT];
    return SLOT_ARRAY(slot, statistics)[PASS_LOGLIK] + weight * law->log_peak +
           law->shape * (exact[SUM_LOG] - weight * law->log_mean) -
           (exact[SUM_VALUE] * law->rate - weight * law->shape);
}

TEAM_FUNCTION void model_remember(UNUSED const fit_slot *slot) {}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const gamma_work *work = gamma_work_of(slot);
    if (team_leads() && !work->no_maximum) {
        const double *totals = SLOT_ARRAY(slot, statistics);
        const double clean = work->exact[SUM_VALUE];
        const double noisy = state->run.noise_cooling > 0 ? totals[PASS_NOISY_VALUE] : clean;
        const bool scale_is_held = is_held(slot->job, GAMMA_SCALE);
        double *trial = SLOT_ARRAY(slot, trial);
        if (!is_held(slot->job, GAMMA_SHAPE))
            trial[GAMMA_SHAPE] =
                best_shape(slot, scale_is_held, (clean + totals[PASS_VALUE]) / work->weight,
                           (work->exact[SUM_LOG] + totals[PASS_LOG]) / work->weight);
        if (!scale_is_held)
            trial[GAMMA_SCALE] = (noisy + totals[PASS_VALUE]) / work->weight / trial[GAMMA_SHAPE];
    }
    team_sync();
    return work->no_maximum;
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    return max_double(fabs(to[GAMMA_SHAPE] - from[GAMMA_SHAPE]),
                      fabs(to[GAMMA_SCALE] - from[GAMMA_SCALE]) * *SLOT_ARRAY(slot, scale));
}

TEAM_INLINE double model_loglik(UNUSED const fit_slot *slot, const fit_state *state,
                                double objective) {
    return objective + state->loglik_offset;
}

TEAM_FUNCTION fit_fault model_soundness(UNUSED const fit_slot *slot,
                                        UNUSED const fit_state *state) {
    return 0;
}

TEAM_INLINE double model_sort_key(UNUSED const fit_slot *slot, UNUSED const double *parameters,
                                  UNUSED int k) {
    return 0;
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block,
                                          UNUSED block_index index) {
    const parameter_place place = {block, false, 0,
                                   block == GAMMA_SCALE ? *SLOT_ARRAY(slot, scale) : 1};
    return place;
}

#endif
