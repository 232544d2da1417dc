// Hidden Markov models: updates, whole fits, noise and simulation.
#include "support/hmm.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr std::array all_emissions = {GaussianEmission, PoissonEmission, MixtureEmission};

FIXTURE_SUITE(HmmTest, HmmUpdates, all_devices());

TEST_P(HmmUpdates, EachEmissionAndCovariance) {
    for (const Emission emission : all_emissions)
        for (const Covariance covariance : all_covariances)
            for (const int d : {1, 2, 5}) {
                const Shape shape = {covariance, 3, d, sized(301, 101)};
                EXPECT_TRUE(follows_baum_welch(hmm_problem(emission, shape), sized(4, 1)))
                    << "emission " << emission << ", " << shape;
            }
}

TEST_P(HmmUpdates, OneToEightStatesAndTheMost) {
    for (const int k : {1, 2, 3, 4, 5, 6, 7, 8, sized(64, 17)})
        EXPECT_TRUE(follows_baum_welch(hmm_problem(GaussianEmission, {Tied, k, 1, 200}), 2)) << k;
}

// The CPU's runs are then long enough to forget their first state, at once or hardly ever.
TEST_P(HmmUpdates, ManyStatesOverLongRuns) {
    for (const Emission emission : all_emissions)
        for (const auto generate : {overlapping, separated}) {
            HmmProblem problem = hmm_problem(emission, {Diag, 6, 2, sized(9000, 90)}, 1, generate);
            if (emission == PoissonEmission)
                problem.rows.labels = labels_for(sized(9000, 90), {70, 1, 2500});
            EXPECT_TRUE(follows_baum_welch(problem, 2)) << emission;
        }
}

TEST_P(HmmUpdates, LengthsFromOneToPastATile) {
    const HmmProblem whole = hmm_problem(PoissonEmission, {Full, 2, 1, 520});
    for (const int n : {1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 127, 128, 129, 256, 257, 513}) {
        HmmProblem problem = whole;
        problem.rows.data.values.resize(n);
        EXPECT_TRUE(follows_baum_welch(problem, 2, "fix=rate", {{}, false, true})) << "n=" << n;
    }
}

TEST_P(HmmUpdates, SeveralSequencesOfUnequalLength) {
    for (const Emission emission : all_emissions)
        for (const auto &lengths : {std::vector{1}, {2, 1}, {5, 50, 1, 1, 130}, {40}, {319, 1}}) {
            HmmProblem problem = hmm_problem(emission, {Diag, 3, 2, 320});
            problem.rows.labels = labels_for(320, lengths);
            EXPECT_TRUE(follows_baum_welch(problem, sized(3, 1))) << lengths[0];
        }
}

TEST_P(HmmUpdates, SlicedProblems) {
    for (const Emission emission : all_emissions) {
        HmmProblem problem = hmm_problem(emission, {Full, 2, 1 + emission, long_length()});
        if (emission != GaussianEmission)
            problem.rows.labels = labels_for(long_length(), {2048, 1, 4999, 30});
        EXPECT_TRUE(follows_baum_welch(problem, 1)) << emission;
    }
}

TEST_P(HmmUpdates, HeldParametersAndRegularize) {
    const HmmProblem problem = hmm_problem(MixtureEmission, {Diag, 3, 2, 150});
    EXPECT_TRUE(follows_baum_welch(problem, 3, "fix=initial,transition_1,transition_3_2",
                                   {{0, 1, 2, 7}, true}));
    EXPECT_TRUE(follows_baum_welch(problem, 3, "fix=weight,mean,variance", {{}, false, true}));
    EXPECT_TRUE(follows_baum_welch(problem, 3, "regularize=0.2", {{}, false, false, 0.2}));
}

FIXTURE_SUITE(HmmTest, HmmFits, all_devices());

TEST_P(HmmFits, DefaultStartsFindTheMaximumAndSortTheStates) {
    const int k = sized(3, 2);
    const auto [rows, start] = hmm_problem(GaussianEmission, {Full, k, 2, 120}, 1, separated);
    const HmmFit found = fit("", rows, shape_of(start));
    EXPECT_TRUE(converged(found));
    EXPECT_TRUE(self_consistent(found, rows));
    EXPECT_NEAR(found.loglik, reference::loglik(rows, reference::baum_welch(50, rows, start)),
                1e-6);
    for (int j = 1; j < k; j++)
        EXPECT_LT(found.hmm.components.mean[2 * j - 2], found.hmm.components.mean[2 * j]);
}

