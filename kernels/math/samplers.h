/* Draws from distributions. One that needs several uniforms takes them from successive `iteration`s
 * of the stream. */
#ifndef EMFIT_MATH_SAMPLERS_H
#define EMFIT_MATH_SAMPLERS_H

#include "kernels/math/random.h"
#include "kernels/math/special.h"

TEAM_INLINE double normal_of(double uniform) {
    return normal_quantile_from_zero(uniform - 0.5);
}

/* An index with those probabilities. It counts, as a branch here could not be predicted. */
TEAM_INLINE int category_of(double uniform, const double *probabilities, int count) {
    int drawn = 0;
    for (int i = 0; i < count - 1; i++) {
        uniform -= probabilities[i];
        drawn += uniform > 0;
    }
    /* Their sum can fall short of 1 by rounding. */
    while (probabilities[drawn] == 0 && drawn > 0)
        drawn--;
    return drawn;
}

TEAM_INLINE double poisson_by_inversion(double uniform, double rate) {
    double count = 0, probability = exp(-rate);
    while (uniform > probability && probability > 0) {
        uniform -= probability;
        probability *= rate / ++count;
    }
    return count;
}

/* Large rates use Hoermann's transformed rejection (1993), with his constants. */
TEAM_FUNCTION double draw_poisson(random_stream stream, int observation, int feature, double rate) {
    if (isnan(rate))
        return rate;
    if (rate < 30)
        return poisson_by_inversion(random_uniform(&stream, observation, feature), rate);
    const double b = 0.931 + 2.53 * sqrt(rate), a = -0.059 + 0.02483 * b;
    const double envelope = 1.1239 + 1.1328 / (b - 3.4), surely_below = 0.9277 - 3.6224 / (b - 2);
    for (;; stream.iteration++) {
        const uniform_pair draw = random_pair(&stream, observation, feature);
        const double u = draw.first - 0.5, edge = 0.5 - fabs(u);
        const double count = floor((2 * a / edge + b) * u + rate + 0.43);
        if (edge >= 0.07 && draw.second <= surely_below)
            return count;
        if (count >= 0 &&
            log(draw.second * envelope / (a / (edge * edge) + b)) <= log_poisson(count, rate))
            return count;
    }
}

/* With scale 1, by Marsaglia and Tsang's rejection (2000). A shape under 1 takes a draw of shape +
 * 1 times u^(1 / shape), which can underflow to 0. */
TEAM_FUNCTION double draw_gamma(random_stream stream, int observation, int feature, double shape) {
    const double boost =
        shape < 1 ? exp(log(random_uniform(&stream, observation, feature)) / shape) : 1;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        stream.iteration++;
        const uniform_pair draw = random_pair(&stream, observation, feature);
        const double z = normal_of(draw.first), root = 1 + c * z, v = root * root * root;
        const bool surely_below = draw.second < 1 - 0.0331 * (z * z) * (z * z);
        if (v > 0 && (surely_below || log(draw.second) < 0.5 * z * z + d * (1 - v + log(v))))
            return d * v * boost;
    }
}

#endif
