// A direct search for a mixture's maximum, which knows nothing of EM.
#pragma once

#include "mixture.h"

#include <functional>

namespace reference {

// BFGS with numerical slopes, over the parameters as they stand. The objective may be NaN.
Mixture maximise(const std::function<double(const Mixture &)> &objective, const Mixture &start);

} // namespace reference
