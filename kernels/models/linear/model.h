/* The linear Gaussian model of Fessler and Hero (1993): y = sum of A_k theta_k + noise, whose
 * covariance is known.
 *
 * Loading whitens the noise and factors A = Q R. With z = Q'y, all that theta changes of the
 * residual is u = z - R theta, so |u|^2 / 2 is the log-likelihood still to gain, and nothing
 * cancels near the maximum. Each algorithm is theta += G u. With P_k the pseudo-inverse of R_k:
 *
 *   EM         G_k = beta_k P_k                                      (the paper's equation 8)
 *   SAGE       theta_k += P_k u and u is renewed, block after block  (its equation 10)
 *              In cyclic order that is G_k = P_k (I - sum over j < k of R_j G_j)
 *   any space  G = F_X^-1 R', where F_X is the information of the complete data
 *   auto       G = R^-1: the smallest space, F_X = R'R
 *
 * In the slot, the columns of A have unit length. */
#ifndef EMFIT_LINEAR_MODEL_H
#define EMFIT_LINEAR_MODEL_H

#define MODEL_IS_WHOLE 1
#define MODEL_HAS_PANELS 1
#define MODEL_KNOWS_GAIN 1
#define MODEL_KNOWS_ERRORS 1

#include "kernels/engine/model.h"
#include "kernels/models/linear/errors.h"
#include "kernels/models/linear/own_design.h"
#include "kernels/models/linear/own_gain.h"
#include "kernels/models/linear/predict.h"
#include "kernels/models/linear/recurrence.h"

TEAM_INLINE bool model_waits(UNUSED const fit_job *job, int stage) {
    return stage == STAGE_ITERATE;
}

/* The one move ends a prediction with a shared design. */
TEAM_FUNCTION void model_move(const fit_job *job, UNUSED int code, int index) {
    const fit_slot slot = slot_at(job, index, 0);
    if (slot_state(&slot)->stage == STAGE_ITERATE)
        predict_rows(&slot, slot_state(&slot));
}

/* Under full noise, a product of the panel whitens y. */
TEAM_FUNCTION void store_for_panel(const fit_slot *slot, const data_tile *tile) {
    double *raw = LINEAR_WORK(slot, raw) + tile->first_place;
    const double *whitening = shared_numbers(slot, LINEAR_WHITENING);
    const bool is_full = has_full_noise(slot->shape);
    /* A tile's padding may be shorter than the products'. */
    TEAM_FOR (i, linear_stride(tile->count) - tile->count)
        raw[tile->count + i] = 0;
    if (is_full || rules_of(slot)->noise_step == 0) {
        scale_vector(raw, tile->x, is_full ? 1 : *whitening, tile->count);
        return;
    }
    LANES_FOR (i, tile->count)
        lanes_store(raw + i,
                    lanes_load(tile->x + i) * lanes_load(whitening + tile->first_place + i));
}

TEAM_FUNCTION void model_load_tile(const fit_slot *slot, const fit_state *state,
                                   const data_tile *tile, UNUSED double *totals) {
    if (is_predicting(slot))
        return;
    if (has_own_design(slot->shape))
        fold_tile(slot, state, tile);
    else
        store_for_panel(slot, tile);
}

/* The squared length of the part of y that no theta explains. */
TEAM_INLINE double least_residual_sum(const fit_slot *slot) {
    const int columns = slot->shape.unknowns;
    if (has_own_design(slot->shape)) {
        const double root = LINEAR_WORK(slot, triangle)[columns * (linear_stride(columns + 1) + 1)];
        return root * root;
    }
    const double *unexplained = LINEAR_WORK(slot, white);
    return dot_product(unexplained, unexplained, linear_stride(slot->shape.rows));
}

/* The objective is measured against the noise that the residuals show, so that stopping does not
 * depend on the data's units. Data without noise are taken to have some, far down. */
TEAM_FUNCTION fit_fault choose_units(const fit_slot *slot, fit_state *state) {
    const double least_noise_share = 1e-12, *target = LINEAR_WORK(slot, target);
    const double scale = *SLOT_ARRAY(slot, scale), unexplained = least_residual_sum(slot);
    const double total = unexplained + dot_product(target, target, stride_of(slot));
    const double noise = total > 0 ? max_double(unexplained, least_noise_share * total) : 1;
    state->loglik_offset = state->rows * (rules_of(slot)->mean_log_whitening - 0.5 * LOG_TWO_PI) -
                           0.5 * unexplained * scale * scale;
    if (team_leads()) {
        header_of(slot)->tolerance = slot->job->settings.tolerance * state->observations;
        header_of(slot)->precision = state->rows / noise;
        header_of(slot)->weight = noise / state->rows * scale * scale;
    }
    team_sync();
    return is_finite(total * scale * scale) ? 0 : fault_of(EMFIT_REASON_RANGE, -1);
}

/* A design whose columns are dependent is admitted, so that the start is evaluated and returned. */
TEAM_FUNCTION fit_fault model_admit(const fit_slot *slot, fit_state *state) {
    const bool is_own = has_own_design(slot->shape);
    clear_vector(SLOT_ARRAY(slot, trial), stride_of(slot));
    TEAM_FOR (i, stride_of(slot) - slot->shape.unknowns)
        LINEAR_WORK(slot, target)[slot->shape.unknowns + i] = 0;
    team_sync();
    const fit_fault found = is_own && !is_predicting(slot) ? unpack_triangle(slot) : 0;
    if (is_own && (is_predicting(slot) || found)) {
        const fit_fault bad = find_bad_column(slot, state);
        if (bad || fault_reason(found) == EMFIT_REASON_BAD_DESIGN)
            return bad ? bad : found;
    }
    if (is_predicting(slot))
        return 0;
    if (team_leads())
        header_of(slot)->dependence = found;
    const fit_fault fault = choose_units(slot, state);
    const bool needs_gain = is_own && !found && rules_of(slot)->method != LINEAR_SOLVE;
    return fault || !needs_gain ? fault : make_own_gain(slot);
}

