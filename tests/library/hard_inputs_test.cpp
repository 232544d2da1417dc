// Ordinary inputs that break Gaussian mixtures, under the default options, with their exact
// reasons. every_model_test.cpp gives them to all the models.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

DEVICE_SUITE(BadProblems, all_devices());
DEVICE_SUITE(HardInputs, all_devices());

constexpr std::array both_precisions = {"precision=float64", "precision=float32"};

Data good_data(int d = 1) {
    return separated({Full, 2, d, 40}).data;
}

Data with_value(Data data, int row, int feature, double value) {
    data.at(row, feature) = value;
    return data;
}

Data with_constant(Data data, int feature) {
    for (int i = 0; i < data.n(); i++)
        data.at(i, feature) = 0.1;
    return data;
}

// Fits `bad` between two good problems, which must get the bits that they get without it.
Fit among_good_problems(Plan &fitter, const Data &bad) {
    Batch batch = batch_of({Full, 2, bad.d, 40}, 2);
    for (Data &data : batch)
        data.weights.assign(bad.weights.empty() ? 0 : data.n(), 1);
    const Fits expected = fitter.fit(batch);
    const Fits fits = fitter.fit(Batch{batch[0], bad, batch[1]});
    EXPECT_TRUE(same_bits(Fits{fits[0], fits[2]}, expected));
    EXPECT_TRUE(converged(fits[0]));
    return fits[1];
}

void expect_bad_input(Plan fitter, const Data &bad, emfit_reason reason, int feature = -1) {
    for (const char *precision : both_precisions) {
        const Fit fit = among_good_problems(fitter.set(precision), bad);
        EXPECT_TRUE(ended(fit, EMFIT_BAD_INPUT, reason, feature)) << precision;
        EXPECT_TRUE(has_no_result(fit)) << precision;
    }
}

TEST_P(BadProblems, Empty) {
    expect_bad_input(plan(), {}, EMFIT_REASON_EMPTY);
    expect_bad_input(plan(), {{1, 2, 3}, 1, {0, 0, 0}}, EMFIT_REASON_EMPTY);
}

TEST_P(BadProblems, ShorterThanK) {
    expect_bad_input(plan(), {{1.5}}, EMFIT_REASON_TOO_FEW);
    expect_bad_input(plan(), {{1, 2, 3}, 1, {0, 1, 0}}, EMFIT_REASON_TOO_FEW);
}

TEST_P(BadProblems, InfiniteValues) {
    expect_bad_input(plan(), with_value(good_data(), 0, 0, HUGE_VAL), EMFIT_REASON_INFINITE, 0);
    expect_bad_input(plan(), with_value(good_data(3), 39, 2, -HUGE_VAL), EMFIT_REASON_INFINITE, 2);
    expect_bad_input(plan(), with_value(with_holes(good_data(3)), 17, 1, HUGE_VAL),
                     EMFIT_REASON_INFINITE, 1);
}

TEST_P(BadProblems, AFeatureWithNoValues) {
    Data data = good_data(3);
    for (int i = 0; i < data.n(); i++)
        data.at(i, 1) = NAN;
    expect_bad_input(plan(), data, EMFIT_REASON_UNOBSERVED, 1);
    expect_bad_input(plan(), {{NAN, 1, NAN}, 1, {1, 0, 2}}, EMFIT_REASON_UNOBSERVED, 0);
}

TEST_P(BadProblems, BadSampleWeights) {
    for (const double weight : {-1.0, HUGE_VAL, std::nan("")}) {
        Data data = with_weights(good_data());
        data.weights[35] = weight;
        expect_bad_input(plan(), data, EMFIT_REASON_BAD_WEIGHT);
    }
}

TEST_P(BadProblems, AVarianceBeyondDoublePrecision) {
    for (const double unit : {1e200, 1e-200})
        expect_bad_input(plan(), transformed(good_data(2), {0, 0}, {1, unit}), EMFIT_REASON_RANGE,
                         1);
}

