#include "support/study.h"
#include "support/tomography.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace {

DEVICE_SUITE(TomographyInputs, all_devices());
DEVICE_SUITE(TomographyRefusals, first_cpu());

const std::array methods = {"", "algorithm=em max_iter=4", "algorithm=sage max_iter=4"};

struct Triplets {
    Numbers rows, columns, values, shape;

    Plan &bind_to(Plan &plan) const {
        plan.require(emfit_plan_input(plan.get(), "system", nullptr));
        plan.input("system_rows", vector_of(rows)).input("system_columns", vector_of(columns));
        return plan.input("system_values", vector_of(values))
            .input("system_shape", vector_of(shape));
    }
};

bool is_finite(const Outputs &fit) {
    const auto finite = [](double number) { return std::isfinite(number); };
    return std::all_of(fit.begin(), fit.end(), [&](const auto &output) {
        return std::all_of(output.second.begin(), output.second.end(), finite);
    });
}

Numbers outcome(const Outputs &fit) {
    return {fit.at("status")[0], fit.at("reason")[0]};
}

TEST_P(TomographyInputs, SparseEqualsDenseInAnyOrderAndWithRepeats) {
    Random random(11);
    for (const double density : {0.15, 0.9}) {
        const Scanner scanner = random_scanner(random, 30, 2, 3, density, 1, 0.1);
        const Batch frames = {random_frame(random, scanner)};
        Triplets sparse{{}, {}, {}, {30, 6}};
        for (int i = 0; i < 2 * 180; i++) {
            const int place = i * 77 % 180, bin = place / 6, pixel = place % 6;
            if (scanner.system[place] == 0 && i % 9)
                continue;
            sparse.rows.push_back(bin);
            sparse.columns.push_back(pixel);
            sparse.values.push_back(scanner.system[place] / 2);
        }
        for (const char *options : methods) {
            Plan plan = scan_plan(GetParam(), scanner, options);
            const Outputs dense = reconstruct(plan, frames)[0];
            EXPECT_TRUE(same_bits(reconstruct(sparse.bind_to(plan), frames)[0], dense)) << options;
        }
    }
}

TEST_P(TomographyInputs, EachFrameMayHaveItsOwnBackgroundAndTransmission) {
    Random random(12);
    std::array scanners = {random_scanner(random, 9, 1, 2, 0.7, 1, 0, true), Scanner{}};
    scanners[1] = scanners[0];
    scanners[1].background.assign(9, 2.5);
    Batch emissions(2);
    Numbers backgrounds, transmissions;
    std::vector<Outputs> expected;
    for (int i = 0; i < 2; i++) {
        const Data frame = random_frame(random, scanners[i]);
        Plan plan = scan_plan(GetParam(), scanners[i], "max_iter=4");
        expected.push_back(reconstruct(plan, {frame})[0]);
        for (int bin = 0; bin < 9; bin++) {
            emissions[i].values.push_back(frame.at(bin, 0));
            transmissions.push_back(frame.at(bin, 1));
            backgrounds.push_back(scanners[i].background[bin]);
        }
    }
    Plan plan = scan_plan(GetParam(), scanners[0], "max_iter=4");
    plan.input("transmission", emfit_dense_1d(transmissions.data(), EMFIT_FLOAT64, 9));
    EXPECT_TRUE(same_bits(reconstruct(plan, emissions)[0], expected[0]));
    plan.input("transmission", emfit_dense_2d(transmissions.data(), EMFIT_FLOAT64, 2, 9));
    plan.input("background", emfit_dense_2d(backgrounds.data(), EMFIT_FLOAT64, 2, 9));
    EXPECT_TRUE(same_bits(reconstruct(plan, emissions)[1], expected[1]));
    for (Numbers *input : {&backgrounds, &transmissions}) {
        const double kept = std::exchange((*input)[4], NAN);
        const std::vector<Outputs> fits = reconstruct(plan, emissions);
        EXPECT_EQ(outcome(fits[0]), (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_NEGATIVE}));
        EXPECT_TRUE(same_bits(fits[1], expected[1]));
        (*input)[4] = kept;
    }
}

TEST_P(TomographyInputs, CountsInTinyUnitsGiveTheSameImage) {
    Random random(13);
    const Scanner scanner = random_scanner(random, 30, 2, 3, 0.9, 0, 0);
    Data frame = random_frame(random, scanner);
    const Numbers optimum = reference::optimum(scanner, frame).intensity;
    const double unit = 1e-10;
    for (double &count : frame.values)
        count *= unit;
    Plan plan = scan_plan(GetParam(), scanner);
    Outputs fit = reconstruct(plan, {frame})[0];
    EXPECT_NEAR(fit["loglik"][0], reference::loglik(scanner, frame, image_of(fit)), 1e-12);
    for (double &intensity : fit["intensity"])
        intensity /= unit;
    EXPECT_TRUE(close_to(fit["intensity"], optimum, 1e-3));
}

