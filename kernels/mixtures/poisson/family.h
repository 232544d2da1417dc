/* Poisson components, independent from feature to feature. With responsibilities r_ik and counts
 * n_k = sum_i r_ik, the updates are weight_k = n_k / n and rate_k = sum_i r_ik y_i / n_k.
 *
 * Densities are taken relative to a Poisson at the data's mean m:
 *   log f_k(y) = y log(rate_k / m) - (rate_k - m) + log Poisson(y; m)
 * so that large counts lose no digits, and the last term is summed only once.
 *
 * The slot holds the counts' square roots, whose spread is the same at any rate. On the counts
 * themselves, a start would split the largest rate's group and merge the small ones.
 *
 * A missing count has no term in the density, and in the update it counts as the component's rate.
 *
 * mixture.h says what each function of a family does. */
#ifndef EMFIT_POISSON_FAMILY_H
#define EMFIT_POISSON_FAMILY_H

#include "kernels/math/special.h"
#include "kernels/mixtures/poisson/layout.h"
#include "kernels/mixtures/poisson/score.h"
#include "kernels/mixtures/prediction.h"
#include "kernels/mixtures/step.h"

typedef struct {
    double *counts;  /* of the components at `current` */
    double *offsets; /* log(weight) less the rates' excess over the means */
    double *slopes;  /* log(rate / mean) */
    real *roots;     /* of the rates, if there are holes */
} poisson_arrays;

TEAM_INLINE poisson_arrays poisson_arrays_of(const fit_slot *slot) {
    double *counts = SLOT_ARRAY(slot, model);
    const int components = slot->shape.components;
    const poisson_arrays arrays = {counts, counts + components, counts + 2 * components,
                                   (real *)(counts + (2 + slot->shape.features) * components)};
    return arrays;
}

TEAM_INLINE lanes counts_at(const data_tile *tile, int feature, int i) {
    const lanes roots = lanes_load(tile->x + feature * TILE_STRIDE + i);
    return roots * roots;
}

/* In a prediction, an outlier's vast mean must not cost the other rows their digits. */
TEAM_INLINE double reference_rate(const fit_slot *slot, int feature) {
    const double vast = 1e6, mean = SLOT_ARRAY(slot, mean)[feature];
    if (mean > vast && is_predicting(slot) && SLOT_ARRAY(slot, spread)[feature] > 1e-3 * mean)
        return vast;
    return mean > 0 ? mean : 1;
}

/* Adds up the reference log-likelihood, then each feature's values that are not counts. */
TEAM_FUNCTION void poisson_load_tile(const fit_slot *slot, const data_tile *tile, double *totals) {
    for (int a = 0; a < slot->shape.features; a++) {
        const double rate = reference_rate(slot, a);
        /* Most counts are small, and repeat. */
        real *table = slot->scratch;
        const int known = min_int(TILE_POINTS / 4, (int)min_double(2 * rate + 4, TILE_POINTS));
        team_sync();
        TEAM_FOR (count, known)
            table[count] = (real)log_poisson(count, rate);
        team_sync();
        double loglik = 0, bad = 0;
        TEAM_FOR (i, tile->count) {
            const double y = tile->x[a * TILE_STRIDE + i];
            if (isnan(y))
                continue;
            if (y < 0 || y != floor(y))
                bad++;
            else
                loglik += tile->weight[i] * (y < known ? table[(int)y] : log_poisson(y, rate));
            tile->x[a * TILE_STRIDE + i] = (real)sqrt(fabs(y));
        }
        loglik = team_sum(loglik);
        bad = team_sum(bad);
        if (team_leads()) {
            totals[0] += loglik;
            totals[1 + a] += bad;
        }
    }
}

TEAM_FUNCTION fit_fault poisson_admit(const fit_slot *slot, fit_state *state) {
    const double *totals = SLOT_ARRAY(slot, statistics);
    for (int a = 0; a < slot->shape.features; a++) {
        if (totals[1 + a] > 0)
            return fault_of(EMFIT_REASON_NOT_A_COUNT, a);
    }
    state->loglik_offset = totals[0];
    return check_enough_points(slot, state);
}

/* The default start is always valid. */
#define poisson_blames_given(given, fault) ((void)(given), (void)(fault), true)
#define poisson_short_pass(slot, tile, totals) false
#define poisson_multiplied(slot) poisson_rate_at((slot)->shape, (slot)->shape.components)
#define poisson_shares_spread(slot) ((void)(slot), false)

