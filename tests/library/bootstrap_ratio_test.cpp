// The bootstrap likelihood-ratio test: beside mclust's, in simulation, and in any batch.
#include "support/bootstrap_fixture.h"
#include "support/data_sets.h"

#include <algorithm>

namespace {

class RatioTest : public BootstrapTest {
  protected:
    struct Result {
        double statistic, p, replicates;
    };

    static std::vector<Result> test(Plan &fitter) {
        std::vector<Result> results;
        for (Outputs &fit :
             fitter.set("test=bootstrap").collect({"statistic", "p_value", "test_replicates"}))
            results.push_back({fit["statistic"][0], fit["p_value"][0], fit["test_replicates"][0]});
        return results;
    }

    static std::vector<Result> test(const std::string &options, const Batch &batch,
                                    const char *model = "gmm") {
        Plan fitter = plan_of(model, options);
        return test(fitter.bind(batch));
    }

    static double rejected(const std::vector<Result> &results) {
        double count = 0;
        for (const Result &result : results)
            count += result.p <= 0.05;
        return count / static_cast<double>(results.size());
    }

    // Within three binomial standard errors.
    static void expect_level(const std::vector<Result> &results) {
        EXPECT_NEAR(rejected(results), 0.05,
                    3 * std::sqrt(0.05 * 0.95 / static_cast<double>(results.size())));
    }
};

FIXTURE_SUITE(RatioTest, LikelihoodRatio, all_devices());
FIXTURE_SUITE(RatioTest, LikelihoodRatioLaw, first_cpu());

// mclust 6.0.0, after set.seed(1):
//   mclustBootstrapLRT(x, MODEL, nboot = 1999, maxG = K, control = emControl(tol = c(1e-8, 1e-8)))
TEST_P(LikelihoodRatioLaw, AgreesWithMclust) {
    if (!has_data_sets())
        GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
    const Data acidity = read_columns("acidity", 0, 1), faithful = read_columns("faithful", 0, 2);
    const auto statistic = [](const std::string &options, const Data &data) {
        return test(options + " bootstrap=1", {data})[0].statistic;
    };
    EXPECT_NEAR(statistic("k=1 covariance=tied", acidity), 79.672202, 0.003);  // E
    EXPECT_NEAR(statistic("k=1 covariance=full", faithful), 319.06557, 0.003); // VVV
    EXPECT_NEAR(statistic("k=1 covariance=diag", faithful), 737.79895, 0.003); // VVI
    EXPECT_NEAR(statistic("k=2 covariance=tied", faithful), 27.741578, 0.003); // EEE

    Data short_waits, long_eruptions;
    for (int row = 0; row < faithful.n(); row++) {
        const bool is_short = faithful.at(row, 0) < 3;
        (is_short ? short_waits : long_eruptions).values.push_back(faithful.at(row, is_short));
    }
    const std::map<std::string, std::vector<Result>> published = {
        {"tied", {{3.551198, 0.1755, 1999}, {9.2156762, 0.0085, 1999}}}, // E
        {"full", {{4.0469832, 0.3955, 1999}, {10.098564, 0.047, 1999}}}  // V
    };
    for (const auto &[form, theirs] : published) {
        const auto ours = test("k=1 bootstrap=1999 exceedances=all covariance=" + form,
                               {short_waits, long_eruptions});
        for (size_t i = 0; i < 2; i++) {
            const double p = theirs[i].p;
            EXPECT_NEAR(ours[i].statistic, theirs[i].statistic, 0.003);
            EXPECT_NEAR(ours[i].p, p, 3 * std::sqrt(2 * p * (1 - p) / theirs[i].replicates));
        }
    }
}

TEST_P(LikelihoodRatioLaw, GaussianMixturesHoldTheLevelAndHavePower) {
    expect_level(test("k=1 bootstrap=19 exceedances=1", many(1000, 60, 0)));
    expect_level(test("k=2 bootstrap=19 exceedances=1 restarts=2", many(300, 60, 6)));
    EXPECT_GT(rejected(test("k=1 bootstrap=19", many(50, 100, 4))), 0.9);
}

TEST_P(LikelihoodRatioLaw, PoissonTablesHoldTheLevelAndHavePower) {
    Random random(1);
    const auto tables = [&](int problems, double low, double high) {
        Batch batch(problems, Data{Numbers(30), 1, Numbers(30)});
        for (Data &table : batch) {
            for (int i = 0; i < 80; i++) {
                int count = 0;
                for (double time = i % 2 ? low : high; (time += std::log(random.uniform())) > 0;)
                    count++;
                table.values.at(count) = count;
                table.weights[count]++;
            }
        }
        return batch;
    };
    expect_level(test("k=1 bootstrap=19 exceedances=1", tables(600, 4, 4), "poisson"));
    EXPECT_GT(rejected(test("k=1 bootstrap=19", tables(30, 2, 7), "poisson")), 0.9);
}

TEST_P(LikelihoodRatioLaw, MarkovChainsHoldTheLevelAndHavePower) {
    expect_level(test("k=1 bootstrap=19 exceedances=1 restarts=1", many(300, 50, 0), "hmm"));
    Batch switching = many(20, 80, 0);
    for (Data &data : switching)
        for (int row = 0; row < data.n(); row++)
            data.values[row] += row / 10 % 2 * 2.5;
    EXPECT_GT(rejected(test("k=1 bootstrap=19", switching, "hmm")), 0.9);
}

TEST_P(LikelihoodRatioLaw, TonesHoldTheLevelAndHavePower) {
    const auto with_second_tone = [](int problems, double size) {
        Batch batch = many(problems, 32, 0);
        for (Data &data : batch)
            for (int row = 0; row < data.n(); row++)
                data.values[row] += 5 * std::cos(0.7 * row) + size * std::sin(2.0 * row);
        return test("k=1 bootstrap=19 exceedances=1", batch, "signals");
    };
    expect_level(with_second_tone(600, 0));
    EXPECT_GT(rejected(with_second_tone(30, 2)), 0.9);
}

TEST_P(LikelihoodRatioLaw, ShortcutsChangeNoDecision) {
    Batch batch;
    Random random(2);
    for (int i = 0; i < 16; i++)
        batch.push_back(two_groups(random, 100, 0.4 * i));
    const auto quick = test("k=1 bootstrap=199", batch);
    const auto all = test("k=1 bootstrap=199 exceedances=all", batch);
    const auto tight = test("k=1 bootstrap=199 exceedances=all tol=1e-9", batch);
    int stopped = 0;
    for (size_t i = 0; i < batch.size(); i++) {
        TRACE("problem " << i);
        EXPECT_TRUE(same_bits(Numbers{quick[i].statistic}, Numbers{all[i].statistic}));
        if (std::isnan(all[i].statistic))
            continue;
        EXPECT_NEAR(all[i].p, tight[i].p, 0.15 * tight[i].p);
        EXPECT_EQ(all[i].replicates, 199);
        const double exceedances = all[i].p * (1 + all[i].replicates) - 1;
        EXPECT_NEAR(exceedances, std::round(exceedances), 1e-9);
        if (std::round(exceedances) < 10) {
            EXPECT_EQ(quick[i].p, all[i].p);
            continue;
        }
        stopped++;
        EXPECT_EQ(quick[i].p, 10 / quick[i].replicates);
        EXPECT_GT(quick[i].p, 0.05);
    }
    EXPECT_GT(stopped, 3);
    EXPECT_EQ(quick.back().p, 1.0 / 200);
}

TEST_P(LikelihoodRatioLaw, QValuesAreBenjaminiAndHochbergs) {
    Batch batch = many(40, 60, 3);
    batch[3] = batch[17] = Data{Numbers(60, 1)};
    const auto fits =
        plan("k=1 test=bootstrap bootstrap=49 chunk=7").bind(batch).collect({"p_value", "q_value"});
    Numbers all;
    for (const Outputs &fit : fits)
        if (!std::isnan(fit.at("p_value")[0]))
            all.push_back(fit.at("p_value")[0]);
    ASSERT_LE(all.size(), 38U);
    ASSERT_GE(all.size(), 35U);
    // The least estimate of the false discovery rate, over the thresholds that reject the problem.
    for (const Outputs &fit : fits) {
        double least = NAN;
        for (const double threshold : all) {
            const auto under =
                std::count_if(all.begin(), all.end(), [&](double p) { return p <= threshold; });
            if (threshold >= fit.at("p_value")[0])
                least = std::fmin(least, threshold * static_cast<double>(all.size()) /
                                             static_cast<double>(under));
        }
        const double q = fit.at("q_value")[0];
        EXPECT_TRUE(std::isnan(least) ? std::isnan(q) : std::abs(q - least) < 1e-14) << q;
    }
}

TEST_P(LikelihoodRatioLaw, IsOfTheWinner) {
    const Batch batch = {many(1, 80, 7)[0], many(1, 80, 0)[0]};
    const auto chosen = test("k=1..3 bootstrap=19", batch);
    for (const int k : {1, 2}) {
        const Result alone = test("bootstrap=19 k=" + std::to_string(k), {batch[2 - k]})[0];
        EXPECT_EQ(chosen[2 - k].statistic, alone.statistic);
        EXPECT_EQ(chosen[2 - k].p, alone.p);
    }
}

TEST_P(LikelihoodRatioLaw, RefusesWhatBelongsToOneModel) {
    const auto attempt = [](const char *options, const std::string &part) {
        Plan fitter = plan(options);
        return refuses(fitter.bind(many(1, 20, 0)), "p_value", part);
    };
    EXPECT_TRUE(attempt("test=bootstrap start=mean=0,1", "the test fits two"));
    EXPECT_TRUE(attempt("test=bootstrap fix=weight", "the test fits two"));
    EXPECT_TRUE(attempt("k=1", "needs the option test"));
    EXPECT_ANY_THROW(plan_of("kmeans", "test=bootstrap"));
}

TEST_P(LikelihoodRatio, IsTheSameInAnyBatchAndBadProblemsGetNone) {
    Random random(3);
    const Batch batch = {two_groups(random, 24, 15), Data{{1, 1, 1, 1}}, Data{{1, 2}},
                         two_groups(random, 30, 2)};
    const std::string options = "k=1 test=bootstrap bootstrap=4 exceedances=2" +
                                std::string(GetParam().simulated ? " max_iter=6 restarts=1" : "");
    const auto results = test(options, batch);
    EXPECT_EQ(results[0].p, 1 / (1 + results[0].replicates));
    EXPECT_GT(results[3].replicates, 0);
    for (const Result &bad : {results[1], results[2]})
        EXPECT_TRUE(std::isnan(bad.statistic) && std::isnan(bad.p) && bad.replicates == 0);
    expect_same_in_any_batch(plan(options), batch, {"statistic", "p_value", "test_replicates"});
}

TEST_P(LikelihoodRatio, CancellingLeavesNoPartialPValue) {
    Plan fitter = plan("k=1 test=bootstrap bootstrap=1000000 exceedances=all chunk=2");
    std::vector<int64_t> reports;
    emfit_context_set_progress(
        fitter.context(),
        [](void *user, int64_t done, int64_t) {
            auto &seen = *static_cast<std::vector<int64_t> *>(user);
            seen.push_back(done);
            return static_cast<int>(seen.size() > 3);
        },
        &reports);
    Numbers status(3), p(3), q(3);
    fitter.bind(many(3, 30, 9))
        .output("status", emfit_dense_1d(status.data(), EMFIT_FLOAT64, 3))
        .output("p_value", emfit_dense_1d(p.data(), EMFIT_FLOAT64, 3))
        .output("q_value", emfit_dense_1d(q.data(), EMFIT_FLOAT64, 3));
    ASSERT_EQ(emfit_fit(fitter.get(), 0), EMFIT_ERROR_CANCELLED);
    EXPECT_EQ(reports, std::vector<int64_t>(4, 0));
    EXPECT_EQ(status, Numbers(3, EMFIT_CANCELLED));
    EXPECT_TRUE(same_bits(p, Numbers(3, NAN)));
    EXPECT_TRUE(same_bits(q, Numbers(3, NAN)));
}

} // namespace
