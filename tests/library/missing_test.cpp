// Missing values in mixtures and hidden Markov models. predict_test.cpp has their imputation.
#include "support/hmm.h"
#include "support/reference.h"
#include "support/reference_optimiser.h"

#include <algorithm>
#include <cmath>

namespace {

DEVICE_SUITE(Missing, all_devices());
DEVICE_SUITE(MissingAtLength, first_cpu());
FIXTURE_SUITE(HmmTest, MissingInChains, all_devices());

Problem holed(Problem problem, double share = 0.2) {
    problem.data = with_holes(problem.data, share);
    return problem;
}

TEST_P(Missing, UpdatesFollowTheReference) {
    for (const Covariance covariance : all_covariances) {
        for (const Shape shape : {Shape{covariance, 2, 1, 40},
                                  {covariance, 1, 2, 31},
                                  {covariance, 3, 5, sized(530, 70)}}) {
            TRACE(shape);
            Problem problem = holed(overlapping(shape));
            EXPECT_TRUE(follows_reference("em", problem, 2));
            problem.data = with_weights(problem.data);
            EXPECT_TRUE(follows_reference("sage", problem, 2));
        }
    }
}

// Here patterns can hash alike, and not every thread has room to fill holes.
TEST_P(Missing, ManyFeaturesAndManyHoles) {
    const Shape shape = {Full, sized(2, 1), 37, sized(300, 90)};
    for (const double share : {0.02, 0.6}) {
        const auto [data, start] = holed(overlapping(shape), share);
        EXPECT_TRUE(fits_as(fixed("em", 1).start(start).fit(data), data,
                            reference::em_step(data, start), 1e-9));
    }
}

// Its index is past what the list of a tile's patterns can hold.
TEST_P(MissingAtLength, AHoleInAFarFeature) {
    auto [data, start] = overlapping({Tied, 1, 258, 300});
    data.at(3, 257) = data.at(4, 1) = data.at(4, 256) = data.at(5, 255) = NAN;
    EXPECT_TRUE(fits_as(fixed("em", 1).start(start).fit(data), data,
                        reference::em_step(data, start), 1e-9));
}

TEST_P(Missing, ALongProblemIsSliced) {
    Problem problem = holed(overlapping({Full, 2, 2, long_length()}));
    EXPECT_TRUE(follows_reference("em", problem, 1));
    // The only hole is in the last slice.
    problem = overlapping({Diag, 2, 2, long_length()});
    problem.data.values.back() = NAN;
    EXPECT_TRUE(follows_reference("em", problem, 1));
}

TEST_P(Missing, HeldParametersStay) {
    for (const Covariance covariance : {Full, Diag}) {
        const auto [data, start] = holed(overlapping({covariance, 2, 2, 60}));
        const std::string spread = covariance == Full ? "covariance_1" : "variance_1";
        const reference::Constraints held = {
            {}, {2, 3}, covariance == Full ? std::set{0, 1, 2, 3} : std::set{0, 1}};
        const Fit fit = fixed("em", 3).set("fix", "mean_2," + spread).start(start).fit(data);
        EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 3, data, start, held), 1e-9));
    }
}

TEST_P(Missing, EveryAlgorithmClimbsToADirectOptimisersMaximum) {
    for (const Covariance covariance : all_covariances) {
        const Problem problem = holed(separated({covariance, 2, 2, 60}));
        const Data data = rounded_to_float(problem.data);
        const Mixture best = reference::maximise(
            [&](const Mixture &mixture) { return reference::loglik(data, mixture) / data.n(); },
            problem.start);
        for (const char *options : {"algorithm=auto", "algorithm=em", "algorithm=sage",
                                    "algorithm=nem", "precision=float32"}) {
            TRACE(name_of(covariance) << " " << options);
            const bool single = options[0] == 'p';
            const Fit fit = plan(options).start(problem.start).trace(8).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_TRUE(close_to(fit.mixture, best, single ? 5e-3 : 3e-4));
            EXPECT_NEAR(fit.loglik, reference::loglik(data, best), single ? 3e-4 : 1e-6);
            for (int row = 1; row < std::min(8, fit.iterations) && !single; row++)
                EXPECT_GE(fit.trace_loglik[row], fit.trace_loglik[row - 1] - 1e-10);
        }
    }
}

TEST_P(Missing, NoiseGoesToCompleteRowsOnly) {
    auto [data, start] = overlapping({Full, 2, 3, 45});
    for (int i = 0; i < data.n(); i++)
        data.at(i, i % 3) = NAN;
    const Fit fit = fixed("nem", 2).set("noise=3 noise_kind=blind").start(start).fit(data);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 2, data, start), 1e-9));
}

