/* The probability that a gamma variable Y lies in an interval, and the means of Y and log Y there,
 * for an interval in each lane. Needs float64.
 *
 * With t = y / scale and the front g = t^a exp(-t) / Gamma(a), the two tails are
 *   P = g / a * (1 + t / (a + 1) + t^2 / ((a + 1)(a + 2)) + ...)
 *   Q = g / (t + 1 - a + 1 (a - 1) / (t + 3 - a + 2 (a - 2) / (t + 5 - a + ...)))
 * and the mean of log Y in a tail is log y plus the derivative in a of log(tail / g). Each end of
 * an interval gives the tail that converges fast there, and the interval is what they leave. Fronts
 * stay logarithms, so nothing underflows. */
#ifndef EMFIT_MATH_INCOMPLETE_GAMMA_H
#define EMFIT_MATH_INCOMPLETE_GAMMA_H

#include "kernels/math/special.h"

typedef struct {
    double shape, scale, rate, mean;
    double log_mean, mean_log; /* log E[Y] and E[log Y] */
    double log_peak;           /* of the front, which is highest at the mean */
    double divide;             /* the t at which the upper tail takes over */
    int most_terms;
    int wants_logs; /* if not, every mean_log is meaningless */
} gamma_law;

TEAM_FUNCTION gamma_law gamma_law_of(double shape, double scale, bool wants_logs) {
    const double log_mean = log(shape * scale), deviation = sqrt(shape);
    /* The series is the cheaper, so it goes on until 1 - P would lose about three digits. */
    const gamma_law law = {shape,
                           scale,
                           1 / scale,
                           shape * scale,
                           log_mean,
                           wants_logs ? log_mean - digamma_gap(shape).value : 0,
                           log_gamma_peak(shape),
                           shape + 3 * deviation + 2.5,
                           (int)(150 + 13 * deviation),
                           wants_logs};
    return law;
}

/* An end of 0 or infinity has a log of 0. */
typedef struct {
    lanes lower, upper, log_lower, log_upper;
    lanes log_width; /* log(upper / lower); infinity will do from log 2 up */
} gamma_interval;

typedef struct {
    lanes log_mass, mean, mean_log;
} gamma_moments;

/* A part of the distribution, of probability exp(log_front) * factor. */
typedef struct {
    lanes log_front, factor, mean, mean_log;
} gamma_part;

TEAM_INLINE gamma_part select_part(lane_mask mask, gamma_part chosen, gamma_part other) {
    const gamma_part part = {lanes_select(mask, chosen.log_front, other.log_front),
                             lanes_select(mask, chosen.factor, other.factor),
                             lanes_select(mask, chosen.mean, other.mean),
                             lanes_select(mask, chosen.mean_log, other.mean_log)};
    return part;
}

TEAM_INLINE lanes lanes_clamp(lanes value, lanes low, lanes high) {
    return lanes_max(-lanes_max(-value, -high), low);
}

TEAM_INLINE lanes gamma_log_front(const gamma_law *law, lanes y, lanes log_y) {
    return law->shape * (log_y - law->log_mean) - (y - law->mean) * law->rate + law->log_peak;
}

/* The two tails leave log_front to their caller, and give means of Y / scale and log(Y / y). */
TEAM_INLINE gamma_part gamma_lower_tail(const gamma_law *law, lanes t) {
    const int terms_per_test = 4;
    const double shape = law->shape;
    lanes term = lanes_of(1), sum = lanes_of(0), slope = sum;
    double divisor = shape, harmonic = 0;
    TEAM_ROLLED
    for (int n = law->most_terms; n > 0; n -= terms_per_test) {
        UNROLLED_FOR (i, terms_per_test) {
            const double inverse = 1 / ++divisor;
            harmonic += inverse;
            term *= t * inverse;
            sum += term;
            slope += term * harmonic;
        }
        if (!lanes_any(term > DBL_EPSILON * sum))
            break;
    }
    const lanes inverse = 1 / (1 + sum);
    const gamma_part tail = {lanes_of(0), (1 + sum) * (1 / shape), shape * sum * inverse,
                             -1 / shape - slope * inverse};
    return tail;
}

/* Steed's method, which sums the differences of successive convergents. At a whole shape they end,
 * but their derivatives do not. */
TEAM_INLINE gamma_part gamma_upper_tail(const gamma_law *law, lanes t, lane_mask wanted) {
    const double shape = law->shape;
    lanes base = t + (1 - shape), ratio = 1 / base, ratio_slope = ratio * ratio;
    lanes step = ratio, step_slope = law->wants_logs ? ratio_slope : lanes_of(0);
    lanes sum = step, slope = step_slope;
    TEAM_ROLLED
    for (int term = 1; term < law->most_terms && lanes_any(wanted); term++) {
        const double n = term, numerator = n * (shape - n);
        base += 2;
        const lanes next = 1 / (base + numerator * ratio), shrink = -numerator * ratio * next;
        if (law->wants_logs) {
            ratio_slope = next * next * (1 - n * ratio - numerator * ratio_slope);
            step_slope = step_slope * shrink + step * (base * ratio_slope - next);
            slope += step_slope;
        }
        ratio = next;
        step *= shrink;
        sum += step;
        wanted &= lanes_max(step, -step) + lanes_max(step_slope, -step_slope) > DBL_EPSILON * sum;
    }
    const lanes inverse = 1 / sum;
    const gamma_part tail = {lanes_of(0), sum, shape + inverse, slope * inverse};
    return tail;
}

