/* Fits one source to the columns X. With c a column's inner products with u and v, and M their Gram
 * matrix, the amplitudes s explain the energy 2 s.c - s.M s. Those that are free are at their best
 * for each w, and Newton's method climbs the sum over the columns. */
#ifndef EMFIT_SIGNALS_SEARCH_H
#define EMFIT_SIGNALS_SEARCH_H

#include "kernels/models/signals/grid.h"

typedef struct {
    const signal_scene *scene;
    double *parameters;
    int source;
    double energy; /* of a steering vector */
    /* What may not move: whole blocks, as bits, and single parameters, or NULL. */
    int pinned_blocks;
    const unsigned char *held;
    bool pins_amplitudes;
} source_fit;

TEAM_INLINE bool is_pinned(const source_fit *fit, int block, int place) {
    return fit->pinned_blocks & 1 << block || (fit->held && fit->held[place]);
}

typedef struct {
    double uu, uv, vv;
} pair_matrix;

TEAM_INLINE complex_number pair_times(pair_matrix m, complex_number s) {
    const complex_number product = {m.uu * s.re + m.uv * s.im, m.uv * s.re + m.vv * s.im};
    return product;
}

TEAM_INLINE double pair_dot(complex_number a, complex_number b) {
    return a.re * b.re + a.im * b.im;
}

TEAM_INLINE complex_number pair_minus(complex_number a, complex_number b) {
    const complex_number difference = {a.re - b.re, a.im - b.im};
    return difference;
}

/* M and its derivatives in w, which follow from u' = 2 pi x v and v' = -2 pi x u. */
typedef struct {
    pair_matrix value, slope, curvature;
} source_gram;

TEAM_INLINE source_gram source_gram_of(const source_fit *fit) {
    if (fit->scene->shape.is_complex) {
        const source_gram constant = {{fit->energy, 0, fit->energy}, {0, 0, 0}, {0, 0, 0}};
        return constant;
    }
    double sums[SIGNALS_GRAM_SUMS];
    gram_of(fit->scene, fit->source, fit->source, sums);
    const source_gram gram = {{sums[0], sums[1], sums[3]},
                              {2 * sums[5], sums[7] - sums[4], -2 * sums[5]},
                              {2 * (sums[11] - sums[8]), -4 * sums[9], 2 * (sums[8] - sums[11])}};
    return gram;
}

/* How a column's amplitudes are found: the inverse of M among the free ones, and the others. */
typedef struct {
    pair_matrix inverse;
    complex_number pinned;
    bool moves_re, moves_im;
} amplitude_rule;

TEAM_INLINE amplitude_rule rule_for(const source_fit *fit, pair_matrix m, int column) {
    const model_shape shape = fit->scene->shape;
    const int re = amplitude_place(shape, 0, fit->source, column);
    const int im = amplitude_place(shape, 1, fit->source, column);
    const bool has_im = amplitude_parts(shape) > 1;
    amplitude_rule rule;
    rule.moves_re = !is_pinned(fit, SIGNALS_AMPLITUDE, re);
    rule.moves_im = has_im && !is_pinned(fit, SIGNALS_AMPLITUDE + 1, im);
    rule.pinned.re = rule.moves_re ? 0 : fit->parameters[re];
    rule.pinned.im = rule.moves_im || !has_im ? 0 : fit->parameters[im];
    const bool uses_u = rule.moves_re && has_second_vector(m.vv, m.uu);
    const bool uses_v = rule.moves_im && has_second_vector(m.uu, m.vv);
    const double uu = uses_u ? m.uu : 1, vv = uses_v ? m.vv : 1, uv = uses_u && uses_v ? m.uv : 0;
    const double determinant = uu * vv - uv * uv, scale = determinant > 0 ? 1 / determinant : 0;
    rule.inverse.uu = uses_u ? vv * scale : 0;
    rule.inverse.uv = -uv * scale;
    rule.inverse.vv = uses_v ? uu * scale : 0;
    return rule;
}

TEAM_INLINE complex_number best_amplitude(const amplitude_rule *rule, pair_matrix m,
                                          complex_number c) {
    const complex_number change =
        pair_times(rule->inverse, pair_minus(c, pair_times(m, rule->pinned)));
    const complex_number s = {rule->pinned.re + change.re, rule->pinned.im + change.im};
    return s;
}

/* The explained energy at w, and half of each of its derivatives. */
typedef struct {
    double w, value, slope, curvature;
} profile;

/* For complex rows and free amplitudes the energy is |c|^2 / |a|^2. Short columns are many, and
 * this form takes them in half the time. */
TEAM_INLINE profile free_profile_at(const source_fit *fit, complex_column matrix, int columns,
                                    double w) {
    const complex_column a = steering_of(fit->scene, fit->source);
    double value = 0, slope = 0, spread = 0;
    lanes bend = lanes_of(0);
    TEAM_ROLLED
    for (int t = 0; t < columns; t++) {
        phasor sums[3] = ALL_ZEROS;
        sum_moments(fit->scene, a, column_after(matrix, t), sums);
        const complex_number c = phasor_sum(sums[0]), first = phasor_sum(sums[1]);
        value += pair_dot(c, c);
        slope += c.re * first.im - c.im * first.re;
        spread += pair_dot(first, first);
        bend += c.re * sums[2].re + c.im * sums[2].im;
    }
    const double shrink = 1 / fit->energy;
    const profile sum = {w, value * shrink, FULL_TURN * slope * shrink,
                         FULL_TURN * FULL_TURN * (spread - lanes_sum(bend)) * shrink};
    return sum;
}

