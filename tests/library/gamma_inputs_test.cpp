// How the gamma model reads censoring, and what it says of data that it cannot fit.
#include "support/gamma_plan.h"

using gamma_reference::Rows;

namespace {

using GammaInputs = GammaTest;
INSTANTIATE_TEST_SUITE_P(, GammaInputs, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

constexpr double inf = INFINITY, missing = NAN;

Verdict has_no_maximum(const GammaFit &fit) {
    if (!std::isfinite(fit.law.shape + fit.law.scale + fit.loglik))
        return testing::AssertionFailure() << "the result is not finite";
    return ended(fit, EMFIT_DEGENERATE, EMFIT_REASON_NO_MAXIMUM);
}

TEST_P(GammaInputs, EveryWayToCensorOnTheRightGivesOneFit) {
    const Numbers values = {1, 5, 2.5, 5, 4};
    const GammaFit expected = fit(Rows{{1, 1}, {5, inf}, {2.5, 2.5}, {5, inf}, {4, 4}});
    ASSERT_TRUE(converged(expected));
    const Numbers events = {1, 0, 1, 0, 1}, uppers = {missing, missing, 0, inf, 9};
    EXPECT_TRUE(same_bits(fit(Columns{{"values", values}, {"event", events}}), expected));
    EXPECT_TRUE(same_bits(fit(Columns{{"values", values}, {"event", events}, {"upper", uppers}}),
                          expected));
    EXPECT_TRUE(same_bits(fit(Columns{{"values", values}}, "limit=5"), expected));
    const Columns beyond = {{"values", {1, 7, 2.5, 1e6, 4}}, {"event", {1, 0, 1, 1, 1}}};
    EXPECT_NEAR(fit(beyond, "limit=5").loglik, expected.loglik, 1e-8);
}

TEST_P(GammaInputs, AnEventOfZeroWithAnUpperEndIsAnInterval) {
    const Columns columns = {
        {"values", {0, 1, 3, 6}}, {"event", {0, 1, 0, 0}}, {"upper", {2, 2, 4, missing}}};
    EXPECT_TRUE(same_bits(fit(columns), fit(Rows{{0, 2}, {1, 1}, {3, 4}, {6, inf}})));
}

TEST_P(GammaInputs, ARowCensoredAtZeroSaysNothing) {
    const GammaFit with = fit(Rows{{1, 1}, {0, inf}, {3, 3}}), without = fit(Rows{{1, 1}, {3, 3}});
    EXPECT_TRUE(close_to(with.law, without.law, 1e-12));
    EXPECT_NEAR(with.loglik, without.loglik, 1e-12);
}

TEST_P(GammaInputs, ValuesThatUnderflowBesideTheMeanKeepTheirLogs) {
    const Rows rows = {{1e-307, 1e-307}, {1e30, 1e30}, {1e20, 1e20}};
    EXPECT_TRUE(at_maximum(fit(rows), rows, {0.004, 1e32}));
}

TEST_P(GammaInputs, ValuesOutsideTheSupportAreBadInput) {
    for (const gamma_reference::Row row : Rows{{-1, -1}, {0, 0}, {-1, 2}, {-1, inf}}) {
        const GammaFit result = fit(Rows{{1, 1}, row, {2, 2}});
        EXPECT_TRUE(ended(result, EMFIT_BAD_INPUT, EMFIT_REASON_NOT_POSITIVE, 0));
        EXPECT_TRUE(std::isnan(result.law.shape) && std::isnan(result.loglik));
    }
    EXPECT_TRUE(ended(fit(Rows{{1, 1}, {inf, inf}}), EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE, 0));
    EXPECT_TRUE(ended(fit(Rows{{1, 1}, {missing, 2}}), EMFIT_BAD_INPUT, EMFIT_REASON_MISSING, 0));
}

TEST_P(GammaInputs, SenselessCensoringIsBadInput) {
    const std::vector<Columns> cases = {
        {{"event", {1, 2, 1}}},
        {{"event", {1, 0.5, 1}}},
        {{"event", {1, missing, 1}}},
        {{"upper", {1, 1.5, 3}}},
        {{"upper", {1, 0, 3}}},
        {{"upper", {1, missing, 3}}},
        {{"event", {1, 0, 1}}, {"upper", {1, 1.5, 3}}},
        {{"event", {1, 0, 1}}, {"upper", {1, 2, 3}}},
    };
    for (Columns columns : cases) {
        columns["values"] = {1, 2, 3};
        for (const char *options : {"", "limit=2"})
            EXPECT_TRUE(ended(fit(columns, options), EMFIT_BAD_INPUT, EMFIT_REASON_BAD_CENSORING))
                << testing::PrintToString(columns);
    }
}

TEST_P(GammaInputs, AStartOutsideTheFamilyIsBadInput) {
    for (const Law start : {Law{0, 1}, {1, 0}, {-1, 1}, {1, -1}, {1e11, 1}})
        EXPECT_TRUE(
            ended(fit_from(start, {{1, 1}, {2, inf}}), EMFIT_BAD_INPUT, EMFIT_REASON_BAD_START));
    EXPECT_TRUE(ended(fit(Rows{{1, 1}, {2, inf}}, "start=scale=-1"), EMFIT_BAD_INPUT,
                      EMFIT_REASON_BAD_START));
}

TEST_P(GammaInputs, CensoringAllOnOneSideLeavesNoMaximum) {
    for (const Rows &rows : {Rows{{1, inf}, {3, inf}}, Rows{{0, 1}, {0, 3}}, Rows{{0, inf}}}) {
        EXPECT_TRUE(has_no_maximum(fit(rows)));
        for (const char *options : {"fix=shape", "fix=scale", "algorithm=nem", "stop=step tol=9"})
            EXPECT_TRUE(has_no_maximum(fit_from({2, 1}, rows, options))) << options;
        EXPECT_NEAR(fit_from({2, 1}, rows, "max_iter=0").loglik, loglik(Law{2, 1}, rows), 1e-12);
        EXPECT_TRUE(converged(fit_from({2, 1}, rows, "fix=shape,scale")));
    }
}

TEST_P(GammaInputs, SomeDataHaveAMaximumOnlyWithAParameterHeld) {
    const std::vector<Rows> cases = {
        {{1, 3}, {2, 5}, {0, 4}},            // a common stretch
        {{1, 2}, {2, 3}},                    // a common end
        {{2, 2}, {1, inf}, {2, 2}, {0, 3}},  // one exact value, within every interval
        {{0, 1}, {0, 4}, {2, inf}, {3, inf}} // failures no more common at later inspections
    };
    for (const Rows &rows : cases) {
        EXPECT_TRUE(has_no_maximum(fit(rows)));
        EXPECT_TRUE(
            at_maximum(fit_from({2, 1}, rows, "fix=shape"), rows, {2, 1}, gamma_reference::Shape));
        EXPECT_TRUE(
            at_maximum(fit_from({2, 1}, rows, "fix=scale"), rows, {2, 1}, gamma_reference::Scale));
    }
}

TEST_P(GammaInputs, DataJustBeyondThoseHaveOne) {
    for (const Rows &rows :
         {Rows{{1, 2}, {2.5, 3}}, Rows{{2, 2}, {3, inf}}, Rows{{0, 2}, {0, 4}, {1, inf}, {3, inf}}})
        EXPECT_TRUE(at_maximum(fit(rows), rows, {2, 1}));
}

TEST_P(GammaInputs, ConstantValuesNeedAHeldParameter) {
    for (const Rows &rows : {Rows(1, {0.3, 0.3}), Rows(70, {0.3, 0.3})}) {
        const GammaFit result = fit(rows);
        EXPECT_TRUE(ended(result, EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT, 0));
        EXPECT_TRUE(std::isfinite(result.law.shape + result.law.scale));
        EXPECT_TRUE(close_to(fit_from({2, 1}, rows, "fix=shape").law, {2, 0.15}, 1e-12));
    }
    EXPECT_TRUE(
        ended(fit(Rows{{1, 1}, {1 + 1e-9, 1 + 1e-9}}), EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT));
}

TEST_P(GammaInputs, OneRowOfALongProblemDecides) {
    Rows rows(long_length(), {1, 3});
    EXPECT_TRUE(has_no_maximum(fit(rows, "max_iter=1")));
    rows[rows.size() / 2] = {4, 5};
    EXPECT_TRUE(ended(fit(rows, "max_iter=1"), EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER));
}

TEST_P(GammaInputs, EachProblemOfABatchIsFittedAsIfAlone) {
    std::vector<Columns> batch;
    for (const int n : {300, 5, long_length(), 64, 129})
        batch.push_back(columns_of(censored_sample({2, 3}, n > 300 ? AtOneLimit : Mixed, n, n)));
    for (const Rows &rows : {Rows{{-1, 1}}, Rows(9, {2, 2}), Rows(200, {2, inf})})
        batch.insert(batch.begin() + 1, columns_of(rows));
    std::vector<GammaFit> alone;
    alone.reserve(batch.size());
    for (const Columns &columns : batch)
        alone.push_back(fit(columns, "max_iter=3"));
    batch.push_back({{"values", {}}});
    for (const std::string options : {"threads=1", "threads=3 chunk=4"}) {
        const auto together = fit_each(gamma_plan("max_iter=3 " + options), batch);
        for (size_t p = 0; p < alone.size(); p++)
            EXPECT_TRUE(same_bits(together[p], alone[p])) << options << ", problem " << p;
        EXPECT_TRUE(ended(together.back(), EMFIT_BAD_INPUT, EMFIT_REASON_EMPTY));
    }
}

TEST_P(GammaInputs, SeveralFeaturesAndOtherModelsOptionsAreRefused) {
    Plan wide = gamma_plan();
    EXPECT_TRUE(fit_refused(wide.bind({Data{{1, 2, 3, 4}, 2}}), "one feature"));
    for (const char *option : {"k", "noise_kind"})
        EXPECT_TRUE(refused(wide, emfit_plan_set(wide.get(), option, "2"), option));
}

} // namespace