TEST_P(TomographyInputs, BadFramesGetAStatusAndSpoilNoOther) {
    const Scanner scanner{3, 1, 2, {1, 0.5, 0.5, 1, 1, 1}, {0}, 0.5};
    const Data good = {{6, 3.5, 7}};
    for (const char *options : methods) {
        Plan plan = scan_plan(GetParam(), scanner, options);
        const std::vector<Outputs> fits = reconstruct(
            plan, {good, {{6, -1, 7}}, {{NAN, 1, 1}}, {{1, INFINITY, 1}}, {{1, 2}}, {{0, 0, 0}}});
        EXPECT_EQ(outcome(fits[1]), (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_NEGATIVE}));
        EXPECT_EQ(outcome(fits[2]), (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_MISSING}));
        EXPECT_EQ(outcome(fits[3]), (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE}));
        EXPECT_EQ(outcome(fits[4]), (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_WRONG_LENGTH}));
        EXPECT_EQ(fits[5].at("status")[0], EMFIT_CONVERGED);
        EXPECT_EQ(fits[5].at("intensity"), (Numbers{0, 0}));
        EXPECT_TRUE(same_bits(fits[0], reconstruct(plan, {good})[0]));
    }
}

TEST_P(TomographyInputs, AZeroRowAndAZeroColumnLeaveAFiniteImage) {
    for (const double penalty : {0.0, 0.5}) {
        const Scanner scanner{3, 1, 3, {2, 0, 0, 0, 0, 0, 0, 0, 1}, {0}, penalty};
        for (const char *algorithm : {"auto", "em", "sage"}) {
            TRACE(algorithm << ", penalty " << penalty);
            Plan plan = scan_plan(GetParam(), scanner, std::string("algorithm=") + algorithm);
            std::vector<Outputs> fits = reconstruct(plan, {{{6, 0, 3}}, {{6, 5, 3}}});
            EXPECT_EQ(fits[0]["status"][0], EMFIT_CONVERGED);
            EXPECT_TRUE(close_to(fits[0]["intensity"], {3, penalty > 0 ? 3.0 : 0, 3}, 1e-6));
            EXPECT_EQ(outcome(fits[1]), (Numbers{EMFIT_DEGENERATE, EMFIT_REASON_STRAY_COUNTS}));
            EXPECT_EQ(fits[1]["intensity"], fits[0]["intensity"]);
            EXPECT_TRUE(is_finite(fits[0]) && is_finite(fits[1]));
            start_from(plan, image_of(fits[1])).bind({{{6, 5, 3}}});
            EXPECT_EQ(plan.predict({"reason"})["reason"][0], EMFIT_REASON_UNEXPLAINED_COUNTS);
        }
    }
}

TEST_P(TomographyInputs, BinsThatNeitherScanSeesLeaveFiniteSurvivals) {
    const Scanner scanner{4, 1, 1, {1, 0, 1, 1}, {0}, 0, {20, 0, 20, 0}, {0}};
    for (const char *options : {"", "algorithm=em", "algorithm=sage"}) {
        Plan plan = scan_plan(GetParam(), scanner, options);
        Outputs fit = reconstruct(plan, {{{5, 10, 0, 0, 0, 0, 0, 0}, 2}})[0];
        EXPECT_TRUE(is_finite(fit));
        EXPECT_TRUE(close_to(fit["survival"], {0.5, 1, 0, 0}, 0.02));
    }
}

TEST_P(TomographyInputs, StartsOnTheBoundaryAreLeftOrNamed) {
    Scanner scanner{2, 1, 2, {1, 0, 0, 1}, {0, 1}};
    const Batch frames = {{{4, 6}}};
    Plan plan = scan_plan(GetParam(), scanner);
    EXPECT_TRUE(
        close_to(reconstruct(start_from(plan, {{1, 0}}), frames)[0]["intensity"], {4, 5}, 1e-12));
    EXPECT_EQ(outcome(reconstruct(start_from(plan, {{0, 1}}), frames)[0]),
              (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_UNEXPLAINED_COUNTS}));
    EXPECT_EQ(outcome(reconstruct(start_from(plan, {{1, -1}}), frames)[0]),
              (Numbers{EMFIT_BAD_INPUT, EMFIT_REASON_BAD_START}));
}

TEST_P(TomographyInputs, TheImagesUnitsDoNotMatter) {
    Random random(13);
    const Scanner scanner = random_scanner(random, 25, 2, 2, 0.5, 1, 0.1);
    const Batch frames = {random_frame(random, scanner)};
    Plan plan = scan_plan(GetParam(), scanner);
    const Numbers expected = reconstruct(plan, frames)[0]["intensity"];
    for (const double unit : {1e-9, 1e9}) {
        Scanner scaled = scanner;
        for (double &entry : scaled.system)
            entry *= unit;
        scaled.penalty *= unit * unit;
        Plan rescaled = scan_plan(GetParam(), scaled);
        Numbers found = reconstruct(rescaled, frames)[0]["intensity"];
        for (double &value : found)
            value *= unit;
        EXPECT_TRUE(close_to(found, expected, 1e-6));
    }
}

