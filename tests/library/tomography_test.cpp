#include "support/study.h"
#include "support/tomography.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using reference::Cycle;

DEVICE_SUITE(Tomography, all_devices());
DEVICE_SUITE(TomographyAtLength, real_devices());
DEVICE_SUITE(TomographyAtSize, first_cpu());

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

TEST_P(Tomography, AcceleratedUpdatesNeverFall) {
    Random random(8);
    const Scanner scanner = random_scanner(random, 16, 2, 2, 0.25, 2, 0.01, true);
    const Data frame = random_frame(random, scanner);
    for (const char *algorithm : {"em", "sage", "auto"}) {
        Plan plan = scan_plan(GetParam(), scanner, "accelerate=squarem tol=0 max_iter=9");
        plan.set("algorithm", algorithm).trace(10).bind({frame});
        const Numbers path = plan.collect({"trace_objective"})[0]["trace_objective"];
        for (size_t i = 1; i < path.size(); i++)
            EXPECT_GE(path[i], path[i - 1] - 1e-11) << algorithm << ", update " << i;
        EXPECT_GT(path.back(), path.front() + 1);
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

TEST_P(Tomography, DrawsHaveTheModelsMeansAndVariances) {
    const Scanner scanner{3, 1, 2, {1, 0.5, 0, 0, 20, 3}, {1, 0, 2}, 0, {50, 4, 9}, {2, 0, 1}};
    const int replicates = sized(4000, 400);
    Plan plan = scan_plan(GetParam(), scanner);
    plan.set("truth", "intensity=4,2 survival=0.5,1,0.8").set("replicates", replicates);
    const Batch drawn = simulate(plan);
    const Numbers means = {3.5, 27, 0, 4, 70.8, 8.2};
    for (size_t i = 0; i < means.size(); i++) {
        Numbers counts;
        for (const Data &frame : drawn)
            counts.push_back(frame.values.at(i));
        EXPECT_NEAR(mean_of(counts), means[i], 4 * std::sqrt(means[i] / replicates));
        EXPECT_NEAR(sd_of(counts), std::sqrt(means[i]), 4 * std::sqrt(means[i] / replicates));
    }
}

TEST_P(Tomography, AStudyOfThePhantomNeedsNoInput) {
    Plan plan("shape=4x4 replicates=30 sweep=penalty=0.02,2 tol=1e-4 device=" + GetParam().name,
              "tomography");
    const Rows points = study(plan);
    EXPECT_EQ(column(points, "converged"), (Numbers{30, 30}));
    EXPECT_LT(points[1]["intensity_6_sd"], 0.6 * points[0]["intensity_6_sd"]);
    EXPECT_TRUE(std::isnan(points[0]["reach_mean"]));
}

TEST_P(TomographyAtSize, AStudyMeasuresReachWhenAsked) {
    const double background = 3, blank = 200;
    Plan plan("shape=4x4 replicates=8 penalty=1 reach=0.01", "tomography");
    plan.input("background", emfit_dense_1d(&background, EMFIT_FLOAT64, 1));
    plan.input("blank", emfit_dense_1d(&blank, EMFIT_FLOAT64, 1));
    const Row point = study(plan).at(0);
    EXPECT_EQ(point["converged"], 8);
    EXPECT_GT(point["reach_saving_lo"], 0.5);
    EXPECT_LT(point["distance_max"], 1e-3);
    EXPECT_LT(point["survival_3_rmse"], 0.15);
}

// Each strip's share of a unit square, by counting the points of a fine grid.
TEST_P(TomographyAtSize, TheBuiltInScannersEntriesAreAreas) {
    const int height = 2, width = 3, views = 6, strips = 4, fine = 200;
    Plan plan("shape=2x3 angles=6", "tomography");
    plan.bind({{Numbers(views * strips, 0)}});
    for (int pixel = 0; pixel < height * width; pixel++) {
        Numbers areas(views * strips), image(height * width);
        const int row = pixel / width, column = pixel % width;
        for (int view = 0; view < views; view++) {
            const double cosine = std::cos(M_PI * view / views),
                         sine = std::sin(M_PI * view / views);
            for (int point = 0; point < fine * fine; point++) {
                const int across = point % fine, down = point / fine;
                const double x = column + (across + 0.5) / fine - width / 2.0;
                const double y = height / 2.0 - row - (down + 0.5) / fine;
                const auto strip = static_cast<int>(x * cosine + y * sine + strips / 2.0);
                areas[view * strips + strip] += 1.0 / (fine * fine);
            }
        }
        image[pixel] = 1;
        EXPECT_TRUE(close_to(start_from(plan, {image}).predict({"fitted"})["fitted"], areas, 1e-3));
    }
}

Plan phantom_plan(const std::string &options, const double &background) {
    Plan plan("shape=16x16 replicates=1 " + options, "tomography");
    plan.input("background", emfit_dense_1d(&background, EMFIT_FLOAT64, 1));
    return plan;
}

// Updates until the objective is within 0.01 of the optimum, or 500.
double updates_to_arrive(const std::string &options, double background, double penalty) {
    Plan plan = phantom_plan("", background);
    const Batch frames = simulate(plan);
    const double top = reconstruct(plan.set("penalty", penalty), frames)[0]["objective"][0];
    Plan traced = phantom_plan(options + " max_iter=499", background);
    traced.set("penalty", penalty).trace(500).bind(frames);
    const Numbers path = traced.collect({"trace_objective"})[0]["trace_objective"];
    return static_cast<double>(
        std::count_if(path.begin(), path.end(), [&](double value) { return value < top - 0.01; }));
}

// The background is 35% of the counts.
TEST_P(TomographyAtSize, SageOwesItsLeadOverEmToTheBackground) {
    const double em = updates_to_arrive("algorithm=em", 5, 1);
    const double sage = updates_to_arrive("algorithm=sage", 5, 1);
    EXPECT_GT(em, 15 * sage);
    EXPECT_LT(updates_to_arrive("algorithm=sage hidden=all", 5, 1), sage);
    EXPECT_GT(updates_to_arrive("algorithm=sage", 0, 1),
              0.7 * updates_to_arrive("algorithm=em", 0, 1));
}

// An update of auto is two cycles.
TEST_P(TomographyAtSize, AutoNeedsNoMoreCyclesThanEmOrSage) {
    for (const double background : {0, 5})
        for (const double penalty : {0.0, 0.1, 100.0})
            EXPECT_LE(2 * updates_to_arrive("", background, penalty),
                      2 + std::min(updates_to_arrive("algorithm=em", background, penalty),
                                   updates_to_arrive("algorithm=sage", background, penalty)))
                << background << ", " << penalty;
}

} // namespace
