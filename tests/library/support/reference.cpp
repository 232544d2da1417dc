#include "reference.h"

#include "gaussian.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reference {
namespace {

using Table = std::vector<Numbers>; // components x observations

Numbers log_joint(const Data &data, const Mixture &mixture, int component) {
    Gaussian gaussian(mixture, component);
    const double log_weight = std::log(mixture.weight[component]);
    Numbers terms(data.n());
    for (int i = 0; i < data.n(); i++)
        terms[i] = log_weight + gaussian.log_density(&data.values[i * data.d]);
    return terms;
}

Table log_joint(const Data &data, const Mixture &mixture) {
    Table terms(mixture.k);
    for (int j = 0; j < mixture.k; j++)
        terms[j] = log_joint(data, mixture, j);
    return terms;
}

Numbers log_marginal(const Table &joint) {
    Numbers marginal(joint[0].size());
    for (size_t i = 0; i < marginal.size(); i++) {
        double largest = -HUGE_VAL, sum = 0;
        for (const Numbers &terms : joint)
            largest = std::max(largest, terms[i]);
        for (const Numbers &terms : joint)
            sum += std::exp(terms[i] - largest);
        marginal[i] = largest + std::log(sum);
    }
    return marginal;
}

// One component's responsibilities, times the sample weights. A row with no values has none.
Numbers shares_of(const Data &data, Numbers joint, const Numbers &marginal) {
    for (int i = 0; i < data.n(); i++)
        joint[i] = data.holes(i) == data.d ? 0 : data.weight(i) * std::exp(joint[i] - marginal[i]);
    return joint;
}

Table shares_of(const Data &data, Table joint) {
    const Numbers marginal = log_marginal(joint);
    for (Numbers &terms : joint)
        terms = shares_of(data, terms, marginal);
    return joint;
}

double total(const Numbers &numbers) {
    return static_cast<double>(std::accumulate(numbers.begin(), numbers.end(), 0.0L));
}

void update_weights(Mixture &mixture, const Table &shares, const Constraints &constraints) {
    double free_weight = 0, free_count = 0;
    for (int j = 0; j < mixture.k; j++)
        if (!constraints.held_weights.count(j)) {
            free_weight += mixture.weight[j];
            free_count += total(shares[j]);
        }
    for (int j = 0; j < mixture.k; j++)
        if (!constraints.held_weights.count(j))
            mixture.weight[j] = free_weight * total(shares[j]) / free_count;
}

// The rows as one component expects them to be, and the weighted sum of their covariances.
struct Expectation {
    Data data;
    Numbers covariance;
};

Expectation expect(const Data &data, const Mixture &mixture, int component, const Numbers &shares) {
    const Gaussian gaussian(mixture, component);
    Expectation expected = {data, {}};
    for (int i = 0; i < data.n(); i++) {
        if (data.holes(i) == 0)
            continue;
        const Completion row = gaussian.complete(&data.values[i * data.d]);
        std::copy(row.point.begin(), row.point.end(), &expected.data.at(i, 0));
        expected.covariance.resize(row.covariance.size());
        for (size_t e = 0; e < row.covariance.size(); e++)
            expected.covariance[e] += shares[i] * row.covariance[e];
    }
    return expected;
}

void update_mean(Mixture &mixture, int component, const Data &data, const Numbers &shares,
                 const Constraints &constraints) {
    const int d = data.d;
    Numbers sum(d);
    for (int i = 0; i < data.n(); i++)
        for (int a = 0; a < d; a++)
            sum[a] += shares[i] * data.at(i, a);
    const double count = total(shares);
    for (int a = 0; a < d; a++)
        if (!constraints.held_means.count(component * d + a))
            mixture.mean[component * d + a] = sum[a] / count;
}

// Adds the weighted squares about a component's mean to `sum`, which has the form of one spread.
void add_scatter(Numbers &sum, const Mixture &mixture, int component, const Expectation &expected,
                 const Numbers &shares) {
    const Data &data = expected.data;
    const int d = data.d;
    for (int e = 0; e < static_cast<int>(expected.covariance.size()); e++) {
        if (is_matrix(mixture.covariance))
            sum[e] += expected.covariance[e];
        else if (mixture.covariance == Diag)
            sum[e / d] += expected.covariance[e];
        else
            sum[0] += expected.covariance[e] / d;
    }
    Numbers deviation(d);
    for (int i = 0; i < data.n(); i++) {
        for (int a = 0; a < d; a++)
            deviation[a] = data.at(i, a) - mixture.mean[component * d + a];
        if (mixture.covariance == Spherical)
            sum[0] += shares[i] * dot(deviation, deviation) / d;
        else if (mixture.covariance == Diag)
            for (int a = 0; a < d; a++)
                sum[a] += shares[i] * deviation[a] * deviation[a];
        else
            for (int a = 0; a < d; a++)
                for (int b = 0; b < d; b++)
                    sum[a * d + b] += shares[i] * deviation[a] * deviation[b];
    }
}

void set_spread(Mixture &mixture, int component, const Numbers &scatter, double count,
                const Constraints &constraints) {
    const int size = mixture.spread_size();
    for (int e = 0; e < size; e++) {
        const bool is_variance = !is_matrix(mixture.covariance) || e % (mixture.d + 1) == 0;
        if (!constraints.held_spreads.count(component * size + e))
            mixture.spread[component * size + e] =
                scatter[e] / count + (is_variance ? constraints.regularize : 0);
    }
}

void update_own_spread(Mixture &mixture, int component, const Expectation &expected,
                       const Numbers &shares, const Constraints &constraints) {
    Numbers scatter(mixture.spread_size());
    add_scatter(scatter, mixture, component, expected, shares);
    set_spread(mixture, component, scatter, total(shares), constraints);
}

void update_tied_spread(Mixture &mixture, const Mixture &before, const Data &data,
                        const Table &shares, const Constraints &constraints) {
    Numbers scatter(mixture.spread_size());
    double count = 0;
    for (int j = 0; j < mixture.k; j++) {
        add_scatter(scatter, mixture, j, expect(data, before, j, shares[j]), shares[j]);
        count += total(shares[j]);
    }
    for (int j = 0; j < mixture.k; j++)
        set_spread(mixture, j, scatter, count, constraints);
}

Mixture step(const Data &data, const Data &spread_data, const Mixture &before,
             const Constraints &constraints) {
    Mixture mixture = before;
    const Table shares = shares_of(data, log_joint(data, mixture));
    update_weights(mixture, shares, constraints);
    for (int j = 0; j < mixture.k; j++) {
        update_mean(mixture, j, expect(data, before, j, shares[j]).data, shares[j], constraints);
        if (mixture.covariance != Tied)
            update_own_spread(mixture, j, expect(spread_data, before, j, shares[j]), shares[j],
                              constraints);
    }
    if (mixture.covariance == Tied)
        update_tied_spread(mixture, before, spread_data, shares, constraints);
    return mixture;
}

} // namespace

