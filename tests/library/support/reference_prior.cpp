#include "reference_prior.h"

#include "gaussian.h"

double reference::log_prior(const Data &data, const Mixture &mixture) {
    const int d = data.d;
    Numbers centre(d), observed(d);
    for (int e = 0; e < data.n() * d; e++) {
        centre[e % d] += std::isnan(data.values[e]) ? 0 : data.weight(e / d) * data.values[e];
        observed[e % d] += std::isnan(data.values[e]) ? 0 : data.weight(e / d);
    }
    for (int a = 0; a < d; a++)
        centre[a] /= observed[a];
    const bool spherical = mixture.covariance == Spherical;
    const double power = is_matrix(mixture.covariance) ? 5 + d + 1 : spherical ? 7.0 / d : 7;
    const double unit = d * std::log(2 * M_PI * 3) / 2;
    double sum = 0;
    for (int j = 0; j < mixture.k; j++) {
        Gaussian gaussian(mixture, j);
        const double peak = gaussian.log_density(&mixture.mean[j * d]);
        sum += peak + unit + 2 * (gaussian.log_density(centre.data()) - peak);
        if (j > 0 && mixture.covariance == Tied)
            continue;
        sum += power * (peak + unit);
        for (int a = 0; a < (spherical ? 1 : d); a++) {
            Numbers axis(d);
            axis[a] = 1;
            gaussian.whiten(axis);
            sum -= 3 * dot(axis, axis) / 2;
        }
    }
    return sum;
}
