/* The standard normal distribution, with probabilities measured from one half, where they keep
 * their precision for small arguments. */
#ifndef EMFIT_MATH_NORMAL_H
#define EMFIT_MATH_NORMAL_H

#define SQRT_HALF 0.70710678118654752440
#define LOG_TWO_PI 1.83787706640934548356

/* Phi(z) - 1/2. */
TEAM_INLINE double normal_mass_from_zero(double z) {
    return 0.5 * erf(z * SQRT_HALF);
}

TEAM_INLINE double degree_seven(double x, double c0, double c1, double c2, double c3, double c4,
                                double c5, double c6, double c7) {
    return c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * (c6 + x * c7))))));
}

/* The inverse of normal_mass_from_zero, in two parts. The coefficients are Wichura's (1988,
 * algorithm AS 241), good to 1e-16. The C library has no such function. */
#define CENTRAL_MASS 0.425

TEAM_INLINE double central_quantile(double mass) {
    const double r = 0.180625 - mass * mass;
    return mass *
           degree_seven(r, 3.387132872796366608, 133.14166789178437745, 1971.5909503065514427,
                        13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                        33430.575583588128105, 2509.0809287301226727) /
           degree_seven(r, 1, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
                        21213.794301586595867, 39307.89580009271061, 28729.085735721942674,
                        5226.495278852854561);
}

TEAM_FUNCTION double tail_quantile(double mass) {
    const double r = sqrt(-log(0.5 - fabs(mass)));
    double z;
    if (r <= 5)
        z = degree_seven(r - 1.6, 1.42343711074968357734, 4.6303378461565452959,
                         5.7694972214606914055, 3.64784832476320460504, 1.27045825245236838258,
                         0.24178072517745061177, 0.0227238449892691845833,
                         7.7454501427834140764e-4) /
            degree_seven(r - 1.6, 1, 2.05319162663775882187, 1.6763848301838038494,
                         0.68976733498510000455, 0.14810397642748007459, 0.0151986665636164571966,
                         5.475938084995344946e-4, 1.05075007164441684324e-9);
    else
        z = degree_seven(r - 5, 6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358,
                         0.29656057182850489123, 0.026532189526576123093, 0.0012426609473880784386,
                         2.71155556874348757815e-5, 2.01033439929228813265e-7) /
            degree_seven(r - 5, 1, 0.59983220655588793769, 0.13692988092273580531,
                         0.0148753612908506148525, 7.868691311456132591e-4,
                         1.8463183175100546818e-5, 1.4215117583164458887e-7,
                         2.04426310338993978564e-15);
    return mass < 0 ? -z : z;
}

/* For |mass| < 1/2. */
TEAM_FUNCTION double normal_quantile_from_zero(double mass) {
    return fabs(mass) <= CENTRAL_MASS ? central_quantile(mass) : tail_quantile(mass);
}

#endif