TEST_P(BadProblems, ConstantColumn) {
    for (const char *precision : both_precisions)
        for (const auto &[covariance, d] : {std::pair{Full, 1}, {Full, 3}, {Diag, 3}, {Tied, 2}}) {
            TRACE(precision << " " << name_of(covariance) << " d=" << d);
            const Fit fit = among_good_problems(plan(precision).shape(covariance, 2),
                                                with_constant(good_data(d), d - 1));
            EXPECT_TRUE(ended(fit, EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT, d - 1));
            EXPECT_TRUE(all_finite(fit.mixture));
        }
}

TEST_P(BadProblems, IdenticalColumns) {
    Data data = good_data(4);
    for (int i = 0; i < data.n(); i++)
        data.at(i, 2) = data.at(i, 0);
    for (const char *precision : both_precisions)
        for (const Covariance covariance : {Full, Tied}) {
            TRACE(precision << " " << name_of(covariance));
            const Fit fit = among_good_problems(plan(precision).shape(covariance, 2), data);
            EXPECT_TRUE(ended(fit, EMFIT_DEGENERATE, EMFIT_REASON_SINGULAR, 2));
            EXPECT_TRUE(all_finite(fit.mixture));
        }
    EXPECT_TRUE(converged(plan("covariance=diag").fit(data)));
}

TEST_P(BadProblems, NearlyAllTies) {
    Data data = {Numbers(50, 2.5)};
    data.values[3] = 1;
    data.values[30] = 7;
    for (const char *precision : both_precisions) {
        Plan fitter = plan(precision);
        const Fit fit = among_good_problems(fitter, data);
        EXPECT_EQ(fit.status, EMFIT_DEGENERATE) << precision;
        EXPECT_NE(fit.reason, EMFIT_REASON_NONE);
        EXPECT_TRUE(all_finite(fit.mixture));
    }
}

TEST_P(BadProblems, BadStarts) {
    const auto [data, good] = separated({Full, 2, 2, 40});
    std::vector<Mixture> starts(5, good);
    starts[1].weight[0] = -0.5;
    starts[2].mean[3] = HUGE_VAL;
    starts[3].spread[4] = -1;
    starts[4].spread = {1, 2, 2, 1, 1, 0, 0, 1};
    const Fits fits = plan().starts(starts).fit(Batch(5, data));
    EXPECT_TRUE(same_bits(fits[0], plan().start(good).fit(data)));
    for (int p = 1; p < 5; p++) {
        EXPECT_EQ(fits[p].status, EMFIT_BAD_INPUT) << "start " << p;
        EXPECT_EQ(fits[p].reason, EMFIT_REASON_BAD_START) << "start " << p;
    }
}

TEST_P(HardInputs, AConstantColumnIsHarmlessWhenSphericalOrRegularized) {
    const Data data = with_constant(good_data(3), 1);
    EXPECT_TRUE(converged(plan("covariance=spherical").fit(data)));
    const Fit fit = plan("regularize=1e-3").fit(data);
    EXPECT_TRUE(converged(fit));
    EXPECT_NEAR(fit.mixture.variance(0, 1), 1e-3, 1e-12);
}

TEST_P(HardInputs, SinglePrecisionDataFarFromZeroAndInAnyUnit) {
    const Mixture truth = {Full, 2, 1, {0.4, 0.6}, {1e4 - 0.2, 1e4 + 0.2}, {0.005, 0.01}};
    const Data data = rounded_to_float(sample(truth, sized(500, 100), 1));
    const Mixture top = reference::iterate("em", 500, data, truth);
    for (const char *precision : both_precisions)
        for (const double unit : {1.0, 1e-9, 1e9}) {
            TRACE(precision << " in units of " << unit);
            const Data scaled = transformed(data, {0}, {unit});
            const Fit fit = plan(precision).fit(scaled);
            EXPECT_TRUE(converged(fit));
            EXPECT_TRUE(fits_as(fit, scaled, transformed(top, {0}, {unit}), 2e-3));
        }
}