/* Whether a feature has counts above 0, though all its rates are 0. */
TEAM_INLINE bool has_impossible_counts(const fit_slot *slot, const double *parameters) {
    bool impossible = false;
    TEAM_FOR (a, slot->shape.features) {
        bool unexplained = SLOT_ARRAY(slot, mean)[a] > 0;
        for (int k = 0; unexplained && k < slot->shape.components; k++)
            unexplained = parameters[poisson_rate_at(slot->shape, k) + a] == 0;
        impossible = impossible || unexplained;
    }
    return impossible;
}

TEAM_FUNCTION fit_fault poisson_prepare(const fit_slot *slot, const run_state *run,
                                        UNUSED const component_step *changed, UNUSED int given) {
    /* A rate of 0 is a valid fit to zeros. This log-density gives other counts no share of it. */
    const double log_of_zero = -1e6;
    mend_weights(slot, run);
    const poisson_arrays arrays = poisson_arrays_of(slot);
    const double *parameters = SLOT_ARRAY(slot, trial);
    bool bad = has_impossible_counts(slot, parameters);
    if (is_predicting(slot) && team_any(bad))
        return fault_of(EMFIT_REASON_IMPOSSIBLE, -1);
    TEAM_FOR (k, slot->shape.components) {
        const double *rates = parameters + poisson_rate_at(slot->shape, k);
        double offset = log(parameters[k]);
        bad = bad || !(parameters[k] > 0);
        for (int a = 0; a < slot->shape.features; a++) {
            const double mean = reference_rate(slot, a);
            bad = bad || !(rates[a] >= 0);
            offset -= rates[a] - mean;
            arrays.slopes[k * slot->shape.features + a] =
                max_double(log_ratio(rates[a], mean), log_of_zero);
            if (has_holes(slot))
                arrays.roots[k * slot->shape.features + a] = (real)sqrt(rates[a]);
        }
        arrays.offsets[k] = offset;
    }
    team_sync();
    return team_any(bad) ? fault_of(EMFIT_REASON_SMALL_COMPONENT, -1) : 0;
}

TEAM_INLINE const double *rates_of(const fit_slot *slot, int k) {
    return SLOT_ARRAY(slot, trial) + poisson_rate_at(slot->shape, k);
}

/* A hole gives back its feature's part of the offset. */
TEAM_SELDOM void poisson_log_densities_with_holes(const fit_slot *slot, const data_tile *tile,
                                                  int k, real *out) {
    const poisson_arrays arrays = poisson_arrays_of(slot);
    ROLLED_FOR (a, slot->shape.features) {
        const real slope = (real)arrays.slopes[k * slot->shape.features + a];
        const lanes excess = lanes_of((real)(rates_of(slot, k)[a] - reference_rate(slot, a)));
        TEAM_ROLLED
        LANES_FOR (i, tile->count) {
            const lanes counts = counts_at(tile, a, i);
            lanes_store(out + i,
                        (a == 0 ? lanes_of((real)arrays.offsets[k]) : lanes_load(out + i)) +
                            lanes_select(are_holes(counts), excess, slope * counts));
        }
    }
}

TEAM_INLINE void poisson_log_densities(const fit_slot *slot, const data_tile *tile, real *columns) {
    const poisson_arrays arrays = poisson_arrays_of(slot);
    for (int k = 0; k < slot->shape.components; k++) {
        real *out = columns + k * TILE_STRIDE;
        if (has_holes(slot)) {
            poisson_log_densities_with_holes(slot, tile, k, out);
            continue;
        }
        const lanes offset = lanes_of((real)arrays.offsets[k]);
        for (int a = 0; a < slot->shape.features; a++) {
            const real slope = (real)arrays.slopes[k * slot->shape.features + a];
            LANES_FOR (i, tile->count)
                lanes_store(out + i, (a == 0 ? offset : lanes_load(out + i)) +
                                         slope * counts_at(tile, a, i));
        }
    }
}

TEAM_INLINE double poisson_row_constant(const fit_slot *slot, const data_tile *tile, int i) {
    double sum = 0;
    ROLLED_FOR (a, slot->shape.features) {
        const double root = tile->x[a * TILE_STRIDE + i];
        sum += isnan(root) ? 0 : log_poisson(rint(root * root), reference_rate(slot, a));
    }
    return sum;
}

/* The tile with component k's rates in its holes. A start has none yet, so it takes the group's
 * centre, unless the only group is all the data. */
TEAM_SELDOM real *fill_with_rates(const fit_slot *slot, const data_tile *tile, bool starting,
                                  int k) {
    const int features = slot->shape.features;
    ROLLED_FOR (a, features)
        tally_missed(slot, tile, k, a);
    const real *roots = starting ? partition_of(slot).centres : poisson_arrays_of(slot).roots;
    return fill_holes(slot, tile, tile->x,
                      starting && slot->shape.components == 1 ? (const real *)0
                                                              : roots + k * features);
}

