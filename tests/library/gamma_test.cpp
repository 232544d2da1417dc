// The gamma model's updates and maxima, against quadrature and a direct search.
#include "support/gamma_plan.h"

#include <fstream>
#include <numeric>

using gamma_reference::Rows;

namespace {

using gamma_reference::Held;

using Gamma = GammaTest;
INSTANTIATE_TEST_SUITE_P(, Gamma, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

const std::map<Held, std::string> holds = {
    {Held::Neither, ""}, {Held::Shape, "fix=shape"}, {Held::Scale, "fix=scale"}};

TEST_P(Gamma, UpdatesFollowTheReference) {
    const Law start = {1.3, 5};
    for (int kind = 0; kind < Kinds; kind++) {
        const Rows rows = censored_sample({2.5, 3}, Censoring(kind), kind == Mixed ? 300 : 45);
        for (const auto &[held, option] : holds) {
            TRACE("censoring " << kind << " " << option);
            const GammaFit two = fit_from(start, rows, "algorithm=em max_iter=2 tol=0 " + option);
            const Law expected = em_update(em_update(start, rows, held), rows, held);
            EXPECT_TRUE(close_to(two.law, expected, 1e-10));
            EXPECT_NEAR(two.loglik, loglik(expected, rows), 1e-8);
        }
    }
}

TEST_P(Gamma, EachCensoringEndsAtTheMaximum) {
    for (int kind = 0; kind < Kinds; kind++) {
        const Law truth = {kind % 2 ? 0.65 : 6, 4};
        const Rows rows = censored_sample(truth, Censoring(kind), 40);
        EXPECT_TRUE(at_maximum(fit(rows), rows, truth)) << "censoring " << kind;
    }
}

TEST_P(Gamma, AHeldParameterStaysAndIsNotCounted) {
    const Law start = {1.7, 0.9};
    const Rows rows = censored_sample({2, 1}, Mixed, 40);
    for (const Held held : {Held::Shape, Held::Scale}) {
        const GammaFit result = fit_from(start, rows, holds.at(held) + " restarts=3");
        EXPECT_TRUE(at_maximum(result, rows, start, held));
        EXPECT_TRUE(held == Held::Shape ? result.law.shape == start.shape
                                        : result.law.scale == start.scale);
        EXPECT_NEAR(result.bic, -2 * result.loglik + std::log(40), 1e-9);
    }
}

TEST_P(Gamma, RemissionTimesGiveThePublishedFit) {
    std::ifstream file(EMFIT_SHARED_DATA "/remission.csv");
    std::string header;
    if (!std::getline(file, header))
        GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
    Columns columns;
    char comma;
    for (double weeks, relapsed; file >> weeks >> comma >> relapsed;) {
        columns["values"].push_back(weeks);
        columns["event"].push_back(relapsed);
    }
    const GammaFit result = fit(columns);
    EXPECT_TRUE(converged(result));
    EXPECT_NEAR(result.loglik, -41.43942, 1e-5);
    EXPECT_TRUE(close_to(result.law, {1.67701, 18.5414}, 2e-5));
}

TEST_P(Gamma, ExtremeShapesAndHeavyCensoringEndAtTheMaximumQuickly) {
    const std::vector<std::pair<double, double>> cases = {
        {0.01, 0.2}, {1800, 0}, {1800, 0.3}, {1e5, 0.3}, {0.65, 0.9}, {3, 0.9}, {1800, 0.9}};
    for (const auto &[shape, share] : cases) {
        TRACE("shape " << shape << ", censored " << share);
        const Law truth = {shape, 0.02};
        const Rows rows = share > 0 ? sample_with_limit(truth, share, 200)
                                    : censored_sample(truth, Uncensored, 200);
        const GammaFit result = fit(rows);
        EXPECT_TRUE(at_maximum(result, rows, truth));
        EXPECT_LT(result.iterations, share < 0.5 ? 70 : 300);
    }
}

TEST_P(Gamma, ValuesFromATenthToAHundredThousand) {
    Rows rows;
    for (int i = 0; i <= 30; i++) {
        const double y = 0.1 * std::pow(1e6, i / 30.0);
        rows.push_back({y, i % 3 ? y : INFINITY});
    }
    EXPECT_TRUE(at_maximum(fit(rows), rows, {0.2, 1e5}));
}

TEST_P(Gamma, FarStartsArrive) {
    const Rows rows = censored_sample({0.65, 4}, Mixed, 40);
    const GammaFit best = fit(rows), held = fit_from({0.65, 4}, rows, "fix=shape");
    for (const double scale : {1e-30, 1e-4, 1e12}) {
        TRACE("scale " << scale);
        for (const double shape : {0.01, 1e4})
            EXPECT_TRUE(close_to(fit_from({shape, scale}, rows).law, best.law, 1e-3)) << shape;
        EXPECT_TRUE(close_to(fit_from({0.65, scale}, rows, "fix=shape").law, held.law, 1e-3));
    }
}

TEST_P(Gamma, ALongProblemFollowsTheReference) {
    Rows rows = sample_with_limit({2, 3}, 0.3, long_length());
    const Rows others = censored_sample({2, 3}, Mixed, 100);
    rows.insert(rows.begin() + 5000, others.begin(), others.end());
    const GammaFit one = fit_from({1, 1}, rows, "algorithm=em max_iter=1");
    EXPECT_TRUE(close_to(one.law, em_update({1, 1}, rows), 1e-10));
    EXPECT_NEAR(one.loglik, loglik(one.law, rows), 1e-10 * one.n);
}

TEST_P(Gamma, NoisyEmEndsAtTheMaximum) {
    for (const double shape : {0.1, 0.65, 50.0}) {
        const Rows rows = sample_with_limit({shape, 4}, 0.2, 100);
        EXPECT_TRUE(at_maximum(fit(rows, "algorithm=nem"), rows, {shape, 4})) << shape;
    }
    // Noise this large clips both values in a quarter of the problems.
    const Rows pair = {{1, 1}, {2, 2}};
    const Law best = fit(pair).law;
    for (const GammaFit &result :
         fit_each(gamma_plan("algorithm=nem noise=1000"), std::vector(16, columns_of(pair))))
        EXPECT_TRUE(close_to(result.law, best, 1e-9));
}

// With shape 1 the scale is the noisy mean, and noise misses just when it is positive.
TEST_P(Gamma, NoiseHasTheGivenSizeAndFallsOnExactValuesOnly) {
    Rows rows(16, {100, 100});
    rows.insert(rows.end(), 16, {50, INFINITY});
    const int problems = sized(1000, 100);
    Plan noisy = gamma_plan("algorithm=nem noise=2 max_iter=1 fix=shape");
    noisy.set("start", "shape=1 scale=10");
    double mean = 0, square = 0, misses = 0;
    for (const auto &result : fit_each(std::move(noisy), std::vector(problems, columns_of(rows)))) {
        const double z = (result.law.scale - 80) * 32 / (2 * std::sqrt(16));
        mean += z / problems;
        square += z * z / problems;
        misses += result.noise_misses / 16 / problems;
        EXPECT_NEAR(result.loglik, loglik(result.law, rows), 1e-9);
    }
    const double error = 4 / std::sqrt(problems);
    EXPECT_NEAR(mean, 0, error);
    EXPECT_NEAR(square, 1, error * std::sqrt(2));
    EXPECT_NEAR(misses, 0.5, error / 8);
}

TEST_P(Gamma, AgreesWithTheDefaultCpu) {
    const Columns columns = columns_of(censored_sample({0.65, 4}, Mixed, 300));
    for (const std::string algorithm : {"em", "auto", "nem"}) {
        const std::string options = "max_iter=3 algorithm=" + algorithm;
        const GammaFit here = fit(columns, options), cpu = fit(columns, options + " device=cpu");
        EXPECT_TRUE(close_to(here.law, cpu.law, 1e-10)) << algorithm;
        EXPECT_TRUE(same_bits(Numbers{here.noise_misses}, Numbers{cpu.noise_misses}));
    }
}

TEST_P(Gamma, SimulatedValuesHaveTheLawsMoments) {
    const int n = sized(40000, 3000);
    for (const auto &[shape, limit] :
         {std::pair{0.002, 1e9}, {0.65, 4.72}, {1.0, 1e9}, {1800.0, 1e9}}) {
        TRACE("shape " << shape);
        const Law law = {shape, 4};
        Plan drawing = gamma_plan("replicates=1");
        drawing.set("truth", "scale=4 shape=" + text_of(shape)).set("limit", limit);
        Numbers values(n);
        drawing.set("samples", n)
            .output("simulated", emfit_dense_1d(values.data(), EMFIT_FLOAT64, n));
        ASSERT_EQ(emfit_simulate(drawing.get(), 0), EMFIT_OK) << drawing.message();
        EXPECT_GT(*std::min_element(values.begin(), values.end()), 0);
        EXPECT_LE(*std::max_element(values.begin(), values.end()), limit);

        const auto below = moments(law, 0, limit);
        const double share = std::exp(below.log_mass), deviation = 4 * std::sqrt(shape);
        EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / n,
                    share * below.mean + (limit < 1e9 ? (1 - share) * limit : 0),
                    4 * deviation / std::sqrt(n));
        for (const double cut : {0.01, 1.0, 4 * shape, 4 * shape + deviation / 2}) {
            const auto under = [&](double y) { return y < cut; };
            EXPECT_NEAR(1.0 * int(std::count_if(values.begin(), values.end(), under)) / n,
                        std::exp(moments(law, 0, cut).log_mass), 2 / std::sqrt(n));
        }
    }
}

} // namespace
