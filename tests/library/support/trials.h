// Runs a check on seeded random cases of every kind, in each precision that the model has.
// EMFIT_SEEDS=FIRST-LAST replaces the few seeds of an ordinary run, and EMFIT_KIND names one kind.
#pragma once

#include "../cases/changes.h"
#include "../cases/judge.h"
#include "devices.h"

struct Trial {
    cases::Case of;
    Random random;
    std::string device;
    bool is_single; // in float32
    std::string last_options = {};

    cases::Sample draw(int rows = -1);
    const std::string &one_of(const cases::Texts &options);
    // A block that a start has.
    const cases::Block &any_block();
    double by_precision(double float64, double float32) const;

    cases::Fitter fitter(const cases::Case &changed, const std::string &options);
    Outputs fit(const cases::Sample &sample, const std::string &options, bool from_start);

    // Passes if the fault is empty.
    Verdict unless(const std::string &fault, const cases::Sample &sample, const Outputs &fit) const;
    // The fit is well formed, and if it is sound its `loglik` belongs to its parameters.
    Verdict is_honest(const cases::Sample &sample, const Outputs &fit) const;
    // That, and if it converged it is at a stationary point in all but the block `held`.
    Verdict is_right(const cases::Sample &sample, const Outputs &fit,
                     const std::string &held = "") const;
    // The same to a few digits, for data whose own rounding may hide even those.
    Verdict is_right_but_for_rounding(const cases::Sample &sample, const Outputs &fit) const;
    // Unless neither is sound, both are, with like blocks.
    Verdict agree(const Outputs &actual, const Outputs &expected, double tolerance) const;
};

class TrialTest : public DeviceTest {
  protected:
    using Check = std::function<Verdict(Trial &)>;

    // For the cases with all these traits. What is 0 in `size` is drawn.
    static void for_cases(int traits, int seeds, const Check &check, cases::Size size = {});
};

// Ends the check unless the verdict is good.
#define REQUIRE(verdict)                                                                           \
    if (Verdict failed = (verdict); !failed)                                                       \
    return failed << "\nat line " << __LINE__