TEST_P(HardInputs, TightDistantClustersAreReal) {
    const Mixture truth = {Full, 3, 1, {0.3, 0.3, 0.4}, {-1e3, 0, 1e3}, {0.01, 0.02, 0.01}};
    const Data data = sample(truth, 90, 1);
    for (const auto &[precision, tolerance] : {std::pair{"float64", 1e-8}, {"float32", 2e-3}}) {
        const Fit fit = plan("k=3").set("precision", precision).fit(data);
        EXPECT_TRUE(converged(fit)) << precision;
        EXPECT_TRUE(fits_as(fit, data, reference::em_step(data, truth), tolerance)) << precision;
    }
}

TEST_P(HardInputs, DefaultStoppingReachesTheTopOfAFlatLikelihood) {
    const Mixture truth = {Full, 2, 2, {0.75, 0.25}, {0, 0, 1.5, 1}, {1, 0.3, 0.3, 1, 1, 0, 0, 1}};
    Batch batch;
    for (int seed = 0; seed < sized(60, 1); seed++)
        batch.push_back(sample(truth, 400, seed));
    const Fits fits = plan().fit(batch);
    const Fits tight = Plan("device=cpu tol=1e-14").fit(batch);
    for (size_t p = 0; p < batch.size(); p++) {
        EXPECT_TRUE(converged(fits[p])) << "problem " << p;
        EXPECT_NEAR(fits[p].loglik, tight[p].loglik, 1e-3) << "problem " << p;
    }
}

TEST_P(HardInputs, RowsListedTwiceOrGivenWeightTwo) {
    const auto [data, start] = overlapping({Full, 2, 1, 70}, 2);
    Data twice = data, weighted = data;
    twice.values.insert(twice.values.end(), data.values.begin(), data.values.end());
    weighted.weights.assign(data.n(), 2);
    for (const std::string algorithm : {"auto", "em", "sage"}) {
        TRACE(algorithm);
        const Fits fits = plan("algorithm=" + algorithm).start(start).fit({data, twice, weighted});
        for (const Fit &doubled : {fits[1], fits[2]}) {
            EXPECT_TRUE(close_to(doubled.mixture, fits[0].mixture, 1e-7));
            EXPECT_EQ(doubled.iterations, fits[0].iterations);
            EXPECT_EQ(doubled.n, 140);
            EXPECT_NEAR(doubled.loglik, 2 * fits[0].loglik, 1e-8);
        }
        EXPECT_NEAR(fits[1].bic, fits[2].bic, 1e-8);
    }
}

TEST_P(HardInputs, ARowOfWeightZeroIsIgnoredWhateverItHolds) {
    const Data data = good_data(2);
    Data padded = data;
    padded.values.insert(padded.values.begin(), {NAN, 1e300, -HUGE_VAL, 0});
    padded.weights.assign(padded.n(), 1);
    padded.weights[0] = padded.weights[1] = 0;
    for (const char *precision : both_precisions)
        for (const std::string algorithm : {"auto", "sage", "nem"}) {
            Plan fitter = plan("algorithm=" + algorithm + " " + precision);
            EXPECT_TRUE(close_to(fitter.fit(padded), fitter.fit(data), 1e-4)) << algorithm;
        }
}

// Three nearly equal values offer a component far more likelihood than any sound fit has.
TEST_P(HardInputs, ASpikeNeverBeatsASoundFit) {
    Data data = sample({Full, 2, 1, {0.5, 0.5}, {-2, 2}, {1, 1}}, 60, 5);
    data.values.insert(data.values.end(), {5.5, 5.5 + 1e-6, 5.5 - 1e-6});
    const Mixture on_the_spike = {Full, 2, 1, {0.95, 0.05}, {0, 5.5}, {5, 1e-4}};
    const Fit spike = plan().start(on_the_spike).fit(data);
    EXPECT_EQ(spike.status, EMFIT_DEGENERATE);
    EXPECT_EQ(spike.reason, EMFIT_REASON_SPIKE);
    for (const char *precision : both_precisions) {
        const Fit fit = plan(precision).set("restarts", sized(40, 6)).trace(300).fit(data);
        ASSERT_TRUE(converged(fit)) << precision;
        EXPECT_LT(fit.loglik, spike.loglik);
        EXPECT_GT(std::min(fit.mixture.spread[0], fit.mixture.spread[1]), 0.1);
        EXPECT_TRUE(self_consistent(fit, data, 1e-5));
        EXPECT_TRUE(close_to(fit.trace.at(fit.iterations), fit.mixture, 1e-12));
    }
}

