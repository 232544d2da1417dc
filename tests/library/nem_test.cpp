// Noisy EM.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

DEVICE_SUITE(Nem, all_devices());
DEVICE_SUITE(NemPoster, cpu_devices());

constexpr std::array all_kinds = {"truncated", "screened", "blind", "multiplicative"};

// Noise reaches only the points outside the means, so these lie close together.
Problem wide_problem(Covariance covariance, int d, int n) {
    Problem problem = overlapping({covariance, 2, d, n}, 3);
    for (double &element : problem.start.spread)
        element *= 3;
    return problem;
}

struct Moments {
    double count = 0, sum = 0, squares = 0;

    void add(double value) {
        count++;
        sum += value;
        squares += value * value;
    }
    double mean() const {
        return sum / count;
    }
    double variance() const {
        return squares / count - mean() * mean();
    }
};

// Whether two sets of draws have, element by element, the same mean and the same variance.
void expect_same_distribution(const std::vector<Numbers> &actual,
                              const std::vector<Numbers> &expected) {
    for (size_t e = 0; e < expected[0].size(); e++) {
        Moments ours, theirs;
        for (const Numbers &draw : actual)
            ours.add(draw[e]);
        for (const Numbers &draw : expected)
            theirs.add(draw[e]);
        const double resolution = 4.5 * std::sqrt(1 / ours.count + 1 / theirs.count);
        EXPECT_NEAR(ours.mean(), theirs.mean(), resolution * std::sqrt(theirs.variance()))
            << "element " << e;
        EXPECT_NEAR(std::log(ours.variance() / theirs.variance()), 0, 2 * resolution)
            << "element " << e;
    }
}

TEST_P(Nem, TwoStepsAreDistributedAsTheReferences) {
    for (const std::string kind : all_kinds)
        for (const Covariance covariance : all_covariances) {
            TRACE(kind << " " << name_of(covariance));
            const auto [data, start] = wide_problem(covariance, 2, 40);
            const double scale = kind == "multiplicative" ? 0.4 : 1.5;
            Plan fitter = fixed("nem", 2);
            fitter.set("cooling=1 noise_kind=" + kind).set("noise", scale).start(start);
            std::vector<Numbers> actual, expected;
            for (const Fit &fit : fitter.fit(Batch(sized(400, 16), data)))
                actual.push_back(fit.mixture.spread);
            Random random(7);
            while (expected.size() < 400) {
                const Mixture first = reference::nem_step(data, start, kind, scale, random);
                expected.push_back(
                    reference::nem_step(data, first, kind, scale / 2, random).spread);
            }
            expect_same_distribution(actual, expected);
        }
}

TEST_P(Nem, ALongProblemsStepIsDistributedAsTheReferences) {
    const auto [data, start] = overlapping({Diag, 2, 1, long_length()});
    std::vector<Numbers> actual, expected;
    for (const Fit &fit : fixed("nem", 1).set("noise=1").start(start).fit(Batch(8, data)))
        actual.push_back(fit.mixture.spread);
    Random random(7);
    while (expected.size() < 30)
        expected.push_back(reference::nem_step(data, start, "truncated", 1, random).spread);
    expect_same_distribution(actual, expected);
}

TEST_P(Nem, WeightsAndMeansComeFromTheCleanData) {
    for (const std::string kind : all_kinds)
        for (const Covariance covariance : all_covariances) {
            TRACE(kind << " " << name_of(covariance));
            const auto [data, start] = wide_problem(covariance, 3, 70);
            Fit fit = fixed("nem", 1).set("noise_kind", kind).start(start).fit(data);
            EXPECT_TRUE(self_consistent(fit, data));
            const Mixture clean = reference::em_step(data, start);
            EXPECT_FALSE(close_to(fit.mixture, clean, 1e-4));
            fit.mixture.spread = clean.spread;
            EXPECT_TRUE(close_to(fit.mixture, clean, 1e-9));
        }
}

