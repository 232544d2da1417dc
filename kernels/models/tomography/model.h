/* Emission tomography. Counts y are Poisson with means m = alpha (A lambda) + r, and the objective
 * is their log-likelihood less (beta / 2) sum_pairs w (lambda_k - lambda_j)^2. For pixel k, let
 *
 *   a = sum_n alpha_n a_nk    e = sum_n alpha_n a_nk y_n / m_n    W = sum_j w_kj
 *   S = sum_j w_kj lambda_j
 *
 * An update solves P u^2 + 2 B u = e (lambda_k + z), and sets lambda_k = max(0, u - z).
 *
 *   EM    all pixels at once: z = 0, P = 2 beta W, 2 B = a - beta (W lambda_k + S).
 *   SAGE  a pixel at a time, with m kept up: P = beta W, 2 B = a - beta (S + W z). The pixel's
 *         hidden data take in the background, z = min r_n / (alpha_n a_nk), or all other
 *         counts, z = min m_n / (alpha_n a_nk) - lambda_k over the bins with counts.
 *   auto  has the larger z, and makes two cycles in different orders. With a penalty, it
 *         first gives all pixels one common rise or fall.
 *
 * The survival probabilities alpha are 1, unless there is a transmission scan t, Poisson with means
 * b alpha + s. Then each update of the image is followed, with p = A lambda, by
 *
 *   alpha = min(1, alpha (p y / (alpha p + r) + b t / (b alpha + s)) / (p + b)) */
#ifndef EMFIT_TOMOGRAPHY_MODEL_H
#define EMFIT_TOMOGRAPHY_MODEL_H

#define MODEL_IS_WHOLE 1
#define MODEL_HAS_PANELS 1
#define MODEL_IS_PENALISED 1
#define MODEL_PREDICTS_LAST 1
#define MODEL_CAN_STALL 1
#define MODEL_REASON_IF_RULED_OUT EMFIT_REASON_UNEXPLAINED_COUNTS

#include "kernels/algorithms/squarem.h"
#include "kernels/engine/model.h"
#include "kernels/math/random.h"
#include "kernels/math/special.h"
#include "kernels/models/tomography/moves.h"

/* A parameter vector holds its objective and penalty in this unit, in which they add nothing to the
 * lengths of steps that SQUAREM and the observed rate measure. */
#define STATISTIC_UNIT 0x1p200

/* One bin of a frame. */
typedef struct {
    double count, background, transmission, blank, transmission_background;
} bin_data;

TEAM_INLINE double bin_input(const fit_slot *slot, const fit_state *state, int input, int bin) {
    if (!slot->job->arrays[ARRAY_ROW_INPUT + input].data)
        return SCAN_PART(slot->job, double, input)[bin];
    const input_column column = column_of(slot, state, ARRAY_ROW_INPUT + input, 0);
    return value_at(&column, bin);
}

TEAM_INLINE bin_data bin_at(const fit_slot *slot, int bin) {
    const data_slice whole = {0, 0, 0, 0, slot->shape.rows, 0};
    const data_tile tile = tile_at(slot, &whole, bin / TILE_POINTS);
    const double *own = tile.own + bin % TILE_POINTS;
    const bin_data data = {tile.x[bin % TILE_POINTS], own[SCAN_COLUMN_BACKGROUND * TILE_STRIDE],
                           scan_is_joint(slot->shape) ? own[SCAN_COLUMN_TRANSMISSION * TILE_STRIDE]
                                                      : 0,
                           SCAN_PART(slot->job, double, SCAN_BLANK)[bin],
                           SCAN_PART(slot->job, double, SCAN_TRANSMISSION_BACKGROUND)[bin]};
    return data;
}

/* What the transmission scan says, kept off 0, which no update could leave. */
TEAM_INLINE double first_survival(const bin_data *bin) {
    const double net = max_double(bin->transmission - bin->transmission_background, 0.5);
    return net < bin->blank ? net / bin->blank : 1;
}

