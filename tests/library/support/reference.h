// Textbook algorithms in the data's own units, with the whole matrix of responsibilities in memory.
// They marginalise NaNs. They share nothing with the library, which is what makes them a check on
// it.
#pragma once

#include "mixture.h"
#include "random.h"

#include <set>

namespace reference {

// Indices count from 0.
struct Constraints {
    std::set<int> held_weights = {}; // components
    std::set<int> held_means = {};   // elements of the block; whole components under a matrix
    std::set<int> held_spreads = {}; // elements of the block
    double regularize = 0;
};

double loglik(const Data &data, const Mixture &mixture);

Mixture em_step(const Data &data, const Mixture &mixture, const Constraints &constraints = {});
Mixture sage_cycle(const Data &data, const Mixture &mixture, const Constraints &constraints = {});

// `updates` steps of "em" or cycles of "sage".
Mixture iterate(const std::string &algorithm, int updates, const Data &data, Mixture mixture,
                const Constraints &constraints = {});

// An EM step whose covariances are taken from `noisy` in place of `data`.
Mixture em_step_with(const Data &data, const Data &noisy, const Mixture &mixture);

// One step of Noisy EM with noise of the given `noise_kind` and scale.
Mixture nem_step(const Data &data, const Mixture &mixture, const std::string &kind, double scale,
                 Random &random);

// The point reached by each of `cycles` cycles of SQUAREM over EM.
std::vector<Mixture> squarem(const Data &data, Mixture mixture, int cycles);

// Each missing value becomes its conditional mean.
Data imputed(const Data &data, const Mixture &mixture);

int free_parameters(const Mixture &mixture);

} // namespace reference
