#include "support/gamma_plan.h"
#include "support/hmm.h"

#include <cmath>
#include <numeric>

namespace {

DEVICE_SUITE(Predict, all_devices());

const std::vector<std::string> of_states = {"status",         "loglik",      "label",
                                            "responsibility", "log_density", "fitted"};

// As the model `hmm`, or without its chain as a mixture.
Plan plan_with(const Device &device, const Hmm &hmm, bool is_mixture) {
    const Mixture &parts = hmm.components;
    const bool counts = hmm.emission == PoissonEmission;
    Plan plan("device=" + device.name, !is_mixture ? "hmm" : counts ? "poisson" : "gmm");
    std::string start = (counts ? "rate=" : "mean=") + text_of(parts.mean);
    if (!counts)
        plan.set("covariance", name_of(parts.covariance));
    if (!counts && is_matrix(parts.covariance))
        plan.input("start_covariance",
                   emfit_dense_3d(parts.spread.data(), EMFIT_FLOAT64, parts.k, parts.d, parts.d));
    else if (!counts)
        start += " variance=" + text_of(parts.spread);
    start += (is_mixture ? " weight=" : " initial=") + text_of(hmm.initial);
    if (!is_mixture) {
        plan.set("emission", std::array{"gaussian", "poisson", "gmm"}[hmm.emission]);
        start += " transition=" + text_of(hmm.transition);
    }
    if (hmm.emission == MixtureEmission)
        start += " weight=" + text_of(parts.weight);
    plan.set("k", hmm.states).set("start", start);
    return plan;
}

void expect_reference(const Device &device, const HmmProblem &problem, bool is_mixture) {
    const Sequences &rows = problem.rows;
    Hmm hmm = problem.start;
    for (size_t i = 0; is_mixture && i < hmm.transition.size(); i++)
        hmm.transition[i] = hmm.initial[i % hmm.states];
    Plan plan = plan_with(device, hmm, is_mixture);
    plan.bind({rows.data});
    if (!rows.labels.empty())
        plan.input("sequence", emfit_dense_1d(rows.labels.data(), EMFIT_FLOAT64, rows.data.n()));
    Outputs got = plan.predict(of_states);
    const reference::Prediction expected = reference::predict(rows, hmm);
    EXPECT_EQ(got["status"], Numbers{EMFIT_CONVERGED});
    EXPECT_TRUE(same_bits(got["label"], expected.label));
    EXPECT_TRUE(close_to(got["responsibility"], expected.responsibility, 1e-9));
    EXPECT_TRUE(close_to(got["log_density"], expected.log_density, 1e-10));
    EXPECT_TRUE(close_to(got["fitted"], expected.fitted, 1e-9));
    EXPECT_TRUE(close_to(got["loglik"], {reference::loglik(rows, hmm)}, 1e-10));
}

TEST_P(Predict, MixturesAgreeWithTheReference) {
    for (const Shape shape : {Shape{Full, 2, 1, 300},
                              {Full, 3, 5, 70},
                              {Diag, 4, 2, 33},
                              {Tied, 2, 3, 20},
                              {Spherical, 1, 2, 9}}) {
        TRACE(shape);
        expect_reference(GetParam(), hmm_problem(GaussianEmission, shape), true);
    }
    expect_reference(GetParam(), hmm_problem(PoissonEmission, {Diag, 3, 2, 280}), true);
}

TEST_P(Predict, ChainsAgreeWithTheReference) {
    for (const Emission emission : {GaussianEmission, PoissonEmission, MixtureEmission}) {
        for (const Shape shape : {Shape{Diag, 2, 1, 300}, {Diag, 5, 2, 47}}) {
            TRACE(emission << " " << shape);
            HmmProblem problem = hmm_problem(emission, shape);
            expect_reference(GetParam(), problem, false);
            problem.rows.labels = labels_for(shape.n, {5, 1, 23});
            expect_reference(GetParam(), problem, false);
        }
    }
}

TEST_P(Predict, MissingValuesAreMarginalisedAndImputed) {
    for (const Emission emission : {GaussianEmission, PoissonEmission, MixtureEmission}) {
        for (const Shape shape :
             {Shape{Full, 2, 1, 40}, {Full, 3, 4, 270}, {Diag, 2, 2, 37}, {Tied, 2, 3, 20}}) {
            TRACE(emission << " " << shape);
            HmmProblem problem = hmm_problem(emission, shape);
            problem.rows.data = with_holes(problem.rows.data, 0.35);
            if (emission != MixtureEmission)
                expect_reference(GetParam(), problem, true);
            problem.rows.labels = labels_for(shape.n, {5, 1, 23});
            expect_reference(GetParam(), problem, false);
        }
    }
}

TEST_P(Predict, ARowMayLackAFeatureOrAllOfThem) {
    Plan own = plan();
    own.start({Full, 1, 2, {1}, {1, 10}, {4, 3, 3, 9}});
    Outputs got = own.bind({{{3, NAN}, 2}, {{NAN, NAN}, 2}})
                      .predict({"status", "n", "missing", "log_density", "fitted"});
    EXPECT_EQ(got["status"], (Numbers{0, 0}));
    EXPECT_EQ(got["n"], (Numbers{1, 0}));
    EXPECT_EQ(got["missing"], (Numbers{1, 2}));
    EXPECT_TRUE(close_to(got["log_density"], {-0.5 * std::log(8 * M_PI) - 0.5, 0}, 1e-14));
    EXPECT_TRUE(close_to(got["fitted"], {3, 11.5, 1, 10}, 1e-14));
}

TEST_P(Predict, ALongProblemIsSliced) {
    const HmmProblem problem = hmm_problem(GaussianEmission, {Full, 2, 1, long_length()});
    expect_reference(GetParam(), problem, true);
    expect_reference(GetParam(), problem, false);
}

TEST_P(Predict, ThePathMakesNoForbiddenMove) {
    const Hmm left_to_right = {
        GaussianEmission, 2, {1, 0}, {0.5, 0.5, 0, 1}, {Diag, 2, 1, {}, {0, 4}, {1, 1}}};
    Plan plan = plan_with(GetParam(), left_to_right, false);
    EXPECT_EQ(plan.bind({{{4, 0, 4, 4, 0, 4}}}).predict({"label"})["label"],
              (Numbers{0, 0, 1, 1, 1, 1}));
}

TEST_P(Predict, ARowDoesNotDependOnTheOthers) {
    for (const double unit : {1e-120, 1.0, 1e100}) {
        TRACE(unit);
        const Mixture mixture = {
            Full, 2, 1, {0.3, 0.7}, {unit, 1.001 * unit}, Numbers(2, 1e-6 * unit * unit)};
        Plan own = plan("precision=float32");
        own.start(mixture);
        Outputs alone = own.bind({{{1.0004 * unit}}}).predict(of_states);
        Outputs among = own.bind({{{1.0004 * unit, 1e14 * unit, -unit}}}).predict(of_states);
        const double odds = 0.3 / 0.7 * std::exp(0.5 * (0.36 - 0.16));
        EXPECT_NEAR(alone["responsibility"][0], odds / (1 + odds), 1e-10);
        EXPECT_EQ(alone["responsibility"][0], among["responsibility"][0]);
        EXPECT_NEAR(alone["log_density"][0], among["log_density"][0], 1e-14);
        EXPECT_EQ(among["label"][2], 0);
    }
}

TEST_P(Predict, EachProblemOfARaggedBatchHasItsOwnParametersAndRows) {
    const Mixture low = {Full, 2, 1, {0.5, 0.5}, {0, 10}, {1, 1}};
    Mixture swapped = low, broken = low;
    swapped.mean = {10, 0};
    broken.spread = {1, -1};
    for (const char *chunk : {"chunk=auto", "chunk=2"}) {
        Plan own = plan(chunk);
        own.starts({low, low, swapped, broken, low, low});
        Outputs got = own.bind({{{1, 9, 2}}, {{3, HUGE_VAL}}, {{1, 9}}, {{5}}, {{}}, {{8}}})
                          .predict(of_states);
        const double bad = EMFIT_BAD_INPUT;
        EXPECT_EQ(got["status"], (Numbers{0, bad, 0, bad, bad, 0}));
        EXPECT_EQ(got["label"], (Numbers{0, 1, 0, -1, -1, 1, 0, -1, 1}));
        for (size_t row = 0; row < got["label"].size(); row++) {
            EXPECT_EQ(std::isnan(got["log_density"][row]), got["label"][row] < 0);
            EXPECT_EQ(std::isnan(got["responsibility"][2 * row + 1]), got["label"][row] < 0);
        }
    }
}

TEST_P(Predict, KMeansGivesTheNearestMean) {
    Plan own("device=" + GetParam().name, "kmeans");
    own.set("start", "mean=5,5,0,1,-3,0").bind({{{0, 0, 4, 3}, 2}});
    Outputs got = own.predict({"label", "fitted"});
    EXPECT_EQ(got["label"], (Numbers{1, 0}));
    EXPECT_EQ(got["fitted"], (Numbers{0, 1, 5, 5}));
    const emfit_array any = own.describe("label");
    EXPECT_TRUE(refused(own, emfit_plan_output(own.get(), "log_density", &any), "it predicts"));
}

TEST_P(Predict, GammaGivesEachRowsProbabilityAndMean) {
    const Law law = {1.7, 30};
    const gamma_reference::Rows rows = censored_sample(law, Mixed, sized(300, 70));
    Columns columns = columns_of(rows);
    Plan own("device=" + GetParam().name, "gamma");
    own.set("start", "shape=1.7 scale=30").bind({{columns["values"]}});
    own.input("upper", emfit_dense_1d(columns["upper"].data(), EMFIT_FLOAT64,
                                      static_cast<int64_t>(rows.size())));
    Outputs got = own.predict({"loglik", "log_density", "fitted"});
    Numbers log_mass, mean;
    for (const gamma_reference::Row &row : rows) {
        const gamma_reference::Moments moments =
            gamma_reference::moments(law, row.lower, row.upper);
        log_mass.push_back(moments.log_mass);
        mean.push_back(moments.mean);
    }
    EXPECT_TRUE(close_to(got["log_density"], log_mass, 1e-9));
    EXPECT_TRUE(close_to(got["fitted"], mean, 1e-9));
    EXPECT_TRUE(
        close_to(got["loglik"], {std::accumulate(log_mass.begin(), log_mass.end(), 0.0)}, 1e-9));
}

TEST_P(Predict, CountsThatNoRateAllowsAreImpossible) {
    Plan own("device=" + GetParam().name, "poisson");
    Outputs got = own.set("start", "weight=.5,.5 rate=1,0,4,0")
                      .bind({{{2, 0}, 2}, {{2, 1}, 2}})
                      .predict({"reason", "label"});
    EXPECT_EQ(got["reason"], (Numbers{EMFIT_REASON_NONE, EMFIT_REASON_IMPOSSIBLE}));
    EXPECT_EQ(got["label"], (Numbers{0, -1}));
}

TEST_P(Predict, OnePlanFitsAndThenPredicts) {
    Plan own = plan("k=2 algorithm=nem");
    const Data data = separated({Full, 2, 2, 40}).data;
    Numbers densities(40, Plan::unwritten);
    own.bind({data}).bind_outputs();
    own.output("log_density", emfit_dense_1d(densities.data(), EMFIT_FLOAT64, 40));
    const Fit fit = own.run().front();
    EXPECT_EQ(densities[0], Plan::unwritten);
    EXPECT_TRUE(refused(own, emfit_predict(own.get()), "start_weight: a prediction needs every"));
    for (const std::string block : {"weight", "mean", "covariance"})
        own.input("start_" + block, own.outputs.at(block));
    own.require(emfit_predict(own.get()));
    EXPECT_NEAR(std::accumulate(densities.begin(), densities.end(), 0.0), fit.loglik, 1e-9);
    EXPECT_TRUE(same_bits(own.results().front().mixture, fit.mixture));
    EXPECT_EQ(own.results().front().iterations, fit.iterations);
}

} // namespace
