// Fits of the gamma model, and censored samples to give it.
#pragma once

#include "devices.h"
#include "gamma_reference.h"

using gamma_reference::Law;

// One problem's inputs, by name.
using Columns = std::map<std::string, Numbers>;

struct GammaFit : Fit {
    Law law = {};
    double noise_misses = 0;
};

class GammaTest : public DeviceTest {
  protected:
    static Plan gamma_plan(const std::string &options = "");
    // A ragged batch, whose problems all have the same inputs. Each keeps a trace of `trace` rows.
    static std::vector<GammaFit> fit_each(Plan plan, const std::vector<Columns> &batch,
                                          int trace = 0);
    static GammaFit fit(const Columns &columns, const std::string &options = "");
    static GammaFit fit(const gamma_reference::Rows &rows, const std::string &options = "");
    static GammaFit fit_from(Law start, const gamma_reference::Rows &rows,
                             const std::string &options = "");
};

// As `values`, `upper` and `sample_weight`.
Columns columns_of(const gamma_reference::Rows &rows);

enum Censoring { Uncensored, AtOneLimit, Right, Left, Binned, Narrow, Inspected, Mixed, Kinds };

gamma_reference::Rows censored_sample(Law law, Censoring censoring, int n, uint64_t seed = 1);
// The highest `share` of the values are censored at the lowest of them.
gamma_reference::Rows sample_with_limit(Law law, double share, int n, uint64_t seed = 1);

// Both parameters agree relatively.
Verdict close_to(Law actual, Law expected, double tolerance);
Verdict same_bits(const GammaFit &actual, const GammaFit &expected);
// The fit converged, reports its own log-likelihood, and is as high as a direct search gets.
Verdict at_maximum(const GammaFit &fit, const gamma_reference::Rows &rows, Law search_from,
                   gamma_reference::Held held = gamma_reference::Neither);