TEAM_FUNCTION void model_start_begin(UNUSED const fit_slot *slot, UNUSED fit_state *state) {}

/* The first start is 0. Later ones are at random, though there is only one maximum to find. */
TEAM_FUNCTION bool model_start_advance(const fit_slot *slot, fit_state *state) {
    const int start = state->run.outcome.start;
    const random_stream stream = {slot->job->settings.seed, PURPOSE_START, 0, start, 0};
    TEAM_FOR (j, slot->shape.unknowns) {
        if (start == 0 || !is_held(slot->job, j))
            SLOT_ARRAY(slot, trial)[j] = start ? 2 * random_uniform(&stream, j, 0) - 1 : 0;
    }
    team_sync();
    return true;
}

TEAM_INLINE bool model_blames_given(UNUSED const fit_job *job, UNUSED fit_fault fault) {
    return false;
}

TEAM_INLINE int model_substeps(UNUSED const fit_job *job, UNUSED const run_state *run) {
    return 1;
}

TEAM_FUNCTION fit_fault model_prepare(const fit_slot *slot, const run_state *run) {
    const bool recurs = uses_recurrence(slot, run);
    if (is_predicting(slot) || (recurs && !is_at_anchor(slot, run)))
        return 0;
    if (has_own_design(slot->shape))
        find_own_residual(slot);
    else
        scale_vector(LINEAR_WORK(slot, residual), LINEAR_WORK(slot, target), 1, stride_of(slot));
    if (recurs)
        move_anchor(slot);
    team_sync();
    return 0;
}

/* Once they are loaded, only a prediction looks at the rows. */
TEAM_FUNCTION void model_tile(const fit_slot *slot, const fit_state *state, const data_tile *tile,
                              UNUSED double *totals) {
    if (is_predicting(slot) && tile->first_place == 0)
        predict_rows(slot, state);
}

TEAM_FUNCTION double model_objective(const fit_slot *slot) {
    if (is_predicting(slot))
        return *SLOT_ARRAY(slot, statistics);
    const double *residual = LINEAR_WORK(slot, residual);
    return -0.5 * header_of(slot)->precision * dot_product(residual, residual, stride_of(slot));
}

TEAM_FUNCTION double model_gain_left(const fit_slot *slot, const run_state *run) {
    const linear_header *header = header_of(slot);
    if (uses_recurrence(slot, run))
        return gain_of(header->precision, header->square, header->rounding);
    return gain_of(header->precision, free_square(slot), rounding_square(slot));
}

TEAM_FUNCTION int model_hurry(const fit_slot *slot, const run_state *run, int most) {
    if (!uses_recurrence(slot, run) || is_at_anchor(slot, run))
        return 0;
    team_sync();
    return recur(slot, min_int(most, UPDATES_PER_ANCHOR - run->updates % UPDATES_PER_ANCHOR));
}

TEAM_FUNCTION void model_remember(UNUSED const fit_slot *slot) {}

TEAM_FUNCTION fit_fault model_update(const fit_slot *slot, const fit_state *state) {
    const int method = rules_of(slot)->method;
    if (header_of(slot)->dependence)
        return header_of(slot)->dependence;
    team_sync();
    if (uses_recurrence(slot, &state->run))
        recur(slot, 1);
    else if (state->run.kind == RUN_TO_POLISH ||
             (method == LINEAR_SOLVE && has_own_design(slot->shape)))
        substitute_back(slot);
    else if (method == LINEAR_SHUFFLED)
        sweep_shuffled(slot, &state->run);
    else
        add_step(slot, SLOT_ARRAY(slot, trial));
    return 0;
}

TEAM_INLINE double unit_of_column(const fit_slot *slot, int j) {
    if (is_predicting(slot))
        return 1;
    return *SLOT_ARRAY(slot, scale) / DESIGN_ARRAY(slot, lengths, LINEAR_LENGTHS)[j];
}

TEAM_FUNCTION double model_distance(const fit_slot *slot, const double *from, const double *to) {
    double largest = 0;
    TEAM_FOR (j, slot->shape.unknowns)
        largest = max_double(largest, fabs(to[j] - from[j]) * unit_of_column(slot, j));
    return team_max(largest);
}

TEAM_INLINE double model_loglik(const fit_slot *slot, const fit_state *state, double objective) {
    return is_predicting(slot) ? objective
                               : state->loglik_offset + header_of(slot)->weight * objective;
}

TEAM_FUNCTION fit_fault model_soundness(UNUSED const fit_slot *slot,
                                        UNUSED const fit_state *state) {
    return 0;
}

TEAM_INLINE double model_sort_key(UNUSED const fit_slot *slot, UNUSED const double *parameters,
                                  UNUSED int k) {
    return 0;
}

TEAM_FUNCTION parameter_place model_place(const fit_slot *slot, UNUSED int block,
                                          block_index index) {
    const parameter_place place = {index.i, false, 0, unit_of_column(slot, index.i)};
    return place;
}

#endif
