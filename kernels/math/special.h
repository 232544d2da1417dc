/* Special functions. The C library's lgamma writes a global, so threads cannot share it. */
#ifndef EMFIT_MATH_SPECIAL_H
#define EMFIT_MATH_SPECIAL_H

#include "kernels/math/normal.h"

/* From here up, the asymptotic series are good to rounding. */
#define STIRLING_FROM 12.0

/* log Gamma(x) less (x - 1/2) log x - x + log(2 pi) / 2, for x >= STIRLING_FROM. */
TEAM_INLINE double stirling_series(double x) {
    const double r = 1 / (x * x);
    return degree_seven(r, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                        -691.0 / 360360, 1.0 / 156, 0) /
           x;
}

/* For x > 0. */
TEAM_FUNCTION double log_gamma(double x) {
    double product = 1;
    while (x < STIRLING_FROM)
        product *= x++;
    return (x - 0.5) * log(x) - x + 0.5 * LOG_TWO_PI + stirling_series(x) - log(product);
}

/* log(a / b), exact to rounding when they are close. */
TEAM_INLINE double log_ratio(double a, double b) {
    return a > 0.5 * b ? log1p((a - b) / b) : log(a / b);
}

/* The log-probability of a count. The second form keeps its digits when the count is large. */
TEAM_FUNCTION double log_poisson(double count, double rate) {
    if (count < STIRLING_FROM)
        return count * log(rate) - rate - log_gamma(count + 1);
    return count * log_ratio(rate, count) - (rate - count) - 0.5 * (LOG_TWO_PI + log(count)) -
           stirling_series(count);
}

/* a log a - a - log Gamma(a), without the cancellation of a large a. */
TEAM_FUNCTION double log_gamma_peak(double a) {
    if (a < STIRLING_FROM)
        return a * log(a) - a - log_gamma(a);
    return 0.5 * (log(a) - LOG_TWO_PI) - stirling_series(a);
}

typedef struct {
    double value, slope;
} sloped_value;

/* log a - digamma(a), for a > 0. It falls from 1 / a to 1 / 2a. */
TEAM_FUNCTION sloped_value digamma_gap(double a) {
    sloped_value gap = {0, 0};
    double x = a;
    while (x < STIRLING_FROM) {
        const double inverse = 1 / x++;
        gap.value += inverse;
        gap.slope -= inverse * inverse;
    }
    const double inverse = 1 / x, r = inverse * inverse;
    if (x > a) {
        gap.value += log(a * inverse);
        gap.slope += 1 / a - inverse;
    }
    gap.value += 0.5 * inverse + r * degree_seven(r, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240,
                                                  1.0 / 132, -691.0 / 32760, 1.0 / 12, 0);
    gap.slope -= r * (0.5 + inverse * degree_seven(r, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30,
                                                   5.0 / 66, -691.0 / 2730, 7.0 / 6, 0));
    return gap;
}

/* Newton's method doubles the digits, so a relative step this small leaves only rounding. */
#define NEWTON_LAST_STEP 1e-8
enum { NEWTON_MOST_STEPS = 12 };

/* The a whose digamma_gap is `gap` > 0. The gap is nearly linear in 1 / a. */
TEAM_FUNCTION double invert_digamma_gap(double gap) {
    double inverse = 12 * gap / (3 - gap + sqrt((gap - 3) * (gap - 3) + 24 * gap));
    TEAM_ROLLED
    for (int i = 0; i < NEWTON_MOST_STEPS; i++) {
        const sloped_value at = digamma_gap(1 / inverse);
        const double step = (at.value - gap) * inverse / at.slope;
        inverse += step * inverse;
        if (fabs(step) < NEWTON_LAST_STEP)
            break;
    }
    return 1 / inverse;
}

/* The a whose digamma is `value`. The first guess joins the function's two asymptotes. */
TEAM_FUNCTION double invert_digamma(double value) {
    const double euler = 0.57721566490153286, asymptotes_meet = -2.22;
    double a = value > asymptotes_meet ? exp(value) + 0.5 : -1 / (value + euler);
    TEAM_ROLLED
    for (int i = 0; i < NEWTON_MOST_STEPS; i++) {
        const sloped_value gap = digamma_gap(a);
        const double step = (value - log(a) + gap.value) / (1 - a * gap.slope);
        a += step * a;
        if (fabs(step) < NEWTON_LAST_STEP)
            break;
    }
    return a;
}

#endif
