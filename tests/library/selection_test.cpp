// Choosing among several values of k and covariance.
#include "support/data_sets.h"
#include "support/hmm.h"
#include "support/reference.h"
#include "support/study.h"

#include <algorithm>

namespace {

DEVICE_SUITE(Choice, all_devices());
DEVICE_SUITE(ChoiceOfMany, real_devices());

using Names = std::vector<std::string>;

Plan plan_for(const Device &device, const char *model, const std::string &options) {
    return Plan("device=" + device.name + " " + options, model);
}

// As a choice among up to `k` components and several forms gives it.
Mixture padded(const Mixture &own, int k) {
    const int d = own.d;
    Mixture whole = {Full, k, d, own.weight, own.mean, {}};
    for (int i = 0; i < own.k * d * d; i++) {
        const double variance = own.variance(i / d / d, i % d);
        whole.spread.push_back(is_matrix(own.covariance)                    ? own.spread[i]
                               : i / d % d == i % d || std::isnan(variance) ? variance
                                                                            : 0);
    }
    whole.weight.resize(k, NAN);
    whole.mean.resize(k * d, NAN);
    whole.spread.resize(k * d * d, NAN);
    return whole;
}

Batch of_each_kind() {
    Batch batch;
    for (const Shape shape :
         {Shape{Spherical, 1, 2, 30}, {Diag, 2, 2, 41}, {Full, 2, 2, 60}, {Tied, 3, 2, 45}})
        batch.push_back(with_weights(separated(shape).data));
    batch[0] = sample({Spherical, 1, 2, {1}, {0, 0}, {1}}, 30, 1);
    return batch;
}

TEST_P(Choice, EveryOutputHasTheBitsOfTheBestCandidateAlone) {
    const std::string effort = GetParam().simulated ? "restarts=2 max_iter=9" : "";
    const Batch batch = of_each_kind();
    Fits expected(batch.size());
    Numbers winners(batch.size(), -1);
    for (int candidate = 0; candidate < 12; candidate++) {
        Plan alone = plan(effort);
        alone.shape(all_covariances[candidate % 4], 1 + candidate / 4).trace(3);
        const Fits fits = alone.fit(batch);
        for (size_t p = 0; p < batch.size(); p++) {
            if (fits[p].status > EMFIT_MAX_ITER ||
                (winners[p] >= 0 && fits[p].bic > expected[p].bic - 1e-9))
                continue;
            winners[p] = candidate;
            expected[p] = fits[p];
            expected[p].mixture = padded(fits[p].mixture, 3);
            for (Mixture &row : expected[p].trace)
                row = padded(row, 3);
        }
    }
    EXPECT_EQ(std::set<double>(winners.begin(), winners.end()).size(), batch.size());

    for (const char *way : {"", "chunk=3 threads=3 search=full"}) {
        TRACE(way);
        Plan chooser = plan(effort + " k=1..3 covariance=full,diag,tied,spherical " + way);
        Numbers candidate(batch.size());
        chooser.trace(3).bind(batch).bind_outputs();
        chooser.output("candidate", emfit_dense_1d(candidate.data(), EMFIT_FLOAT64, 4));
        EXPECT_TRUE(same_bits(chooser.run(), expected));
        EXPECT_EQ(candidate, winners);
    }
}

TEST_P(Choice, VariancesOfTwoFormsComeForEachFeature) {
    const Data data = sample({Spherical, 1, 3, {1}, {0, 1, 2}, {4}}, 50, 1);
    const double variance = plan("k=1 covariance=spherical").fit(data).mixture.spread[0];
    Plan chooser = plan("k=1 covariance=diag,spherical");
    EXPECT_EQ(chooser.bind({data}).collect({"variance"})[0]["variance"], Numbers(3, variance));
}

// -2 sum_i w_i log max_k r_ik
double doubt(const Numbers &shares, const Data &data, int k) {
    double sum = 0;
    for (int i = 0; i < data.n(); i++)
        sum -= 2 * data.weight(i) * std::log(*std::max_element(&shares[i * k], &shares[i * k] + k));
    return sum;
}

TEST_P(Choice, EachCriterionIsItsFormulaAndChoosesItsSmallest) {
    const Data clean = with_weights(overlapping({Diag, 2, 2, 90}).data);
    Data data = clean;
    double n = 0;
    for (int i = 0; i < data.n(); i++) {
        n += data.weight(i);
        data.at(i, 0) = data.weight(i) > 0 ? data.at(i, 0) : INFINITY;
    }
    const std::string options = "covariance=diag restarts=1 max_iter=12 ";
    Outputs expected;
    for (int k = 1; k <= 3; k++) {
        const Mixture fit = plan(options).set("k", k).fit(data).mixture;
        Hmm unchained = {GaussianEmission, k, fit.weight, {}, fit};
        unchained.components.weight = {};
        for (int i = 0; i < k * k; i++)
            unchained.transition.push_back(fit.weight[i % k]);
        const double deviance = -2 * reference::loglik(clean, fit), p = 5 * k - 1;
        const Numbers shares = reference::predict({{clean.values, 2}}, unchained).responsibility;
        expected["free_parameters"].push_back(p);
        expected["bic"].push_back(deviance + p * std::log(n));
        expected["aic"].push_back(deviance + 2 * p);
        expected["icl"].push_back(expected["bic"].back() + doubt(shares, clean, k));
    }
    for (const std::string criterion : {"bic", "aic", "icl"}) {
        TRACE(criterion);
        Plan chooser = plan(options + "k=1..3");
        chooser.set("criterion", criterion);
        const Numbers &values = expected[criterion];
        const auto best = std::min_element(values.begin(), values.end()) - values.begin();
        Outputs got = chooser.bind({data}).collect({"k", "criterion", "aic"})[0];
        EXPECT_EQ(got["k"][0], best + 1);
        EXPECT_TRUE(close_to(got["criterion"], {values[best]}, 1e-10));
        EXPECT_TRUE(close_to(got["aic"], {expected["aic"][best]}, 1e-10));
        got = chooser.collect({"candidate_criterion", "candidate_free_parameters"})[0];
        EXPECT_TRUE(close_to(got["candidate_criterion"], values, 1e-10));
        EXPECT_EQ(got["candidate_free_parameters"], expected["free_parameters"]);
    }
}

TEST_P(Choice, AChainsIclIsFromItsSmoothedStates) {
    const Data data = hmm_problem(GaussianEmission, {Full, 2, 1, 70}).rows.data;
    Plan fitter = plan_for(GetParam(), "hmm", "k=2 restarts=1 max_iter=5");
    Outputs got =
        fitter.bind({data, data}).collect({"icl", "initial", "transition", "mean", "variance"})[1];
    const Hmm fit = {GaussianEmission,
                     2,
                     got["initial"],
                     got["transition"],
                     {Full, 2, 1, {}, got["mean"], got["variance"]}};
    const double bic = -2 * reference::loglik({data}, fit) + 7 * std::log(70);
    EXPECT_TRUE(close_to(
        got["icl"], {bic + doubt(reference::predict({data}, fit).responsibility, data, 2)}, 1e-10));
}

TEST_P(Choice, CandidatesThatAreOneModelHaveOneFit) {
    Plan chooser = plan("k=1,2 covariance=spherical,tied,full,diag restarts=1");
    const Data data = sample({Full, 2, 1, {0.5, 0.5}, {0, 30}, {1, 25}}, 40, 1);
    Outputs got = chooser.bind({data}).collect({"candidate", "candidate_loglik", "candidate_k"})[0];
    const Numbers &loglik = got["candidate_loglik"];
    EXPECT_EQ(loglik, (Numbers{loglik[0], loglik[0], loglik[0], loglik[0], loglik[4], loglik[5],
                               loglik[4], loglik[4]}));
    EXPECT_LT(loglik[5], loglik[4]);
    EXPECT_EQ(got["candidate_k"], (Numbers{1, 1, 1, 1, 2, 2, 2, 2}));
    EXPECT_EQ(got["candidate"], Numbers{4});
}

TEST_P(Choice, AnUnsoundFitNeverWinsAndWithNoneSoundTheFirstSaysWhy) {
    const Batch batch = {{{0.1, 0.3, -0.2, 0.5, -0.4, 0, 9, 9 + 1e-9}},
                         {{3, 3, 3, 3}},
                         {{1, INFINITY, 2}},
                         {{}},
                         {{1, 2}}};
    Plan chooser = plan("k=1..3 restarts=2");
    const Names names = {"k", "candidate", "status", "reason"};
    std::vector<Outputs> got = chooser.bind(batch).collect(names);
    const std::vector<Numbers> expected = {{1, 0, EMFIT_CONVERGED, EMFIT_REASON_NONE},
                                           {0, -1, EMFIT_DEGENERATE, EMFIT_REASON_CONSTANT},
                                           {0, -1, EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE},
                                           {0, -1, EMFIT_BAD_INPUT, EMFIT_REASON_EMPTY},
                                           {1, 0, EMFIT_CONVERGED, EMFIT_REASON_NONE}};
    for (size_t p = 0; p < batch.size(); p++)
        for (size_t i = 0; i < names.size(); i++)
            EXPECT_EQ(got[p][names[i]][0], expected[p][i]) << names[i] << " of problem " << p;
    got = chooser.collect({"candidate_status", "candidate_bic"});
    EXPECT_EQ(got[0]["candidate_status"][1], EMFIT_DEGENERATE);
    EXPECT_LT(got[0]["candidate_bic"][1], got[0]["candidate_bic"][0]);
    EXPECT_EQ(got[4]["candidate_status"][2], EMFIT_BAD_INPUT);
}

Numbers first_part(const Numbers &all, int part, int parts, size_t length) {
    const auto first = all.begin() + static_cast<int64_t>(all.size() / parts * part);
    return {first, first + static_cast<int64_t>(length)};
}

// Chooses for problems that need 1 and 2 components, and predicts from the padded result.
void expect_padded_prediction(const Device &device, const char *model, const Batch &batch,
                              const Names &blocks, const Names &outputs) {
    TRACE(model);
    const auto fit_and_predict = [&](const Batch &problems, const std::string &k) {
        Plan plan = plan_for(device, model, "restarts=1 max_iter=8 chunk=2 k=" + k);
        const std::vector<Outputs> fits = plan.bind(problems).collect(blocks);
        Outputs starts;
        for (const std::string &block : blocks) {
            for (const Outputs &fit : fits)
                starts[block].insert(starts[block].end(), fit.at(block).begin(),
                                     fit.at(block).end());
            emfit_array array = plan.describe(block);
            array.data = starts[block].data();
            plan.input("start_" + block, array);
        }
        return plan.predict(outputs);
    };
    const Outputs got = fit_and_predict({batch[0], batch[1], batch[0]}, "1..3");
    for (int p = 0; p < 3; p++) {
        const int k = 1 + p % 2;
        for (auto [name, expected] : fit_and_predict({batch[p % 2]}, std::to_string(k))) {
            for (int row = batch[0].n(); name == "responsibility" && row > 0; row--)
                expected.insert(expected.begin() + row * k, 3 - k, NAN);
            EXPECT_TRUE(same_bits(first_part(got.at(name), p, 3, expected.size()), expected))
                << name << " of problem " << p;
        }
    }
}

TEST_P(Choice, APredictionTakesEachProblemsOwnK) {
    const Batch clusters = {sample({Full, 1, 1, {1}, {0}, {1}}, 40, 1),
                            sample({Full, 2, 1, {0.5, 0.5}, {0, 12}, {1, 1}}, 40, 1)};
    const Names of_rows = {"status", "bic", "label", "responsibility", "log_density"};
    expect_padded_prediction(GetParam(), "gmm", clusters, {"weight", "mean", "variance"}, of_rows);
    expect_padded_prediction(GetParam(), "hmm", clusters,
                             {"initial", "transition", "mean", "variance"}, of_rows);
    Batch tones = {clusters[0], clusters[0]};
    for (int i = 0; i < 40; i++) {
        tones[0].at(i, 0) += 5 * std::cos(0.7 * i);
        tones[1].at(i, 0) += 5 * std::cos(0.7 * i) + 4 * std::sin(1.9 * i);
    }
    expect_padded_prediction(GetParam(), "signals", tones,
                             {"frequency", "amplitude_re", "amplitude_im", "noise_variance"},
                             {"status", "bic", "fitted"});
}

TEST_P(Choice, AComponentThatIsOnlyPartlyNanIsABadStart) {
    const Numbers weight = {0.5, 0.5, NAN, NAN, 1, NAN}, mean = {0, NAN, NAN, NAN, 0, NAN},
                  variance = {1, NAN, NAN, NAN, 1, NAN};
    Plan predictor = plan("k=2");
    predictor.bind(Batch(3, {{1, 2, 3}}));
    predictor.input("start_weight", emfit_dense_2d(weight.data(), EMFIT_FLOAT64, 3, 2));
    predictor.input("start_mean", emfit_dense_2d(mean.data(), EMFIT_FLOAT64, 3, 2));
    predictor.input("start_variance", emfit_dense_2d(variance.data(), EMFIT_FLOAT64, 3, 2));
    EXPECT_EQ(predictor.predict({"reason"})["reason"],
              (Numbers{EMFIT_REASON_BAD_START, EMFIT_REASON_BAD_START, EMFIT_REASON_NONE}));
}

// The first chunk's candidates end at once, and the second's never do.
TEST_P(Choice, CancellingKeepsTheChunksThatAreDoneAndMakesNoChoiceFromAPart) {
    Plan chooser = plan("k=1..3 chunk=2 algorithm=em tol=0 max_iter=10000000 criterion=icl");
    const Data slow = separated({Full, 2, 1, 40}).data, bad = {{1, INFINITY}};
    Numbers reports;
    const auto report = [](void *user, int64_t done, int64_t problems) {
        EXPECT_EQ(problems, 5);
        static_cast<Numbers *>(user)->push_back(static_cast<double>(done));
        return done >= 2 ? 1 : 0;
    };
    emfit_context_set_progress(chooser.context(), report, &reports);
    Numbers table(5 * 3);
    chooser.bind({bad, bad, bad, slow, slow}).bind_outputs();
    chooser.output("candidate_status", emfit_dense_2d(table.data(), EMFIT_FLOAT64, 5, 3));
    EXPECT_EQ(emfit_fit(chooser.get(), 0), EMFIT_ERROR_CANCELLED);
    EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
    const Fits fits = chooser.results();
    for (int p = 0; p < 5; p++) {
        const int status = p < 2 ? EMFIT_BAD_INPUT : EMFIT_CANCELLED;
        EXPECT_EQ(fits[p].status, status);
        EXPECT_TRUE(has_no_result(fits[p]));
        EXPECT_EQ(first_part(table, p, 5, 3), Numbers(3, status));
    }
    chooser.bind({bad, bad, bad, bad, bad}).set("chunk=5");
    const auto watch = [](void *user, int64_t done, int64_t) {
        static_cast<Numbers *>(user)->push_back(static_cast<double>(done));
        return 0;
    };
    emfit_context_set_progress(chooser.context(), watch, &reports);
    EXPECT_EQ(emfit_fit(chooser.get(), 0), EMFIT_OK);
    EXPECT_EQ(reports.back(), 5);
}

TEST_P(ChoiceOfMany, DroppingRepeatedStartsChangesNoFit) {
    Batch batch;
    for (int seed = 1; seed <= 30; seed++)
        batch.push_back((seed % 2 ? overlapping : separated)({Full, 3, 1, 90}, seed).data);
    const Fits every_start = plan("k=3 algorithm=em accelerate=squarem").fit(batch);
    Fits fits = plan("k=3").fit(batch);
    double passes = 0, all_passes = 0;
    for (size_t p = 0; p < batch.size(); p++) {
        passes += fits[p].passes;
        all_passes += fits[p].passes = every_start[p].passes;
    }
    EXPECT_TRUE(same_bits(fits, every_start));
    EXPECT_LT(passes, 0.85 * all_passes);
}

TEST_P(ChoiceOfMany, ACarefulSearchEndsWhereAFullOneDoes) {
    Batch batch;
    for (int seed = 1; seed <= 24; seed++)
        batch.push_back(
            (seed % 2 ? overlapping : separated)({Full, 1 + seed / 4, 2, 150}, seed).data);
    EXPECT_TRUE(same_bits(plan("k=1..7").fit(batch), plan("k=1..7 search=full").fit(batch)));
}

// No K below 8 gains much on the one before it.
TEST_P(ChoiceOfMany, EvenAQuickSearchLooksPastCandidatesThatLose) {
    const Mixture row = {Full,         8, 1, Numbers(8, 0.125), {0, 8, 16, 24, 32, 40, 48, 56},
                         Numbers(8, 1)};
    Plan chooser = plan("k=1..10 search=quick");
    EXPECT_EQ(chooser.bind({sample(row, 240, 1)}).collect({"k"})[0]["k"], Numbers{8});
}

TEST_P(ChoiceOfMany, EachModelFindsItsTrueOrder) {
    const struct {
        const char *model, *options, *truth;
        int k;
    } cases[] = {
        {"gmm", "samples=200", "weight=1,1,1 mean=0,6,12 variance=1", 3},
        {"poisson", "samples=200", "weight=1,1,1 rate=2,15,50", 3},
        {"hmm", "samples=200", "initial=1,1 transition=9,1,2,8 mean=0,3 variance=1", 2},
        {"hmm", "samples=200 emission=poisson",
         "initial=1,1,1 transition=8,1,1,1,8,1,1,1,8 rate=2,10,25", 3},
        {"signals", "samples=64 snr=0", "frequency=0.1,0.2,-0.3", 3},
        {"signals", "samples=8 features=20 kind=directions", "angle=-5,20", 2},
    };
    for (const auto &[model, options, truth, k] : cases) {
        TRACE(model << " " << options);
        Plan studied = plan_for(GetParam(), model, options);
        Rows replicates;
        studied.set("k=1..4 replicates=30 reach=none").set("truth", truth);
        const Row summary = study(studied, &replicates)[0];
        const Numbers chosen = column(replicates, "chosen_k");
        EXPECT_GE(summary["chosen_k_" + std::to_string(k)], 28);
        for (int listed = 1; listed <= 4; listed++)
            EXPECT_EQ(summary["chosen_k_" + std::to_string(listed)],
                      std::count(chosen.begin(), chosen.end(), listed));
    }
}

TEST_P(ChoiceOfMany, AStudyCountsTheChoicesThatFitsOfItsReplicatesMake) {
    Plan studied = plan("replicates=20 samples=60");
    studied.set("truth", "weight=1,1 mean=0,3.5 variance=1");
    const Batch batch = simulate(studied);
    const Rows points = study(studied.set("sweep", "k=1..2,2,2..3"));
    double twos = 0;
    for (Outputs &fit : plan("k=1..2").bind(batch).collect({"k"}))
        twos += fit["k"][0] == 2;
    EXPECT_TRUE(twos > 0 && twos < 20);
    EXPECT_TRUE(same_bits(column(points, "chosen_k_1"), {20 - twos, NAN, NAN}));
    EXPECT_EQ(points[0]["chosen_k_2"], twos);
    EXPECT_EQ(points[2]["chosen_k_2"] + points[2]["chosen_k_3"], 20);
    EXPECT_TRUE(std::isnan(points[0]["mean_1_sd"]) && points[1]["mean_1_sd"] > 0);
}

TEST_P(ChoiceOfMany, TheMapRuleCountsEachLocationThrice) {
    const Data record = sample({Diag, 1, 2, {1}, {0, 0}, {1, 1}}, 30, 1);
    Plan chooser = plan_for(GetParam(), "signals", "k=1,2");
    Outputs got = chooser.bind({record}).collect({"candidate_loglik", "candidate_criterion"})[0];
    for (int k = 1; k <= 2; k++)
        EXPECT_NEAR(got["candidate_criterion"][k - 1],
                    -2 * got["candidate_loglik"][k - 1] + (7 * k + 1) * std::log(60), 1e-9);
}

TEST_P(ChoiceOfMany, OldFaithfulsChoices) {
    if (!has_data_sets())
        GTEST_SKIP() << "no data in " << path_of("faithful");
    const Data faithful = read_columns("faithful", 0, 2);
    for (const auto &[forms, k, bic] : {std::tuple{"full", 2, 2322.19},
                                        {"tied", 3, 2314.30},
                                        {"full,diag,tied,spherical", 3, 2314.30}}) {
        Plan chooser = plan("k=1..6");
        Outputs got = chooser.set("covariance", forms).bind({faithful}).collect({"k", "bic"})[0];
        EXPECT_EQ(got["k"][0], k);
        EXPECT_NEAR(got["bic"][0], bic, 0.005);
    }
}

// From mclust 6.0.0, with the sign turned:
//   mclustBIC(x, G = 1:3, modelNames = c("VVV", "VVI", "EEE", "VII"),
//             control = emControl(tol = 1e-12))
// and the same call of mclustICL. NaN stands where its one start ends at a lower maximum.
TEST_P(ChoiceOfMany, TheTablesAreMclusts) {
    if (!has_data_sets())
        GTEST_SKIP() << "no data in " << path_of("faithful");
    const struct {
        Data data;
        Numbers bic, icl;
    } tables[] = {{read_columns("faithful", 0, 2),
                   {2607.622500, 3055.834862, 2607.622500, 4024.721479, 2322.191743, 2346.064924,
                    2325.219935, 3458.299179, 2349.441970, 2342.118299, 2314.295678, 3336.532659},
                   {2607.622500, 3055.834862, 2607.622500, 4024.721479, 2322.704680, 2346.160839,
                    2326.709390, 3460.876749, NAN, NAN, 2358.388763, 3360.935211}},
                  {read_columns("iris", 0, 4),
                   {829.978154, 1522.120153, 829.978154, 1804.085438, 574.017832, 857.551494,
                    688.097220, 1012.235180, 580.838907, 744.631661, 632.963333, 853.808990},
                   {829.978154, 1522.120153, 829.978154, 1804.085438, 574.019099, 857.551520,
                    688.098504, 1012.235181, 584.045460, NAN, 637.794470, 860.900735}}};
    for (const auto &[data, bic, icl] : tables) {
        Plan chooser = plan("k=1..3 covariance=full,diag,tied,spherical tol=1e-13");
        Outputs got = chooser.bind({data}).collect({"candidate_bic", "candidate_icl"})[0];
        for (int i = 0; i < 12; i++) {
            TRACE(data.d << " features, candidate " << i);
            EXPECT_LT(got["candidate_bic"][i], bic[i] + 1e-5);
            if (std::isnan(icl[i]))
                continue;
            EXPECT_NEAR(got["candidate_bic"][i], bic[i], 1e-5);
            EXPECT_NEAR(got["candidate_icl"][i], icl[i], 2e-3);
        }
    }
}

} // namespace