TEAM_INLINE double log_probability(double count, double mean) {
    return count > 0 ? log_poisson(count, mean) : -mean;
}

/* Stray counts are those in a bin whose mean is 0 whatever the parameters. They say nothing of the
 * image, so a fit leaves them out and flags its result. A prediction finds them impossible. */
TEAM_INLINE double without_strays(const fit_slot *slot, double count, double reach, double *sums) {
    const bool is_reached = reach > 0 || is_predicting(slot);
    const bool is_count = count >= 0 && is_finite(count);
    sums[SCAN_NEGATIVE] += !is_count;
    sums[SCAN_STRAY] += !is_reached && count > 0;
    count = is_reached && is_count ? count : 0;
    sums[SCAN_SATURATED] += log_probability(count, count);
    return count;
}

TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, double *totals) {
    double sums[SCAN_STATISTICS] = ALL_ZEROS;
    TEAM_FOR (i, min_int(tile->count, state->rows - tile->first_place)) {
        const int row = tile->first_place + i;
        const double row_sum = SCAN_PART(slot->job, double, SCAN_PART_ROW_SUMS)[row];
        const double background = bin_input(slot, state, SCAN_BACKGROUND, row);
        sums[SCAN_NEGATIVE] += !(background >= 0 && is_finite(background));
        tile->own[SCAN_COLUMN_BACKGROUND * TILE_STRIDE + i] = background;
        tile->x[i] = without_strays(slot, tile->x[i], row_sum + background, sums);
        if (scan_is_joint(slot->shape)) {
            const double count = slot->shape.features > 1
                                     ? tile->x[TILE_STRIDE + i]
                                     : bin_input(slot, state, SCAN_TRANSMISSION, row);
            const double most = SCAN_PART(slot->job, double, SCAN_BLANK)[row] +
                                SCAN_PART(slot->job, double, SCAN_TRANSMISSION_BACKGROUND)[row];
            tile->own[SCAN_COLUMN_TRANSMISSION * TILE_STRIDE + i] =
                without_strays(slot, count, most, sums);
        }
        const bin_data bin = bin_at(slot, row);
        sums[SCAN_ALL_COUNTS] += bin.count + bin.transmission + background;
        /* A tenth at least, so that a frame with any counts starts above 0. */
        if (row_sum > 0)
            sums[SCAN_NET_COUNTS] += max_double(bin.count - background, 0.1 * bin.count);
        sums[SCAN_SENSITIVITY] += first_survival(&bin) * row_sum;
    }
    UNROLLED_FOR (i, SCAN_STATISTICS) {
        const double sum = team_sum(sums[i]);
        if (team_leads())
            totals[i] += sum;
    }
}

/* The objective shrinks with the counts, while the tolerance goes by the bins. So that a normalised
 * sinogram does not stop at once, the engine sees the objective of about a count to a bin. A power
 * of two changes no digit. */
TEAM_INLINE double magnifier_for(double counts, int bins) {
    double factor = 1;
    while (counts > 0 && 2 * factor * counts <= bins && factor < 0x1p500)
        factor *= 2;
    return factor;
}

TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    const double *totals = SLOT_ARRAY(slot, statistics);
    if (totals[SCAN_NEGATIVE] > 0)
        return fault_of(EMFIT_REASON_NEGATIVE, -1);
    state->loglik_offset = totals[SCAN_SATURATED];
    if (team_leads()) {
        slot->work[SCAN_WORK(slot->job, has_strays)] = totals[SCAN_STRAY];
        slot->work[SCAN_WORK(slot->job, saturated)] = totals[SCAN_SATURATED];
        slot->work[SCAN_WORK(slot->job, magnifier)] =
            magnifier_for(totals[SCAN_ALL_COUNTS], state->rows);
        slot->work[SCAN_WORK(slot->job, level)] =
            totals[SCAN_SENSITIVITY] > 0 ? totals[SCAN_NET_COUNTS] / totals[SCAN_SENSITIVITY] : 0;
    }
    team_sync();
    return 0;
}

