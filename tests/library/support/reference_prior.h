// The conjugate prior, from its definition.
#pragma once

#include "mixture.h"

namespace reference {

// With prior_shrinkage=2, prior_dof=5 and prior_scale=3, in the form that the manual gives.
double log_prior(const Data &data, const Mixture &mixture);

} // namespace reference
