// Seeded test data.
#pragma once

#include "mixture.h"

#include <cstdint>
#include <ostream>

struct Shape {
    Covariance covariance;
    int k;
    int d;
    int n;
};

std::ostream &operator<<(std::ostream &out, const Shape &shape);

struct Problem {
    Data data;
    Mixture start; // near the truth, too wide, and in no particular order
};

// Components that overlap, so that responsibilities are soft and EM is slow. Features are
// correlated, and differ in centre and scale.
Problem overlapping(const Shape &shape, uint64_t seed = 1);
// Components about seven standard deviations apart in every feature, which any start finds.
Problem separated(const Shape &shape, uint64_t seed = 1);

// Separated problems of the given lengths, in place of `shape.n`.
Batch batch_of_lengths(Shape shape, const std::vector<int> &lengths);
Batch batch_of(const Shape &shape, int problems);

Data sample(const Mixture &truth, int n, uint64_t seed);

// Fractional weights, with a zero every so often.
Data with_weights(Data data);
// Each value becomes NaN with that probability.
Data with_holes(Data data, double share = 0.2);
// Feature a becomes shift[a] + scale[a] * value.
Data transformed(Data data, const Numbers &shift, const Numbers &scale);
Mixture transformed(Mixture mixture, const Numbers &shift, const Numbers &scale);
// The values that single precision can hold.
Data rounded_to_float(Data data);