/* The tail on y's own side of the divide. It is empty at 0 and at infinity. */
TEAM_INLINE gamma_part gamma_tail(const gamma_law *law, lanes divide, lanes y, lanes log_y) {
    const lanes zero = lanes_of(0), t = y * law->rate;
    const lane_mask lower = (y > 0) & (t < divide), upper = (t >= divide) & (t < DBL_MAX);
    const gamma_part empty = {lanes_of(-DBL_MAX), zero, zero, zero};
    if (!lanes_any(lower | upper))
        return empty;
    gamma_part tail = gamma_lower_tail(law, lanes_select(lower, t, zero));
    if (lanes_any(upper))
        tail =
            select_part(upper, gamma_upper_tail(law, lanes_select(upper, t, divide), upper), tail);
    tail.log_front = gamma_log_front(law, y, log_y);
    tail.mean *= law->scale;
    tail.mean_log += log_y;
    return select_part(lower | upper, tail, empty);
}

/* The probability of `inner` as a share of `outer`, where it is `removed`. */
TEAM_INLINE lanes removed_share(lane_mask removed, gamma_part inner, gamma_part outer) {
    removed &= inner.factor > 0;
    if (!lanes_any(removed))
        return lanes_of(0);
    const lanes exponent = lanes_max(inner.log_front - outer.log_front, lanes_of(REAL_LOG_FLOOR));
    return lanes_select(removed, lanes_exp(exponent) * (inner.factor / outer.factor), lanes_of(0));
}

TEAM_INLINE gamma_part gamma_between_tails(const gamma_law *law, const gamma_interval *interval) {
    const lanes from = interval->lower * law->rate, to = interval->upper * law->rate;
    /* A bounded interval above the bulk would be a small difference of two large lower tails. */
    const lanes early = lanes_of(law->shape + 1.2);
    const lanes divide =
        lanes_select((from >= early) & (to < DBL_MAX), early, lanes_of(law->divide));
    const gamma_part low = gamma_tail(law, divide, interval->lower, interval->log_lower);
    const gamma_part high = gamma_tail(law, divide, interval->upper, interval->log_upper);
    const gamma_part whole = {lanes_of(0), lanes_of(1), lanes_of(law->mean),
                              lanes_of(law->mean_log)};
    const gamma_part outer = select_part(to < divide, high, select_part(from < divide, whole, low));
    const lanes below = removed_share(from < divide, low, outer);
    const lanes above = removed_share(to >= divide, high, outer);
    const lanes rest = lanes_max(1 - below - above, lanes_of(DBL_EPSILON)), inverse = 1 / rest;
    const gamma_part part = {outer.log_front, outer.factor * rest,
                             (outer.mean - below * low.mean - above * high.mean) * inverse,
                             (outer.mean_log - below * low.mean_log - above * high.mean_log) *
                                 inverse};
    return part;
}

/* Whether the front changes so little that the tails would cancel, and four nodes are exact. */
TEAM_INLINE lane_mask is_narrow(const gamma_law *law, const gamma_interval *interval) {
    const lanes t = interval->lower * law->rate, width = interval->log_width;
    const lanes slope = t - law->shape;
    return width * width * (1 + slope * slope + t) < 0.005;
}

/* Gauss-Legendre quadrature of the front over log y. */
TEAM_INLINE gamma_part gamma_by_quadrature(const gamma_law *law, const gamma_interval *interval,
                                           lane_mask narrow) {
    const lanes zero = lanes_of(0), width = lanes_select(narrow, interval->log_width, zero);
    const lanes t = interval->lower * law->rate;
    lanes mass = zero, growth = zero, log_growth = zero;
    TEAM_ROLLED
    for (int node = 0; node < 4; node++) {
        const double from_middle = node < 2 ? 0.16999052179242813 : 0.43056815579702629;
        const double weight = node < 2 ? 0.32607257743127307 : 0.17392742256872693;
        const lanes v = width * (node % 2 ? 0.5 + from_middle : 0.5 - from_middle);
        lanes expm1_v = zero;
        UNROLLED_FOR (i, 8)
            expm1_v = v * (1.0 / (8 - i)) * (1 + expm1_v);
        const lanes share = weight * lanes_exp(law->shape * v - t * expm1_v);
        mass += share;
        growth += share * expm1_v;
        log_growth += share * v;
    }
    const gamma_part part = {gamma_log_front(law, interval->lower, interval->log_lower),
                             mass * width, interval->lower * (1 + growth / mass),
                             interval->log_lower + log_growth / mass};
    return part;
}

TEAM_FUNCTION gamma_moments gamma_moments_in(const gamma_law *law, const gamma_interval *interval) {
    gamma_part part = gamma_between_tails(law, interval);
    const lane_mask narrow = is_narrow(law, interval);
    if (lanes_any(narrow))
        part = select_part(narrow, gamma_by_quadrature(law, interval, narrow), part);
    const gamma_moments moments = {part.log_front + lanes_log(part.factor),
                                   lanes_clamp(part.mean, interval->lower, interval->upper),
                                   part.mean_log};
    return moments;
}

#endif