TEST_P(Missing, DefaultStartsFindSeparatedClusters) {
    for (const Covariance covariance : all_covariances) {
        for (int seed = 1; seed <= sized(6, 1); seed++) {
            TRACE(name_of(covariance) << " " << seed);
            const auto [data, start] =
                holed(separated({covariance, sized(4, 2), 3, sized(200, 60)}, seed), 0.25);
            const Fit fit = plan().shape(covariance, start.k).fit(data);
            EXPECT_TRUE(converged(fit));
            EXPECT_TRUE(self_consistent(fit, data));
            EXPECT_GE(fit.loglik, plan().start(start).fit(data).loglik - 1e-5);
        }
    }
}

TEST_P(Missing, ARowWithNoValuesAddsNothing) {
    for (const int d : {1, 3}) {
        const auto [data, start] = overlapping({Full, 2, d, 50});
        Data padded = data;
        padded.values.insert(padded.values.begin(), 2 * d, NAN);
        padded.values.insert(padded.values.end(), d, NAN);
        const Fit plain = fixed("em", 3).start(start).fit(data),
                  fit = fixed("em", 3).start(start).fit(padded);
        EXPECT_EQ(fit.n, 50);
        EXPECT_TRUE(close_to(fit, plain, 1e-12));
        EXPECT_NEAR(fit.bic, plain.bic, 1e-9);
    }
}

TEST_P(Missing, TheOutputCountsThemByWeight) {
    const Data some = {{1, NAN, 2, 5, NAN, NAN, 3, 7, NAN, 4, NAN, 1}, 2, {1, 1, 3, 1, 0.5, 0}};
    const Data none = {{1, 2, 3, 5, 4, 4}, 2}, empty = {{}, 2};
    std::vector<Outputs> fits =
        plan("k=1 threads=1 max_iter=1").bind({some, empty, none}).collect({"missing", "n"});
    EXPECT_EQ(fits[0], (Outputs{{"missing", {7.5}}, {"n", {3.5}}}));
    EXPECT_EQ(fits[1]["missing"], Numbers{0});
    EXPECT_EQ(fits[2], (Outputs{{"missing", {0}}, {"n", {3}}}));
}

TEST_P(Missing, EachProblemIsAsIfAlone) {
    Batch batch = batch_of_lengths({Full, 2, 3, 0}, {40, 33, sized(300, 50), 35, 64});
    for (const int p : {0, 2, 3})
        batch[p] = with_holes(batch[p]);
    for (const char *options :
         {"threads=1", "chunk=2 precision=float32", "threads=3 covariance=diag"}) {
        Plan own = plan(options + std::string(" restarts=2 max_iter=4"));
        EXPECT_TRUE(each_as_if_alone(own, batch)) << options;
    }
}

TEST_P(Missing, OtherModelsRefuseThem) {
    Plan kmeans("device=" + GetParam().name, "kmeans");
    EXPECT_EQ(kmeans.bind({{{1, 2, 3, NAN, 5, 6, 7, 9}, 2}})
                  .collect({"status", "reason", "reason_feature", "missing"})[0],
              (Outputs{{"status", {EMFIT_BAD_INPUT}},
                       {"reason", {EMFIT_REASON_MISSING}},
                       {"reason_feature", {1}},
                       {"missing", {1}}}));
}

// The second cluster has 40 points, but shows its second feature in only these values.
Problem seldom_seen(Covariance covariance, const Numbers &seen) {
    Problem problem = separated({covariance, 2, 2, 80});
    const double mean = problem.start.mean[3];
    for (size_t i = 0; i < 40; i++)
        problem.data.at(static_cast<int>(2 * i + 1), 1) = i < seen.size() ? mean + seen[i] : NAN;
    return problem;
}

