// Poisson mixtures, against the textbook updates.
#include "support/data_sets.h"
#include "support/devices.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace {

DEVICE_SUITE(Poisson, all_devices());

struct Poissons {
    Numbers weight, rate;

    int k() const {
        return static_cast<int>(weight.size());
    }
    std::string text() const {
        return "weight=" + text_of(weight) + " rate=" + text_of(rate);
    }
};

struct Expectation {
    double loglik = 0;
    Numbers counts, sums;
};

Expectation expect(const Data &data, const Poissons &mixture) {
    Expectation found = {0, Numbers(mixture.k()), Numbers(mixture.rate.size())};
    std::vector<long double> terms(mixture.k());
    for (int i = 0; i < data.n(); i++) {
        for (int k = 0; k < mixture.k(); k++) {
            terms[k] = std::log(mixture.weight[k]);
            for (int a = 0; a < data.d; a++) {
                const long double y = data.at(i, a), rate = mixture.rate[k * data.d + a];
                terms[k] += (y > 0 ? y * std::log(rate) : 0) - rate - std::lgamma(y + 1);
            }
        }
        const long double top = *std::max_element(terms.begin(), terms.end());
        long double total = 0;
        for (long double &term : terms)
            total += term = std::exp(term - top);
        found.loglik += data.weight(i) * static_cast<double>(top + std::log(total));
        for (int k = 0; k < mixture.k(); k++) {
            const double share = data.weight(i) * static_cast<double>(terms[k] / total);
            found.counts[k] += share;
            for (int a = 0; a < data.d; a++)
                found.sums[k * data.d + a] += share * data.at(i, a);
        }
    }
    return found;
}

struct Held {
    std::set<int> weights = {}, rates = {};
};

// SAGE takes fresh responsibilities for each component, and again for the weights.
Poissons update(const Data &data, Poissons mixture, bool sage, const Held &held) {
    Expectation found = expect(data, mixture);
    double left = 1, free_count = 0;
    for (int k = 0; k < mixture.k(); k++) {
        for (int at = k * data.d; at < (k + 1) * data.d; at++)
            if (!held.rates.count(at))
                mixture.rate[at] = found.sums[at] / found.counts[k];
        if (sage)
            found = expect(data, mixture);
    }
    for (int k = 0; k < mixture.k(); k++) {
        left -= held.weights.count(k) ? mixture.weight[k] : 0;
        free_count += held.weights.count(k) ? 0 : found.counts[k];
    }
    for (int k = 0; k < mixture.k(); k++)
        if (!held.weights.count(k))
            mixture.weight[k] = left * found.counts[k] / free_count;
    return mixture;
}

// Counts with the mean and variance of a Poisson's, which is all that a fit needs.
Data counts_from(const Poissons &truth, int n, uint64_t seed = 1) {
    Random random(seed);
    Data data = {{}, static_cast<int>(truth.rate.size()) / truth.k()};
    for (int i = 0; i < n * data.d; i++) {
        const double rate = truth.rate[i / data.d % truth.k() * data.d + i % data.d];
        data.values.push_back(std::max(0.0, std::round(rate + std::sqrt(rate) * random.normal())));
    }
    return data;
}

// Overlapping components. Some counts are small enough for a table, and some are not.
Poissons spread_out(int k, int d, double step) {
    Poissons mixture;
    for (int j = 0; j < k; j++) {
        mixture.weight.push_back(2.0 * (j + 1) / (k * (k + 1)));
        for (int a = 0; a < d; a++)
            mixture.rate.push_back(1 + 9 * a * a + step * ((j + a) % k) * (1 + a));
    }
    return mixture;
}

Plan poisson(const std::string &options) {
    return Plan("device=" + Poisson::GetParam().name + " " + options, "poisson");
}

std::vector<Outputs> fit_all(Plan &plan, const Batch &batch) {
    return plan.bind(batch).collect(
        {"status", "reason", "reason_feature", "loglik", "bic", "n", "weight", "rate"});
}

Outputs fit_one(const std::string &options, const Data &data) {
    Plan plan = poisson(options);
    return fit_all(plan, {data})[0];
}

Poissons mixture_of(const Outputs &fit) {
    return {fit.at("weight"), fit.at("rate")};
}

