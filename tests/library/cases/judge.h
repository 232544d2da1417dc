// What is wrong with a fit, in words; empty when nothing is. None of it calls the library.
#pragma once

#include "cases.h"

namespace cases {

// The status and the reason agree, a sound fit is finite and within its ranges, and any other has
// the numbers that docs/c-api.md promises.
std::string malformation(const Case &of, const Outputs &fit);

// `loglik` is that of the returned parameters, to `tolerance` times its size plus the observations.
std::string wrong_loglik(const Case &of, const Sample &sample, const Outputs &fit,
                         double tolerance);

// If the fit converged, no one parameter outside the block `held` has more than `tolerance` to gain
// for each observation, by climbing up to a tenth.
std::string room_to_climb(const Case &of, const Sample &sample, const Outputs &fit,
                          double tolerance, const std::string &held = "");

// Whether a few units in the last place of the data move the log-likelihood by more than
// `tolerance`, so that no evaluation can be held to it.
bool rests_on_rounding(const Case &of, Sample sample, const Outputs &fit, double tolerance);

std::string describe(const Outputs &outputs);
std::string describe(const Sample &sample);

} // namespace cases
