#include "generate.h"

#include "gaussian.h"
#include "random.h"

#include <cmath>

namespace {

// Variances near 1, and a correlation that decays with the distance between features.
void append_spread(Mixture &mixture, Random &random) {
    const int d = mixture.d;
    const double variance = random.uniform(0.7, 1.3), correlation = random.uniform(-0.6, 0.6);
    for (int e = 0; e < mixture.spread_size(); e++)
        mixture.spread.push_back(is_matrix(mixture.covariance)
                                     ? variance * std::pow(correlation, std::abs(e / d - e % d))
                                     : random.uniform(0.7, 1.3));
}

Mixture random_mixture(const Shape &shape, double scatter, double spacing, Random &random) {
    Mixture mixture{shape.covariance, shape.k, shape.d, Numbers(shape.k, 1.0 / shape.k)};
    const Random shared = random;
    for (int j = 0; j < shape.k; j++) {
        for (int a = 0; a < shape.d; a++)
            mixture.mean.push_back(scatter * random.normal() - spacing * ((j + a) % shape.k));
        Random same_for_all = shared;
        append_spread(mixture, shape.covariance == Tied ? same_for_all : random);
    }
    return mixture;
}

Data draw(const Mixture &truth, const std::vector<int> &labels, Random &random) {
    std::vector<Gaussian> components;
    components.reserve(truth.k);
    for (int j = 0; j < truth.k; j++)
        components.emplace_back(truth, j);
    Data data{{}, truth.d};
    Numbers point(truth.d);
    for (const int label : labels) {
        for (double &z : point)
            z = random.normal();
        components[label].colour(point);
        data.values.insert(data.values.end(), point.begin(), point.end());
    }
    return data;
}

Mixture blurred(Mixture mixture, Random &random) {
    for (int j = 0; j < mixture.k; j++)
        mixture.weight[j] = (0.8 + 0.4 * (j + 0.5) / mixture.k) / mixture.k;
    for (double &mean : mixture.mean)
        mean += 0.3 * random.normal() / std::sqrt(mixture.d);
    for (double &element : mixture.spread)
        element *= 1.8;
    return mixture;
}

Problem make_problem(const Shape &shape, double scatter, double spacing, uint64_t seed) {
    Random random(seed);
    Numbers shift(shape.d), scale(shape.d);
    for (int a = 0; a < shape.d; a++) {
        shift[a] = random.uniform(-5, 5);
        scale[a] = shape.covariance == Spherical ? 1.7 : random.uniform(0.4, 3);
    }
    const Mixture truth = random_mixture(shape, scatter, spacing, random);
    std::vector<int> labels(shape.n);
    for (int i = 0; i < shape.n; i++)
        labels[i] = i % shape.k; // in turn, so that no component is short of points
    const Data data = draw(truth, labels, random);
    return {transformed(data, shift, scale), transformed(blurred(truth, random), shift, scale)};
}

} // namespace

std::ostream &operator<<(std::ostream &out, const Shape &shape) {
    return out << name_of(shape.covariance) << " k=" << shape.k << " d=" << shape.d
               << " n=" << shape.n;
}

Problem overlapping(const Shape &shape, uint64_t seed) {
    return make_problem(shape, 2 / std::sqrt(shape.d), 0, seed);
}

Problem separated(const Shape &shape, uint64_t seed) {
    return make_problem(shape, 0.2, 7, seed);
}

Batch batch_of_lengths(Shape shape, const std::vector<int> &lengths) {
    Batch batch;
    for (const int length : lengths) {
        shape.n = length;
        batch.push_back(separated(shape, 100 + batch.size()).data);
    }
    return batch;
}

Batch batch_of(const Shape &shape, int problems) {
    return batch_of_lengths(shape, std::vector<int>(problems, shape.n));
}

Data sample(const Mixture &truth, int n, uint64_t seed) {
    Random random(seed);
    std::vector<int> labels(n);
    for (int &label : labels)
        for (double rest = random.uniform(); label + 1 < truth.k && rest > truth.weight[label];)
            rest -= truth.weight[label++];
    return draw(truth, labels, random);
}

Data with_weights(Data data) {
    Random random(data.n());
    for (int i = 0; i < data.n(); i++)
        data.weights.push_back(i % 11 == 7 ? 0 : random.uniform(0.3, 3));
    return data;
}

Data with_holes(Data data, double share) {
    Random random(data.n() + 1);
    for (double &value : data.values)
        value = random.uniform() < share ? NAN : value;
    return data;
}

Data transformed(Data data, const Numbers &shift, const Numbers &scale) {
    for (int i = 0; i < data.n(); i++)
        for (int a = 0; a < data.d; a++)
            data.at(i, a) = shift[a] + scale[a] * data.at(i, a);
    return data;
}

Mixture transformed(Mixture mixture, const Numbers &shift, const Numbers &scale) {
    const int d = mixture.d, size = mixture.spread_size();
    mixture.mean = transformed(Data{mixture.mean, d}, shift, scale).values;
    for (int j = 0; j < mixture.k; j++)
        for (int e = 0; e < size; e++)
            mixture.spread[j * size + e] *=
                scale[e % d] * scale[is_matrix(mixture.covariance) ? e / d : e];
    return mixture;
}

Data rounded_to_float(Data data) {
    const std::vector<float> rounded(data.values.begin(), data.values.end());
    data.values.assign(rounded.begin(), rounded.end());
    return data;
}