TEST_P(HmmFits, DefaultStartsPutEachComponentInItsState) {
    for (const std::string means : {"0,6,12,18", "0,12,6,18", "0,18,6,12"}) {
        const std::string truth =
            "initial=.5,.5 transition=.95,.05,.2,.8 weight=.5,.5 variance=1 mean=" + means;
        const int problems = sized(8, 1), samples = sized(400, 200);
        Plan plan(
            on_device(!GetParam().simulated ? "emission=gmm" : "emission=gmm restarts=2 tol=1e-6"),
            "hmm");
        plan.set("truth", truth).set("replicates", problems).set("samples", samples);
        Numbers values(static_cast<size_t>(problems) * samples);
        const emfit_array array =
            emfit_dense_3d(values.data(), EMFIT_FLOAT64, problems, samples, 1);
        plan.output("simulated", array).require(emfit_simulate(plan.get(), 0));
        std::vector<Outputs> found = plan.input("values", array).collect({"loglik"});
        std::vector<Outputs> best = plan.set("start", truth).set("restarts", 1).collect({"loglik"});
        for (int p = 0; p < problems; p++)
            EXPECT_GT(found[p]["loglik"][0], best[p]["loglik"][0] - 0.01) << means << ", " << p;
    }
}

TEST_P(HmmFits, SortingKeepsEachMixtureWithItsState) {
    for (int seed = 1; seed <= sized(6, 1); seed++) {
        const auto [rows, start] = hmm_problem(MixtureEmission, {Tied, 3, 2, 150}, seed, separated);
        const HmmFit found = fit("max_iter=4 restarts=3", rows, shape_of(start));
        EXPECT_TRUE(self_consistent(found, rows));
        const Mixture &components = found.hmm.components;
        Numbers means(3);
        for (int c = 0; c < 6; c++)
            means[c / 2] += components.weight[c] * components.mean[2 * c];
        EXPECT_TRUE(std::is_sorted(means.begin(), means.end()));
    }
}

TEST_P(HmmFits, BlocksLeftOutOfAStartAreFilledIn) {
    auto [rows, start] = hmm_problem(GaussianEmission, {Full, 2, 1, 60});
    Hmm given = shape_of(start);
    given.initial = start.initial;
    given.components.mean = start.components.mean;
    const HmmFit found = fit("max_iter=0", rows, given);
    start.transition = {5.0 / 6, 1.0 / 6, 1.0 / 6, 5.0 / 6};
    start.components.spread = found.hmm.components.spread;
    EXPECT_TRUE(close_to(found.hmm, start, 1e-14));
    EXPECT_TRUE(self_consistent(found, rows));
}

TEST_P(HmmFits, HeldEntriesSurviveLeapsAndRestarts) {
    auto [rows, start] = hmm_problem(GaussianEmission, {Full, 3, 1, 100});
    start.transition = {0.7, 0.3, 0, 0.25, 0.5, 0.25, 0.1, 0.2, 0.7};
    const HmmFit found =
        fit("restarts=3 max_iter=12 fix=transition_1_3,transition_2_1", rows, start);
    EXPECT_EQ(found.hmm.transition[2], 0);
    EXPECT_EQ(found.hmm.transition[3], 0.25);
    EXPECT_TRUE(self_consistent(found, rows));
}

TEST_P(HmmFits, BicCountsTheFreeParameters) {
    const auto count = [](Emission emission, const std::string &options) {
        const auto [rows, start] = hmm_problem(emission, {Full, 3, 2, 50});
        const HmmFit found = fit("max_iter=0 " + options, rows, start);
        return (found.bic + 2 * found.loglik) / std::log(50);
    };
    EXPECT_NEAR(count(GaussianEmission, ""), 2 + 6 + 6 + 9, 1e-9);
    EXPECT_NEAR(count(PoissonEmission, ""), 2 + 6 + 6, 1e-9);
    EXPECT_NEAR(count(MixtureEmission, ""), 2 + 6 + 3 + 12 + 18, 1e-9);
    EXPECT_NEAR(count(PoissonEmission, "fix=initial,transition_1_2,rate_3"), 5 + 4, 1e-9);
}