TEAM_INLINE bool model_waits(UNUSED const fit_job *job, int stage) {
    return stage == STAGE_ITERATE;
}

TEAM_FUNCTION void model_start_begin(UNUSED const fit_slot *slot, UNUSED fit_state *state) {}

/* Loading has summed all that a start needs. */
TEAM_FUNCTION void model_tile(UNUSED const fit_slot *slot, UNUSED const fit_state *state,
                              UNUSED const data_tile *tile, UNUSED double *totals) {}

/* The uniform image that explains the net counts. Later starts stray from it at random. */
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    const fit_job *job = slot->job;
    const int pixels = slot->shape.unknowns, start = state->run.outcome.start;
    const random_stream stream = {job->settings.seed, PURPOSE_START, 0, start, 0};
    double *trial = SLOT_ARRAY(slot, trial);
    TEAM_FOR (i, scan_estimates(slot->shape)) {
        const int block = i < pixels ? SCAN_INTENSITY : SCAN_SURVIVAL;
        if (blocks_given_to(job, state) & 1 << block || (start > 0 && is_held(job, i)))
            continue;
        if (block == SCAN_INTENSITY) {
            trial[i] = slot->work[SCAN_WORK(job, level)] *
                       (start > 0 ? 2 * random_uniform(&stream, i, 0) : 1);
        } else {
            const bin_data bin = bin_at(slot, i - pixels);
            trial[i] = first_survival(&bin);
        }
    }
    team_sync();
    return true;
}

TEAM_INLINE bool model_blames_given(UNUSED const fit_job *job, UNUSED fit_fault fault) {
    return true;
}

TEAM_INLINE int model_substeps(UNUSED const fit_job *job, UNUSED const run_state *run) {
    return 1;
}

/* Only SAGE with the larger z is sure to take a pixel away from 0. */
TEAM_INLINE bool pixels_leave_zero(const fit_job *job) {
    return job->settings.algorithm == ALGORITHM_SAGE && method_of(job)->hidden == HIDDEN_ALL;
}

/* Nearly every leap takes some pixel below 0, so it is cut back rather than rejected: to 0 if it
 * can leave again, and otherwise to its plain update. */
TEAM_FUNCTION void confine_leap(const fit_slot *slot) {
    const bool leaves_zero = pixels_leave_zero(slot->job);
    const int pixels = slot->shape.unknowns;
    double *leap = SLOT_ARRAY(slot, trial);
    const double *plain = SLOT_ARRAY(slot, spare);
    TEAM_FOR (i, pixels)
        leap[i] = leaves_zero ? max_double(leap[i], 0) : leap[i] > 0 ? leap[i] : plain[i];
    TEAM_FOR (bin, scan_estimates(slot->shape) - pixels)
        leap[pixels + bin] =
            leap[pixels + bin] > 0 ? min_double(leap[pixels + bin], 1) : plain[pixels + bin];
    team_sync();
}

/* A start whose objective overflows has none, and must not report the last problem's. */
TEAM_FUNCTION fit_fault check_start(const fit_slot *slot) {
    const int estimates = scan_estimates(slot->shape);
    double *start = SLOT_ARRAY(slot, trial);
    bool bad = false;
    TEAM_FOR (i, estimates)
        bad = bad || start[i] < 0 || (i >= slot->shape.unknowns && start[i] > 1);
    TEAM_FOR (i, SCAN_STEP_STATISTICS) {
        start[estimates + i] = 0;
        SLOT_ARRAY(slot, current)[estimates + i] = NAN;
    }
    team_sync();
    return team_any(bad) ? fault_of(EMFIT_REASON_BAD_START, -1) : 0;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    if (is_leaping(run))
        confine_leap(slot);
    return run->updates == 0 ? check_start(slot) : 0;
}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    return SLOT_ARRAY(slot, statistics)[SCAN_OBJECTIVE] *
           slot->work[SCAN_WORK(slot->job, magnifier)];
}

