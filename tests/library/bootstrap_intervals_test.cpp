// Bootstrap intervals: beside normal theory, in simulation, and in any batch.
#include "support/bootstrap_fixture.h"
#include "support/study.h"

#include <algorithm>

namespace {

class IntervalTest : public BootstrapTest {
  protected:
    static constexpr std::array<const char *, 2> kinds = {"parametric", "nonparametric"};

    static Outputs limits(Plan &fitter, const std::string &block) {
        return fitter.collect({block, "lo_" + block, "hi_" + block, "valid_replicates"})[0];
    }

    // The interval of one parameter is its estimate, give or take 1.96 of that standard error. With
    // 999 replicates a limit has a Monte Carlo error of 0.085 of it.
    static Verdict is_normal(const Outputs &fit, const std::string &block, int at, double error) {
        const double estimate = fit.at(block)[at];
        const double below = (estimate - fit.at("lo_" + block)[at]) / error;
        const double above = (fit.at("hi_" + block)[at] - estimate) / error;
        if (std::abs(below - 1.96) < 0.3 && std::abs(above - 1.96) < 0.3)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << below << " errors below and " << above << " above";
    }

    static double coverage(const std::vector<Outputs> &fits, const Outputs &truth) {
        double covered = 0, count = 0;
        for (const Outputs &fit : fits)
            for (const auto &[block, values] : truth)
                for (size_t i = 0; i < values.size(); i++, count++)
                    covered += fit.at("lo_" + block)[i] <= values[i] &&
                               values[i] <= fit.at("hi_" + block)[i];
        return covered / count;
    }
};

FIXTURE_SUITE(IntervalTest, BootstrapIntervals, all_devices());
FIXTURE_SUITE(IntervalTest, BootstrapWidths, real_devices());
FIXTURE_SUITE(IntervalTest, BootstrapCoverage, first_cpu());

TEST_P(BootstrapWidths, KeepWhichValuesAreMissing) {
    Random random(1);
    Data data = two_groups(random, 800, 0, 0, 2);
    for (int row = 0; row < 600; row++)
        data.at(row, 1) = NAN;
    for (const char *kind : kinds) {
        Plan fitter = plan("k=1 covariance=diag");
        const Outputs fit = limits(fitter.set("intervals", kind).bind({data}), "mean");
        const Numbers variance = limits(fitter, "variance").at("variance");
        EXPECT_TRUE(is_normal(fit, "mean", 0, std::sqrt(variance[0] / 800))) << kind;
        EXPECT_TRUE(is_normal(fit, "mean", 1, std::sqrt(variance[1] / 200))) << kind;
        EXPECT_EQ(fit.at("valid_replicates")[0], 999);
    }
}

TEST_P(BootstrapWidths, WeightsCountObservations) {
    // Resampling sees the table's variance of 1.5, and the model has its mean of 2.
    const auto width_is = [](const char *kind, double times, double variance) {
        const Data table{{0, 2, 4, -7}, 1, {3 * times, 10 * times, 3 * times, 0}};
        Plan fitter = plan_of("poisson", "k=1");
        return is_normal(limits(fitter.set("intervals", kind).bind({table}), "rate"), "rate", 0,
                         std::sqrt(variance / 16 / times));
    };
    EXPECT_TRUE(width_is("parametric", 30.5, 2));
    EXPECT_TRUE(width_is("nonparametric", 30.5, 1.5));
    EXPECT_TRUE(width_is("nonparametric", 1e5, 1.5));
}

TEST_P(BootstrapWidths, KeepEachSequence) {
    Random random(2);
    Data data;
    Numbers sequence;
    for (int i = 0; i < 150; i++) {
        for (int row = 0; row < 3; row++) {
            const bool is_high = random.uniform() < (row == 0 ? 0.3 : 0.8);
            data.values.push_back(12 * is_high + random.normal());
            sequence.push_back(i);
        }
    }
    Plan fitter = plan_of("hmm", "k=2 intervals=parametric");
    fitter.bind({data}).input("sequence", emfit_dense_1d(sequence.data(), EMFIT_FLOAT64, 450));
    const Outputs fit = limits(fitter, "initial");
    const double share = fit.at("initial")[0];
    EXPECT_TRUE(is_normal(fit, "initial", 0, std::sqrt(share * (1 - share) / 150)));
}

TEST_P(BootstrapWidths, KeepTheCensoring) {
    // An exponential's scale has the relative error 1 / sqrt(exact values).
    Random random(3);
    Data data;
    Numbers event;
    for (int row = 0; row < 3000; row++) {
        data.values.push_back(std::min(-std::log(random.uniform()), 0.4));
        event.push_back(data.values.back() < 0.4);
    }
    const auto exact = static_cast<double>(std::count(event.begin(), event.end(), 1));
    Plan limited = plan_of("gamma", "start=shape=1 fix=shape limit=0.4 intervals=parametric");
    Plan marked = plan_of("gamma", "start=shape=1 fix=shape intervals=nonparametric");
    marked.input("event", emfit_dense_1d(event.data(), EMFIT_FLOAT64, 3000));
    for (Plan *fitter : {&limited, &marked}) {
        const Outputs fit = limits(fitter->bind({data}), "scale");
        EXPECT_TRUE(is_normal(fit, "scale", 0, fit.at("scale")[0] / std::sqrt(exact)));
    }
    const Outputs held = limits(limited.set("bootstrap=39"), "shape");
    EXPECT_TRUE(close_to({held.at("lo_shape")[0], held.at("hi_shape")[0]}, Numbers{1, 1}, 1e-12));
}

TEST_P(BootstrapWidths, KeepEachDesignAndItsNoise) {
    // The two designs are a constant 1 and a constant 5, under noise whose rows are correlated.
    const Numbers designs = {1, 1, 5, 5}, noise = {4, 2, 2, 4};
    Plan fitter = plan_of("linear", "intervals=parametric");
    fitter.bind({Data{{1, 2}}, Data{{7, 3}}})
        .input("noise_covariance", emfit_dense_2d(noise.data(), EMFIT_FLOAT64, 2, 2))
        .input("design", emfit_dense_3d(designs.data(), EMFIT_FLOAT64, 2, 2, 1));
    auto fits = fitter.collect({"theta", "lo_theta", "hi_theta"});
    EXPECT_TRUE(is_normal(fits[0], "theta", 0, std::sqrt(3)));
    EXPECT_TRUE(is_normal(fits[1], "theta", 0, std::sqrt(3) / 5));
    fitter.input("design", emfit_dense_2d(designs.data(), EMFIT_FLOAT64, 2, 1));
    fits = fitter.collect({"theta", "lo_theta", "hi_theta"});
    EXPECT_TRUE(is_normal(fits[1], "theta", 0, std::sqrt(3)));
}

TEST_P(BootstrapWidths, KeepEachFramesBackground) {
    const Numbers system = {1, 0, 0, 2}, backgrounds = {0, 0, 3000, 3000};
    Plan fitter = plan_of("tomography", "intervals=parametric");
    fitter.bind({Data{{1000, 900}}, Data{{4000, 3900}}})
        .input("system", emfit_dense_2d(system.data(), EMFIT_FLOAT64, 2, 2))
        .input("background", emfit_dense_2d(backgrounds.data(), EMFIT_FLOAT64, 2, 2));
    const auto fits = fitter.collect({"intensity", "lo_intensity", "hi_intensity"});
    EXPECT_TRUE(is_normal(fits[0], "intensity", 1, std::sqrt(900) / 2));
    EXPECT_TRUE(is_normal(fits[1], "intensity", 0, std::sqrt(4000)));
}

TEST_P(BootstrapWidths, LabelsDoNotDependOnUnits) {
    // Only the second feature tells the components apart, and its unit is tiny.
    Random random(4);
    Data data{{}, 2};
    for (int row = 0; row < 200; row++)
        data.values.insert(data.values.end(),
                           {1e4 * random.normal(), 1e-3 * (10 * (row % 2) + random.normal())});
    Plan fitter = plan("k=2 intervals=nonparametric bootstrap=199");
    const Outputs fit = limits(fitter.bind({data}), "mean");
    for (const int at : {1, 3})
        EXPECT_LT(fit.at("hi_mean")[at] - fit.at("lo_mean")[at], 0.6e-3);
}

TEST_P(BootstrapCoverage, OfAMixture) {
    const Outputs truth = {{"weight", {0.6}}, {"mean", {0, 6}}, {"variance", {1, 1}}};
    for (const char *kind : kinds) {
        Plan fitter = plan("k=2 bootstrap=79");
        fitter.set("intervals", kind).bind(many(400, 256, 6, 0.4));
        const double covered = coverage(fitter.collect({"lo_weight", "hi_weight", "lo_mean",
                                                        "hi_mean", "lo_variance", "hi_variance"}),
                                        truth);
        EXPECT_GT(covered, 0.93) << kind;
        EXPECT_LT(covered, 0.965) << kind;
    }
}

TEST_P(BootstrapCoverage, InAStudy) {
    Plan counts = plan_of("poisson", "samples=60 replicates=1500 reach=none");
    counts.set("truth", "weight=1 rate=3.7").set("intervals=parametric bootstrap=39");
    const Row summary = study(counts)[0];
    EXPECT_EQ(summary["rate_1_intervals"], 1500);
    EXPECT_GT(summary["rate_1_coverage"], 0.93);
    EXPECT_LT(summary["rate_1_coverage"], 0.965);
}

TEST_P(BootstrapCoverage, OfAToneAtTheEndOfItsRangeAndItsNoise) {
    // The source fits a sixth of the noise.
    const int64_t problems = 1000, rows = 8, columns = 4;
    Random random(5);
    Numbers values;
    for (int i = 0; i < problems * rows * columns; i++)
        values.insert(values.end(),
                      {(i / columns % 2 ? -1 : 1) + 0.2 * random.normal(), 0.2 * random.normal()});
    Plan fitter = plan_of("signals", "k=1 intervals=parametric bootstrap=39");
    fitter.input("values",
                 emfit_dense_3d(values.data(), EMFIT_COMPLEX128, problems, rows, columns));
    auto fits = fitter.collect(
        {"lo_frequency", "hi_frequency", "lo_noise_variance", "hi_noise_variance", "frequency"});
    for (Outputs &fit : fits)
        for (const char *name : {"lo_frequency", "hi_frequency"})
            fit[name][0] += fit["frequency"][0] < 0;
    for (const Outputs &truth : {Outputs{{"frequency", {0.5}}}, {{"noise_variance", {0.08}}}}) {
        EXPECT_GT(coverage(fits, truth), 0.93);
        EXPECT_LT(coverage(fits, truth), 0.965);
    }
}

TEST_P(BootstrapIntervals, AreTheSameInAnyBatchAndBadProblemsGetNone) {
    Random random(6);
    Batch batch = {two_groups(random, 30, 8), Data{}, Data{{1, INFINITY, 2, 3}},
                   two_groups(random, sized(1100, 40), 8)};
    batch[0].values[4] = NAN;
    const Names names = {"valid_replicates", "lo_mean", "hi_variance", "status"};
    for (const char *kind : kinds) {
        for (const bool weighted : {false, true}) {
            TRACE(kind << (weighted ? " with weights" : ""));
            batch[0].weights = Numbers(weighted ? 30 : 0, 2);
            batch[3].weights = Numbers(weighted ? batch[3].n() : 0, 1);
            Plan fitter = plan("k=2 level=0.5 bootstrap=4 restarts=1 tol=1e-3");
            const auto fits = fitter.set("intervals", kind).bind(batch).collect(names);
            for (size_t i = 0; i < batch.size(); i++) {
                const bool is_bad = i == 1 || i == 2;
                EXPECT_EQ(fits[i].at("valid_replicates")[0], is_bad ? 0 : 4);
                EXPECT_EQ(std::isnan(fits[i].at("lo_mean")[0]), is_bad);
            }
            expect_same_in_any_batch(std::move(fitter), batch, names);
        }
    }
}

TEST_P(BootstrapIntervals, WithNoiseAreTheSameInAnyBatch) {
    expect_same_in_any_batch(
        plan("k=2 algorithm=nem max_iter=2 restarts=1 intervals=parametric level=0.5 bootstrap=4"),
        many(2, 20, 8), {"lo_variance"});
}

TEST_P(BootstrapIntervals, AreTheWinners) {
    Random random(7);
    const Batch batch = {two_groups(random, 40, 9, 0.5, 2), two_groups(random, 40, 0, 0, 2)};
    const std::string options = " intervals=nonparametric level=0.5 bootstrap=5 restarts=1";
    const auto fits = plan("k=1..2 covariance=spherical,full" + options)
                          .bind(batch)
                          .collect({"candidate", "lo_covariance"});
    for (const int k : {1, 2}) {
        const Outputs &fit = fits[2 - k];
        ASSERT_EQ(fit.at("candidate")[0], 2 * (k - 1));
        Plan alone = plan("covariance=spherical" + options);
        const Numbers own =
            limits(alone.set("k", k).bind({batch[2 - k]}), "variance")["lo_variance"];
        Numbers padded;
        for (const double variance : own)
            padded.insert(padded.end(), {variance, 0, 0, variance});
        padded.resize(8, NAN);
        EXPECT_TRUE(same_bits(fit.at("lo_covariance"), padded));
    }
}

TEST_P(BootstrapCoverage, KindsThatMakeNoSenseAreRefused) {
    const Batch batch = {Data{{1, 2, 3, 4, 9, 8, 7, 6}}};
    const auto attempt = [&](const char *model, const char *options, const std::string &part) {
        Plan fitter = plan_of(model, options);
        if (std::string(model) == "gamma")
            fitter.input("upper", emfit_dense_1d(batch[0].values.data(), EMFIT_FLOAT64, 8));
        return refuses(fitter.bind(batch), "valid_replicates", part);
    };
    EXPECT_TRUE(attempt("hmm", "intervals=nonparametric", "cannot resample its rows"));
    EXPECT_TRUE(attempt("signals", "intervals=nonparametric", "cannot resample its rows"));
    EXPECT_TRUE(attempt("kmeans", "intervals=parametric", "has no distribution"));
    EXPECT_TRUE(attempt("gamma", "intervals=parametric", "would have been censored"));
    EXPECT_TRUE(attempt("gmm", "intervals=parametric bootstrap=38", "needs 39 replicates"));
    EXPECT_TRUE(attempt("gmm", "intervals=wald", "set the option intervals"));
}

} // namespace
