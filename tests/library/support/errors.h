// Fits with standard errors, and comparisons of them.
#pragma once

#include "checks.h"

using Names = std::vector<std::string>;

// The blocks and their errors, with `status` and `se_status`; and intervals if the plan has them.
inline std::vector<Outputs> fit_with_errors(Plan &plan, const Names &blocks) {
    const bool has_intervals = emfit_plan_get(plan.get(), "intervals") != std::string("none");
    Names names = {"status", "se_status"};
    for (const std::string &block : blocks)
        for (const std::string prefix : {"", "se_", "lo_", "hi_"})
            if (has_intervals || prefix.empty() || prefix == "se_")
                names.push_back(prefix + block);
    return plan.collect(names);
}

inline Outputs blocks_in(const Outputs &fit, const Names &blocks) {
    Outputs only;
    for (const std::string &block : blocks)
        only[block] = fit.at(block);
    return only;
}

// Relatively. `expected` goes by the blocks' names, and has NaN where the fit should.
inline Verdict has_errors(const Outputs &fit, const Outputs &expected, int status = EMFIT_SE_OK,
                          double tolerance = 1e-4) {
    if (fit.at("se_status")[0] != status)
        return testing::AssertionFailure() << "se_status is " << fit.at("se_status")[0]
                                           << ", and status " << fit.at("status")[0];
    for (const auto &[block, wanted] : expected) {
        for (size_t i = 0; i < wanted.size(); i++) {
            const double error = fit.at("se_" + block).at(i);
            if (std::isnan(wanted[i]) ? !std::isnan(error)
                                      : !(std::abs(error - wanted[i]) <= tolerance * wanted[i]))
                return testing::AssertionFailure()
                       << "se_" << block << "[" << i << "] is " << error << ", not " << wanted[i];
        }
    }
    return testing::AssertionSuccess();
}

// NaN for every error and interval.
inline Verdict lacks_errors(const Outputs &fit, int status) {
    for (const auto &[name, values] : fit)
        for (const double value : values)
            if (name[2] == '_' && name != "se_status" && !std::isnan(value))
                return testing::AssertionFailure() << name << " has " << value;
    return has_errors(fit, {}, status);
}

inline Verdict same_outputs(const Outputs &actual, const Outputs &expected) {
    for (const auto &[name, values] : expected)
        if (Verdict same = same_bits(actual.at(name), values); !same)
            return same << " in " << name;
    return testing::AssertionSuccess();
}
