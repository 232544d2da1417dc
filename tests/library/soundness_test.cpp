// The edges of the rule that tells a sound fit from a degenerate one.
#include "support/devices.h"
#include "support/random.h"

namespace {

class Soundness : public DeviceTest {
  protected:
    // Fits 100 points of variance 1 beside a distant group, from a start that separates the two.
    static Fit beside_a_group(Covariance covariance, int d, int size, double deviation) {
        const auto standard = [&](int n) {
            return sample({Spherical, 1, d, {1}, Numbers(d), {1}}, n, 3);
        };
        Data data = standard(100);
        const Data group = transformed(standard(size), Numbers(d, 50), Numbers(d, deviation));
        data.values.insert(data.values.end(), group.values.begin(), group.values.end());
        Numbers means(d, 0);
        means.resize(2 * d, 50);
        return plan().start({covariance, 2, d, {}, means}).fit(data);
    }
};

INSTANTIATE_TEST_SUITE_P(, Soundness, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

TEST_P(Soundness, AFullCovarianceNeedsOnePointMoreThanItHasFeatures) {
    EXPECT_TRUE(converged(beside_a_group(Full, 2, 3, 3)));
    EXPECT_EQ(beside_a_group(Full, 2, 2, 3).status, EMFIT_DEGENERATE);
}

TEST_P(Soundness, OtherCovariancesNeedTwoPoints) {
    for (const Covariance covariance : {Diag, Tied, Spherical}) {
        TRACE(name_of(covariance));
        EXPECT_TRUE(converged(beside_a_group(covariance, 3, 2, 3)));
        EXPECT_EQ(beside_a_group(covariance, 3, 1, 3).status, EMFIT_DEGENERATE);
    }
}

TEST_P(Soundness, ATightComponentIsASpikeOnlyWithFewerThanTenPoints) {
    for (const auto &[covariance, d] : {std::pair{Full, 1}, {Full, 2}, {Diag, 2}, {Spherical, 2}}) {
        TRACE(name_of(covariance) << " d=" << d);
        const Fit spike = beside_a_group(covariance, d, 9, 0.01);
        EXPECT_EQ(spike.status, EMFIT_DEGENERATE);
        EXPECT_EQ(spike.reason, EMFIT_REASON_SPIKE);
        EXPECT_TRUE(converged(beside_a_group(covariance, d, 11, 0.01)));
        EXPECT_TRUE(converged(beside_a_group(covariance, d, 9, 0.1)));
    }
}

TEST_P(Soundness, ARegularisedComponentOfFewerPointsThanFeaturesIsNoSpike) {
    Random random(3);
    Data data = {{}, 12};
    for (int i = 0; i < 36 * data.d; i++)
        data.values.push_back(random.normal() + (i < 6 * data.d ? 0 : 8));
    const Fit fit = plan("k=2 regularize=1e-6").fit(data);
    EXPECT_TRUE(converged(fit));
    EXPECT_NEAR(fit.mixture.weight[0], 6.0 / 36, 1e-9);
}

} // namespace
