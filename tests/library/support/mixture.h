// The plain values that tests pass around: data sets, mixtures and fits.
#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

using Numbers = std::vector<double>;

// One problem's observations.
struct Data {
    Numbers values; // n x d
    int d = 1;
    Numbers weights = {}; // empty when every row counts once

    int n() const {
        return static_cast<int>(values.size()) / d;
    }
    double &at(int row, int feature) {
        return values[row * d + feature];
    }
    double at(int row, int feature) const {
        return values[row * d + feature];
    }
    int holes(int row) const {
        int count = 0;
        for (int feature = 0; feature < d; feature++)
            count += std::isnan(at(row, feature)) ? 1 : 0;
        return count;
    }
    double weight(int row) const {
        return weights.empty() ? 1 : weights[row];
    }
};

using Batch = std::vector<Data>;

enum Covariance { Full, Diag, Tied, Spherical };
constexpr std::array<Covariance, 4> all_covariances = {Full, Diag, Tied, Spherical};

inline std::string name_of(Covariance covariance) {
    return std::array{"full", "diag", "tied", "spherical"}[covariance];
}

inline bool is_matrix(Covariance covariance) {
    return covariance == Full || covariance == Tied;
}

// The blocks are laid out as the library's outputs. In a start, an empty block is left out.
struct Mixture {
    Covariance covariance = Full;
    int k = 0;
    int d = 0;
    Numbers weight = {};
    Numbers mean = {};
    Numbers spread = {}; // the output `covariance` or `variance`

    int spread_size() const {
        return is_matrix(covariance) ? d * d : covariance == Diag ? d : 1;
    }
    // Where a component's variance in one feature lies in `spread`.
    int variance_index(int component, int feature) const {
        const int stride = is_matrix(covariance) ? d + 1 : covariance == Diag ? 1 : 0;
        return component * spread_size() + feature * stride;
    }
    double variance(int component, int feature) const {
        return spread[variance_index(component, feature)];
    }
};

// Everything that the library says about one problem.
struct Fit {
    int status = -1;
    int reason = -1;
    int reason_feature = -1;
    int iterations = 0;
    int passes = 0;
    double n = 0;
    double loglik = 0;
    double bic = 0;
    Mixture mixture;
    Numbers trace_loglik;
    std::vector<Mixture> trace;
};

using Fits = std::vector<Fit>;
