// Noise n on a point y must not lower its density under any component j. In one coordinate that is
// n^2 <= 2 n (mean_j - y), and with a precision matrix P_j it is n'P_j n <= 2 n'P_j (mean_j - y).
#include "gaussian.h"
#include "reference.h"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

// Noise in one coordinate meets the condition when it lies between 0 and this.
double noise_limit(double value, const Mixture &mixture, int feature) {
    double lowest = HUGE_VAL, highest = -HUGE_VAL;
    for (int j = 0; j < mixture.k; j++) {
        lowest = std::min(lowest, mixture.mean[j * mixture.d + feature]);
        highest = std::max(highest, mixture.mean[j * mixture.d + feature]);
    }
    return 2 * (std::clamp(value, lowest, highest) - value);
}

// By rejection, from whichever of the normal and the uniform is accepted more often.
double truncated_normal(double scale, double limit, Random &random) {
    const double width = std::abs(limit) / scale;
    for (;;) {
        const double z = width > 1 ? std::abs(random.normal()) : random.uniform(0, width);
        if (width > 1 ? z <= width : random.uniform() <= std::exp(-0.5 * z * z))
            return std::copysign(scale * z, limit);
    }
}

double draw(const std::string &kind, double scale, double value, double limit, Random &random) {
    if (kind == "truncated")
        return truncated_normal(scale, limit, random);
    if (kind == "multiplicative")
        return truncated_normal(scale * std::abs(value), limit, random);
    return scale * random.normal();
}

// The largest share of `noise` that stays inside every component's ellipsoid.
double admissible_share(const Numbers &noise, const double *point, const Mixture &mixture) {
    double share = 1;
    for (int j = 0; j < mixture.k && dot(noise, noise) > 0; j++) {
        Numbers white = noise, towards(mixture.d);
        for (int a = 0; a < mixture.d; a++)
            towards[a] = mixture.mean[j * mixture.d + a] - point[a];
        const Gaussian gaussian(mixture, j);
        gaussian.whiten(white);
        gaussian.whiten(towards);
        share = std::min(share, 2 * dot(white, towards) / dot(white, white));
    }
    return std::max(share, 0.0);
}

} // namespace

Mixture nem_step(const Data &data, const Mixture &mixture, const std::string &kind, double scale,
                 Random &random) {
    Mixture moved = mixture;
    moved.mean = em_step(data, mixture).mean;
    const bool ellipsoids = is_matrix(mixture.covariance) && kind != "blind";
    Data noisy = data;
    Numbers noise(data.d);
    for (int i = 0; i < data.n(); i++) {
        for (int a = 0; a < data.d; a++) {
            const double value = data.at(i, a);
            const double limit = noise_limit(value, moved, a);
            noise[a] = draw(kind, scale, value, limit, random);
            if (kind == "screened" && !ellipsoids && noise[a] * noise[a] > noise[a] * limit)
                noise[a] = 0;
        }
        double share = ellipsoids ? admissible_share(noise, &data.values[i * data.d], moved) : 1;
        if (kind == "screened" && share < 1)
            share = 0;
        for (int a = 0; a < data.d; a++)
            noisy.at(i, a) += share * noise[a];
    }
    return em_step_with(data, noisy, mixture);
}

} // namespace reference
