// The option `fix`.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

using reference::Constraints;

std::set<int> range(int first, int count) {
    std::set<int> indices;
    for (int index = first; index < first + count; index++)
        indices.insert(index);
    return indices;
}

class Held : public DeviceTest {
  protected:
    // With three components in the features a and b.
    static void expect_held(Covariance covariance, const std::string &fix,
                            const Constraints &constraints, int free_parameters) {
        const auto [data, start] = overlapping({covariance, 3, 2, 90});
        for (const char *algorithm : {"em", "sage"}) {
            TRACE(name_of(covariance) << " fix=" << fix << " " << algorithm);
            Plan fitter = fixed(algorithm, 3);
            const Fit fit = fitter.name_features({"a", "b"}).set("fix", fix).start(start).fit(data);
            const Mixture expected = reference::iterate(algorithm, 3, data, start, constraints);
            EXPECT_TRUE(fits_as(fit, data, expected, 1e-9));
            EXPECT_NEAR(fit.bic, -2 * fit.loglik + free_parameters * std::log(90), 1e-9);
        }
    }

    static int all_free(Covariance covariance) {
        return reference::free_parameters({covariance, 3, 2});
    }
};

INSTANTIATE_TEST_SUITE_P(, Held, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

TEST_P(Held, Weights) {
    for (const Covariance covariance : all_covariances) {
        expect_held(covariance, "weight", {range(0, 3)}, all_free(covariance) - 2);
        expect_held(covariance, "weight_2", {{1}}, all_free(covariance) - 1);
    }
}

TEST_P(Held, Means) {
    for (const Covariance covariance : all_covariances) {
        expect_held(covariance, "mean", {{}, range(0, 6)}, all_free(covariance) - 6);
        expect_held(covariance, "mean_3", {{}, {4, 5}}, all_free(covariance) - 2);
    }
}

TEST_P(Held, Spreads) {
    expect_held(Full, "covariance", {{}, {}, range(0, 12)}, 8);
    expect_held(Full, "covariance_2", {{}, {}, range(4, 4)}, 14);
    expect_held(Tied, "covariance", {{}, {}, range(0, 12)}, 8);
    expect_held(Diag, "variance", {{}, {}, range(0, 6)}, 8);
    expect_held(Diag, "variance_1", {{}, {}, {0, 1}}, 12);
    expect_held(Spherical, "variance_3", {{}, {}, {2}}, 10);
}

TEST_P(Held, SingleParametersByFeatureName) {
    expect_held(Diag, "variance_3_a", {{}, {}, {4}}, all_free(Diag) - 1);
    expect_held(Diag, "mean_2_b,variance_3_b,weight_1", {{0}, {3}, {5}}, all_free(Diag) - 3);
    expect_held(Spherical, "mean_1_a", {{}, {0}}, all_free(Spherical) - 1);
}

TEST_P(Held, EverythingAtOnce) {
    const auto [data, start] = overlapping({Full, 2, 2, 50});
    const Fit fit = plan("fix=weight,mean,covariance").start(start).fit(data);
    EXPECT_TRUE(converged(fit));
    EXPECT_TRUE(fits_as(fit, data, start, 1e-12));
}

TEST_P(Held, ParametersComeBackExactlyUnderEveryAlgorithm) {
    const auto [data, start] = separated({Diag, 2, 2, 80});
    for (const std::string algorithm : {"auto", "em", "sage", "nem"}) {
        TRACE(algorithm);
        const Fit fit = plan("fix=mean,variance_1 algorithm=" + algorithm).start(start).fit(data);
        EXPECT_TRUE(converged(fit));
        EXPECT_TRUE(same_bits(fit.mixture.mean, start.mean));
        EXPECT_EQ(fit.mixture.variance(0, 1), start.variance(0, 1));
        EXPECT_NE(fit.mixture.variance(1, 1), start.variance(1, 1));
    }
}

// The free coordinates are correlated with the held one, so their plain averages are no maximum.
TEST_P(Held, OneCoordinateOfAMeanEndsAtTheConstrainedMaximum) {
    for (const Covariance covariance : {Full, Tied})
        for (const std::string algorithm : {"auto", "em", "sage"}) {
            TRACE(name_of(covariance) << " " << algorithm);
            auto [data, start] = separated({covariance, 2, 3, 100}, 4);
            constexpr int held = 4;
            start.mean[held] += 0.7 * std::sqrt(start.variance(1, 1));
            const Fit fit =
                plan("fix=mean_2_x2 tol=1e-13 algorithm=" + algorithm).start(start).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_NEAR(fit.mixture.mean[held], start.mean[held], 1e-12);
            for (const int free : {0, 1, 2, 3, 5})
                for (const double nudge : {-1e-4, 1e-4}) {
                    Mixture nearby = fit.mixture;
                    nearby.mean[free] += nudge;
                    EXPECT_LT(reference::loglik(data, nearby), fit.loglik) << "mean " << free;
                }
            const Mixture again = reference::em_step(data, fit.mixture, {{}, range(0, 6)});
            EXPECT_TRUE(close_to(again, fit.mixture, 1e-5));
        }
}

TEST_P(Held, RestartsKeepTheHeldValues) {
    const auto [data, start] = separated({Full, 2, 1, 60});
    const Fit fit = plan("fix=mean_1 restarts=4").start(start).fit(data);
    EXPECT_NEAR(fit.mixture.mean[0], start.mean[0], 1e-12);
    EXPECT_TRUE(self_consistent(fit, data));
}

} // namespace