/* The source must be steered to w. */
TEAM_INLINE profile profile_at(const source_fit *fit, complex_column matrix, int columns,
                               double w) {
    if (fit->scene->shape.is_complex && !fit->pins_amplitudes)
        return free_profile_at(fit, matrix, columns, w);
    const complex_column a = steering_of(fit->scene, fit->source);
    const source_gram m = source_gram_of(fit);
    amplitude_rule rule = rule_for(fit, m.value, 0);
    profile sum = {w, 0, 0, 0};
    TEAM_ROLLED
    for (int t = 0; t < columns; t++) {
        if (t > 0 && fit->pins_amplitudes)
            rule = rule_for(fit, m.value, t);
        const overlap c = overlap_of(fit->scene, a, column_after(matrix, t));
        const complex_number s = best_amplitude(&rule, m.value, c.value);
        const complex_number pull = pair_minus(c.slope, pair_times(m.slope, s));
        sum.value += 2 * pair_dot(s, c.value) - pair_dot(s, pair_times(m.value, s));
        sum.slope += (pair_dot(s, c.slope) + pair_dot(s, pull)) / 2;
        sum.curvature += pair_dot(s, c.curvature) - pair_dot(s, pair_times(m.curvature, s)) / 2 +
                         pair_dot(pull, pair_times(rule.inverse, pull));
    }
    return sum;
}

typedef struct {
    double w, value;
    double first_value; /* where the climb began */
} summit;

/* Newton's method, with each step halved until the energy does not fall. The last step is too small
 * for rounding to judge, and squares the error that is left. */
TEAM_FUNCTION summit climb(const source_fit *fit, const search_grid *grid, complex_column matrix,
                           int columns, double w, bool is_steered) {
    const int most_trials = 100;
    const double longest = 2 * grid->range->spacing, settled = 2e-4 * grid->range->spacing;
    profile best = {w, -DBL_MAX, 0, 0};
    double first_value = 0, step = 0;
    TEAM_ROLLED
    for (int trial = 0; trial < most_trials; trial++) {
        if (trial > 0 || !is_steered)
            steer(fit->scene, fit->source, w);
        const profile here = profile_at(fit, matrix, columns, w);
        first_value = trial ? first_value : here.value;
        const bool rose = here.value >= best.value;
        if (rose) {
            best = here;
            const bool has_top = fabs(here.slope) < -here.curvature * longest;
            step = has_top           ? -here.slope / here.curvature
                   : here.slope == 0 ? 0
                                     : copysign(longest, here.slope);
        } else {
            step /= 2;
        }
        w = into_range(grid, best.w + step);
        step = grid->range->period > 0 ? step : w - best.w;
        if (fabs(step) < settled) {
            best.w = rose ? w : best.w;
            break;
        }
    }
    const summit top = {into_range(grid, best.w), best.value, first_value};
    return top;
}

/* A grid shows at least this share of a peak's height. */
#define SEEN_SHARE 0.85

/* Climbs from the source's old w, if it has one, and from the grid's best point if that is higher.
 * The next cycle of a pulse's carrier can be nearer in height than a grid can tell, so when up to
 * `most_peaks` are allowed it climbs from every peak that might be the highest. With none allowed,
 * the grid need not have been scanned. */
TEAM_FUNCTION summit best_summit(const source_fit *fit, const search_grid *grid,
                                 complex_column matrix, int columns, bool has_old, int most_peaks) {
    summit best = {0, -DBL_MAX, -DBL_MAX};
    double w = has_old ? w_of_location(fit->scene->shape, fit->parameters[fit->source]) : 0;
    double ceiling = INFINITY, lowest = -1;
    bool has_start = has_old, is_steered = has_old, tried_other_end = false;
    TEAM_ROLLED
    for (int peaks = 0;; is_steered = false) {
        if (has_start) {
            const summit top = climb(fit, grid, matrix, columns, w, is_steered);
            /* Of equal tops the earlier stands, whatever the rounding. */
            if (top.value - best.value > 1e-13 * fabs(top.value))
                best = top;
            lowest = most_peaks > 1 ? SEEN_SHARE * best.value : best.first_value;
        }
        /* For many arrays the two ends are one direction, so a climb that stops at one goes on. */
        has_start = is_array(fit->scene->shape) && fabs(best.w) == 1 && !tried_other_end;
        if (has_start) {
            tried_other_end = true;
            w = -best.w;
            continue;
        }
        if (peaks++ == most_peaks)
            return best;
        const grid_peak peak = highest_peak(grid, lowest, ceiling);
        if (peak.point < 0)
            return best;
        ceiling = peak.height;
        w = w_of_point(grid, peak.point);
        has_start = best.value == -DBL_MAX ||
                    separation(w, best.w, grid->range->period) > grid->range->spacing;
    }
}

/* Gives the source its best amplitudes for the matrix, where it is steered. */
TEAM_FUNCTION void fit_amplitudes(const source_fit *fit, complex_column matrix) {
    const model_shape shape = fit->scene->shape;
    const complex_column a = steering_of(fit->scene, fit->source);
    const pair_matrix m = source_gram_of(fit).value;
    amplitude_rule rule = rule_for(fit, m, 0);
    TEAM_ROLLED
    for (int t = 0; t < count_columns(shape); t++) {
        if (t > 0 && fit->pins_amplitudes)
            rule = rule_for(fit, m, t);
        const complex_number s =
            best_amplitude(&rule, m, inner_product(fit->scene, a, column_after(matrix, t)));
        if (team_leads() && rule.moves_re)
            fit->parameters[amplitude_place(shape, 0, fit->source, t)] = s.re;
        if (team_leads() && rule.moves_im)
            fit->parameters[amplitude_place(shape, 1, fit->source, t)] = s.im;
    }
    team_sync();
}

#endif