// A slow collapse must be caught however early the iterations stop.
TEST_P(Missing, AComponentThatHardlySeesAFeatureIsUnsound) {
    const auto fit = [](Covariance covariance, const Numbers &seen, const char *options) {
        const auto [data, start] = seldom_seen(covariance, seen);
        return plan(options).start(start).fit(data);
    };
    for (const Covariance covariance : all_covariances)
        EXPECT_TRUE(ended(fit(covariance, {}, "max_iter=5"), EMFIT_DEGENERATE,
                          EMFIT_REASON_SMALL_COMPONENT, 1));
    EXPECT_TRUE(
        ended(fit(Diag, {0}, "max_iter=5"), EMFIT_DEGENERATE, EMFIT_REASON_SMALL_COMPONENT, 1));
    EXPECT_TRUE(
        ended(fit(Full, {0, 1}, "max_iter=5"), EMFIT_DEGENERATE, EMFIT_REASON_SMALL_COMPONENT, 1));
    if (GetParam().simulated) // the rest converge slowly
        return;
    EXPECT_TRUE(ended(fit(Diag, {0, 0.001, 0.003}, ""), EMFIT_DEGENERATE, EMFIT_REASON_SPIKE));
    EXPECT_TRUE(converged(fit(Diag, {0, 1}, "")));
    EXPECT_TRUE(converged(fit(Spherical, {0}, "")));
    EXPECT_TRUE(converged(fit(Diag, {}, "prior=conjugate")));
}

TEST_P(Missing, WhatAComponentSeesIsCountedOverAllSlices) {
    auto [data, start] = separated({Diag, 2, 2, long_length()});
    for (int i = 3; i < data.n() - 2; i += 2)
        data.at(i, 1) = NAN;
    EXPECT_EQ(fixed("em", 1).start(start).fit(data).status, EMFIT_MAX_ITER);
    data.at(data.n() - 2, 1) = NAN;
    EXPECT_EQ(fixed("em", 1).start(start).fit(data).status, EMFIT_DEGENERATE);
}

// Each feature is seen often, but a line passes through the only two rows that have both.
TEST_P(MissingAtLength, ACollapseOntoTheCompleteRowsIsUnsound) {
    Data data = separated({Full, 1, 2, 200}).data;
    for (int i = 2; i < data.n(); i++)
        data.at(i, i % 2) = NAN;

    for (const char *options : {"", "algorithm=em max_iter=2000", "precision=float32"})
        EXPECT_EQ(plan(options).set("k=1").fit(data).status, EMFIT_DEGENERATE) << options;
}

TEST_P(MissingAtLength, AFeatureSeenTooSeldomForItsSlopesIsNamedWhereverItStands) {
    for (const int feature : {0, 5}) {
        Data data = separated({Full, 1, 6, 300}).data;
        for (int i = 6; i < data.n(); i++)
            data.at(i, feature) = NAN;
        EXPECT_TRUE(ended(plan("k=1 max_iter=3").fit(data), EMFIT_DEGENERATE,
                          EMFIT_REASON_SMALL_COMPONENT, feature));
        EXPECT_TRUE(converged(plan("k=1 covariance=diag").fit(data)));
    }
}

TEST_P(MissingAtLength, ATightClusterNeedsNoCompleteRow) {
    Problem problem = separated({Full, 2, 4, 600});
    for (int i = 0; i < problem.data.n(); i++) {
        for (int a = 0; a < 4 && i % 2 == 0; a++)
            problem.data.at(i, a) =
                problem.start.mean[a] + 0.003 * (problem.data.at(i, a) - problem.start.mean[a]);
        problem.data.at(i, i / 2 % 4) = NAN;
    }
    EXPECT_TRUE(converged(plan().fit(problem.data)));
}

TEST_P(MissingAtLength, NearlyDependentFeaturesKeepTheirDigits) {
    Data data = separated({Full, 1, 4, 300}).data;
    for (int i = 0; i < data.n(); i++) {
        data.at(i, 2) = data.at(i, 0) + 1e-5 * data.at(i, 2);
        data.at(i, 3) = data.at(i, 0) - data.at(i, 1) + 1e-5 * data.at(i, 3);
    }
    data = with_holes(data, 0.1);
    const Fit fit = plan("k=1").fit(data);
    EXPECT_TRUE(converged(fit));
    EXPECT_NEAR(fit.loglik, reference::loglik(data, fit.mixture), 5e-3);
}

TEST_P(MissingAtLength, SinglePrecisionKnowsWhenToStop) {
    for (int seed = 1; seed <= 10; seed++) {
        const auto [data, start] = holed(separated({Full, 2, 10, 500}, seed));
        const Fit fit = plan("precision=float32").start(start).fit(data);
        EXPECT_LT(fit.iterations, 100);
        EXPECT_NEAR(fit.loglik, plan().start(start).fit(data).loglik, 2e-3);
    }
}

