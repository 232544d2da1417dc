// A fixed number of updates from a given start, beside the reference.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

DEVICE_SUITE(Updates, all_devices());
DEVICE_SUITE(LargeUpdates, real_devices());

const Data five_points = {{-2, -1, 0, 1, 3}};
const Mixture five_point_start = {Full, 2, 1, {0.5, 0.5}, {-1, 1}, {1, 1}};

TEST_P(Updates, OneEmStepHasTheWorkedValues) {
    const Mixture expected = {
        Full, 2, 1, {.49689728, .50310272}, {-1.09407073, 1.47810924}, {.795497, 1.81027834}};
    const Fit fit = fixed("em", 1).start(five_point_start).fit(five_points);
    EXPECT_TRUE(close_to(fit.mixture, expected, 2e-8));
    EXPECT_TRUE(close_to(reference::em_step(five_points, five_point_start), expected, 2e-8));
    EXPECT_TRUE(ended(fit, EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER));
}

TEST_P(Updates, OneSageCycleHasTheWorkedValues) {
    const Mixture expected = {
        Full, 2, 1, {.50213126, .49786874}, {-1.09407073, 1.46278198}, {.795497, 1.75839627}};
    const Fit fit = fixed("sage", 1).start(five_point_start).fit(five_points);
    EXPECT_TRUE(close_to(fit.mixture, expected, 2e-8));
    EXPECT_TRUE(close_to(reference::sage_cycle(five_points, five_point_start), expected, 2e-8));
}

TEST_P(Updates, NoneEvaluatesTheStart) {
    for (const Covariance covariance : all_covariances)
        for (const char *algorithm : {"auto", "em", "sage", "nem"})
            EXPECT_TRUE(follows_reference(algorithm, overlapping({covariance, 3, 2, 50}), 0))
                << name_of(covariance);
}

TEST_P(Updates, EveryDimension) {
    for (const int d : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13})
        for (const Covariance covariance : all_covariances) {
            const Shape shape = {covariance, 2 + d % 2, d, 41 + sized(30, 12) * d};
            for (const char *algorithm : {"em", "sage"})
                EXPECT_TRUE(follows_reference(algorithm, overlapping(shape, d), sized(10, 2)))
                    << shape;
        }
}

TEST_P(Updates, MoreFeaturesThanLanes) {
    for (const Covariance covariance : all_covariances)
        for (const char *algorithm : {"em", "sage"})
            EXPECT_TRUE(
                follows_reference(algorithm, overlapping({covariance, 2, 33, 170}), sized(3, 1)))
                << name_of(covariance);
}

TEST_P(Updates, EveryNumberOfComponents) {
    for (const int k : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 33})
        for (const Covariance covariance : all_covariances) {
            const Shape shape = {covariance, k, 1 + (k + covariance) % 3, 20 + sized(25, 10) * k};
            const Problem problem = overlapping(shape, k);
            EXPECT_TRUE(follows_reference("em", problem, sized(5, 2))) << shape;
            if (k <= sized(33, 9)) {
                EXPECT_TRUE(follows_reference("sage", problem, sized(2, 1))) << shape;
            }
        }
}

TEST_P(LargeUpdates, OneHundredAndTwentyEightFeatures) {
    for (const Covariance covariance : all_covariances)
        for (const char *algorithm : {"em", "sage"})
            EXPECT_TRUE(follows_reference(algorithm, overlapping({covariance, 2, 128, 600}), 2))
                << name_of(covariance);
}

TEST_P(LargeUpdates, HundredsOfComponents) {
    for (const Covariance covariance : all_covariances) {
        EXPECT_TRUE(follows_reference("em", overlapping({covariance, 256, 2, 2100}), 2))
            << name_of(covariance);
        EXPECT_TRUE(follows_reference("sage", overlapping({covariance, 65, 2, 520}), 1))
            << name_of(covariance);
    }
}

TEST_P(LargeUpdates, HundredsOfComponentsInManyFeatures) {
    EXPECT_TRUE(follows_reference("em", overlapping({Diag, 256, 128, 2050}), 1));
}

TEST_P(Updates, LengthsAroundTileEdges) {
    for (const int n : {31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257})
        for (const int d : {1, 2, 5}) {
            const Shape shape = {all_covariances[(n + d) % 4], 2, d, n};
            EXPECT_TRUE(follows_reference(n % 3 ? "em" : "sage", overlapping(shape, n), 2))
                << shape;
        }
}