TEAM_INLINE void poisson_accumulate(const fit_slot *slot, UNUSED const fit_state *state,
                                    const component_step *step, const data_tile *tile,
                                    double *totals) {
    data_tile filled = *tile;
    for (int k = step->first; k < step->end; k++) {
        double *own = totals + poisson_sums_at(slot->shape, k);
        if (has_holes(slot))
            filled.x = fill_with_rates(slot, tile, step->starting, k);
        for (int a = 0; a < slot->shape.features; a++) {
            lanes count = lanes_of(0), sum = count;
            LANES_FOR (i, tile->count) {
                const lanes share = lanes_load(scratch_column(slot, k) + i);
                count += share;
                sum += share * counts_at(&filled, a, i);
            }
            if (a == 0)
                team_add(own, count);
            team_add(own + 1 + a, sum);
        }
    }
}

/* A prediction works in double. */
TEAM_INLINE void poisson_impute(const fit_slot *slot, const data_tile *tile) {
    ROLLED_FOR (k, slot->shape.components)
        add_to_imputed(slot, tile, k,
                       fill_holes(slot, tile, tile->x, (const real *)rates_of(slot, k)));
}

/* A start adds up to half a count to each group, since EM can never leave a rate of 0. An empty
 * component stays as it is: its shares are all at their floor, and would make it the data's mean.
 */
TEAM_FUNCTION fit_fault poisson_maximise(const fit_slot *slot, const component_step *step,
                                         double observations) {
    const model_shape shape = slot->shape;
    const double *statistics = SLOT_ARRAY(slot, statistics), prior = prior_count(step);
    double *trial = SLOT_ARRAY(slot, trial);
    if (step->weights)
        maximise_weights(slot, step, statistics + poisson_sums_at(shape, 0), 1 + shape.features);
    TEAM_FOR (i, step->locations ? step->end - step->first : 0) {
        const double *sums = statistics + poisson_sums_at(shape, step->first + i);
        for (int a = 0; a < shape.features && sums[0] + prior > REAL_TINY * observations; a++) {
            const int rate = poisson_rate_at(shape, step->first + i) + a;
            if (step_may_set(slot, step, rate))
                trial[rate] = (sums[1 + a] + prior * min_double(SLOT_ARRAY(slot, mean)[a], 0.5)) /
                              max_double(sums[0], prior);
        }
    }
    team_sync();
    return 0;
}

TEAM_INLINE double poisson_objective(const fit_slot *slot) {
    return *SLOT_ARRAY(slot, statistics);
}

TEAM_FUNCTION void poisson_remember(const fit_slot *slot) {
    TEAM_FOR (k, slot->shape.components)
        poisson_arrays_of(slot).counts[k] =
            SLOT_ARRAY(slot, statistics)[poisson_sums_at(slot->shape, k)];
    remember_tallies(slot);
    team_sync();
}

/* The likelihood is bounded, so an unsound fit has a free rate that no point supports. Or else the
 * counts lie so far from their mean that rounding hides the differences between components. */
TEAM_FUNCTION fit_fault poisson_soundness(const fit_slot *slot, const fit_state *state) {
    const double fewest_points = 0.1, most_rounding = 1e-5;
    if (slot->shape.components > 1 &&
        -state->loglik_offset * DBL_EPSILON > most_rounding * state->observations)
        return fault_of(EMFIT_REASON_ROUNDING, -1);
    bool emptied = false;
    TEAM_FOR (i, slot->shape.components * slot->shape.features) {
        const int k = i / slot->shape.features, a = i % slot->shape.features;
        emptied = emptied || (count_without(slot, poisson_arrays_of(slot).counts[k], TALLY_MISSED,
                                            k, a) < fewest_points &&
                              !is_held(slot->job, poisson_rate_at(slot->shape, 0) + i));
    }
    return team_any(emptied) ? fault_of(EMFIT_REASON_SMALL_COMPONENT, -1) : 0;
}

TEAM_FUNCTION double poisson_distance(const fit_slot *slot, const double *from, const double *to) {
    return largest_difference(from, to, poisson_rate_at(slot->shape, slot->shape.components));
}

TEAM_INLINE parameter_place poisson_place(const fit_slot *slot, int part, block_index index) {
    const parameter_place place = {poisson_locate(slot->shape, part, index), false, 0, 1};
    return place;
}

#endif