TEST_P(HmmFits, NoiseChangesOnlyTheSpreads) {
    for (const Emission emission : {GaussianEmission, MixtureEmission}) {
        const auto [rows, start] = hmm_problem(emission, {Diag, 2, 2, 300});
        const HmmFit noisy = fit("algorithm=nem max_iter=1", rows, start);
        Hmm clean = reference::baum_welch(1, rows, start);
        for (size_t e = 0; e < clean.components.spread.size(); e++)
            EXPECT_LT(noisy.hmm.components.spread[e], clean.components.spread[e] * (1 - 1e-6));
        clean.components.spread = noisy.hmm.components.spread;
        EXPECT_TRUE(close_to(noisy.hmm, clean, 1e-9));
        EXPECT_TRUE(self_consistent(noisy, rows));
    }
}

TEST_P(HmmFits, NemEndsAtTheTrueMaximum) {
    const auto [rows, start] = hmm_problem(GaussianEmission, {Full, 2, 2, 200});
    const HmmFit found = fit("algorithm=nem", rows, start);
    EXPECT_TRUE(converged(found));
    EXPECT_NEAR(found.loglik, reference::loglik(rows, reference::baum_welch(300, rows, start)),
                1e-5);
}

TEST_P(HmmFits, AgreeWithTheCpuFromDefaultStartsAndWithNoise) {
    for (const Emission emission : all_emissions) {
        auto [rows, start] = hmm_problem(emission, {Full, 2, 2, 270});
        rows.labels = labels_for(270, {100, 7});
        const std::string options = std::string("restarts=3 max_iter=3 algorithm=") +
                                    (emission == PoissonEmission ? "auto" : "nem");
        const HmmFit here = fit(options, rows, shape_of(start));
        const HmmFit there = fit_hmms("device=cpu:baseline " + options, {rows}, shape_of(start))[0];
        EXPECT_TRUE(close_to(here.hmm, there.hmm, 1e-8)) << emission;
        EXPECT_EQ(here.passes, there.passes);
    }
}

TEST_P(HmmFits, SimulatedSequencesFollowTheChain) {
    const Numbers transition = {0.7, 0.3, 0, 0.1, 0.5, 0.4, 0.25, 0.15, 0.6};
    const int replicates = 40, samples = 500;
    for (const auto &[options, emissions] :
         {std::pair{"emission=gaussian", "mean=100,1100,2100 variance=4"},
          {"emission=poisson", "rate=100,1100,2100"},
          {"emission=gmm", "weight=.3,.7 mean=90,110,1090,1110,2090,2110 variance=4"}}) {
        Plan plan(on_device(options), "hmm");
        plan.set("replicates", replicates).set("samples", samples);
        plan.set("truth",
                 std::string("initial=0,1,0 transition=.7,.3,0,.1,.5,.4,.25,.15,.6 ") + emissions);
        Numbers values(replicates * samples), moves(9), visits(3);
        plan.output("simulated", emfit_dense_2d(values.data(), EMFIT_FLOAT64, replicates, samples));
        ASSERT_EQ(emfit_simulate(plan.get(), 0), EMFIT_OK) << plan.message();
        const auto state = [&](int row) { return std::lround((values[row] - 100) / 1000); };
        for (int row = 0; row < replicates * samples; row++) {
            if (row % samples == 0) {
                EXPECT_EQ(state(row), 1);
            } else {
                visits.at(state(row - 1))++;
                moves.at(3 * state(row - 1) + state(row))++;
            }
        }
        for (int e = 0; e < 9; e++)
            EXPECT_NEAR(moves[e] / visits[e / 3], transition[e],
                        4 * std::sqrt(transition[e] * (1 - transition[e]) / visits[e / 3]))
                << options;
    }
}

FIXTURE_SUITE(HmmTest, HmmAcceleration, real_devices());

TEST_P(HmmAcceleration, AutoNeedsFewerPassesThanEm) {
    int plain = 0, accelerated = 0;
    for (int seed = 1; seed <= 6; seed++) {
        const auto [rows, start] = hmm_problem(GaussianEmission, {Tied, 3, 1, 400}, seed);
        const HmmFit leaping = fit("", rows, start);
        EXPECT_TRUE(converged(leaping));
        EXPECT_NEAR(leaping.loglik,
                    reference::loglik(rows, reference::baum_welch(5, rows, leaping.hmm)), 1e-5);
        accelerated += leaping.passes;
        plain += fit("algorithm=em", rows, start).passes;
    }
    EXPECT_LT(2 * accelerated, plain);
}

} // namespace