TEST_P(Nem, ConditionedNoiseOnlyShrinksDiagonalVariances) {
    for (const char *kind : {"truncated", "screened", "multiplicative"})
        for (const double scale : {0.1, 2.0, 1e3}) {
            TRACE(kind << " at " << scale);
            const auto [data, start] = wide_problem(Diag, 3, 20);
            const Mixture clean = reference::em_step(data, start);
            Plan fitter = fixed("nem", 1);
            fitter.set("noise_kind", kind).set("noise", scale).start(start);
            for (const Fit &fit : fitter.fit(Batch(sized(100, 4), data)))
                for (size_t e = 0; e < clean.spread.size(); e++)
                    ASSERT_LE(fit.mixture.spread[e], clean.spread[e] * (1 + 1e-12));
        }
}

TEST_P(Nem, PointsBetweenTheMeansGetNoNoise) {
    const Data data = {{-0.9, -0.7, -0.2, 0.1, 0.4, 0.8, 0.95}};
    const Mixture start = {Full, 2, 1, {0.5, 0.5}, {-1, 1}, {1, 1}};
    for (const char *kind : {"truncated", "screened", "multiplicative"}) {
        Plan fitter = fixed("nem", 2);
        const Fit fit =
            fitter.set("fix=mean noise=5").set("noise_kind", kind).start(start).fit(data);
        EXPECT_TRUE(
            fits_as(fit, data, reference::iterate("em", 2, data, start, {{}, {0, 1}}), 1e-9))
            << kind;
    }
}

TEST_P(Nem, WithoutNoiseItIsEm) {
    const auto [data, start] = wide_problem(Full, 2, 60);
    for (const char *options : {"noise=0", "noise_steps=0"})
        EXPECT_TRUE(fits_as(fixed("nem", 4).set(options).start(start).fit(data), data,
                            reference::iterate("em", 4, data, start), 1e-9))
            << options;
}

TEST_P(Nem, NoiseEndsAfterItsSteps) {
    const auto [data, start] = wide_problem(Diag, 1, 60);
    for (const auto &[options, noisy_steps] :
         {std::pair{"", 3}, {"noise_steps=1", 1}, {"noise_steps=all", 6}}) {
        const Fit fit = fixed("nem", 6).set(options).start(start).trace(7).fit(data);
        for (int step = 1; step <= 6; step++) {
            const Mixture clean = reference::em_step(data, fit.trace[step - 1]);
            EXPECT_EQ(!close_to(fit.trace[step], clean, 1e-9), step <= noisy_steps)
                << options << " step " << step;
        }
    }
}

TEST_P(Nem, TheDefaultNoiseIsHalfAStandardDeviation) {
    const auto [data, start] = wide_problem(Full, 1, 200);
    const double deviation =
        std::sqrt(reference::em_step(data, {Full, 1, 1, {1}, {0}, {1}}).spread[0]);
    for (const std::string kind : all_kinds) {
        Plan fitter = fixed("nem", 2);
        const Fit by_default = fitter.set("noise_kind", kind).start(start).fit(data);
        fitter.set("noise", kind == "multiplicative" ? 0.5 : deviation / 2);
        EXPECT_TRUE(close_to(by_default, fitter.fit(data), 1e-9)) << kind;
    }
}

TEST_P(Nem, DefaultsEndAtTheTrueMaximum) {
    for (const std::string kind : all_kinds)
        for (const Covariance covariance : all_covariances) {
            TRACE(kind << " " << name_of(covariance));
            const auto [data, start] = separated({covariance, 2, 2, 80});
            const Fit fit = plan("algorithm=nem noise_kind=" + kind).start(start).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_GT(fit.iterations, 3);
            EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 50, data, start), 1e-4));
        }
}