// With the variances held no component can collapse, however few its points.
TEST_P(Updates, LengthsBelowAVector) {
    for (int n = 2; n <= 9; n++)
        for (const char *algorithm : {"em", "sage"}) {
            TRACE("n=" << n);
            EXPECT_TRUE(follows_reference(algorithm, overlapping({Diag, 1, 2, n}, n), 1));
            const auto [data, start] = overlapping({Diag, 2, 1, n}, n);
            const Fit fit = fixed(algorithm, 2).set("fix=variance").start(start).fit(data);
            const Mixture expected =
                reference::iterate(algorithm, 2, data, start, {{}, {}, {0, 1}});
            EXPECT_TRUE(fits_as(fit, data, expected, 1e-9));
        }
}

TEST_P(Updates, OneObservationGivesItsMeanUnderAHeldVariance) {
    const Data data = {{3.5}};
    const Fit fit = fixed("em", 1).set("fix=variance").start({Diag, 1, 1, {1}, {0}, {4}}).fit(data);
    EXPECT_TRUE(fits_as(fit, data, {Diag, 1, 1, {1}, {3.5}, {4}}, 1e-9));
}

TEST_P(Updates, SampleWeights) {
    for (const Covariance covariance : all_covariances)
        for (const int d : {1, 2, 7}) {
            const Shape shape = {covariance, 3, d, 150};
            Problem problem = overlapping(shape);
            problem.data = with_weights(problem.data);
            for (const char *algorithm : {"em", "sage"})
                EXPECT_TRUE(follows_reference(algorithm, problem, 2)) << shape;
        }
}

TEST_P(Updates, SinglePrecision) {
    for (const Covariance covariance : all_covariances)
        for (const int d : {1, 2, 3, 9})
            for (const char *algorithm : {"em", "sage"}) {
                const Shape shape = {covariance, 2, d, sized(301, 101)};
                const auto [data, start] = overlapping(shape);
                const Fit fit = fixed(algorithm, 3).set("precision=float32").start(start).fit(data);
                EXPECT_TRUE(fits_as(fit, data, reference::iterate(algorithm, 3, data, start), 2e-5))
                    << shape << " " << algorithm;
            }
}

TEST_P(Updates, RegularizeIsAddedToEveryVarianceInTheDatasUnits) {
    for (const Covariance covariance : all_covariances)
        for (const int d : {1, 3})
            for (const char *algorithm : {"em", "sage"}) {
                const Shape shape = {covariance, 2, d, 70};
                const auto [data, start] = overlapping(shape);
                const Fit fit = fixed(algorithm, 3).set("regularize=0.25").start(start).fit(data);
                const Mixture expected =
                    reference::iterate(algorithm, 3, data, start, {{}, {}, {}, 0.25});
                EXPECT_TRUE(fits_as(fit, data, expected, 1e-9)) << shape << " " << algorithm;
            }
}

TEST_P(Updates, TraceHoldsEveryUpdateAndThenNan) {
    const auto [data, start] = overlapping({Full, 2, 2, 60});
    for (const char *algorithm : {"em", "sage"}) {
        const Fit fit = fixed(algorithm, 4).start(start).trace(7).fit(data);
        for (int row = 0; row <= 4; row++) {
            TRACE(algorithm << " row " << row);
            const Mixture expected = reference::iterate(algorithm, row, data, start);
            EXPECT_TRUE(close_to(fit.trace[row], expected, 1e-9));
            EXPECT_NEAR(fit.trace_loglik[row], reference::loglik(data, expected), 1e-9);
        }
        for (int row = 5; row < 7; row++) {
            EXPECT_TRUE(all_nan(fit.trace[row]));
            EXPECT_TRUE(std::isnan(fit.trace_loglik[row]));
        }
    }
}

TEST_P(Updates, AShortTraceKeepsTheFirstRows) {
    const Batch batch = batch_of({Diag, 2, 2, 40}, 3);
    const Fits whole = fixed("em", 5).trace(6).fit(batch);
    Fits expected = whole;
    for (Fit &fit : expected) {
        fit.trace.resize(2);
        fit.trace_loglik.resize(2);
    }
    EXPECT_TRUE(same_bits(fixed("em", 5).trace(2).fit(batch), expected));
}

TEST_P(Updates, AutoWithoutAccelerationIsEm) {
    const auto [data, start] = overlapping({Full, 2, 2, 60});
    const Fit fit = fixed("auto", 6).set("accelerate=none").start(start).fit(data);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 6, data, start), 1e-9));
}

} // namespace
