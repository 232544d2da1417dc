#pragma once

#include <cmath>

namespace reference {

// 0 for a count that is missing. Stirling's formula keeps the digits of a large one.
inline double log_poisson(double count, double rate) {
    if (!(count > 0))
        return std::isnan(count) ? 0 : -rate;
    if (count < 1e3)
        return count * std::log(rate) - rate - std::lgamma(count + 1);
    const double excess = rate - count;
    return count * (rate > count / 2 ? std::log1p(excess / count) : std::log(rate / count)) -
           excess - std::log(2 * M_PI * count) / 2 - (1 - 1 / (30 * count * count)) / (12 * count);
}

} // namespace reference