void expect_reference_updates(const Batch &batch, const Poissons &start, int updates,
                              const std::string &fix = "", const Held &held = {}) {
    for (const std::string algorithm : {"em", "sage"}) {
        Plan plan = poisson("tol=0 algorithm=" + algorithm);
        plan.set("max_iter", updates).set("k", start.k()).set("start", start.text());
        const std::vector<Outputs> fits = fit_all(plan.set("fix", fix), batch);
        for (size_t p = 0; p < batch.size(); p++) {
            TRACE(algorithm << " of problem " << p << " from " << start.text());
            Poissons wanted = start;
            for (int i = 0; i < updates; i++)
                wanted = update(batch[p], wanted, algorithm == "sage", held);
            EXPECT_TRUE(close_to(fits[p].at("weight"), wanted.weight, 1e-9));
            EXPECT_TRUE(close_to(fits[p].at("rate"), wanted.rate, 1e-9));
            EXPECT_TRUE(close_to(fits[p].at("loglik"), {expect(batch[p], wanted).loglik}, 1e-9));
        }
    }
}

TEST_P(Poisson, UpdatesFollowTheReference) {
    for (const auto &[k, d] : {std::pair{1, 1}, {2, 1}, {3, 2}, {2, 5}, {5, 3}})
        expect_reference_updates({counts_from(spread_out(k, d, 3), sized(300, 40))},
                                 spread_out(k, d, 2), 3);
}

TEST_P(Poisson, WeightedRaggedBatchesFollowTheReference) {
    Batch batch;
    for (const int n : {9, 129, 33, 260})
        batch.push_back(with_weights(counts_from(spread_out(2, 2, 3), n, n)));
    expect_reference_updates(batch, spread_out(2, 2, 2), 2);
}

TEST_P(Poisson, HeldParametersStayAndTheRestFollowTheReference) {
    expect_reference_updates({counts_from(spread_out(3, 2, 3), 60)}, spread_out(3, 2, 2), 3,
                             "weight_2,rate_1,rate_3_x2", {{1}, {0, 1, 5}});
}

TEST_P(Poisson, ASlicedProblemFollowsTheReference) {
    expect_reference_updates({counts_from(spread_out(2, 1, 3), long_length())}, spread_out(2, 1, 2),
                             1);
}

TEST_P(Poisson, DeathNoticesReachThePublishedMaximum) {
    if (!has_data_sets())
        GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
    Data data = read_columns("death_notices", 0, 1);
    data.weights = read_columns("death_notices", 1, 1).values;
    const Outputs fit = fit_one("", data);
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_NEAR(fit.at("loglik")[0], -1989.94586, 2e-5);
    EXPECT_TRUE(close_to(fit.at("weight"), {0.35989, 0.64011}, 1e-3));
    EXPECT_TRUE(close_to(fit.at("rate"), {1.25610, 2.66340}, 1e-3));
}

TEST_P(Poisson, ExcessZerosTakeARateToZero) {
    const Data data = {{0, 2, 3, 4, 5, 6, 7}, 1, {60, 5, 9, 10, 8, 5, 3}};
    const Outputs fit = fit_one("", data);
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_GE(fit.at("rate")[0], 0);
    EXPECT_LT(fit.at("rate")[0], 1e-6);
    // The other component is then the truncated Poisson of the 40 counts above 0.
    const double rate = fit.at("rate")[1], seen = 1 - std::exp(-rate);
    EXPECT_NEAR(rate / seen, 168.0 / 40, 1e-4);
    EXPECT_NEAR(fit.at("weight")[1] * seen, 0.4, 1e-5);
    EXPECT_TRUE(close_to(fit.at("loglik"), {expect(data, mixture_of(fit)).loglik}, 1e-9));
    expect_reference_updates({data}, {{0.5, 0.5}, {0, 3}}, 3, "rate_1", {{}, {0}});
}

TEST_P(Poisson, NothingButZerosIsCertain) {
    const Outputs fit = fit_one("k=1", {Numbers(20, 0)});
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_EQ(fit.at("rate")[0], 0);
    EXPECT_NEAR(fit.at("loglik")[0], 0, 1e-12);
}

