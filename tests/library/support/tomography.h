// Plans for emission scans.
#pragma once

#include "devices.h"
#include "tomography_reference.h"

emfit_array vector_of(const Numbers &numbers);
// The scanner must outlive the plan.
Plan scan_plan(const Device &device, const Scanner &scanner, const std::string &options = "");
Plan &start_from(Plan &plan, const Image &image);
// The status, reason, iterations, log-likelihood, objective and blocks of each frame.
std::vector<Outputs> reconstruct(Plan &plan, const Batch &frames);
Image image_of(const Outputs &fit);
Verdict same_bits(const Outputs &actual, const Outputs &expected);
