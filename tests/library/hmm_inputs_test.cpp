// Hidden Markov models: hard inputs, batches, names and options.
#include "support/hmm.h"

#include <cmath>

namespace {

// Unit variances, and states that follow each other in order.
Hmm left_to_right(const Numbers &means) {
    return {GaussianEmission,
            3,
            {1, 0, 0},
            {0.9, 0.1, 0, 0, 0.9, 0.1, 0, 0, 1},
            {Full, 3, 1, {}, means, {1, 1, 1}}};
}

// Twenty rows near each level.
Sequences staircase(const Numbers &levels) {
    Sequences rows;
    for (const double level : levels)
        for (int i = 0; i < 20; i++)
            rows.data.values.push_back(level + std::sin(i));
    return rows;
}

FIXTURE_SUITE(HmmTest, HmmInputs, all_devices());

TEST_P(HmmInputs, GivenZerosStayZero) {
    const HmmProblem problem = {staircase({0, 3, 6}), left_to_right({0.5, 2, 7})};
    EXPECT_TRUE(follows_baum_welch(problem, 4));
    const HmmFit found = fit("", problem.rows, problem.start);
    EXPECT_TRUE(converged(found));
    EXPECT_EQ(found.hmm.initial, (Numbers{1, 0, 0}));
    for (const int e : {2, 3, 6, 7})
        EXPECT_EQ(found.hmm.transition[e], 0);
}

TEST_P(HmmInputs, DataThatNeedAForbiddenMoveFailRatherThanGetAWrongLikelihood) {
    for (const Numbers &levels : {Numbers{0, 30, 60, 0}, Numbers{60, 60, 60}})
        for (const char *options : {"", "max_iter=0"}) {
            const HmmFit found = fit(options, staircase(levels), left_to_right({0, 30, 60}));
            EXPECT_TRUE(ended(found, EMFIT_FAILED, EMFIT_REASON_IMPOSSIBLE));
            EXPECT_TRUE(std::isnan(found.loglik));
        }
}

TEST_P(HmmInputs, AStateNeverVisitedOrVisitedOnlyLast) {
    Hmm start = left_to_right({0, 5, 500});
    start.initial = {0.4, 0.3, 0.3};
    start.transition = Numbers(9, 1.0 / 3);
    for (const double last : {5.0, 500.0}) {
        Sequences rows = staircase({0, 5, 0});
        rows.data.values.push_back(last);
        const HmmFit held = fit("fix=mean_3,variance_3", rows, start);
        EXPECT_TRUE(converged(held));
        EXPECT_TRUE(self_consistent(held, rows));
        const HmmFit free = fit("", rows, start);
        EXPECT_EQ(free.status, EMFIT_DEGENERATE);
        EXPECT_TRUE(self_consistent(free, rows));
    }
}

TEST_P(HmmInputs, SixHundredFeaturesDoNotUnderflow) {
    for (const auto generate : {overlapping, separated})
        EXPECT_TRUE(follows_baum_welch(
            hmm_problem(GaussianEmission, {Diag, 2, 600, 64}, 1, generate), sized(3, 1)));
}

TEST_P(HmmInputs, EveryRowMayBeATinyChance) {
    Sequences rows;
    for (int t = 0; t < 300; t++)
        rows.data.values.push_back(100 * (t % 2) + std::sin(t));
    const Hmm start = {
        GaussianEmission, 2, {1e-70, 1}, {1, 1e-70, 1e-75, 1}, {Full, 2, 1, {}, {0, 100}, {1, 1}}};
    EXPECT_TRUE(follows_baum_welch({rows, start}, 0));
    EXPECT_TRUE(follows_baum_welch({rows, start}, 2));
}

TEST_P(HmmInputs, ValuesThatAreNotCountsAndMissingLabels) {
    auto [rows, start] = hmm_problem(PoissonEmission, {Full, 2, 2, 300});
    rows.labels = labels_for(300, {70});
    std::vector<Sequences> batch(5, rows);
    batch[0].data.at(299, 1) = -1;
    batch[1].data.at(0, 0) = 2.5;
    batch[2].labels.front() = batch[3].labels.back() = NAN;
    const auto fits = fit_hmms(on_device("max_iter=2"), batch, start);
    EXPECT_TRUE(ended(fits[0], EMFIT_BAD_INPUT, EMFIT_REASON_NOT_A_COUNT, 1));
    EXPECT_TRUE(ended(fits[1], EMFIT_BAD_INPUT, EMFIT_REASON_NOT_A_COUNT, 0));
    EXPECT_TRUE(ended(fits[2], EMFIT_BAD_INPUT, EMFIT_REASON_MISSING));
    EXPECT_TRUE(ended(fits[3], EMFIT_BAD_INPUT, EMFIT_REASON_MISSING));
    EXPECT_TRUE(same_bits(fits[4], fit("max_iter=2", rows, start)));
}

TEST_P(HmmInputs, IdenticalStatesNeedAChainToTellThemApart) {
    const auto [rows, start] = hmm_problem(GaussianEmission, {Full, 2, 1, 30});
    EXPECT_TRUE(ended(fit("start=mean=0", rows, shape_of(start)), EMFIT_BAD_INPUT,
                      EMFIT_REASON_TWIN_START));
    Hmm left_to_right = shape_of(start);
    left_to_right.transition = {0.9, 0.1, 0, 1};
    EXPECT_NE(fit("start=mean=0", rows, left_to_right).status, EMFIT_BAD_INPUT);
}

TEST_P(HmmInputs, ARowOfZerosOrANegativeProbabilityIsABadStart) {
    auto [rows, start] = hmm_problem(GaussianEmission, {Full, 2, 1, 30});
    for (const Numbers &transition : {Numbers{0.5, 0.5, 0, 0}, Numbers{1.1, -0.1, 0.5, 0.5}}) {
        start.transition = transition;
        EXPECT_TRUE(ended(fit("", rows, start), EMFIT_BAD_INPUT, EMFIT_REASON_BAD_START));
    }
}

TEST_P(HmmInputs, EachProblemIsFittedAsIfAloneAtAnyThreadsAndChunk) {
    std::vector<Sequences> batch;
    for (const int n : {5, 50, 0, 1, 40, 40, 300, sized(long_length(), 33)}) {
        batch.push_back(hmm_problem(GaussianEmission, {Full, 2, 1, n}, n).rows);
        batch.back().labels = labels_for(n, {n / 2 + 1, 3});
    }
    batch[4].data.values.assign(40, 1.5);
    batch[5].data.values[17] = HUGE_VAL;
    const Hmm shape = {GaussianEmission, 2, {}, {}, {Full, 2, 1}};
    const std::string options = "restarts=2 max_iter=4 ";
    std::vector<HmmFit> alone;
    alone.reserve(batch.size());
    for (const Sequences &rows : batch)
        alone.push_back(fit(options + "threads=1", rows, shape));
    EXPECT_TRUE(ended(alone[2], EMFIT_BAD_INPUT, EMFIT_REASON_EMPTY));
    EXPECT_TRUE(ended(alone[3], EMFIT_BAD_INPUT, EMFIT_REASON_TOO_FEW));
    EXPECT_TRUE(ended(alone[4], EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT, 0));
    EXPECT_TRUE(ended(alone[5], EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE, 0));
    for (const size_t p : {0, 1, 6, 7})
        EXPECT_TRUE(self_consistent(alone[p], batch[p])) << p;
    for (const char *split : {"threads=1 chunk=7", "threads=2 chunk=8", "threads=3 chunk=9"}) {
        const auto fits = fit_hmms(on_device(options + split), batch, shape);
        for (size_t p = 0; p < batch.size(); p++)
            EXPECT_TRUE(same_bits(fits[p], alone[p])) << split << ", problem " << p;
    }
}

FIXTURE_SUITE(HmmTest, HmmLong, real_devices());

TEST_P(HmmLong, AMillionStepsDoNotUnderflow) {
    static const HmmProblem problem = hmm_problem(GaussianEmission, {Full, 2, 1, 1000003});
    static const Hmm expected = reference::baum_welch(1, problem.rows, problem.start);
    static const double loglik = reference::loglik(problem.rows, expected);
    const HmmFit found = fit("max_iter=1", problem.rows, problem.start);
    EXPECT_TRUE(close_to(found.hmm, expected, 1e-9));
    EXPECT_NEAR(found.loglik, loglik, 1e-5);
}

Plan bound_plan(const std::string &options, int features = 1) {
    Plan plan("device=cpu " + options, "hmm");
    plan.bind({{Numbers(20 * features, 1), features}});
    return plan;
}

std::string columns_of(const Plan &plan) {
    std::string names;
    emfit_column column;
    for (int i = 0; emfit_plan_column(plan.get(), i, &column) == EMFIT_OK; i++)
        names += (i ? " " : "") + std::string(column.name);
    return names;
}

TEST(HmmDescription, ColumnsAndModelText) {
    const std::string chain =
        "initial_1 initial_2 transition_1_1 transition_1_2 transition_2_1 transition_2_2 ";
    EXPECT_EQ(columns_of(bound_plan("")), chain + "mean_1 mean_2 variance_1 variance_2");
    EXPECT_EQ(columns_of(bound_plan("emission=poisson", 2)),
              chain + "rate_1_x1 rate_1_x2 rate_2_x1 rate_2_x2");
    EXPECT_EQ(columns_of(bound_plan("emission=gmm k=1")),
              "initial_1 transition_1_1 weight_1_1 weight_1_2 mean_1_1 mean_1_2 variance_1_1 "
              "variance_1_2");
    EXPECT_STREQ(emfit_plan_model(bound_plan("emission=poisson").get()),
                 "hmm k=2 emission=poisson");
}

TEST(HmmDescription, AStartStringSetsTheStatesAndItsRowsAreScaled) {
    for (const char *start : {"transition=8,1,1,1,8,1,2,2,6", "initial=1,1,2", "mean=1,2,3"})
        EXPECT_TRUE(contains(emfit_plan_model(bound_plan("").set("start", start).get()), "k=3"));
    const Hmm shape = {PoissonEmission, 2, {}, {}, {Full, 2, 1}};
    const HmmFit found =
        fit_hmms("device=cpu max_iter=0 start=transition=3,1,1,1", {{{{1, 2, 3}}}}, shape)[0];
    EXPECT_EQ(found.hmm.transition, (Numbers{0.75, 0.25, 0.5, 0.5}));
}

TEST(HmmDescription, WhatItCannotUseIsRefused) {
    EXPECT_TRUE(fit_refused(bound_plan("k=65"), "at most 64 states"));
    EXPECT_TRUE(fit_refused(bound_plan("mixtures=3"), "option mixtures"));
    EXPECT_TRUE(fit_refused(bound_plan("algorithm=sage"), "no sage"));
    EXPECT_TRUE(fit_refused(bound_plan("emission=poisson algorithm=nem"), "nem needs"));
    EXPECT_TRUE(fit_refused(bound_plan("emission=poisson covariance=diag"), "option covariance"));
    EXPECT_TRUE(fit_refused(bound_plan("fix=weight"), "'weight'"));
    const Plan plan = bound_plan("");
    const emfit_array &values = plan.inputs.at("values");
    EXPECT_TRUE(
        refused(plan, emfit_plan_input(plan.get(), "sample_weight", &values), "sample_weight"));
}

} // namespace
