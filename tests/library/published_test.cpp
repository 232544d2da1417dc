// Known results: the fits of real data sets under the default options, and the experiments of the
// Noisy EM poster.
#include "support/data_sets.h"
#include "support/devices.h"
#include "support/hmm.h"
#include "support/study.h"

#include <cmath>

namespace {

constexpr double tolerance = 2e-3;

class Published : public DeviceTest {
  protected:
    void SetUp() override {
        if (!has_data_sets())
            GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
        DeviceTest::SetUp();
    }

    static Fit expect_loglik(const std::string &options, const Data &data, double loglik) {
        Fit fit = plan(options).fit(data);
        EXPECT_TRUE(converged(fit));
        EXPECT_NEAR(fit.loglik, loglik, tolerance);
        EXPECT_TRUE(self_consistent(fit, data));
        return fit;
    }

    static void expect_lowest_bic(Covariance covariance, const Data &data, int best, double bic) {
        for (int k = 1; k <= sized(5, best); k++) {
            const Fit fit = plan().shape(covariance, k).fit(data);
            if (k == best)
                EXPECT_NEAR(fit.bic, bic, 0.01);
            else
                EXPECT_GT(fit.bic, bic) << "k=" << k;
        }
    }
};

INSTANTIATE_TEST_SUITE_P(, Published, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

TEST_P(Published, OldFaithfulWaitingTimes) {
    const Mixture fit =
        expect_loglik("k=2 covariance=tied", read_columns("faithful", 1, 1), -1034.00176).mixture;
    EXPECT_NEAR(fit.weight[0], 0.36085, tolerance);
    EXPECT_NEAR(fit.mean[0], 54.6136, tolerance);
    EXPECT_NEAR(fit.mean[1], 80.0903, tolerance);
    EXPECT_NEAR(std::sqrt(fit.spread[0]), 5.8691, tolerance);
    EXPECT_EQ(fit.spread[0], fit.spread[1]);
}

TEST_P(Published, OldFaithfulWithFullCovariance) {
    const Data data = read_columns("faithful", 0, 2);
    expect_loglik("k=2", data, -1130.26396);
    expect_lowest_bic(Full, data, 2, 2322.19);
}

TEST_P(Published, OldFaithfulWithTiedCovariance) {
    const Data data = read_columns("faithful", 0, 2);
    expect_loglik("k=3 covariance=tied", data, -1126.31593);
    expect_lowest_bic(Tied, data, 3, 2314.30);
}

TEST_P(Published, GalaxiesKeepTheirComponentOfThreePoints) {
    const Fit fit = expect_loglik("k=3", read_columns("galaxies", 0, 1), -203.17923);
    EXPECT_NEAR(fit.mixture.weight[2] * fit.n, 3, 0.01);
}

TEST_P(Published, LakeAcidity) {
    expect_loglik("k=2", read_columns("acidity", 0, 1), -184.64471);
}

TEST_P(Published, EarthquakesAsAPoissonHmm) {
    const Sequences counts = {read_columns("earthquakes", 1, 1)};
    const std::string device = "device=" + GetParam().name;
    const Hmm start = {
        PoissonEmission, 2, {0.5, 0.5}, {0.9, 0.1, 0.1, 0.9}, {Full, 2, 1, {}, {10, 30}}};
    const HmmFit plain = fit_hmms(device + " algorithm=em", {counts}, start, 3)[0];
    EXPECT_NEAR(plain.trace_loglik[0], -413.27542, 1e-5);
    EXPECT_NEAR(plain.trace_loglik[1], -343.76023, 1e-5);
    EXPECT_NEAR(plain.trace_loglik[2], -343.13618, 1e-5);
    EXPECT_NEAR(plain.loglik, -341.87870, 1e-5);
    for (const auto &[loglik, rates] :
         {std::pair{-341.87870, Numbers{15.421, 26.018}}, {-328.52748, {13.134, 19.713, 29.710}}}) {
        const auto k = static_cast<int>(rates.size());
        const HmmFit fit =
            fit_hmms(device, {counts}, {PoissonEmission, k, {}, {}, {Full, k, 1}})[0];
        EXPECT_TRUE(converged(fit));
        EXPECT_NEAR(fit.loglik, loglik, 1e-5);
        for (int j = 0; j < k; j++)
            EXPECT_NEAR(fit.hmm.components.mean[j], rates[j], tolerance);
    }
}

TEST_P(Published, Iris) {
    expect_loglik("k=3", read_columns("iris", 0, 4), -180.18548);
}

TEST_P(Published, CellsAreFittedAtLeastAsWellAsByMclust) {
    constexpr int proteins = 87;
    const Data table = read_columns("cells", 1, proteins);
    const Numbers mclust = read_columns("cells_mclust", 1, 1).values;
    ASSERT_EQ(table.n(), 2872);
    Batch cells;
    for (int cell = 0; cell < sized(table.n(), 20); cell++) {
        const auto row = table.values.begin() + cell * proteins;
        cells.push_back({Numbers(row, row + proteins)});
    }
    const Fits fits = plan("k=2").fit(cells);
    size_t worse = 0;
    for (size_t cell = 0; cell < fits.size(); cell++) {
        EXPECT_TRUE(converged(fits[cell])) << "cell " << cell;
        worse += !(fits[cell].loglik >= mclust[cell] - 1e-5); // the file has six decimals
    }
    EXPECT_LE(worse, fits.size() / 1000);
}

DEVICE_SUITE(Poster, first_cpu());

// The known means come from another program's 2,000 replicates, and are good to about 0.05.
void expect_known_mean(const Row &point, const std::string &name, double known) {
    const double own_error = (point[name + "_hi"] - point[name + "_lo"]) / (2 * 1.96);
    EXPECT_NEAR(point[name + "_mean"], known, 3 * std::hypot(own_error, 0.05)) << name;
}

struct KnownCurve {
    const char *options;
    double stop, reach;
};

TEST_P(Poster, TheMixtureNeedsTheKnownIterations) {
    const KnownCurve curves[] = {
        {"algorithm=em", 9.15, 9.38},
        {"algorithm=nem noise_steps=all noise=0.65", 8.02, 7.16},
        {"algorithm=nem noise_steps=all noise=2", 6.23, 14.69},
        {"algorithm=nem noise_steps=all noise=4", 10.12, 19.82},
        {"algorithm=nem noise_steps=all noise=1 noise_kind=blind", 9.45, 9.68},
        {"algorithm=nem noise=2", 5.90, 5.79}};
    for (const auto &[options, stop, reach] : curves) {
        TRACE(options);
        Plan plan = poster_mixture(options);
        const Row point = study(plan.set("replicates=800")).at(0);
        EXPECT_EQ(point["converged"], 800);
        expect_known_mean(point, "iterations", stop);
        expect_known_mean(point, "reach", reach);
    }
}

// The known reach counts whole cycles, of three passes each.
TEST_P(Poster, SquaremNeedsTheKnownPasses) {
    Plan plan = poster_mixture("replicates=2000");
    Rows rows;
    const Row point = study(plan, &rows).at(0);
    Numbers passes;
    for (const Row &row : rows)
        passes.push_back(3 * std::ceil(row["reach"] / 3));
    expect_known_mean(point, "iterations", 6.10);
    EXPECT_NEAR(mean_of(passes), 6.06, 3 * std::hypot(sd_of(passes) / std::sqrt(2000), 0.05));
}

TEST_P(Poster, TheCensoredGammaNeedsTheKnownIterations) {
    const KnownCurve curves[] = {
        {"0", 5.24, 4.44}, {"1.25", 4.82, 3.93}, {"2", 4.56, 4.58}, {"4", 6.13, 6.80}};
    Plan plan("samples=375 replicates=800 limit=4.72 fix=shape start=scale=halfnormal(0.5) "
              "algorithm=nem noise_steps=all stop=step tol=1e-2 threads=1",
              "gamma");
    plan.set("truth", "shape=.65 scale=4");
    for (const auto &[noise, stop, reach] : curves) {
        TRACE("noise " << noise);
        const Row point = study(plan.set("noise", noise)).at(0);
        EXPECT_EQ(point["converged"], 800);
        expect_known_mean(point, "iterations", stop);
        expect_known_mean(point, "reach", reach);
    }
}

TEST_P(Poster, BlindNoiseSeldomMeetsTheConditionOnAWholeSample) {
    const double chances[] = {0.218, 0.047, 0.010, 0.0006}, replicates = 40000;
    Plan plan = poster_mixture("algorithm=nem noise_kind=blind noise=1 max_iter=1 reach=none");
    const Rows points = study(plan.set("sweep=samples=1,2,3,5").set("replicates", replicates));
    for (int i = 0; i < 4; i++) {
        const double rounding = i < 3 ? 5e-4 : 5e-5;
        EXPECT_NEAR(points[i]["condition_samples"], chances[i],
                    rounding + 3 * std::sqrt(chances[i] / replicates));
        EXPECT_NEAR(points[i]["condition_draws"], chances[0],
                    5e-4 + 3 * std::sqrt(chances[0] / replicates));
    }
}

TEST_P(Poster, ConditionedNoiseSlowsANarrowStart) {
    Plan plan = poster_mixture("replicates=500 algorithm=nem noise_steps=all start=variance=1,1");
    const Row point = study(plan.set("noise=2")).at(0);
    const double own_error = (point["saving_hi"] - point["saving_lo"]) / (2 * 1.96);
    EXPECT_NEAR(-point["saving"], 0.47, 0.005 + 3 * std::sqrt(2) * own_error);
}

} // namespace
