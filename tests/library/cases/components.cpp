// The cases of mixtures, k-means and hidden Markov models.
#include "../support/reference.h"
#include "../support/reference_hmm.h"
#include "models.h"

#include <algorithm>

namespace cases {
namespace {

constexpr int of_rows = Exchangeable | Ragged;
constexpr int of_components = of_rows | TakesHoles | Chooses | HasErrors;
constexpr int of_locations = Scales | Shifts | StartFollowsUnits | NeedsSpread;

uint64_t seed_from(Random &random) {
    return random.integer(0, 1 << 30);
}

std::string option_k(Size size) {
    return "k=" + std::to_string(size.k);
}

Block spread_block(Covariance covariance) {
    if (!is_matrix(covariance))
        return {"variance", Positive, 2};
    return {"covariance", covariance == Tied ? TiedMatrices : Matrices, 2};
}

Case with_gaussians(Case made, Covariance covariance) {
    made.options += " covariance=" + name_of(covariance);
    made.traits |= of_locations | (covariance == Spherical ? 0 : ScalesEachFeature);
    made.blocks.insert(made.blocks.end(), {{"mean", Anywhere, 1}, spread_block(covariance)});
    made.constraints.emplace_back("prior=conjugate");
    made.disturbances = {"", "regularize=0.01", "algorithm=nem",
                         "algorithm=nem noise_kind=multiplicative"};
    return made;
}

Mixture mixture_in(const Outputs &blocks, Covariance covariance, int d) {
    const Numbers &mean = blocks.at(blocks.count("rate") ? "rate" : "mean");
    const auto optional = [&](const std::string &name) {
        return blocks.count(name) ? blocks.at(name) : Numbers();
    };
    return {covariance, static_cast<int>(mean.size()) / d,      d, optional("weight"),
            mean,       optional(spread_block(covariance).name)};
}

Case chain(Emission emission, Covariance covariance, Size size) {
    Case made = {"hmm",
                 option_k(size) + " emission=" + std::array{"gaussian", "poisson", "gmm"}[emission],
                 size,
                 of_components,
                 {{"initial", Shares, 0, size.k}, {"transition", Shares, 0, size.k}},
                 {"", "algorithm=em"}};
    made.draw = [=](Random &random, int rows) {
        const auto [sequences, hmm] =
            hmm_problem(emission, {covariance, size.k, size.d, rows}, seed_from(random));
        Sample sample = {sequences.data,
                         {{"initial", hmm.initial}, {"transition", hmm.transition}}};
        sample.start[emission == PoissonEmission ? "rate" : "mean"] = hmm.components.mean;
        if (emission != PoissonEmission)
            sample.start[spread_block(covariance).name] = hmm.components.spread;
        if (emission == MixtureEmission)
            sample.start["weight"] = hmm.components.weight;
        Numbers &labels = sample.columns["sequence"].values;
        for (int row = 0, label = 0; row < rows; row++)
            labels.push_back(label += random.uniform() * rows < 2);
        return sample;
    };
    made.loglik = [=](const Case &, const Sample &sample, const Outputs &blocks) {
        return reference::loglik({sample.data, sample.columns.at("sequence").values},
                                 {emission, size.k, blocks.at("initial"), blocks.at("transition"),
                                  mixture_in(blocks, covariance, size.d)});
    };
    return made;
}

// A mixture is a chain whose sequences have one row each.
double loglik_of_counts(const Case &of, const Sample &sample, const Outputs &blocks) {
    const Data &data = sample.data;
    Hmm hmm = {
        PoissonEmission, of.size.k, blocks.at("weight"), {}, mixture_in(blocks, Full, data.d)};
    hmm.components.weight = {};
    double sum = 0;
    for (int i = 0; i < data.n(); i++) {
        const auto first = data.values.begin() + i * data.d;
        if (data.weight(i) > 0)
            sum += data.weight(i) * reference::loglik({{{first, first + data.d}, data.d}}, hmm);
    }
    return sum;
}

double loglik_of_assignment(const Case &of, const Sample &sample, const Outputs &blocks) {
    const Data &data = sample.data, means = {blocks.at("mean"), data.d};
    double inertia = 0, n = 0;
    for (int i = 0; i < data.n(); i++) {
        double nearest = HUGE_VAL;
        for (int j = 0; j < means.n(); j++) {
            double square = 0;
            for (int a = 0; a < data.d; a++)
                square += std::pow(data.at(i, a) - means.at(j, a), 2);
            nearest = std::min(nearest, square);
        }
        inertia += data.weight(i) * nearest;
        n += data.weight(i);
    }
    return -n *
           (std::log(of.size.k) + data.d * (std::log(2 * M_PI * inertia / n / data.d) + 1) / 2);
}

Case mixture(const char *model, Size size) {
    return {model,
            option_k(size),
            size,
            of_components | Weighted,
            {{"weight", Shares, 0, size.k}},
            {"", "algorithm=em", "algorithm=sage", "algorithm=sage accelerate=squarem"},
            {"", "weights=equal"}};
}

} // namespace

Case gaussian_mixture(Covariance covariance, Size size) {
    Case made = with_gaussians(mixture("gmm", size), covariance);
    made.traits |= HasFloat32;
    made.draw = [=](Random &random, int rows) {
        const auto [data, start] =
            overlapping({covariance, size.k, size.d, rows}, seed_from(random));
        return Sample{data,
                      {{"weight", start.weight},
                       {"mean", start.mean},
                       {spread_block(covariance).name, start.spread}}};
    };
    made.loglik = [=](const Case &, const Sample &sample, const Outputs &blocks) {
        return reference::loglik(sample.data, mixture_in(blocks, covariance, size.d));
    };
    return made;
}

Case poisson_mixture(Random &, Size size) {
    Case made = mixture("poisson", size);
    made.traits |= OfCounts;
    made.blocks.push_back({"rate", NotNegative});
    made.draw = [=](Random &random, int rows) {
        const auto [sequences, hmm] =
            hmm_problem(PoissonEmission, {Diag, size.k, size.d, rows}, seed_from(random));
        return Sample{sequences.data, {{"weight", hmm.initial}, {"rate", hmm.components.mean}}};
    };
    made.loglik = loglik_of_counts;
    return made;
}

Case kmeans(Random &, Size size) {
    Case made = {"kmeans",
                 option_k(size),
                 size,
                 of_rows | of_locations | Weighted | HasFloat32,
                 {{"mean", Anywhere, 1}, {"inertia", Derived, 2}},
                 {"", "algorithm=em"},
                 {""},
                 {"", "algorithm=nem"}};
    made.draw = [=](Random &random, int rows) {
        const auto [data, start] =
            overlapping({Spherical, size.k, size.d, rows}, seed_from(random));
        return Sample{data, {{"mean", start.mean}}};
    };
    made.loglik = loglik_of_assignment;
    return made;
}

Case gaussian_chain(Covariance covariance, bool emits_mixtures, Size size) {
    Case made = chain(emits_mixtures ? MixtureEmission : GaussianEmission, covariance, size);
    if (emits_mixtures)
        made.blocks.push_back({"weight", Shares, 0, 2});
    return with_gaussians(made, covariance);
}

Case poisson_chain(Random &, Size size) {
    Case made = chain(PoissonEmission, Diag, size);
    made.traits |= OfCounts;
    made.blocks.push_back({"rate", NotNegative});
    return made;
}

} // namespace cases