TEST_P(HardInputs, ARestartRescuesAGivenStartThatCollapses) {
    Data data = good_data();
    data.values.push_back(data.values[0]);
    const Mixture on_the_tie = {Full, 2, 1, {0.9, 0.1}, {0, data.values[0]}, {100, 1e-12}};
    const Fit collapsed = plan().start(on_the_tie).fit(data);
    EXPECT_EQ(collapsed.status, EMFIT_DEGENERATE);
    EXPECT_TRUE(all_finite(collapsed.mixture));
    const Fit fit = plan("restarts=4").start(on_the_tie).fit(data);
    EXPECT_TRUE(converged(fit));
    EXPECT_NEAR(fit.loglik, plan().fit(data).loglik, 1e-5);
}

TEST_P(HardInputs, AComponentThatEmptiesIsNotConvergence) {
    const Data data = good_data();
    for (const char *precision : both_precisions)
        for (const std::string algorithm : {"auto", "em", "sage", "nem"})
            for (const Numbers &means : {Numbers{0, 1e3}, Numbers{1e6, 2e6}}) {
                TRACE(precision << " " << algorithm << " from " << means[0]);
                Plan fitter = plan("algorithm=" + algorithm + " " + precision);
                const Fit fit = fitter.start({Full, 2, 1, {0.5, 0.5}, means, {1, 1}}).fit(data);
                EXPECT_EQ(fit.status, EMFIT_DEGENERATE);
                EXPECT_EQ(fit.reason, EMFIT_REASON_SMALL_COMPONENT);
                EXPECT_TRUE(all_finite(fit.mixture));
                EXPECT_TRUE(std::isfinite(fit.loglik));
            }
}

TEST_P(HardInputs, IdenticalComponentsAreNoStart) {
    const Data data = good_data(1);
    for (const char *start : {"mean=2", "mean=2,2 weight=.3,.7 variance=1"})
        EXPECT_TRUE(ended(plan("k=2").set("start", start).fit(data), EMFIT_BAD_INPUT,
                          EMFIT_REASON_TWIN_START));
    EXPECT_NE(plan("k=2").set("start", "mean=2 variance=1,9").fit(data).status, EMFIT_BAD_INPUT);
}

TEST_P(HardInputs, AStartFarFromAllDataLosesNoAccuracy) {
    const Data data = good_data(2);
    const Mixture start = {Diag, 1, 2, {1}, {1e9, -1e5}, {1, 1}};
    for (const char *precision : both_precisions) {
        const Fit fit = plan(precision).start(start).fit(data);
        EXPECT_TRUE(converged(fit)) << precision;
        EXPECT_TRUE(fits_as(fit, data, reference::em_step(data, start), 1e-5)) << precision;
    }
}

TEST_P(HardInputs, BatchesAroundTheChunkSize) {
    for (const int problems : {3, 4, 5, 9})
        EXPECT_TRUE(each_as_if_alone(fixed("nem", 4).set("chunk=4 restarts=2").trace(2),
                                     batch_of({Full, 2, 1, 20}, problems)))
            << problems << " problems";
}

TEST_P(HardInputs, TiedDistancesGiveTheSameBitsOnAnyThreads) {
    Data grid = {{}, 2};
    for (int row = 0; row < 6; row++)
        for (int column = 0; column < 6; column++)
            grid.values.insert(grid.values.end(), {1.0 * row, 1.0 * column});
    Plan fitter = fixed("auto", 5);
    const Fit alone = fitter.shape(Spherical, 4).set("threads=1").fit(grid);
    EXPECT_TRUE(all_finite(alone.mixture));
    EXPECT_TRUE(same_bits(fitter.set("threads=4").fit(Batch(5, grid)), Fits(5, alone)));
}

} // namespace
