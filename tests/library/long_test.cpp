// Problems so long that the host steps through them, slice by slice.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

DEVICE_SUITE(Long, all_devices());

TEST_P(Long, UpdatesFollowTheReference) {
    for (const Covariance covariance : all_covariances) {
        const Shape shape = {covariance, 2, 1 + covariance % 3, long_length()};
        const Problem problem = overlapping(shape);
        for (const char *algorithm : {"em", "sage"})
            EXPECT_TRUE(follows_reference(algorithm, problem, sized(3, 1))) << shape;
    }
}

TEST_P(Long, ManyFeaturesAndSampleWeights) {
    Problem problem = overlapping({Full, sized(3, 2), sized(9, 5), sized(12001, 8200)});
    problem.data = with_weights(problem.data);
    EXPECT_TRUE(follows_reference("em", problem, sized(3, 1)));
}

TEST_P(Long, LengthsOnBothSidesOfTheSwitchBetweenDrivers) {
    const auto lengths = GetParam().is_gpu() ? std::vector{8191, 8192, 8193}
                                             : std::vector{8192, 15000, 16384, 16385, 32769};
    for (const int n : lengths)
        EXPECT_TRUE(follows_reference("em", overlapping({Full, 2, 1, n}), 2)) << "n=" << n;
}

TEST_P(Long, SinglePrecisionLosesNothingInTheSums) {
    const auto [data, start] = overlapping({Full, 2, 1, sized(300000, long_length())});
    const Fit fit = fixed("em", 2).set("precision=float32").start(start).fit(data);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 2, data, start), 2e-6));
}

TEST_P(Long, HeldParametersAndRegularize) {
    const auto [data, start] = overlapping({Diag, 2, 1, long_length()});
    const Fit fit = fixed("em", 2).set("fix=mean_1,weight regularize=0.1").start(start).fit(data);
    const Mixture expected = reference::iterate("em", 2, data, start, {{0, 1}, {0}, {}, 0.1});
    EXPECT_TRUE(fits_as(fit, data, expected, 1e-9));
}

TEST_P(Long, DefaultStartsFindTheMaximumAndTraceTheWinner) {
    const int k = sized(3, 2);
    const auto [data, start] = separated({Full, k, sized(2, 1), long_length()});
    const Fit fit = plan().shape(Full, k).trace(200).fit(data);
    ASSERT_TRUE(converged(fit));
    EXPECT_NEAR(fit.loglik, reference::loglik(data, reference::iterate("em", 10, data, start)),
                1e-3);
    EXPECT_TRUE(self_consistent(fit, data));
    EXPECT_LT(fit.mixture.mean[0], fit.mixture.mean[data.d]);
    EXPECT_TRUE(close_to(fit.trace.at(fit.iterations), fit.mixture, 1e-12));
    EXPECT_NEAR(fit.trace_loglik[0], reference::loglik(data, fit.trace[0]), 1e-9 * fit.n);
    EXPECT_TRUE(all_nan(fit.trace.at(fit.iterations + 1)));
}

TEST_P(Long, EachProblemOfAMixedBatchIsFittedAsIfAlone) {
    Batch batch =
        batch_of_lengths({Full, 2, 1, 0}, {50, long_length(), 0, 7, long_length() + 70, 300});
    for (const char *algorithm : {"auto", "nem"})
        EXPECT_TRUE(
            each_as_if_alone(fixed(algorithm, sized(6, 1)).set("restarts=2").trace(3), batch))
            << algorithm;
}

TEST_P(Long, AFaultInTheLastSliceIsFound) {
    Batch batch = batch_of({Full, 2, 2, long_length()}, 2);
    batch[0].values.back() = HUGE_VAL;
    for (int i = 0; i < batch[1].n(); i++)
        batch[1].at(i, 0) = 0.1;
    const Fits fits = plan().fit(batch);
    EXPECT_TRUE(ended(fits[0], EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE, 1));
    EXPECT_TRUE(ended(fits[1], EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT, 0));
}

} // namespace
