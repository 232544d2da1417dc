// The algorithms for superimposed signals, against published values and an independent reference.
#include "support/signals_plan.h"

#include <algorithm>
#include <functional>

using namespace signals_reference;

namespace {

FIXTURE_SUITE(SignalsTest, Signals, all_devices());
FIXTURE_SUITE(SignalsTest, SignalsAtLength, real_devices());

Numbers first_of(const Numbers &numbers, int count) {
    return {numbers.begin(), numbers.begin() + count};
}

Verdict never_falls(const Numbers &trace) {
    for (size_t i = 1; i < trace.size(); i++)
        if (!(trace[i] >= trace[i - 1] - 1e-11))
            return testing::AssertionFailure()
                   << "update " << i << " loses " << trace[i - 1] - trace[i];
    return testing::AssertionResult(trace.size() > 1) << "there is no update";
}

// Gives the scene a new truth: tones of size 1 and any phase, that many bins apart, give or take.
Record draw_row_of_tones(Scene &scene, double bins, double jitter, Random &random) {
    for (int k = 0; k < scene.sources; k++) {
        const Complex s = std::polar(1.0, random.uniform(0, 2 * M_PI));
        scene.truth[k] = (bins * k + (jitter > 0 ? random.uniform(0, jitter) : 0)) / scene.rows;
        scene.truth[scene.sources + k] = s.real();
        scene.truth[2 * scene.sources + k] = s.imag();
    }
    return draw(scene, random);
}

TEST_P(Signals, TheStartAndOneCycleHaveThePublishedValues) {
    const Scene scene = {"tones", 16, 1, false, {0.1, 0.2, 1, 0, 0, 0.5, 0}, 2};
    const auto frequencies = [&](const char *options) {
        return first_of(fit(scene, mean(scene, scene.truth), options).parameters, 2);
    };
    EXPECT_TRUE(close_to(frequencies("max_iter=0"), {0.0962153, 0.1976266}, 5e-8));
    EXPECT_TRUE(close_to(frequencies("algorithm=em max_iter=1"), {0.0978130, 0.1976266}, 5e-8));
    EXPECT_TRUE(close_to(frequencies("algorithm=sage max_iter=1"), {0.0992524, 0.1993203}, 5e-8));
}

// The later cycles are those that leave out the grid.
TEST_P(Signals, CyclesFollowTheReference) {
    const int cycles = sized(8, 2);
    for (const Scene &scene : every_form(0.2)) {
        Random random(1);
        const Record values = draw(scene, random);
        const Numbers uneven = scene.sources == 2 ? Numbers{0.3, 0.7} : Numbers{0.2, 0.5, 0.3};
        for (const Numbers &split : {Numbers{}, uneven}) {
            TRACE(name_of(scene) << ", split " << text_of(split));
            Numbers start = scene.truth;
            start[0] = scene.truth[1];
            Numbers expected = start;
            for (int i = 0; i < cycles; i++)
                expected = cycle(scene, values, expected, split);
            const std::string algorithm = split.empty() ? "sage" : "em split=" + text_of(split);
            const SignalFit result =
                fit(scene, values, "tol=0 max_iter=" + text_of(cycles) + " algorithm=" + algorithm,
                    start);
            EXPECT_TRUE(close_to(result.parameters, expected, 1e-5));
            EXPECT_NEAR(result.trace[0], loglik(scene, values, start), 1e-8);
        }
    }
}

TEST_P(Signals, EachAlgorithmClimbsToTheMaximum) {
    const std::vector<std::string> all = {"auto", "sage order=shuffled", "sage", "em",
                                          "em accelerate=squarem"};
    for (const Scene &scene : every_form(0.2)) {
        Random random(2);
        const Record values = draw(scene, random);
        const Numbers best = maximise(scene, values, scene.truth);
        for (int i = 0; i < sized(5, 2); i++) {
            TRACE(name_of(scene) << ", " << all[i]);
            const SignalFit result =
                fit(scene, values, "max_iter=999 tol=1e-12 algorithm=" + all[i]);
            EXPECT_TRUE(converged(result));
            EXPECT_TRUE(never_falls(result.trace));
            EXPECT_TRUE(close_to(result.parameters, best, 1e-5));
            EXPECT_NEAR(result.loglik, loglik(scene, values, result.parameters), 1e-9);
            EXPECT_NEAR(result.bic + 2 * result.loglik,
                        static_cast<double>(best.size()) * std::log(scene.rows), 1e-9);
        }
    }
}

TEST_P(Signals, HeldParametersStayAndTheRestReachTheirMaximum) {
    for (const Scene &scene : every_form(0.2)) {
        Random random(3);
        const Record values = draw(scene, random);
        const std::string location = scene.kind == "tones"    ? "frequency"
                                     : scene.kind == "delays" ? "delay"
                                                              : "angle";
        const int last = static_cast<int>(scene.truth.size()) - 1;
        const std::map<std::string, std::vector<int>> holds = {
            {location + "_2,noise_variance", {1, last}},
            {scene.columns > 1 ? "amplitude_re_1_x2" : "amplitude_re_1",
             {scene.sources + (scene.columns > 1)}}};
        for (const auto &[names, places] : holds) {
            TRACE(name_of(scene) << ", " << names);
            const SignalFit result = fit(scene, values, "tol=1e-12 fix=" + names, scene.truth);
            EXPECT_TRUE(converged(result));
            EXPECT_TRUE(
                close_to(result.parameters, maximise(scene, values, scene.truth, places), 1e-5));
            for (const int place : places)
                EXPECT_EQ(result.parameters[place], scene.truth[place]);
        }
    }
}

TEST_P(Signals, DataWithoutNoiseGiveTheTruth) {
    for (const Scene &scene : every_form(0)) {
        for (int i = 0; i < sized(3, 1); i++) {
            const std::string algorithm = std::array{"auto", "sage", "em"}[i];
            TRACE(name_of(scene) << ", " << algorithm);
            const SignalFit result = fit(scene, mean(scene, scene.truth), "algorithm=" + algorithm);
            EXPECT_TRUE(converged(result));
            EXPECT_TRUE(close_to(result.parameters, scene.truth, 1e-10));
        }
    }
}

TEST_P(Signals, SourcesAtTheEndsOfTheRangeAreExact) {
    std::vector<Scene> scenes = {make_scene("tones", 32, 1, true, {0.004, 0.493}, 0),
                                 make_scene("tones", 32, 1, false, {-0.48, 0.499}, 0),
                                 make_scene("delays", 19, 1, false, {-0.2, 15.5}, 0),
                                 make_scene("directions", 8, 2, false, {-10, 86}, 0),
                                 make_scene("directions", 8, 2, false, {-86, 10}, 0)};
    scenes.back().positions = {0, 0.5, 1, 1.5, 2, 2.5, 3.5, 4};
    for (const Scene &scene : scenes) {
        TRACE(name_of(scene));
        const SignalFit result = fit(scene, mean(scene, scene.truth), "max_iter=99");
        EXPECT_TRUE(converged(result));
        EXPECT_TRUE(never_falls(result.trace));
        EXPECT_TRUE(close_to(result.parameters, scene.truth, 1e-8));
    }
}

TEST_P(Signals, ARealToneHeldAtZeroIsAnOffset) {
    const Scene scene = {"tones", 30, 1, true, {0, 0.21, 5, 1, 0, 2, 0.01}, 2};
    Random random(4);
    const Record values = draw(scene, random);
    const SignalFit result = fit(scene, values, "fix=frequency_1", {0, 0.4});
    EXPECT_TRUE(converged(result));
    EXPECT_TRUE(close_to(result.parameters, maximise(scene, values, scene.truth, {0, 4}), 1e-6));
}

TEST_P(Signals, AutoPartsSourcesAFifthOfABinApartInAFewCycles) {
    for (const bool is_real : {false, true}) {
        const Scene scene = make_scene("tones", 32, 2, is_real, {0.2, 0.2 + 0.2 / 32}, 1e-5);
        Random random(5);
        const Record values = draw(scene, random);
        const SignalFit result = fit(scene, values);
        EXPECT_TRUE(converged(result));
        EXPECT_LE(result.iterations, 6);
        EXPECT_NEAR(result.loglik, loglik(scene, values, maximise(scene, values, scene.truth)),
                    1e-7);
    }
}

// The grid's best point is often on the next cycle of the carrier, which is almost as high.
TEST_P(Signals, AutoFindsTheRightCycleOfACarrier) {
    Scene scene = {"delays", 64, 1, true, {0, 1, 0}, 1};
    for (int m = 0; m < 40; m++)
        scene.pulse.emplace_back(std::exp(-std::pow((m - 20) / 8.0, 2)) * std::cos(2.4 * m));
    for (int i = 0; i < sized(16, 3); i++) {
        scene.truth[0] = 10.1 + i / 16.0;
        EXPECT_TRUE(close_to(fit(scene, mean(scene, scene.truth)).parameters, scene.truth, 1e-9));
    }
}

TEST_P(Signals, PredictionsAreTheMeanAndEachRowsDensity) {
    for (const Scene &scene : every_form(0.2)) {
        TRACE(name_of(scene));
        Random random(6);
        const Record values = draw(scene, random), expected = mean(scene, scene.truth);
        Plan plan = plan_for(scene);
        bind(plan.set("start", text_of(scene, scene.truth)), scene, {values});
        emfit_array array = plan.describe("fitted");
        const int parts = scene.is_real ? 1 : 2;
        Numbers fitted(parts * values.size()), wanted, densities(scene.rows);
        array.data = fitted.data();
        plan.require(emfit_plan_output(plan.get(), "fitted", &array));
        Outputs found = plan.predict({"log_density", "loglik"});
        for (size_t i = 0; i < values.size(); i++) {
            wanted.push_back(expected[i].real());
            wanted.insert(wanted.end(), parts - 1, expected[i].imag());
            densities[i / scene.columns] -=
                parts *
                (std::log(2 * M_PI * 0.2 / parts) + std::norm(values[i] - expected[i]) / 0.2) / 2;
        }
        EXPECT_TRUE(close_to(fitted, wanted, 1e-12));
        EXPECT_TRUE(close_to(found["log_density"], densities, 1e-10));
        EXPECT_NEAR(found["loglik"][0], loglik(scene, values, scene.truth), 1e-9);
    }
}

// So wide an array has a table that goes through the panel's gemm.
TEST_P(Signals, AVeryWideArrayIsScannedByThePanel) {
    Scene scene = make_scene("directions", 64, 1, false, {-31, 12}, 0.01);
    Random random(7);
    for (int n = 0; n < scene.rows; n++)
        scene.positions.push_back(4100.0 * n / 63 + random.uniform(0, n % 63 ? 60 : 0));
    const Record values = draw(scene, random);
    Plan plan = plan_for(scene, "threads=1 max_iter=" + text_of(sized(1000, 0)));
    const std::vector<SignalFit> fits = fit(plan, scene, {draw(scene, random), values});
    EXPECT_TRUE(close_to(first_of(fits[1].parameters, 2), first_of(scene.truth, 2), 1e-4));
    if (!GetParam().simulated) {
        EXPECT_TRUE(close_to(fits[1].parameters, maximise(scene, values, scene.truth), 1e-6));
        EXPECT_TRUE(same_bits(fit(plan.first_problem(1), scene, {values})[0], fits[1]));
    }
}

TEST_P(SignalsAtLength, EveryLengthOfRecordGivesItsSource) {
    Random random(8);
    for (const int rows : {9, 16, 17, 31, 33, 64, 65, 129, 256, 257, 600, 1025, 20001}) {
        for (const bool is_real : {false, true}) {
            std::vector<Scene> scenes = {
                make_scene("tones", rows, 1, is_real, {random.uniform(0.1, 0.4)}, 0)};
            if (rows < 1000)
                scenes.push_back(
                    make_scene("delays", rows, 1, is_real, {random.uniform(0, rows - 1)}, 0));
            for (const Scene &scene : scenes) {
                const SignalFit result = fit(scene, mean(scene, scene.truth));
                EXPECT_TRUE(converged(result)) << name_of(scene);
                EXPECT_TRUE(close_to(result.parameters, scene.truth, 1e-9)) << name_of(scene);
            }
        }
    }
}

// From one start, the sources of many of these records end on each other's sidelobes.
TEST_P(Signals, AutoLeavesTheSidelobesOfAPulseOrASparseArray) {
    Scene echoes = {"delays", 96, 1, true, {0, 0, 0, 0.8, 1, 1, 1e-4}, 3};
    for (int m = -20; m <= 20; m++)
        echoes.pulse.emplace_back((1 - m * m / 16.0) * std::exp(-m * m / 32.0));
    Scene waves = make_scene("directions", 6, 8, false, {0, 0}, 1e-3);
    waves.positions = {0, 0.5, 3.3, 7, 12, 12.5};
    Random random(14);
    for (Scene &scene : {std::ref(echoes), std::ref(waves)}) {
        int missed_by_one = 0, missed = 0;
        const int records = sized(40, 4);
        for (int record = 0; record < records; record++) {
            for (int k = 0; k < scene.sources; k++)
                scene.truth[k] = 13 * k + random.uniform(10, 13);
            const Record values = draw(scene, random);
            const double of_truth = loglik(scene, values, scene.truth);
            missed_by_one += fit(scene, values, "restarts=1").loglik < of_truth;
            missed += fit(scene, values).loglik < of_truth;
        }
        EXPECT_GE(missed_by_one, records / 8) << scene.kind;
        EXPECT_LE(missed, records / 20) << scene.kind;
    }
}

// The start often puts two sources on one tone and leaves another tone out. Unless a source is then
// moved, a sixth of these fits end below the truth.
TEST_P(SignalsAtLength, AutoGivesEachOfACrowdOfTonesItsOwnSource) {
    const int tones = 20;
    Scene scene = {"tones", 4 * tones, 1, false, Numbers(3 * tones + 1, 0.01), tones};
    Random random(10);
    int missed = 0;
    for (int record = 0; record < 80; record++) {
        const Record values = draw_row_of_tones(scene, 1.4, 0.3, random);
        missed +=
            fit(scene, values, "restarts=1 threads=1").loglik < loglik(scene, values, scene.truth);
    }
    EXPECT_LE(missed, 8);
}

// The median number of cycles that leave under 1e-6 of the log-likelihood to gain. The known
// figures come without their phases, noise or stopping rule, so they are met only to a factor
// of 1.6.
TEST_P(SignalsAtLength, SageTakesFarFewerCyclesThanEm) {
    struct Case {
        int tones;
        double bins, em, sage;
    };
    for (const Case &own : {Case{2, 4, 13, 2}, Case{2, 1, 57, 14}, Case{6, 4, 80, 5}}) {
        Scene scene = {"tones", 64, 1, false, Numbers(3 * own.tones + 1, 0.1), own.tones};
        Random random(9);
        std::vector<Record> records(41);
        for (Record &record : records)
            record = draw_row_of_tones(scene, own.bins, 0, random);
        const auto median_cycles = [&](const std::string &algorithm) {
            Plan plan = plan_for(scene, "threads=1 max_iter=600 algorithm=" + algorithm);
            Numbers cycles;
            for (const SignalFit &result : fit(plan, scene, records))
                cycles.push_back(static_cast<double>(
                    std::count_if(result.trace.begin(), result.trace.end(),
                                  [&](double at) { return at < result.loglik - 1e-6; })));
            std::sort(cycles.begin(), cycles.end());
            return cycles[20];
        };
        TRACE(own.tones << " tones, " << own.bins << " bins apart");
        EXPECT_NEAR(std::log(median_cycles("em") / own.em), 0, std::log(1.6));
        EXPECT_NEAR(std::log(median_cycles("sage") / own.sage), 0, std::log(1.6));
        EXPECT_LE(median_cycles("auto"), own.sage + 1);
    }
}

} // namespace
