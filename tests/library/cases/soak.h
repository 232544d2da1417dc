// Rounds of small and often nasty problems, through every model, algorithm, precision and analysis.
#pragma once

#include "cases.h"

namespace cases {

struct Tally {
    std::map<std::string, std::array<int64_t, EMFIT_CANCELLED>> statuses; // by kind
    std::map<std::string, int64_t> analyses;                              // their problems
    int64_t problems = 0, refused_calls = 0;
};

// One batch, all of which follows from the seed. Returns what went wrong, if anything did.
std::string soak_round(uint64_t seed, const std::string &device, int most_problems, Tally &tally);

} // namespace cases
