// Every model in one form, so that a check is written once for all of them: how to draw a problem
// and options, how a change of units acts, and a log-likelihood that owes nothing to the library.
#pragma once

#include "../support/plan.h"
#include "../support/random.h"

#include <functional>

namespace cases {

using Texts = std::vector<std::string>;
using Arrays = std::map<std::string, Data>;

// One problem. The start is near its truth.
struct Sample {
    Data data;           // a complex value is two features
    Outputs start = {};  // by block
    Arrays columns = {}; // other inputs with a row for each of the data's
};

using Samples = std::vector<Sample>;

enum Range { Anywhere, Positive, NotNegative, Fractions, Shares, Matrices, TiedMatrices, Derived };

struct Block {
    std::string name;
    Range range;
    int power = 0; // of the data's unit
    int run = 0;   // of shares that sum to 1
};

// A model takes what it can use of these.
struct Size {
    int k, d, rows;
};

enum Trait {
    Weighted = 1,
    Exchangeable = 1 << 1, // its rows, or its sequences, may come in any order
    Ragged = 1 << 2,
    TakesHoles = 1 << 3,
    OfCounts = 1 << 4,
    OfComplex = 1 << 5,
    Scales = 1 << 6,
    ScalesEachFeature = 1 << 7,
    Shifts = 1 << 8,
    StartFollowsUnits = 1 << 9,
    NeedsSpread = 1 << 10, // constant data have no maximum
    HasFloat32 = 1 << 11,
    Chooses = 1 << 12,
    HasErrors = 1 << 13
};

// A model with its shape, and the arrays that a batch shares.
struct Case {
    using Evaluation = std::function<double(const Case &, const Sample &, const Outputs &)>;

    std::string model, options;
    Size size;
    int traits;
    std::vector<Block> blocks;
    Texts algorithms;          // each climbs to a maximum of `objective`
    Texts constraints = {""};  // under each they climb another objective
    Texts disturbances = {""}; // under each they need not climb
    Arrays shared = {};
    double penalty = 0;
    std::function<Sample(Random &, int rows)> draw = {};
    Evaluation loglik = {}, penalised = {};

    bool has(int trait) const {
        return (traits & trait) == trait;
    }
    double objective(const Sample &sample, const Outputs &fit) const {
        return (penalised ? penalised : loglik)(*this, sample, fit);
    }
};

struct Kind {
    const char *name;
    Case (*make)(Random &, Size);
};

const std::vector<Kind> &all_kinds();

template <typename Item>
const Item &one_of(const std::vector<Item> &items, Random &random) {
    return items[random.integer(0, static_cast<int>(items.size()) - 1)];
}

// A plan of the case, which keeps copies of what is bound to it.
class Fitter : public Plan {
  public:
    Fitter(const Case &of, const std::string &options);

    // Binds the samples, and with `from_start` their starts.
    Fitter &load(const Samples &samples, bool from_start);
    // Each problem's blocks, how it ended, its `loglik`, `objective` and `bic`, and `more`.
    std::vector<Outputs> solve(const Texts &more = {});

  private:
    void keep(const std::string &name, Numbers numbers, std::vector<int64_t> shape,
              bool is_complex = false);

    Case subject;
    Outputs copies;
    std::vector<int64_t> ends;
};

inline int status_of(const Outputs &fit) {
    return static_cast<int>(fit.at("status")[0]);
}

inline bool is_sound(const Outputs &fit) {
    return status_of(fit) <= EMFIT_MAX_ITER;
}

} // namespace cases
