// Comparisons for EXPECT_TRUE, which say what differs.
#pragma once

#include "plan.h"

#include <gtest/gtest.h>

using Verdict = testing::AssertionResult;

// Relatively, or absolutely where the expected number is under 1.
Verdict close_to(const Numbers &actual, const Numbers &expected, double tolerance);
// Weights are compared as they are, means in standard deviations and spreads relatively.
Verdict close_to(const Mixture &actual, const Mixture &expected, double tolerance);
// The parameters, and the log-likelihood per observation.
Verdict close_to(const Fit &actual, const Fit &expected, double tolerance);
// The fit has these parameters, and the log-likelihood that they give the data.
Verdict fits_as(const Fit &fit, const Data &data, const Mixture &expected, double tolerance);
// The fit's log-likelihood is that of its own parameters.
Verdict self_consistent(const Fit &fit, const Data &data, double tolerance = 1e-9);

Verdict same_bits(const Numbers &actual, const Numbers &expected);
Verdict same_bits(const Mixture &actual, const Mixture &expected);
Verdict same_bits(const Fit &actual, const Fit &expected);
Verdict same_bits(const Fits &actual, const Fits &expected);
// Each problem of the batch gets from `plan` the bits that it gets alone, with the same index.
Verdict each_as_if_alone(Plan &plan, const Batch &batch);

Verdict ended(const Fit &fit, emfit_status status, emfit_reason reason, int feature = -1);
Verdict converged(const Fit &fit);
Verdict all_finite(const Mixture &mixture);
Verdict all_nan(const Mixture &mixture);
// NaN for the parameters, `loglik` and `bic`.
Verdict has_no_result(const Fit &fit);

Verdict contains(const std::string &text, const std::string &part);
// The call gave EMFIT_ERROR_ARGUMENT, with a message that holds `part`.
Verdict refused(const Plan &plan, emfit_error error, const std::string &part);
Verdict fit_refused(const Plan &plan, const std::string &part);

#define TRACE(parts) SCOPED_TRACE(testing::Message() << parts) // NOLINT(bugprone-macro-parentheses)
