// EM's rate is the share of the information that is missing, which these cases have in closed form.
#include "support/devices.h"

#include <cmath>

namespace {

DEVICE_SUITE(ObservedRate, all_devices());

Outputs fit_of(Plan &plan, const Data &data, const char *block) {
    return plan.bind({data}).collect({"convergence_rate", "iterations", block}).front();
}

TEST_P(ObservedRate, OfACensoredExponentialIsTheShareCensored) {
    Plan own("algorithm=em fix=shape limit=5 device=" + GetParam().name, "gamma");
    own.set("start", "shape=1 scale=40");
    Outputs fit = fit_of(own, {{0.5, 1, 2.5, 3, 6, 7, 8, 9, 11, 20}}, "scale");
    EXPECT_NEAR(fit["convergence_rate"][0], 0.6, 1e-6);
}

TEST_P(ObservedRate, OfAMixturesWeightIsItsMissingInformation) {
    const Data data = {{0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8}};
    Plan own("algorithm=em fix=rate tol=1e-14 device=" + GetParam().name, "poisson");
    own.set("start", "weight=.9,.1 rate=2,4");
    Outputs fit = fit_of(own, data, "weight");
    const double weight = fit["weight"][0];
    double missing = 0;
    for (const double count : data.values) {
        const double share = weight / (weight + (1 - weight) * std::exp(-2) * std::pow(2, count));
        missing += share * (1 - share);
    }
    EXPECT_NEAR(fit["convergence_rate"][0], missing / (data.n() * weight * (1 - weight)), 1e-4);
}

TEST_P(ObservedRate, EveryModelHasOneAndItChangesNoResult) {
    const Data data = overlapping({Full, 2, 1, 120}).data;
    for (const char *model : {"gmm", "hmm", "kmeans"}) {
        TRACE(model);
        Plan own("device=" + GetParam().name, model);
        own.set("start", "mean=" + text_of({data.values[0], data.values[0] + 0.1}));
        Outputs fit = fit_of(own, data, "mean");
        EXPECT_GE(fit["convergence_rate"][0], 0);
        EXPECT_LT(fit["convergence_rate"][0], 1);
        EXPECT_TRUE(same_bits(fit["mean"], own.collect({"mean"}).front()["mean"]));
    }
}

TEST_P(ObservedRate, AProblemWithoutStepsHasNone) {
    Plan own = plan();
    EXPECT_TRUE(std::isnan(fit_of(own, {{1, HUGE_VAL, 3}}, "mean")["convergence_rate"][0]));
    own.set("max_iter", 0);
    const Data data = separated({Full, 2, 1, 40}).data;
    EXPECT_TRUE(std::isnan(fit_of(own, data, "mean")["convergence_rate"][0]));
}

} // namespace
