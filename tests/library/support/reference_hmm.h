// Hidden Markov models: plain values, seeded problems, and textbook Baum-Welch in the log domain.
#pragma once

#include "generate.h"

#include <set>

enum Emission { GaussianEmission, PoissonEmission, MixtureEmission };

// In a start, an empty block is left out.
struct Hmm {
    Emission emission = GaussianEmission;
    int states = 0;
    Numbers initial = {};
    Numbers transition = {};
    Mixture components = {}; // state after state; rates are means, and only mixtures have weights

    int group() const {
        return components.k / states;
    }
};

struct Sequences {
    Data data;
    Numbers labels = {}; // empty for one sequence
};

struct HmmProblem {
    Sequences rows;
    Hmm start;
};

// The shape's k counts states, and a mixture gives each two components. States come in stretches.
HmmProblem hmm_problem(Emission emission, const Shape &shape, uint64_t seed = 1,
                       Problem (*generate)(const Shape &, uint64_t) = overlapping);
// Labels for sequences of these lengths, over and over. They alternate between two values.
Numbers labels_for(int rows, const std::vector<int> &lengths);

namespace reference {

struct HmmConstraints {
    std::set<int> held_transitions = {}; // elements of the block
    bool holds_initial = false;
    bool holds_emissions = false;
    double regularize = 0;
};

struct Prediction {
    Numbers label, responsibility, log_density, fitted;
};

double loglik(const Sequences &rows, const Hmm &hmm);
Prediction predict(const Sequences &rows, const Hmm &hmm);
Hmm baum_welch(int updates, const Sequences &rows, Hmm hmm, const HmmConstraints &constraints = {});

} // namespace reference
