// What users do to their data: other units, other orders, and accidents.
#pragma once

#include "cases.h"

namespace cases {

// Feature a becomes shift[a] + scale[a] * value.
struct Units {
    Numbers shift, scale;

    Units inverse() const;
};

// As many of `shift` (in the old unit) and `scale` as the case allows, differing between features.
Units units_for(const Case &of, const Sample &sample, double shift, double scale);
Case in_units(Case of, const Units &units);
Sample in_units(const Case &of, Sample sample, const Units &units);
// Only the blocks.
Outputs in_units(const Case &of, Outputs blocks, const Units &units);

using Order = std::vector<int>;

// Sequences stay whole.
Order shuffled_rows(const Sample &sample, Random &random);
// The rows that `order` lists. Where the first row comes again, so does a new set of sequences.
Case with_rows(Case of, const Order &order);
Sample with_rows(Sample sample, const Order &order);
Outputs with_rows(Outputs blocks, const Order &order);
Order first_rows(int count, int times = 1);

// One accident to the data, the weights, another column or the start. Magnitudes change by up to
// that many powers of ten.
void spoil(const Case &of, Sample &sample, double decades, Random &random);
void spoil(Numbers &numbers, double decades, Random &random);

} // namespace cases
