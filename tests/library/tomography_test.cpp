#include "support/tomography.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using reference::Cycle;

DEVICE_SUITE(Tomography, all_devices());
DEVICE_SUITE(TomographyAtLength, real_devices());

const std::vector<std::pair<std::string, Cycle>> named_algorithms = {
    {"algorithm=em", Cycle::Em},
    {"algorithm=sage", Cycle::SageOnBackground},
    {"algorithm=sage hidden=all", Cycle::SageOnAll}};

// EM's products go through gemm for the second.
constexpr std::array densities = {0.15, 0.9};

TEST_P(Tomography, ThreeBinsAndTwoPixelsGiveTheWorkedValues) {
    const std::map<double, std::vector<Numbers>> expected = {
        {0, {{2.133333, 1.893333}, {3.266667, 1.227338}, {3.833333, 1.044583}, {5.234119, 0}}},
        {0.5,
         {{1.678134, 1.551268}, {2.356267, 1.918535}, {2.563113, 2.214616}, {2.746286, 2.453807}}}};
    for (const auto &[penalty, images] : expected) {
        const Scanner scanner{3, 1, 2, {1, 0.5, 0.5, 1, 1, 1}, {1}, penalty};
        for (size_t i = 0; i < images.size(); i++) {
            const std::string options = i < 3 ? named_algorithms[i].first + " max_iter=1" : "";
            TRACE(options << ", penalty " << penalty);
            Plan plan = scan_plan(GetParam(), scanner, options + " start=intensity=1");
            EXPECT_TRUE(
                close_to(reconstruct(plan, {{{6, 3, 7}}})[0]["intensity"], images[i], 1e-6));
        }
    }
}

TEST_P(Tomography, TheSurvivalUpdateGivesTheWorkedValue) {
    const Scanner scanner{1, 1, 1, {1}, {1}, 0, {100}, {2}};
    for (const auto &algorithm : named_algorithms) {
        Plan plan = scan_plan(GetParam(), scanner, algorithm.first + " max_iter=1 fix=intensity");
        Outputs fit = reconstruct(start_from(plan, {{10}, {0.5}}), {{{8, 40}, 2}})[0];
        EXPECT_TRUE(close_to(fit["survival"], {0.41025641}, 1e-8));
        EXPECT_EQ(fit["intensity"], Numbers{10});
    }
}

TEST_P(Tomography, UpdatesFollowTheReference) {
    Random random(1);
    for (int kind = 0; kind < 8; kind++) {
        // The first has more bins than a tile.
        const Scanner scanner =
            random_scanner(random, kind == 0 ? 270 : random.integer(45, 60), random.integer(1, 3),
                           random.integer(2, 4), densities[kind % 2], kind % 3 ? 2 : 0,
                           kind & 2 ? 0.3 : 0, kind & 4);
        const Data frame = random_frame(random, scanner);
        for (const auto &[options, cycle] : named_algorithms) {
            TRACE(options << ", kind " << kind);
            Image image{Numbers(scanner.pixels(), 2), Numbers(scanner.blank.size(), 0.7)};
            Plan plan = scan_plan(GetParam(), scanner, options + " max_iter=2 tol=0");
            Outputs fit = reconstruct(start_from(plan, image), {frame})[0];
            for (int update = 0; update < 2; update++)
                image = reference::update(scanner, frame, image, cycle);
            EXPECT_TRUE(close_to(fit["intensity"], image.intensity, 1e-11));
            EXPECT_TRUE(close_to(image_of(fit).survival, image.survival, 1e-11));
            EXPECT_TRUE(close_to(fit["loglik"], {reference::loglik(scanner, frame, image)}, 1e-11));
            EXPECT_TRUE(
                close_to(fit["objective"], {reference::objective(scanner, frame, image)}, 1e-11));
        }
    }
}

TEST_P(Tomography, DefaultFitsEndAtTheOptimumWithItsZeros) {
    Random random(2);
    int zeros = 0;
    for (int kind = 0; kind < sized(24, 6); kind++) {
        TRACE("kind " << kind);
        const Scanner scanner =
            random_scanner(random, 40, random.integer(2, 3), random.integer(2, 3),
                           kind % 5 ? 0.3 : 0.7, kind % 2 ? 3 : 0, kind % 3 * 0.02, kind % 4 == 3);
        const Data frame = random_frame(random, scanner);
        Plan plan = scan_plan(GetParam(), scanner);
        Outputs fit = reconstruct(plan, {frame})[0];
        const Image optimum = reference::optimum(scanner, frame), image = image_of(fit);
        EXPECT_EQ(fit["status"][0], EMFIT_CONVERGED);
        EXPECT_NEAR(fit["objective"][0], reference::objective(scanner, frame, optimum), 1e-7);
        EXPECT_LT(reference::kkt_violation(scanner, frame, image), 1e-3);
        for (int pixel = 0; pixel < scanner.pixels(); pixel++)
            EXPECT_EQ(image.intensity[pixel] == 0, optimum.intensity[pixel] == 0);
        zeros += static_cast<int>(std::count(image.intensity.begin(), image.intensity.end(), 0));
    }
    EXPECT_GT(zeros, 3);
}