// Its z is 1e30 times its intensity.
TEST_P(TomographyInputs, APixelThatIsBarelySeenFollowsItsNeighbour) {
    const Scanner scanner{2, 1, 2, {1, 1e-30, 1, 1e-30}, {1}, 0.5};
    for (const char *options : {"", "algorithm=sage"}) {
        Plan plan = scan_plan(GetParam(), scanner, options);
        plan.set("start", "intensity=1");
        EXPECT_TRUE(close_to(reconstruct(plan, {{{4, 6}}})[0]["intensity"], {4, 4}, 1e-3));
    }
}

TEST_P(TomographyRefusals, MismatchedShapesAreNamed) {
    const Scanner scanner{3, 1, 2, {1, 0.5, 0.5, 1, 1, 1}, {1}};
    const Numbers two = {1, 1}, negative = {1, -1, 1};
    const auto plan = [&](const std::string &options = "", const Data &frame = {{6, 3, 7}}) {
        return std::move(scan_plan(GetParam(), scanner).set(options).bind({frame}));
    };
    EXPECT_TRUE(fit_refused(plan("", {{1, 2}}), "2 counts in a frame, but system has 3 rows"));
    EXPECT_TRUE(fit_refused(plan("", {Numbers(6), 2}), "values: 2 columns"));
    EXPECT_TRUE(fit_refused(plan("shape=2x2"), "it has 4 pixels, but system has 2 columns"));
    for (const char *shape : {"2", "1x2x1", "0x2", "0.5x4", "axb", "-1x-2"})
        EXPECT_TRUE(fit_refused(plan().set("shape", shape), "is not ROWSxCOLUMNS")) << shape;
    EXPECT_TRUE(fit_refused(plan("penalty=1").set("shape", ""), "needs the option shape"));
    EXPECT_TRUE(fit_refused(plan("angles=4"), "for the built-in scanner"));
    EXPECT_TRUE(fit_refused(plan("hidden=all"), "needs the algorithm sage"));
    EXPECT_TRUE(fit_refused(plan().input("background", vector_of(two)), "each of the 3 bins"));
    EXPECT_TRUE(fit_refused(plan().input("background", vector_of(negative)), "bin 2 is negative"));
    EXPECT_TRUE(fit_refused(plan().input("transmission", vector_of(negative)), "blank:"));
    EXPECT_TRUE(fit_refused(plan().input("blank", vector_of(negative)), "transmission:"));
    EXPECT_TRUE(fit_refused(plan().input("system_rows", vector_of(two)), "not both"));
}

TEST_P(TomographyRefusals, BadMatricesAreNamed) {
    const auto refuses = [](const Triplets &matrix, const std::string &part) {
        Plan plan("", "tomography");
        return fit_refused(matrix.bind_to(plan).bind({{{6, 3}}}), part);
    };
    EXPECT_TRUE(refuses({{0, 2}, {0, 1}, {1, 1}, {2, 2}}, "system_rows: entry 2 is 2"));
    EXPECT_TRUE(refuses({{0, 1}, {-1, 1}, {1, 1}, {2, 2}}, "system_columns: entry 1 is -1"));
    EXPECT_TRUE(refuses({{0, 0.5}, {0, 1}, {1, 1}, {2, 2}}, "entry 2 is 0.5"));
    EXPECT_TRUE(refuses({{0, 1}, {0, 0}, {1, -1}, {2, 2}}, "row 2, column 1 is negative"));
    EXPECT_TRUE(refuses({{0, 1}, {0, 1}, {1, NAN}, {2, 2}}, "missing"));
    EXPECT_TRUE(refuses({{0}, {0, 1}, {1, 1}, {2, 2}}, "system_rows: it has 1 numbers"));
    EXPECT_TRUE(refuses({{0}, {0}, {1}, {2, 1e12}}, "1 to 4194304 columns"));
    const Scanner negative{2, 1, 2, {1, -0.5, 0.5, 1}, {1}};
    EXPECT_TRUE(fit_refused(scan_plan(GetParam(), negative).bind({{{6, 3}}}),
                            "row 1, column 2 is negative"));
}

TEST_P(TomographyRefusals, TheBuiltInScannerSaysWhatItNeeds) {
    const auto refuses = [](const char *options, const std::string &part) {
        return fit_refused(Plan(options, "tomography").bind({{{6, 3}}}), part);
    };
    EXPECT_TRUE(refuses("", "system: give it, or the option shape"));
    EXPECT_TRUE(refuses("shape=4x4", "has 4 angles of 6 bins"));
    EXPECT_TRUE(refuses("shape=2000x2000", "entries; the limit is"));
    EXPECT_TRUE(refuses("shape=1e9x1e9", "pixels; the limit is"));
    for (const auto &[truth, part] : {std::pair{"intensity=-1", "negative"},
                                      std::pair{"intensity=1e300", "more than 1e15 counts"}}) {
        Plan plan("shape=2x2 replicates=1", "tomography");
        const emfit_table *summary = nullptr;
        plan.set("truth", truth);
        EXPECT_TRUE(refused(plan, emfit_study(plan.get(), nullptr, nullptr, &summary), part));
    }
}

} // namespace
