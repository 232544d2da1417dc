// Standard errors from second differences of a log-likelihood, which is all that this knows of.
#pragma once

#include "mixture.h"

#include <functional>
#include <map>
#include <set>

namespace errors_reference {

using Blocks = std::map<std::string, Numbers>;

// One free parameter: the elements that change with it.
struct Change {
    std::string block;
    int element;
    double rate;
};
using Freedoms = std::vector<std::vector<Change>>;

void add_each(Freedoms &freedoms, const Blocks &fit, const std::string &block,
              const std::set<int> &held = {});
// Runs of `length` elements sum to 1.
void add_shares(Freedoms &freedoms, const Blocks &fit, const std::string &block, int length,
                const std::set<int> &held = {});
void add_spreads(Freedoms &freedoms, const std::string &block, const Mixture &shape);

// What no freedom changes has the error 0.
Blocks errors(const std::function<double(const Blocks &)> &loglik, const Blocks &fit,
              const Freedoms &freedoms);

} // namespace errors_reference