double loglik(const Data &data, const Mixture &mixture) {
    Numbers terms = log_marginal(log_joint(data, mixture));
    for (int i = 0; i < data.n(); i++)
        terms[i] *= data.weight(i);
    return total(terms);
}

Mixture em_step(const Data &data, const Mixture &mixture, const Constraints &constraints) {
    return step(data, data, mixture, constraints);
}

Mixture em_step_with(const Data &data, const Data &noisy, const Mixture &mixture) {
    return step(data, noisy, mixture, {});
}

Mixture sage_cycle(const Data &data, const Mixture &mixture, const Constraints &constraints) {
    Mixture next = mixture;
    Table joint = log_joint(data, next);
    for (int j = 0; j < next.k; j++) {
        const Numbers shares = shares_of(data, joint[j], log_marginal(joint));
        const Expectation expected = expect(data, next, j, shares);
        update_mean(next, j, expected.data, shares, constraints);
        if (next.covariance != Tied)
            update_own_spread(next, j, expected, shares, constraints);
        joint[j] = log_joint(data, next, j);
    }
    const Table shares = shares_of(data, joint);
    update_weights(next, shares, constraints);
    if (next.covariance == Tied)
        update_tied_spread(next, Mixture(next), data, shares, constraints);
    return next;
}

Mixture iterate(const std::string &algorithm, int updates, const Data &data, Mixture mixture,
                const Constraints &constraints) {
    for (int update = 0; update < updates; update++)
        mixture = (algorithm == "sage" ? sage_cycle : em_step)(data, mixture, constraints);
    return mixture;
}

Data imputed(const Data &data, const Mixture &mixture) {
    const Table joint = log_joint(data, mixture);
    const Numbers marginal = log_marginal(joint);
    Data means = {Numbers(data.values.size()), data.d};
    for (int j = 0; j < mixture.k; j++) {
        const Data own = expect(data, mixture, j, marginal).data;
        for (int e = 0; e < data.n() * data.d; e++)
            means.values[e] +=
                std::exp(joint[j][e / data.d] - marginal[e / data.d]) * own.values[e];
    }
    return means;
}

int free_parameters(const Mixture &mixture) {
    const int k = mixture.k, d = mixture.d, triangle = d * (d + 1) / 2;
    return k - 1 + k * d + std::array{k * triangle, k * d, triangle, k}[mixture.covariance];
}

} // namespace reference
