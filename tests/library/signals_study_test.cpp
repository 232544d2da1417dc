// Simulated signals, and studies that set their errors beside the Cramer-Rao bound.
#include "support/signals_plan.h"
#include "support/study.h"

using namespace signals_reference;

namespace {

FIXTURE_SUITE(SignalsTest, SignalsStudy, all_devices());
FIXTURE_SUITE(SignalsTest, SignalsBound, first_cpu());

Record drawn_by(Plan &plan) {
    emfit_array array = plan.describe("simulated");
    const bool is_real = array.type == EMFIT_FLOAT64;
    Numbers numbers(elements_of(array) * (is_real ? 1 : 2));
    array.data = numbers.data();
    plan.output("simulated", array).require(emfit_simulate(plan.get(), 0));
    Record values;
    for (size_t i = 0; i < numbers.size(); i += is_real ? 1 : 2)
        values.emplace_back(numbers[i], is_real ? 0 : numbers[i + 1]);
    return values;
}

// In the order of the parameters.
Numbers cells(Plan &plan, const Row &row, const char *suffix) {
    int64_t count = 0;
    plan.require(emfit_plan_column_count(plan.get(), &count));
    Numbers numbers;
    for (int64_t i = 0; i < count; i++) {
        emfit_column column;
        plan.require(emfit_plan_column(plan.get(), i, &column));
        numbers.push_back(row[column.name + std::string(suffix)]);
    }
    return numbers;
}

Verdict same_bounds(const Numbers &actual, const Numbers &expected) {
    Numbers ratios;
    for (size_t i = 0; i < expected.size(); i++)
        ratios.push_back(std::isnan(expected[i]) ? std::isnan(actual.at(i))
                                                 : actual.at(i) / expected[i]);
    return close_to(ratios, Numbers(actual.size(), 1), 1e-6);
}

TEST_P(SignalsStudy, DrawsAreTheSignalAndWhiteNoise) {
    for (const double variance : {0.0, 0.3}) {
        for (const Scene &scene : every_form(variance)) {
            TRACE(name_of(scene));
            Plan plan = drawing(scene, "replicates=40");
            const Record values = drawn_by(plan), clean = mean(scene, scene.truth);
            ASSERT_EQ(values.size(), 40 * clean.size());
            Complex square = 0;
            double power = 0;
            for (size_t i = 0; i < values.size(); i++) {
                const Complex noise = values[i] - clean[i % clean.size()];
                square += noise * noise / static_cast<double>(values.size());
                power += std::norm(noise) / static_cast<double>(values.size());
            }
            EXPECT_NEAR(power, variance, 0.15 * variance + 1e-25);
            EXPECT_NEAR(std::abs(square), scene.is_real ? variance : 0, 0.15 * variance + 1e-25);
        }
    }
}

TEST_P(SignalsStudy, AReplicateIsTheFitOfItsDraw) {
    const Scene scene = every_form(0.2)[2];
    Plan plan = drawing(scene, "replicates=1 reach=0.01");
    Rows replicates;
    study(plan, &replicates);
    const SignalFit alone = fit(scene, drawn_by(plan));
    EXPECT_TRUE(same_bits(cells(plan, replicates.at(0), ""), alone.parameters));
    EXPECT_LT(replicates[0]["distance"], 1e-6);
    EXPECT_LT(replicates[0]["reach"], replicates[0]["em_reach"]);
}

TEST_P(SignalsBound, ItIsTheInverseOfFishersInformation) {
    for (const Scene &scene : every_form(0.2)) {
        TRACE(name_of(scene));
        Plan plan = drawing(scene, "replicates=1");
        EXPECT_TRUE(same_bounds(cells(plan, study(plan)[0], "_crb"), bound(scene)));
        plan.set("fix", scene.columns > 1 ? "amplitude_re_1_x2" : "amplitude_re_1");
        EXPECT_TRUE(same_bounds(cells(plan, study(plan)[0], "_crb"),
                                bound(scene, {scene.sources + (scene.columns > 1)})));
    }
    const Scene tones = every_form(0.2)[0];
    Plan plan = drawing(tones, "replicates=1 fix=frequency_2");
    EXPECT_TRUE(same_bounds(cells(plan, study(plan)[0], "_crb"), bound(tones, {1})));
}

TEST_P(SignalsBound, ItFollowsASweptRatioAndLength) {
    Plan plan("device=cpu replicates=1 reach=none sweep=snr=-1,20;samples=10,50", "signals");
    const Rows rows = study(plan.set("truth", "frequency=0.1 amplitude_re=3"));
    ASSERT_EQ(rows.size(), 4);
    for (const Row &row : rows) {
        const double n = std::stod(row.texts.at("samples")),
                     ratio = std::pow(10, std::stod(row.texts.at("snr")) / 10);
        EXPECT_NEAR(2 * M_PI * row["frequency_1_crb"] / std::sqrt(6 / (ratio * n * (n * n - 1))), 1,
                    1e-10);
    }
}

TEST_P(SignalsBound, ThereIsNoneForCoincidentSourcesOrAnotherK) {
    Plan plan("device=cpu replicates=1 reach=none snr=10 sweep=k=1,2", "signals");
    const Rows apart = study(plan.set("truth", "frequency=0.1,0.3"));
    EXPECT_TRUE(std::isnan(apart[0]["frequency_1_crb"]));
    EXPECT_GT(apart[1]["frequency_1_crb"], 0);
    EXPECT_TRUE(std::isnan(study(plan.set("truth", "frequency=0.1,0.1"))[1]["frequency_1_crb"]));
}

// The truths are out of order, and one is where frequencies wrap around.
TEST_P(SignalsBound, TonesReachItFrom10DecibelsUp) {
    for (const char *truth :
         {"frequency=0.5,0.1,0.1625", "frequency=0.215625,0.2 amplitude_re=1,0 amplitude_im=0,1"}) {
        for (const char *algorithm : {"auto", "sage"}) {
            Plan plan(
                "device=cpu threads=1 samples=64 replicates=400 reach=none sweep=snr=10,20,60",
                "signals");
            for (const Row &row : study(plan.set("truth", truth).set("algorithm", algorithm))) {
                TRACE(truth << ", " << algorithm << ", " << row.texts.at("snr") << " dB");
                EXPECT_EQ(row["converged"], 400);
                const Numbers errors = cells(plan, row, "_rmse"), bounds = cells(plan, row, "_crb");
                for (size_t i = 0; i < errors.size(); i++)
                    EXPECT_NEAR(errors[i] / bounds[i], 1, 0.2) << "parameter " << i;
            }
        }
    }
}

TEST_P(SignalsBound, TheOtherFormsReachItToo) {
    for (const Scene &scene : every_form(0.05)) {
        Plan plan = drawing(scene, "replicates=300");
        const Row row = study(plan)[0];
        const Numbers errors = cells(plan, row, "_rmse"), bounds = cells(plan, row, "_crb");
        for (int k = 0; k < scene.sources; k++)
            EXPECT_NEAR(errors[k] / bounds[k], 1, 0.2) << name_of(scene);
    }
}

TEST_P(SignalsBound, AKnownNoiseVarianceNamesNoSource) {
    const Scene scene = {"tones", 32, 1, false, {0.1, 0.2, 0.3, 1, 3, 2, 0, 0, 0, 0.1}, 3};
    Plan plan = drawing(scene, "replicates=100 fix=noise_variance");
    plan.set("truth", "frequency=0.3,0.1,0.2 amplitude_re=2,1,3 noise_variance=0.1");
    const Row row = study(plan)[0];
    EXPECT_NEAR(row["frequency_2_rmse"] / row["frequency_2_crb"], 1, 0.3);
    EXPECT_TRUE(std::isnan(row["noise_variance_crb"]));
    const SignalFit sorted =
        fit(scene, mean(scene, scene.truth), "start=noise_variance=0.1 fix=noise_variance");
    EXPECT_TRUE(close_to(sorted.parameters, scene.truth, 1e-4));
}

TEST_P(SignalsBound, SourcesWithNoAmplitudesGivenAreNotCoherent) {
    Plan plan("device=cpu kind=directions samples=8 features=200 snr=0 replicates=1 reach=none",
              "signals");
    const Row row = study(plan.set("truth", "angle=0,30"))[0];
    const double alone = std::sqrt(6.0 / (200 * 8 * 63)) * 180 / (M_PI * M_PI);
    EXPECT_NEAR(row["angle_1_crb"] / alone, 1.05, 0.05);
    EXPECT_NEAR(row["noise_variance_crb"], 1 / std::sqrt(1600), 1e-12);
}

TEST_P(SignalsBound, ATruthThatCannotBeDrawnIsRefused) {
    const auto refuses = [](const char *truth, const char *options, const char *cause) {
        Plan plan(options, "signals");
        const emfit_table *table = nullptr;
        return refused(plan, emfit_study(plan.set("truth", truth).get(), nullptr, nullptr, &table),
                       cause);
    };
    EXPECT_TRUE(refuses("noise_variance=1", "", "frequency is missing"));
    EXPECT_TRUE(refuses("frequency=.1 noise_variance=1", "snr=3", "leave noise_variance out"));
    EXPECT_TRUE(refuses("frequency=.1 noise_variance=-1", "", "negative"));
    EXPECT_TRUE(refuses("frequency=.1 amplitude_re=0", "snr=3", "has the power 0"));
    EXPECT_TRUE(refuses("frequency=.6", "snr=3 sampling=real", "from 0 to 0.5"));
    EXPECT_TRUE(refuses("angle=100", "snr=3 kind=directions", "from -90 to 90"));
    EXPECT_TRUE(refuses("angle=10", "snr=3 kind=directions sampling=real", "need complex values"));
}

} // namespace
