// The makers of the cases.
#pragma once

#include "cases.h"

namespace cases {

Case gaussian_mixture(Covariance covariance, Size size);
Case poisson_mixture(Random &random, Size size);
Case kmeans(Random &random, Size size);
Case gaussian_chain(Covariance covariance, bool emits_mixtures, Size size);
Case poisson_chain(Random &random, Size size);

} // namespace cases