TEST_P(Poisson, CountsThatTheStartCannotProduceHaveNoLikelihood) {
    const Outputs fit = fit_one("k=1 start=rate=0 fix=rate", {{0, 1, 2}});
    EXPECT_EQ(fit.at("status")[0], EMFIT_BAD_INPUT);
    EXPECT_EQ(fit.at("reason")[0], EMFIT_REASON_BAD_START);
    EXPECT_EQ(fit_one("start=rate=-1,2", {{0, 1, 2}}).at("reason")[0], EMFIT_REASON_BAD_START);
}

TEST_P(Poisson, AHugeRateHidesNoSmallOnes) {
    const Poissons truth = {{0.4, 0.4, 0.2}, {3, 15, 1e6}};
    Random random(5);
    Data data;
    for (int i = 0; i < 100; i++) {
        const double rate = truth.rate[i % 5 / 2];
        data.values.push_back(std::abs(std::round(rate + std::sqrt(rate) * random.normal())));
    }
    const Outputs fit = fit_one("k=3", data);
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_GT(fit.at("loglik")[0], expect(data, truth).loglik);
}

TEST_P(Poisson, CountsNearABillionKeepTheirDigits) {
    for (const Numbers &rates : {Numbers{1e9, 1e9 + 1e5}, {3, 1e9}, {1e9, 5, 1e9 + 1e5, 9}}) {
        TRACE(text_of(rates));
        const Data data = counts_from({{0.5, 0.5}, rates}, sized(400, 60));
        const Outputs fit = fit_one("", data);
        const Poissons found = mixture_of(fit), next = update(data, found, false, {});
        EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
        EXPECT_NEAR(fit.at("loglik")[0], expect(data, found).loglik, 1e-6 * data.n());
        for (size_t i = 0; i < rates.size(); i++) {
            EXPECT_NEAR(found.rate[i], rates[i], std::sqrt(rates[i]));
            EXPECT_NEAR(found.rate[i], next.rate[i], 1e-4 * std::sqrt(rates[i]));
        }
    }
}

TEST_P(Poisson, AValueThatIsNoCountSpoilsOnlyItsOwnProblem) {
    const Data good = counts_from(spread_out(2, 2, 6), 40);
    Batch batch(5, good);
    batch[1].at(39, 0) = -1;
    batch[2].at(0, 1) = 2.5;
    batch[3].at(7, 1) = -1e6;
    Plan plan = poisson("max_iter=4 restarts=2");
    const std::vector<Outputs> fits = fit_all(plan, batch);
    for (const int p : {1, 2, 3}) {
        EXPECT_EQ(fits[p].at("status")[0], EMFIT_BAD_INPUT);
        EXPECT_EQ(fits[p].at("reason")[0], EMFIT_REASON_NOT_A_COUNT);
        EXPECT_EQ(fits[p].at("reason_feature")[0], p == 1 ? 0 : 1);
        EXPECT_TRUE(std::isnan(fits[p].at("loglik")[0]) && std::isnan(fits[p].at("rate")[0]));
    }
    EXPECT_TRUE(contains(emfit_plan_reason(plan.get(), EMFIT_REASON_NOT_A_COUNT, 1), "x2"));
    const Outputs alone = fit_all(plan, {good})[0];
    EXPECT_EQ(fits[0], alone);
    EXPECT_EQ(fits[4], alone);

    batch[2].weights = Numbers(good.n(), 1);
    batch[2].weights[0] = 0;
    EXPECT_LE(fit_all(plan, {batch[2]})[0].at("status")[0], EMFIT_MAX_ITER);
}

TEST_P(Poisson, BicCountsTheFreeParameters) {
    const Data data = with_weights(counts_from(spread_out(3, 2, 3), 30));
    for (const auto &[fix, free] : {std::pair{"", 8}, {"weight", 6}, {"rate_2,weight_1", 5}}) {
        Plan plan = poisson("max_iter=1");
        plan.set("start", spread_out(3, 2, 2).text()).set("fix", fix);
        const Outputs fit = fit_all(plan, {data})[0];
        EXPECT_NEAR(fit.at("bic")[0], -2 * fit.at("loglik")[0] + free * std::log(fit.at("n")[0]),
                    1e-9);
    }
}

} // namespace
