// With F the EM map: r = F(t) - t, v = F(F(t)) - F(t) - r, and the trial point is
// t + 2 alpha r + alpha^2 v, where alpha = |r| / |v| is kept between 1 and an adaptive limit.
#include "gaussian.h"
#include "reference.h"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

constexpr std::array blocks = {&Mixture::weight, &Mixture::mean, &Mixture::spread};

using Path = std::array<Mixture, 3>;

Mixture combine(const Path &path, double first, double second, double third) {
    Mixture sum = path[0];
    for (const auto block : blocks)
        for (size_t e = 0; e < (sum.*block).size(); e++)
            (sum.*block)[e] = first * (path[0].*block)[e] + second * (path[1].*block)[e] +
                              third * (path[2].*block)[e];
    return sum;
}

double length(const Mixture &direction) {
    double squares = 0;
    for (const auto block : blocks)
        squares += dot(direction.*block, direction.*block);
    return std::sqrt(squares);
}

bool feasible(const Mixture &mixture) {
    for (int j = 0; j < mixture.k; j++)
        if (mixture.weight[j] <= 0 || !Gaussian(mixture, j).exists())
            return false;
    return true;
}

} // namespace

std::vector<Mixture> squarem(const Data &data, Mixture mixture, int cycles) {
    std::vector<Mixture> reached;
    double limit = 4;
    for (int cycle = 0; cycle < cycles; cycle++) {
        const Mixture once = em_step(data, mixture);
        const Path path = {mixture, once, em_step(data, once)};
        const double ratio = length(combine(path, -1, 1, 0)) / length(combine(path, 1, -2, 1));
        const double alpha = std::clamp(ratio, 1.0, limit);
        const Mixture trial =
            combine(path, (1 - alpha) * (1 - alpha), 2 * alpha * (1 - alpha), alpha * alpha);
        const bool success = feasible(trial) && loglik(data, trial) >= loglik(data, once);
        if (alpha == limit)
            limit = success ? limit * 4 : std::max(limit / 4, 1.0);
        mixture = success ? em_step(data, trial) : path[2];
        reached.push_back(mixture);
    }
    return reached;
}

} // namespace reference