TEST_P(TomographyAtLength, EveryMethodClimbsToTheOptimum) {
    Random random(3);
    for (int kind = 0; kind < 6; kind++) {
        const Scanner scanner =
            random_scanner(random, 24, 2, 2, kind % 2 ? 0.9 : 0.25, 2, kind % 3 ? 0 : 1, kind > 2);
        const Data frame = random_frame(random, scanner);
        const double top = reference::objective(scanner, frame, reference::optimum(scanner, frame));
        for (const char *options :
             {"algorithm=em", "algorithm=sage", "algorithm=sage hidden=all order=shuffled",
              "algorithm=em accelerate=squarem", "algorithm=sage accelerate=squarem", ""}) {
            TRACE(options << ", kind " << kind);
            Plan plan = scan_plan(GetParam(), scanner, options);
            Outputs fit = plan.trace(60).bind({frame}).collect(
                {"status", "objective", "iterations", "trace_objective"})[0];
            EXPECT_EQ(fit["status"][0], EMFIT_CONVERGED);
            EXPECT_NEAR(fit["objective"][0], top, 1e-5);
            const Numbers &path = fit["trace_objective"];
            for (int i = 1; i < 60 && i <= fit["iterations"][0]; i++)
                EXPECT_GE(path[i], path[i - 1] - 1e-11) << i;
        }
    }
}

TEST_P(Tomography, AHeavyPenaltyGivesTheBestUniformImage) {
    Random random(4);
    Scanner scanner = random_scanner(random, 30, 3, 3, 0.3, 6, 1e12);
    const Data frame = random_frame(random, scanner);
    Scanner one_pixel{scanner.bins, 1, 1, Numbers(scanner.bins), scanner.background};
    for (size_t i = 0; i < scanner.system.size(); i++)
        one_pixel.system[i / scanner.pixels()] += scanner.system[i];
    const double level = reference::optimum(one_pixel, frame).intensity[0];
    Plan plan = scan_plan(GetParam(), scanner);
    EXPECT_TRUE(close_to(reconstruct(plan, {frame})[0]["intensity"], Numbers(9, level), 1e-4));
}

TEST_P(Tomography, AFrameGetsTheSameBitsInAnyBatch) {
    Random random(5);
    for (int kind = 0; kind < sized(4, 2); kind++) {
        const Scanner scanner =
            random_scanner(random, 20, 2, 3, densities[kind % 2], 1, 0.1, kind > 1);
        Batch frames(sized(210, 37));
        for (Data &frame : frames)
            frame = random_frame(random, scanner);
        frames[3].values[1] = -1;
        const std::string options = kind % 2 ? "algorithm=em tol=0.05" : "tol=1e-3";
        Plan plan = scan_plan(GetParam(), scanner, options + " threads=1");
        const std::vector<Outputs> together = reconstruct(plan, frames);
        const std::vector<Outputs> in_chunks = reconstruct(plan.set("threads=3 chunk=29"), frames);
        for (size_t i = 0; i < frames.size(); i++)
            EXPECT_TRUE(same_bits(in_chunks[i], together[i])) << kind << ", frame " << i;
        for (const int i : {4, 36})
            EXPECT_TRUE(same_bits(reconstruct(plan.first_problem(i), {frames[i]})[0], together[i]));
    }
}

TEST_P(Tomography, HeldPixelsStayAndTheRestReachTheirOptimum) {
    Random random(6);
    const Scanner scanner = random_scanner(random, 20, 1, 3, 0.4, 1, 0.2);
    const Data frame = random_frame(random, scanner);
    Image image = reference::optimum(scanner, frame);
    const Numbers best = image.intensity;
    image.intensity[0] = image.intensity[2] = 9;
    for (const char *options : {"algorithm=em accelerate=squarem", "restarts=2"}) {
        Plan plan = scan_plan(GetParam(), scanner, std::string("fix=intensity_2 ") + options);
        const Numbers found = reconstruct(start_from(plan, image), {frame})[0]["intensity"];
        EXPECT_EQ(found[1], best[1]);
        EXPECT_TRUE(close_to(found, best, 1e-3));
    }
}

TEST_P(Tomography, PredictionGivesEachBinsMeanAndProbability) {
    Random random(7);
    for (const bool joint : {false, true}) {
        const Scanner scanner = random_scanner(random, 35, 2, 2, 0.6, 1, 0.5, joint);
        const Data frame = random_frame(random, scanner);
        const Image image{{1, 0, 3, 2}, Numbers(scanner.blank.size(), 0.6)};
        Plan plan = scan_plan(GetParam(), scanner);
        Outputs got = start_from(plan, image)
                          .bind({frame})
                          .predict({"status", "loglik", "fitted", "log_density"});
        Numbers means;
        for (int bin = 0; bin < scanner.bins; bin++) {
            means.push_back(reference::emission_means(scanner, image)[bin]);
            if (joint)
                means.push_back(0.6 * scanner.blank[bin] + scanner.transmission_background[bin]);
        }
        const Numbers &each = got["log_density"];
        const double loglik = reference::loglik(scanner, frame, image);
        EXPECT_EQ(got["status"][0], EMFIT_CONVERGED);
        EXPECT_TRUE(close_to(got["fitted"], means, 1e-13));
        EXPECT_NEAR(got["loglik"][0], loglik, 1e-9);
        EXPECT_NEAR(std::accumulate(each.begin(), each.end(), 0.0), loglik, 1e-9);
    }
}

} // namespace
