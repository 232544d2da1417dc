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

#endif
