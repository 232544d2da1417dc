#include "gaussian.h"

#include <algorithm>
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
    if (is_matrix(mixture.covariance)) {
        const double *matrix = &mixture.spread[component * d * d];
        spread.assign(matrix, matrix + d * d);
        lower = cholesky(matrix, d);
    }
    for (int a = 0; a < d; a++) {
        mean[a] = mixture.mean[component * d + a];
        diagonal[a] = lower.empty() ? std::sqrt(mixture.variance(component, a)) : lower[a * d + a];
        if (lower.empty())
            spread.push_back(mixture.variance(component, a));
        log_constant -= std::log(diagonal[a]);
    }
}

bool Gaussian::exists() const {
    return std::isfinite(log_constant);
}

static bool has_holes(const double *point, int d) {
    return std::any_of(point, point + d, [](double value) { return std::isnan(value); });
}

// Conditions the covariance on one observed value after another.
Completion Gaussian::complete(const double *point) const {
    if (!has_holes(point, d))
        return {NAN, {point, point + d}, {}};
    Completion given = {0, mean, lower.empty() ? Numbers(d * d) : spread};
    for (int a = 0; a < d && lower.empty(); a++)
        given.covariance[a * d + a] = spread[a];
    for (int seen = 0; seen < d; seen++) {
        if (std::isnan(point[seen]))
            continue;
        const Numbers row(&given.covariance[seen * d], &given.covariance[seen * d] + d);
        const double surprise = point[seen] - given.point[seen];
        given.log_density -=
            0.5 * (std::log(2 * M_PI * row[seen]) + surprise * surprise / row[seen]);
        for (int a = 0; a < d; a++) {
            given.point[a] += row[a] / row[seen] * surprise;
            for (int b = 0; b < d; b++)
                given.covariance[a * d + b] -= row[a] * row[b] / row[seen];
        }
    }
    return given;
}

double Gaussian::log_density(const double *point) {
    if (has_holes(point, d))
        return complete(point).log_density;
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
