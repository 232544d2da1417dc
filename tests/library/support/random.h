// SplitMix64 and Box-Muller: the standard library's distributions differ between vendors.
#pragma once

#include <cmath>
#include <cstdint>

class Random {
  public:
    explicit Random(uint64_t seed) : state(seed) {}

    // Strictly between 0 and 1.
    double uniform() {
        uint64_t bits = state += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return (static_cast<double>((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
    }
    double uniform(double low, double high) {
        return low + (high - low) * uniform();
    }
    // Both ends included.
    int integer(int low, int high) {
        return low + static_cast<int>(uniform() * (high - low + 1));
    }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * M_PI * uniform());
    }

  private:
    uint64_t state;
};