TEAM_FUNCTION void model_remember(const fit_slot *slot) {
    double *kept = SLOT_ARRAY(slot, current) + scan_estimates(slot->shape);
    TEAM_FOR (i, SCAN_STEP_STATISTICS)
        kept[i] = SLOT_ARRAY(slot, statistics)[i] / STATISTIC_UNIT;
    team_sync();
}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, UNUSED const fit_state *state) {
    team_copy(SLOT_ARRAY(slot, trial), slot->work + SCAN_WORK(slot->job, next),
              scan_estimates(slot->shape));
    return 0;
}

TEAM_INLINE bool model_is_growing(const fit_slot *slot) {
    const int pixels = slot->shape.unknowns;
    return any_grows(slot, pixels, scan_estimates(slot->shape), 1) ||
           (!pixels_leave_zero(slot->job) &&
            any_grows(slot, 0, pixels, slot->work[SCAN_WORK(slot->job, level)]));
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    return largest_difference(from, to, scan_estimates(slot->shape));
}

TEAM_INLINE double model_loglik(const fit_slot *slot, const fit_state *state, double objective) {
    return objective / slot->work[SCAN_WORK(slot->job, magnifier)] + state->loglik_offset;
}

TEAM_INLINE double model_penalty(const fit_slot *slot, const double *parameters) {
    return STATISTIC_UNIT * parameters[scan_estimates(slot->shape) + SCAN_PENALTY];
}

/* In a vast image, the penalty on the pixels' rounding alone can hide the log-likelihood. */
TEAM_FUNCTION fit_fault model_soundness(const fit_slot *slot, UNUSED const fit_state *state) {
    const double most_rounding = 1e-3;
    double brightest = 0;
    TEAM_FOR (i, slot->shape.unknowns)
        brightest = max_double(brightest, SLOT_ARRAY(slot, current)[i]);
    const double grain = DBL_EPSILON * team_max(brightest);
    if (method_of(slot->job)->penalty * grain * grain > most_rounding)
        return fault_of(EMFIT_REASON_ROUNDING, -1);
    return slot->work[SCAN_WORK(slot->job, has_strays)] > 0
               ? fault_of(EMFIT_REASON_STRAY_COUNTS, -1)
               : 0;
}

TEAM_INLINE double model_sort_key(UNUSED const fit_slot *slot, UNUSED const double *parameters,
                                  UNUSED int k) {
    return 0;
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, int block, block_index index) {
    const bool is_objective = scan_is_objective(slot->shape, block);
    const parameter_place place = {scan_locate(slot->shape, block, index), false,
                                   is_objective ? slot->work[SCAN_WORK(slot->job, saturated)] : 0,
                                   is_objective ? STATISTIC_UNIT : 1};
    return place;
}

TEAM_FUNCTION void model_predict(const fit_slot *slot, const fit_state *state) {
    const double *survivals = SLOT_ARRAY(slot, trial) + slot->shape.unknowns;
    TEAM_FOR (row, state->rows) {
        const bin_data bin = bin_at(slot, row);
        const double survival = scan_is_joint(slot->shape) ? survivals[row] : 1;
        const double emitted =
            survival * slot->work[SCAN_WORK(slot->job, projection) + row] + bin.background;
        const double transmitted = survival * bin.blank + bin.transmission_background;
        report_row(slot, state, ARRAY_FITTED, row, 0, emitted);
        if (slot->shape.features > 1)
            report_row(slot, state, ARRAY_FITTED, row, 1, transmitted);
        report_row(slot, state, ARRAY_LOG_DENSITY, row, 0,
                   log_probability(bin.count, emitted) +
                       log_probability(bin.transmission, transmitted));
    }
}

#endif
