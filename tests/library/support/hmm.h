// Fits hidden Markov models through a Plan, and compares the results.
#pragma once

#include "devices.h"
#include "reference_hmm.h"

// The inherited `mixture` is empty, so checks of a Fit see the status and the log-likelihood.
struct HmmFit : Fit {
    Hmm hmm;
};

// The options are "name=value" words. `start` gives the model's shape and the blocks that it has.
std::vector<HmmFit> fit_hmms(const std::string &options, const std::vector<Sequences> &batch,
                             const Hmm &start, int trace_rows = 0);
// The same shape with no blocks, for the default starts.
Hmm shape_of(const Hmm &hmm);

Verdict close_to(const Hmm &actual, const Hmm &expected, double tolerance);
Verdict same_bits(const HmmFit &actual, const HmmFit &expected);
// The log-likelihood is that of the fit's own parameters, and every row of them sums to 1.
Verdict self_consistent(const HmmFit &fit, const Sequences &rows);

class HmmTest : public DeviceTest {
  protected:
    static std::string on_device(const std::string &options);
    static HmmFit fit(const std::string &options, const Sequences &rows, const Hmm &start,
                      int trace_rows = 0);
    static Verdict follows_baum_welch(const HmmProblem &problem, int updates,
                                      const std::string &options = "",
                                      const reference::HmmConstraints &constraints = {});
};
