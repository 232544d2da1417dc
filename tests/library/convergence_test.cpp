// Stopping rules, acceleration and restarts.
#include "support/devices.h"
#include "support/reference.h"

#include <algorithm>
#include <cmath>

namespace {

DEVICE_SUITE(Convergence, all_devices());

const Mixture two_humps = {Full, 2, 1, {0.4, 0.6}, {-1.5, 1.5}, {1, 1}};
const Mixture wide_start = {Full, 2, 1, {0.5, 0.5}, {-0.4, 0.5}, {3, 2}};

// SQUAREM's step length depends on the units of the parameters; these are the natural ones.
Data standardised(const Data &data) {
    const Mixture moments = reference::em_step(data, {Full, 1, 1, {1}, {0}, {1}});
    const double scale = 1 / std::sqrt(moments.spread[0]);
    return transformed(data, {-moments.mean[0] * scale}, {scale});
}

double largest_step(const Mixture &from, const Mixture &to) {
    double largest = 0;
    for (int j = 0; j < from.k; j++)
        largest = std::max({largest, std::abs(to.weight[j] - from.weight[j]),
                            std::abs(to.mean[j] - from.mean[j]),
                            std::abs(std::sqrt(to.spread[j]) - std::sqrt(from.spread[j]))});
    return largest;
}

TEST_P(Convergence, SquaremVisitsTheReferencesPoints) {
    for (int seed = 1; seed <= sized(10, 2); seed++) {
        const Data data = standardised(sample(two_humps, 150, seed));
        const Fit fit = fixed("auto", 15).start(wide_start).trace(16).fit(data);
        auto row = fit.trace.begin();
        for (const Mixture &point : reference::squarem(data, wide_start, 5)) {
            row = std::find_if(row, fit.trace.end(), [&](const Mixture &visited) {
                return close_to(visited, point, 1e-7);
            });
            ASSERT_NE(row, fit.trace.end()) << "seed " << seed;
        }
    }
}

TEST_P(Convergence, EveryAlgorithmReachesTheSameMaximum) {
    const Data data = sample(two_humps, 120, 1);
    const double top = reference::loglik(data, reference::iterate("em", 3000, data, wide_start));
    for (const std::string algorithm : {"em", "sage", "nem"})
        for (const char *accelerate : {"none", "squarem"}) {
            TRACE(algorithm << " with " << accelerate);
            Plan fitter = plan("algorithm=" + algorithm + " accelerate=" + accelerate);
            const Fit fit = fitter.start(wide_start).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_NEAR(fit.loglik, top, 1e-5);
        }
}

TEST_P(Convergence, SquaremSavesMostOfEmsPassesAndSageSomeOfItsCycles) {
    Batch batch;
    for (int seed = 0; seed < sized(40, 2); seed++)
        batch.push_back(sample(two_humps, sized(300, 100), seed));
    const auto total_iterations = [&](const std::string &algorithm) {
        int total = 0;
        for (const Fit &fit : plan("algorithm=" + algorithm).start(wide_start).fit(batch))
            total += fit.iterations;
        return total;
    };
    const int em = total_iterations("em");
    EXPECT_LT(total_iterations("auto"), 0.5 * em);
    EXPECT_LT(total_iterations("sage"), em);
}

TEST_P(Convergence, TheStepRuleStopsAtTheFirstSmallStepInTheDatasUnits) {
    for (const double unit : {0.01, 1.0, 30.0}) {
        const Data data = transformed(sample(two_humps, 100, 2), {5}, {unit});
        const Mixture start = transformed(wide_start, {5}, {unit});
        int steps = 1;
        Mixture from = start, to = reference::em_step(data, from);
        for (; largest_step(from, to) >= 1e-2; steps++) {
            from = to;
            to = reference::em_step(data, from);
        }
        const Fit fit = plan("algorithm=em stop=step tol=1e-2").start(start).fit(data);
        EXPECT_TRUE(converged(fit));
        EXPECT_EQ(fit.iterations, steps) << "unit " << unit;
        EXPECT_TRUE(fits_as(fit, data, to, 1e-9));
    }
}

TEST_P(Convergence, TheGainRuleBoundsWhatIsLeftPerObservation) {
    const Data data = sample(two_humps, 120, 1);
    const double top = reference::loglik(data, reference::iterate("em", 3000, data, wide_start));
    int fewer = 0;
    for (const double tol : {1e-6, 1e-8, 1e-10}) {
        const Fit fit = plan("algorithm=em").set("tol", tol).start(wide_start).fit(data);
        EXPECT_LT(top - fit.loglik, 2 * tol * fit.n) << "tol " << tol;
        EXPECT_GT(fit.iterations, fewer);
        fewer = fit.iterations;
    }
}

TEST_P(Convergence, ZeroToleranceRunsEveryUpdateEvenAtTheMaximum) {
    const auto [data, start] = separated({Full, 2, 1, 30});
    for (const char *algorithm : {"auto", "em", "sage", "nem"}) {
        const Fit fit = fixed(algorithm, 40).start(start).fit(data);
        EXPECT_EQ(fit.iterations, 40) << algorithm;
        EXPECT_TRUE(ended(fit, EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER)) << algorithm;
    }
}

TEST_P(Convergence, MaxIterEndsASlowFit) {
    const Data data = sample(two_humps, 100, 1);
    for (int limit = 1; limit <= 5; limit++) {
        const Fit fit = plan().set("max_iter", limit).start(wide_start).fit(data);
        EXPECT_TRUE(ended(fit, EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER));
        EXPECT_EQ(fit.iterations, limit);
        EXPECT_TRUE(self_consistent(fit, data));
    }
}

TEST_P(Convergence, SinglePrecisionStopsAtWhatRoundingAllows) {
    for (const Covariance covariance : all_covariances) {
        const Data data = separated({covariance, 3, 2, 120}).data;
        const Fit fit = plan("precision=float32").shape(covariance, 3).fit(data);
        EXPECT_TRUE(converged(fit));
        EXPECT_TRUE(close_to(fit, Plan("device=cpu").shape(covariance, 3).fit(data), 1e-3));
    }
}

TEST_P(Convergence, SinglePrecisionFollowsASlowRidge) {
    if (GetParam().simulated)
        GTEST_SKIP() << "too long for the test double";
    for (int seed = 1; seed <= 5; seed++) {
        const Data data = sample({Full, 2, 1, {0.6, 0.4}, {0, 1.5}, {1, 1}}, 5000, seed);
        const Fit single = plan("precision=float32 restarts=1").fit(data);
        EXPECT_LT(plan("tol=1e-12").start(single.mixture).fit(data).loglik - single.loglik, 1e-2)
            << seed;
    }
}

TEST_P(Convergence, MoreRestartsNeverFitWorseAndCountTheirPasses) {
    const Data data = overlapping({Diag, 4, 2, 120}).data;
    Fit fewer = fixed("em", 8).shape(Diag, 4).set("restarts=1").fit(data);
    for (const int restarts : {2, 3, 6}) {
        const Fit fit = fixed("em", 8).shape(Diag, 4).set("restarts", restarts).fit(data);
        EXPECT_GE(fit.loglik, fewer.loglik);
        EXPECT_GT(fit.passes, fewer.passes);
        EXPECT_GE(fit.passes, 8 * restarts);
        EXPECT_EQ(fit.iterations, 8);
        fewer = fit;
    }
}

TEST_P(Convergence, TheFirstStartIsAMedianSplit) {
    const Mixture start =
        plan("restarts=1 max_iter=0").fit(Data{{9, 1, 40, 2, 7, 3, 4, 8}}).mixture;
    EXPECT_NEAR(start.weight[0], 0.5, 1e-12);
    EXPECT_NEAR(start.mean[0], 2.5, 1e-12);
    EXPECT_NEAR(start.mean[1], 16, 1e-12);
}

TEST_P(Convergence, TheFirstStartIgnoresTheSeedAndTheOthersFollowIt) {
    const Data data = overlapping({Diag, 5, 3, 150}).data;
    const auto fit = [&](int restarts, int seed) {
        return fixed("em", 2).shape(Diag, 5).set("restarts", restarts).set("seed", seed).fit(data);
    };
    EXPECT_TRUE(same_bits(fit(1, 1), fit(1, 2)));
    EXPECT_TRUE(same_bits(fit(4, 2), fit(4, 2)));
    EXPECT_FALSE(same_bits(fit(4, 1), fit(4, 2)));
}

TEST_P(Convergence, DefaultStartsFindSeparatedClusters) {
    for (const Covariance covariance : all_covariances)
        for (int k = 1; k <= sized(6, 3); k++) {
            const Shape shape = {covariance, k, 1 + k % 3, 40 * k};
            const auto [data, start] = separated(shape, k);
            const Fit fit = plan().shape(covariance, k).fit(data);
            EXPECT_TRUE(converged(fit)) << shape;
            EXPECT_GT(fit.loglik,
                      reference::loglik(data, reference::iterate("em", 20, data, start)) - 1e-4)
                << shape;
        }
}

// Under the step rule the fit stops short, so its reach lies beyond its last iteration.
TEST_P(Convergence, ReachAndDistanceAreThoseOfTheTrace) {
    const int steps = 60;
    const Mixture truth = {Full, 2, 1, {0.4, 0.6}, {-2.5, 2.5}, {1, 1}};
    const Data data = sample(truth, sized(300, 60), 3);
    const Mixture maximum = reference::iterate("em", 300, data, wide_start);
    for (const std::string algorithm : {"em", "sage", "nem", "auto"}) {
        TRACE(algorithm);
        const Fit path = fixed(algorithm, steps).start(wide_start).trace(steps + 1).fit(data);
        int reach = steps;
        while (largest_step(path.trace[reach - 1], maximum) < 0.002)
            reach--;
        Plan fitter = plan("stop=step tol=0.05 reach=0.002 algorithm=" + algorithm);
        const Fit stopped = fitter.start(wide_start).fit(data);
        const Outputs fit = fitter.collect({"reach", "distance", "maximum_loglik", "loglik"})[0];
        EXPECT_EQ(fit.at("reach")[0], reach);
        EXPECT_NEAR(fit.at("distance")[0], largest_step(stopped.mixture, maximum), 1e-6);
        EXPECT_NEAR(fit.at("maximum_loglik")[0], reference::loglik(data, maximum), 1e-9);
        EXPECT_EQ(fit.at("loglik")[0], stopped.loglik);
        EXPECT_EQ(fitter.set("max_iter", reach - 1).collect({"reach"})[0].at("reach")[0], reach);
    }
}

TEST_P(Convergence, AnUnsoundFitHasNoMaximumAndReachNeedsARadius) {
    Plan fitter = plan("restarts=1");
    fitter.bind({{{1, 1, 1, 1}}, {{1, 2, NAN, 4}}});
    for (const Outputs &fit : fitter.collect({"reach", "distance", "maximum_loglik"}))
        for (const auto &[name, value] : fit)
            EXPECT_TRUE(std::isnan(value[0])) << name;
    EXPECT_TRUE(fit_refused(fitter.set("reach=none"), "option reach"));
}

} // namespace
