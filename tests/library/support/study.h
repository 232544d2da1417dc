// Simulations and studies, as plain values. A call that the library refuses throws its message.
#pragma once

#include "checks.h"

struct Row {
    std::map<std::string, std::string> texts;
    std::map<std::string, double> numbers;

    double operator[](const std::string &name) const {
        return numbers.at(name);
    }
};

using Rows = std::vector<Row>;

Batch simulate(Plan &plan, int64_t first_replicate = 0);

Rows rows_of(const emfit_table *table);
// The summary. The rows for each replicate are added to `replicates`.
Rows study(Plan &plan, Rows *replicates = nullptr);
Numbers column(const Rows &rows, const std::string &name);
// Every number but `seconds` has the same bits. A column that `expected` lacks must be NaN.
Verdict same_results(const Row &actual, const Row &expected);
Verdict same_results(const Rows &actual, const Rows &expected);

// The mixture of the Noisy EM poster: two known means, and a start that is too wide.
Plan poster_mixture(const std::string &options);
// Samples so small, and iterations so few, that the fits end in every way.
Plan awkward_mixture(const std::string &options);

double mean_of(const Numbers &numbers);
double sd_of(const Numbers &numbers);
