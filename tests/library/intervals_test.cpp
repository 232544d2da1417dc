// Wald's intervals and their coverage, and what happens when there are no standard errors.
#include "support/errors.h"
#include "support/linear_plan.h"
#include "support/signals_plan.h"

namespace {

DEVICE_SUITE(Intervals, all_devices());
DEVICE_SUITE(Coverage, first_cpu());
FIXTURE_SUITE(LinearTest, LinearCoverage, first_cpu());
FIXTURE_SUITE(SignalsTest, SignalCoverage, first_cpu());

const Names gaussian_blocks = {"weight", "mean", "covariance"};

TEST_P(Intervals, AreSymmetricOnAScaleWithoutBounds) {
    const double z = 1.6448536269514722;
    Plan own = plan("intervals=wald level=0.9");
    const Outputs fit =
        fit_with_errors(own.bind({separated({Full, 2, 2, 40}).data}), gaussian_blocks)[0];
    for (const std::string &block : gaussian_blocks) {
        for (size_t i = 0; i < fit.at(block).size(); i++) {
            TRACE(block << " " << i);
            const bool is_share = block == "weight";
            const bool is_variance = block == "covariance" && i % 4 % 3 == 0;
            const auto scaled = [&](const char *prefix) {
                const double x = fit.at(prefix + block)[i];
                return is_share ? std::log(x / (1 - x)) : is_variance ? std::log(x) : x;
            };
            const double x = fit.at(block)[i], slope = is_share ? x * (1 - x) : is_variance ? x : 1;
            const double half = z * fit.at("se_" + block)[i] / slope;
            EXPECT_TRUE(close_to(Numbers{scaled("lo_"), scaled("hi_")},
                                 {scaled("") - half, scaled("") + half}, 1e-12));
        }
    }
}

TEST_P(Intervals, OfAHeldParameterAreItsValue) {
    Plan own = plan("intervals=wald fix=mean_1,weight");
    own.set("start", "mean=0.1,7 weight=0.3,0.7").bind({{{-1, 0.5, 1, 0, 6, 8, 7.5, 7}}});
    const Outputs fit = fit_with_errors(own, {"weight", "mean"})[0];
    for (const std::string prefix : {"lo_", "hi_"}) {
        EXPECT_EQ(fit.at(prefix + "mean")[0], 0.1);
        EXPECT_EQ(fit.at(prefix + "weight"), fit.at("weight"));
    }
}

TEST_P(Intervals, ChangeNoFitAndAreTheSameInAnyBatch) {
    Batch batch = batch_of_lengths({Full, 2, 2, 0}, {40, 1, 300, 33, 25});
    batch[3] = with_holes(batch[3], 0.1);
    Plan own = plan("intervals=wald chunk=2 threads=2 restarts=2");
    const std::vector<Outputs> fits = fit_with_errors(own.bind(batch), gaussian_blocks);
    EXPECT_TRUE(lacks_errors(fits[1], EMFIT_SE_NO_FIT));
    const std::vector<Outputs> plain = own.collect(gaussian_blocks);
    const std::vector<Outputs> traced =
        own.trace(3).collect({"se_mean", "trace_mean", "reach", "convergence_rate"});
    for (size_t p = 0; p < batch.size(); p++) {
        TRACE("problem " << p);
        EXPECT_TRUE(same_outputs(fits[p], plain[p]));
        EXPECT_TRUE(same_bits(fits[p].at("se_mean"), traced[p].at("se_mean")));
        EXPECT_TRUE(
            same_outputs(fits[p], fit_with_errors(own.bind({batch[p]}), gaussian_blocks)[0]));
    }
}

TEST_P(Intervals, OfASinglePrecisionFitAreInDouble) {
    const Batch batch = {overlapping({Full, 2, 2, 100}).data};
    EXPECT_TRUE(same_outputs(
        fit_with_errors(plan("restarts=1 precision=float32").bind(batch), gaussian_blocks)[0],
        fit_with_errors(plan("restarts=1").bind(batch), gaussian_blocks)[0]));
}

TEST_P(Intervals, BelongToTheChosenModel) {
    const Batch batch = {separated({Full, 2, 2, 80}).data};
    const Outputs alone =
        fit_with_errors(plan("intervals=wald restarts=2 k=2").bind(batch), gaussian_blocks)[0];
    const Outputs chosen =
        fit_with_errors(plan("intervals=wald restarts=2 k=1..3").bind(batch), gaussian_blocks)[0];
    for (auto [name, values] : alone) {
        values.resize(chosen.at(name).size(), NAN);
        EXPECT_TRUE(same_bits(chosen.at(name), values)) << name;
    }
}

TEST_P(Intervals, AreLackingWhenTheInformationIsSingular) {
    Plan twins("intervals=wald device=" + GetParam().name, "poisson");
    const Outputs fit =
        fit_with_errors(twins.bind({{{3, 4, 5, 4, 4, 3, 5, 4, 2, 6}}}), {"weight", "rate"})[0];
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_TRUE(lacks_errors(fit, EMFIT_SE_SINGULAR));

    // No row has both features, so nothing tells of their covariance.
    const Data apart = {{1, NAN, 2, NAN, 4, NAN, 0, NAN, NAN, 3, NAN, 7, NAN, 5, NAN, 4}, 2};
    EXPECT_TRUE(lacks_errors(fit_with_errors(plan("k=1").bind({apart}), gaussian_blocks)[0],
                             EMFIT_SE_SINGULAR));

    // One question of "below 2?" cannot settle both a shape and a scale.
    Plan gamma("max_iter=0 device=" + GetParam().name, "gamma");
    const Numbers upper = {2, INFINITY};
    gamma.set("start", "shape=1 scale=" + text_of(2 / std::log(2))).bind({{{0, 2}}});
    gamma.input("upper", emfit_dense_1d(upper.data(), EMFIT_FLOAT64, 2));
    EXPECT_TRUE(lacks_errors(fit_with_errors(gamma, {"shape", "scale"})[0], EMFIT_SE_SINGULAR));
}

// Beyond twice the data's variance, the log-likelihood curves upwards.
TEST_P(Intervals, AreLackingAwayFromAMaximum) {
    Plan own = plan("k=1 intervals=wald regularize=3");
    EXPECT_TRUE(
        lacks_errors(fit_with_errors(own.bind({{{-1, 1, 0, 0.5}}}), {"mean", "variance"})[0],
                     EMFIT_SE_INDEFINITE));
    EXPECT_STREQ(emfit_plan_get(own.get(), "se_statuses"),
                 "ok\nboundary\nsingular\nindefinite\nno_fit");
}

Verdict refuses(Plan &plan, const std::string &output, const std::string &part) {
    try {
        plan.collect({output});
    } catch (const std::exception &error) {
        return contains(error.what(), part);
    }
    return testing::AssertionFailure() << "the fit went ahead";
}

TEST_P(Coverage, WhatCannotBeGivenIsRefused) {
    const Batch batch = {separated({Full, 2, 40, 50}).data};
    EXPECT_TRUE(refuses(plan().bind(batch), "se_mean",
                        "1722 parameters; the limit for standard errors is 1000"));
    EXPECT_TRUE(refuses(plan().bind(batch), "lo_mean", "lo_mean: set the option intervals"));
    EXPECT_TRUE(refuses(Plan("", "kmeans").bind(batch), "se_status", "not defined for kmeans"));
    EXPECT_TRUE(refuses(Plan("k=65", "signals").bind(batch), "se_frequency", "64 sources"));
    Plan scanner("shape=2x2", "tomography");
    const Numbers system = {1, 0, 0, 1, 1, 1, 0, 0};
    scanner.bind({{{3, 4}}}).input("system", emfit_dense_2d(system.data(), EMFIT_FLOAT64, 2, 4));
    EXPECT_TRUE(refuses(scanner, "se_status", "not defined for tomography"));
    EXPECT_THROW(plan("level=95"), std::exception);
}

// With 3,000 replicates, chance moves a coverage by 0.4%.
void expect_coverage(Plan &plan, const std::string &without = "none") {
    const Row row = study(plan.set("intervals=wald replicates=3000 reach=none"))[0];
    int parameters = 0;
    for (const auto &[column, coverage] : row.numbers) {
        const std::string name = column.substr(0, column.rfind('_'));
        if (column != name + "_coverage")
            continue;
        TRACE(name);
        parameters++;
        if (name.rfind(without, 0) == 0) {
            EXPECT_LT(row[name + "_intervals"], 30);
            continue;
        }
        EXPECT_GE(row[name + "_intervals"], 2990);
        EXPECT_GE(coverage, 0.93);
        EXPECT_LE(coverage, 0.965);
        EXPECT_NEAR(row[name + "_se"] / row[name + "_sd"], 1, 0.12);
        EXPECT_NEAR(row[name + "_width"] / row[name + "_sd"], 2 * 1.96, 0.4);
    }
    EXPECT_GE(parameters, 2);
}

// The truth is out of order, so labels must be matched.
TEST_P(Coverage, OfGaussianMixtures) {
    Plan own = plan("samples=500 restarts=1 features=2");
    expect_coverage(own.set("truth", "weight=0.6,0.4 mean=4,3,0,0 covariance=1,0.5,2,1.5,-0.4,1"));
}

TEST_P(Coverage, OfPoissonMixtures) {
    Plan own("samples=300 restarts=1", "poisson");
    expect_coverage(own.set("truth", "weight=0.3,0.7 rate=2,10"));
}

TEST_P(Coverage, OfHiddenMarkovModels) {
    Plan own("samples=500 restarts=1", "hmm");
    own.set("truth", "initial=0.5,0.5 transition=0.8,0.2,0.3,0.7 mean=4,0 variance=1,1.5");
    expect_coverage(own, "initial");
}

TEST_P(Coverage, OfCensoredGammas) {
    Plan own("samples=200 limit=9", "gamma");
    expect_coverage(own.set("truth", "shape=2 scale=4"));
}

TEST_P(LinearCoverage, IsExact) {
    Random random(1);
    LinearPlan own = linear("truth=theta=1,-2,3");
    expect_coverage(own.system({normal_matrix(random, 9, 3), random_covariance(random, 9), {3}}));
}

// The first tone's estimates wrap around.
TEST_P(SignalCoverage, OfTones) {
    const Scene scene = signals_reference::make_scene("tones", 64, 1, false, {-0.4999, 0.2}, 0.1);
    Plan own = drawing(scene);
    expect_coverage(own);
}

TEST_P(Coverage, IsReportedOnlyWhereThereAreIntervals) {
    Plan own = plan("samples=60 replicates=20 sweep=intervals=none,wald");
    const Rows rows = study(own.set("truth", "mean=0,5 variance=1 weight=1"));
    EXPECT_TRUE(std::isnan(rows[0]["mean_1_coverage"]));
    EXPECT_EQ(rows[1]["mean_1_intervals"], 20);
    EXPECT_EQ(rows[0]["reach_mean"], rows[1]["reach_mean"]);
    EXPECT_EQ(rows[0]["mean_1_rmse"], rows[1]["mean_1_rmse"]);
    EXPECT_EQ(study(own.set("sweep", ""))[0].numbers.count("mean_1_coverage"), 0U);
}

} // namespace
