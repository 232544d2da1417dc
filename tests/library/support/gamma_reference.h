// The censored gamma likelihood by quadrature, and its maximum by a direct search.
#pragma once

#include "random.h"

#include <vector>

namespace gamma_reference {

struct Law {
    double shape, scale;
};

// An exact value has equal ends.
struct Row {
    double lower, upper, weight = 1;
};

using Rows = std::vector<Row>;

// Of an exact value, `log_mass` is the log-density.
struct Moments {
    double log_mass, mean, mean_log;
};

enum Held { Neither, Shape, Scale };

Moments moments(Law law, double lower, double upper);
double loglik(Law law, const Rows &rows);
Law em_update(Law law, const Rows &rows, Held held = Neither);
// Nelder and Mead's search.
Law maximise(Law start, const Rows &rows, Held held = Neither);

double draw(Law law, Random &random);

} // namespace gamma_reference
