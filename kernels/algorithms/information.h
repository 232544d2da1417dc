/* Standard errors from a score. One more run on the winner makes a pass at the fit, and then one
 * on each side of it in every direction d:
 *
 *   I_ij = -d_i' (score(fit + h d_j) - score(fit - h d_j)) / 2h
 *
 * With D the directions as rows and I = L L', the variances are the column sums of the squares of
 * inverse(L) D. A direction whose parameter has gone to its bound is left out. */
#ifndef EMFIT_ALGORITHMS_INFORMATION_H
#define EMFIT_ALGORITHMS_INFORMATION_H

#include "kernels/engine/model.h"
#include "kernels/math/packed.h"

#if MODEL_HAS_SCORE

/* Truncation and rounding then each spoil about 1e-10 of a direction's worth. */
#define INFORMATION_STEP (1.0 / 65536)
/* Of the complete data's information. Less cannot be told from none, at a fit that EM has left. */
#define LEAST_INFORMATION 1e-7

/* A run's updates count its passes: this one, and then two for each parameter. */
enum { PASS_AT_FIT = 1 };

TEAM_INLINE bool is_in_use(const information_arrays *information, int direction) {
    return information->kind[direction] == DIRECTION_FREE ||
           information->kind[direction] == DIRECTION_BOUNDED;
}

TEAM_INLINE double along(const information_arrays *information, int direction,
                         const double *vector) {
    const double *row = information->directions + direction * information->size;
    double sum = 0;
    TEAM_ROLLED
    for (int i = 0; i < information->size; i++)
        sum += row[i] * vector[i];
    return sum;
}

TEAM_SELDOM int begin_informing(const fit_slot *slot, run_state *run) {
    TEAM_FOR (i, information_size(slot->job->layout.parameter_count))
        SLOT_ARRAY(slot, information)[i] = 0;
    team_copy(SLOT_ARRAY(slot, trial), SLOT_ARRAY(slot, best), slot->job->layout.parameter_count);
    run->updates = PASS_AT_FIT;
    return STAGE_PREPARE;
}

/* The worth of a bounded direction is the count that the data are expected to give it. */
TEAM_INLINE void note_slopes(const information_arrays *information) {
    const double least_count = 1e-5;
    TEAM_FOR (j, information->size) {
        information->slope[j] = along(information, j, information->score);
        if (information->kind[j] == DIRECTION_BOUNDED && information->worth[j] < least_count)
            information->kind[j] = DIRECTION_AT_BOUND;
    }
}

/* EM only ever approaches a bound. A parameter is bound for it if Newton's step would pass it. */
TEAM_INLINE void note_curvatures(const information_arrays *information, int j) {
    TEAM_FOR (i, information->size)
        information->score[i] -= information->score_ahead[i];
    team_sync();
    TEAM_FOR (i, j + 1) {
        const double curvature = along(information, i, information->score) / (2 * INFORMATION_STEP);
        information->matrix[packed_size(j) + i] = curvature;
        if (i == j && information->kind[j] == DIRECTION_BOUNDED && information->worth[j] < 1 &&
            -information->slope[j] > max_double(curvature, 0))
            information->kind[j] = DIRECTION_AT_BOUND;
    }
}

/* Takes in a pass, and returns the next stage. */
TEAM_SELDOM int inform(const fit_slot *slot, run_state *run) {
    const information_arrays information = information_of(slot);
    const bool at_fit = run->updates == PASS_AT_FIT, was_ahead = run->updates % 2 == 0;
    if (at_fit)
        model_directions(slot);
    model_score(slot, was_ahead ? information.score_ahead : information.score);
    int j = run->updates / 2 - 1;
    if (at_fit)
        note_slopes(&information);
    else if (!was_ahead)
        note_curvatures(&information, j);
    team_sync();
    j += !was_ahead;
    while (j < information.size && !is_in_use(&information, j))
        j++;
    if (j == information.size)
        return STAGE_JUDGE;
    run->updates = 2 * (j + 1) + was_ahead;
    const double step = was_ahead ? -INFORMATION_STEP : INFORMATION_STEP;
    double *trial = SLOT_ARRAY(slot, trial);
    TEAM_FOR (i, information.size)
        trial[i] =
            SLOT_ARRAY(slot, best)[i] + step * information.directions[j * information.size + i];
    team_sync();
    return STAGE_PREPARE;
}

/* In place, with the diagonal inverted. A direction that is left out gets a column of zeros. */
TEAM_INLINE int factor_information(const information_arrays *information) {
    const double clearly_negative = -100 * LEAST_INFORMATION;
    TEAM_ROLLED
    for (int j = 0; j < information->size; j++) {
        const double *above = information->matrix + packed_size(j);
        TEAM_FOR (i, information->size - j) {
            double *row = information->matrix + packed_size(j + i), entry = row[j];
            TEAM_ROLLED
            for (int b = 0; b < j; b++)
                entry -= row[b] * above[b];
            row[j] = entry;
        }
        team_sync();
        const double pivot = above[j], worth = information->worth[j];
        const bool used = is_in_use(information, j);
        if (used && !(pivot > LEAST_INFORMATION * worth))
            return pivot < clearly_negative * worth ? EMFIT_SE_INDEFINITE : EMFIT_SE_SINGULAR;
        const double shrink = used ? 1 / sqrt(pivot) : 0;
        team_sync();
        TEAM_FOR (i, information->size - j) {
            double *entry = information->matrix + packed_size(j + i) + j;
            *entry = (i ? *entry : 1) * shrink;
        }
        team_sync();
    }
    return EMFIT_SE_OK;
}

/* Pivots can all be large where an eigenvalue is not, so each variance is also compared with what
 * complete data would give. A parameter that only bound directions move has no error. */
TEAM_INLINE int errors_from_factor(const information_arrays *information, double *errors) {
    const int size = information->size;
    double *complete = information->score, *bound = information->score_ahead;
    TEAM_FOR (a, size)
        errors[a] = complete[a] = bound[a] = 0;
    TEAM_ROLLED
    for (int j = 0; j < size; j++) {
        const double *row = information->matrix + packed_size(j);
        const double share = is_in_use(information, j) ? 1 / information->worth[j] : 0;
        double *own = information->directions + j * size;
        TEAM_FOR (a, size) {
            complete[a] += share * own[a] * own[a];
            bound[a] += share == 0 && own[a] != 0;
        }
        TEAM_ROLLED
        for (int b = 0; b < j && share > 0; b++) {
            const double multiple = row[b], *earlier = information->directions + b * size;
            TEAM_FOR (a, size)
                own[a] -= multiple * earlier[a];
        }
        TEAM_FOR (a, size) {
            own[a] *= row[j];
            errors[a] += own[a] * own[a];
        }
    }
    bool singular = false;
    TEAM_FOR (a, size) {
        singular = singular || !(LEAST_INFORMATION * errors[a] <= complete[a]);
        errors[a] = errors[a] == 0 && bound[a] > 0 ? NAN : sqrt(errors[a]);
    }
    team_sync();
    return team_any(singular) ? EMFIT_SE_SINGULAR : EMFIT_SE_OK;
}

/* As model_errors in score.h, once the run has ended. */
TEAM_SELDOM int model_errors(const fit_slot *slot, const fit_state *state, double *errors) {
    const information_arrays information = information_of(slot);
    if (state->run.outcome.fault)
        return EMFIT_SE_SINGULAR;
    const int status = factor_information(&information);
    return status == EMFIT_SE_OK ? errors_from_factor(&information, errors) : status;
}

#endif
#endif