// The second feature is mostly missing where the first is above its cluster's mean.
TEST_P(MissingAtLength, MissingAtRandomIsUnbiasedWhereDroppingRowsIsNot) {
    const int replicates = 100;
    const Mixture truth = {Full, 2, 2, {0.4, 0.6}, {0, 0, 6, 4}, {1, 0.7, 0.7, 1, 1, 0.6, 0.6, 2}};
    Batch kept, dropped;
    Random random(5);
    for (int replicate = 0; replicate < replicates; replicate++) {
        Data data = sample(truth, 1000, replicate), complete = {{}, 2};
        for (int i = 0; i < data.n(); i++) {
            if (std::fmod(data.at(i, 0) + 3, 6) > 3 && random.uniform() < 0.8)
                data.at(i, 1) = NAN;
            else
                complete.values.insert(complete.values.end(), {data.at(i, 0), data.at(i, 1)});
        }
        kept.push_back(data);
        dropped.push_back(complete);
    }
    // In standard errors of the mean estimate.
    const auto bias = [&](const Fits &fits, Numbers Mixture::*block, size_t e) {
        double sum = 0, squares = 0;
        for (const Fit &fit : fits) {
            const double error = (fit.mixture.*block)[e] - (truth.*block)[e];
            sum += error;
            squares += error * error;
        }
        return std::abs(sum) / std::sqrt(squares - sum * sum / replicates);
    };
    const Fits exact = plan().fit(kept), naive = plan().fit(dropped);
    for (Numbers Mixture::*block : {&Mixture::weight, &Mixture::mean, &Mixture::spread})
        for (size_t e = 0; e < (truth.*block).size(); e++)
            EXPECT_LT(bias(exact, block, e), 3.5) << e;
    for (size_t e = 0; e < truth.mean.size(); e++)
        EXPECT_GT(bias(naive, &Mixture::mean, e), 20) << e;
}

// One Poisson's rates are the means of the observed counts.
TEST_P(Missing, CountsAreMarginalisedToo) {
    Plan one("k=1 tol=1e-15 device=" + GetParam().name, "poisson");
    Outputs fit = one.bind({{{1, NAN, NAN, 4, 2, 10, NAN, NAN, 6, NAN}, 2}})
                      .collect({"rate", "n", "loglik"})[0];
    EXPECT_TRUE(close_to(fit["rate"], {3, 7}, 1e-7));
    EXPECT_EQ(fit["n"], Numbers{4});
    EXPECT_NEAR(fit["loglik"][0],
                9 * std::log(3) + 14 * std::log(7) - 23 - std::log(2.0 * 720 * 24 * 3628800), 1e-9);
}

TEST_P(MissingInChains, UpdatesFollowBaumWelch) {
    for (const Emission emission : {GaussianEmission, PoissonEmission, MixtureEmission}) {
        for (const Shape shape : {Shape{Full, 2, 1, 70},
                                  {Full, 2, 3, sized(530, 90)},
                                  {Diag, 5, 2, 150},
                                  {Tied, 3, 2, 70}}) {
            TRACE(emission << " " << shape);
            HmmProblem problem = hmm_problem(emission, shape);
            problem.rows.data = with_holes(problem.rows.data, 0.3);
            problem.rows.labels = shape.k == 2 ? Numbers() : labels_for(shape.n, {5, 1, 23});
            EXPECT_TRUE(follows_baum_welch(problem, 2));
        }
    }
}

TEST_P(MissingInChains, ALongGapInASlicedSequence) {
    HmmProblem problem = hmm_problem(GaussianEmission, {Full, 2, 2, long_length()});
    Data &data = problem.rows.data = with_holes(problem.rows.data);
    std::fill_n(&data.at(1000, 0), 2 * 5000, NAN);
    EXPECT_TRUE(follows_baum_welch(problem, 1));
}

TEST_P(MissingInChains, DefaultStartsReachTheMaximum) {
    for (const Emission emission : {GaussianEmission, PoissonEmission}) {
        HmmProblem problem = hmm_problem(emission, {Full, 2, 2, 90}, 1, separated);
        const Data &data = problem.rows.data = with_holes(problem.rows.data, 0.3);
        int observed = 0;
        for (int t = 0; t < data.n(); t++)
            observed += data.holes(t) < data.d ? 1 : 0;
        const double best = reference::loglik(
            problem.rows, reference::baum_welch(300, problem.rows, problem.start));
        for (const char *options :
             {"", emission == PoissonEmission ? "algorithm=em" : "algorithm=nem"}) {
            const HmmFit found = fit(options + std::string(sized(0, 1) ? " restarts=1" : ""),
                                     problem.rows, shape_of(problem.start));
            EXPECT_TRUE(converged(found));
            EXPECT_TRUE(self_consistent(found, problem.rows));
            EXPECT_GE(found.loglik, best - 1e-5);
            EXPECT_EQ(found.n, observed);
        }
    }
}

} // namespace