TEST_P(Nem, NoiseFollowsTheSeedAndTheProblemsIndexInTheJob) {
    const auto [data, start] = wide_problem(Full, 1, 50);
    Plan fitter = fixed("nem", 2);
    const Fits first_three = fitter.start(start).fit(Batch(3, data));
    EXPECT_FALSE(same_bits(first_three[0], first_three[1]));
    EXPECT_TRUE(same_bits(fitter.first_problem(2).fit(data), first_three[2]));
    EXPECT_FALSE(same_bits(fitter.first_problem(int64_t{1} << 32).fit(data), first_three[0]));
    EXPECT_FALSE(same_bits(fitter.first_problem(0).set("seed=2").fit(data), first_three[0]));
}

// Osoba, Mitaim and Kosko's experiment: only the two standard deviations are free, and start wide.
TEST_P(NemPoster, MeanIterationsMatchTheKnownCurve) {
    constexpr int replicates = 2000;
    const Mixture truth = {Full, 2, 1, {0.5, 0.5}, {-2, 2}, {4, 4}};
    Batch batch;
    for (int seed = 0; seed < replicates; seed++)
        batch.push_back(sample(truth, 200, seed));
    const std::pair<std::string, double> curve[] = {
        {"algorithm=em", 9.15},
        {"algorithm=nem noise_steps=all noise=0.65", 8.02},
        {"algorithm=nem noise_steps=all noise=2", 6.23},
        {"algorithm=nem noise_steps=all noise=4", 10.12},
        {"algorithm=nem noise_steps=all noise=1 noise_kind=blind", 9.45},
        {"algorithm=nem noise_steps=3 noise=2", 5.90},
        {"algorithm=em accelerate=squarem", 6.10}};
    for (const auto &[options, expected] : curve) {
        Plan fitter = plan("stop=step tol=1e-2 fix=weight,mean " + options);
        Moments iterations;
        for (const Fit &fit :
             fitter.set("start", "weight=.5,.5 mean=-2,2 variance=20.25,25").fit(batch))
            iterations.add(fit.iterations);
        // The known means have a Monte Carlo error of their own, as large as ours.
        EXPECT_NEAR(iterations.mean(), expected,
                    3.5 * std::sqrt(2 * iterations.variance() / replicates))
            << options;
    }
}

// With one point and held means, the variance after a step gives away that point's noise.
TEST_P(Nem, MissesAreTheDrawsThatFailTheCondition) {
    const double point = 1.5;
    const Batch batch(sized(200, 24), {{point}});
    const auto first_step = [&](const std::string &kind) {
        Plan fitter = fixed("nem", 1);
        fitter.set("noise=1 fix=weight,mean noise_kind=" + kind).bind(batch);
        return fitter.start({Full, 1, 1, {1}, {0}, {1}})
            .collect({"noise_misses", "trace_variance"});
    };
    const auto blind = first_step("blind"), screened = first_step("screened"),
               truncated = first_step("truncated");
    for (size_t p = 0; p < batch.size(); p++) {
        const bool further_from_the_mean = blind[p].at("trace_variance")[1] > point * point;
        EXPECT_EQ(blind[p].at("noise_misses")[0], further_from_the_mean);
        EXPECT_EQ(screened[p].at("noise_misses")[0], further_from_the_mean);
        EXPECT_EQ(truncated[p].at("noise_misses")[0], 0);
    }
}

// No noise on a point between the means meets the condition.
TEST_P(Nem, MissesCountRowsOfEverySliceAndNeedNoise) {
    Data data = {Numbers(long_length(), 0.5), 1, Numbers(long_length(), 2)};
    data.values[1] = -0.5;
    data.weights[0] = 0;
    Plan fitter = fixed("nem", 1);
    fitter.set("noise_kind=blind fix=weight,mean").start({Full, 2, 1, {0.5, 0.5}, {-1, 1}, {1, 1}});
    EXPECT_EQ(fitter.bind({data}).collect({"noise_misses"})[0].at("noise_misses")[0], data.n() - 1);
    fitter.set("noise=0").bind({{{0, 1, 2}}});
    EXPECT_TRUE(std::isnan(fitter.collect({"noise_misses"})[0].at("noise_misses")[0]));
}

} // namespace
