#include "support/study.h"
#include "support/tomography.h"

#include <algorithm>
#include <cmath>

namespace {

DEVICE_SUITE(TomographyDraws, all_devices());
DEVICE_SUITE(TomographyPhantom, first_cpu());

TEST_P(TomographyDraws, DrawsHaveTheModelsMeansAndVariances) {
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

TEST_P(TomographyDraws, AStudyOfThePhantomNeedsNoInput) {
    Plan plan("shape=4x4 replicates=30 sweep=penalty=0.02,2 tol=1e-4 device=" + GetParam().name,
              "tomography");
    const Rows points = study(plan);
    EXPECT_EQ(column(points, "converged"), (Numbers{30, 30}));
    EXPECT_LT(points[1]["intensity_6_sd"], 0.6 * points[0]["intensity_6_sd"]);
    EXPECT_TRUE(std::isnan(points[0]["reach_mean"]));
}

TEST_P(TomographyPhantom, AStudyMeasuresReachWhenAsked) {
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

TEST_P(TomographyPhantom, ASweepOfShapesEqualsAStudyOfEach) {
    const std::string options = "replicates=4 max_iter=2 ";
    Plan sweep(options + "sweep=shape=3x3,2x2,4x4", "tomography");
    for (const Row &point : study(sweep)) {
        Plan alone(options + "shape=" + point.texts.at("shape"), "tomography");
        EXPECT_TRUE(same_results(point, study(alone).at(0)));
    }
}

// Each strip's share of a unit square, by counting the points of a fine grid.
TEST_P(TomographyPhantom, TheBuiltInScannersEntriesAreAreas) {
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

// Updates until the objective is within 0.01 of the optimum, or more than `most`.
int updates_to_arrive(const std::string &options, double background, double penalty,
                      int most = 500) {
    Plan plan = phantom_plan("", background);
    const Batch frames = simulate(plan);
    const double top = reconstruct(plan.set("penalty", penalty), frames)[0]["objective"][0];
    Plan traced = phantom_plan(options, background);
    traced.set("penalty", penalty).set("max_iter", most).trace(most + 1).bind(frames);
    const Numbers path = traced.collect({"trace_objective"})[0]["trace_objective"];
    return static_cast<int>(
        std::count_if(path.begin(), path.end(), [&](double value) { return value < top - 0.01; }));
}

// The background is 35% of the counts.
TEST_P(TomographyPhantom, SageOwesItsLeadOverEmToTheBackground) {
    const double em = updates_to_arrive("algorithm=em", 5, 1);
    const double sage = updates_to_arrive("algorithm=sage", 5, 1);
    EXPECT_GT(em, 15 * sage);
    EXPECT_LT(updates_to_arrive("algorithm=sage hidden=all", 5, 1), sage);
    EXPECT_GT(updates_to_arrive("algorithm=sage", 0, 1),
              0.7 * updates_to_arrive("algorithm=em", 0, 1));
}

// An update of auto is two cycles.
TEST_P(TomographyPhantom, AutoNeedsNoMoreCyclesThanEmOrSage) {
    for (const double background : {0, 5}) {
        for (const double penalty : {0.0, 0.1, 100.0}) {
            const int cycles = 2 * updates_to_arrive("", background, penalty);
            for (const char *named : {"algorithm=em", "algorithm=sage"})
                EXPECT_GE(updates_to_arrive(named, background, penalty, cycles), cycles - 2)
                    << named << ", " << background << ", " << penalty;
        }
    }
}

} // namespace
