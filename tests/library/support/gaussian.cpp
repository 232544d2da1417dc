#include "gaussian.h"

#include <cmath>
#include <numeric>

static Numbers cholesky(const double *matrix, int d) {
    Numbers lower(d * d);
    for (int a = 0; a < d; a++)
        for (int b = 0; b <= a; b++) {
            double rest = matrix[a * d + b];
            for (int c = 0; c < b; c++)
                rest -= lower[a * d + c] * lower[b * d + c];
            lower[a * d + b] = a == b ? std::sqrt(rest) : rest / lower[b * d + b];
        }
    return lower;
}

Gaussian::Gaussian(const Mixture &mixture, int component)
    : d(mixture.d), mean(d), diagonal(d), scratch(d), log_constant(-0.5 * d * std::log(2 * M_PI)) {
    if (is_matrix(mixture.covariance))
        lower = cholesky(&mixture.spread[component * d * d], d);
    for (int a = 0; a < d; a++) {
        mean[a] = mixture.mean[component * d + a];
        diagonal[a] = lower.empty() ? std::sqrt(mixture.variance(component, a)) : lower[a * d + a];
        log_constant -= std::log(diagonal[a]);
    }
}

bool Gaussian::exists() const {
    return std::isfinite(log_constant);
}

double Gaussian::log_density(const double *point) {
    for (int a = 0; a < d; a++)
        scratch[a] = point[a] - mean[a];
    whiten(scratch);
    return log_constant - 0.5 * dot(scratch, scratch);
}

void Gaussian::whiten(Numbers &v) const {
    for (int a = 0; a < d; a++) {
        double rest = v[a];
        for (int b = 0; b < a && !lower.empty(); b++)
            rest -= lower[a * d + b] * v[b];
        v[a] = rest / diagonal[a];
    }
}

void Gaussian::colour(Numbers &z) const {
    for (int a = d - 1; a >= 0; a--) {
        z[a] = mean[a] + diagonal[a] * z[a];
        for (int b = 0; b < a && !lower.empty(); b++)
            z[a] += lower[a * d + b] * z[b];
    }
}

double dot(const Numbers &left, const Numbers &right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}
