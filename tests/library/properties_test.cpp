// What holds for every fit of every model, tried on seeded random shapes and options.
#include "support/reference.h"
#include "support/tomography.h"
#include "support/trials.h"

#include <algorithm>
#include <numeric>

using namespace cases;

namespace {

FIXTURE_SUITE(TrialTest, Properties, all_devices());

// With weights or holes now and then, if the model takes them.
Sample draw_varied(Trial &trial) {
    Sample sample = trial.draw();
    if (trial.of.has(Weighted) && trial.random.uniform() < 0.3)
        sample.data = with_weights(sample.data);
    if (trial.of.has(TakesHoles) && trial.random.uniform() < 0.3)
        sample.data = with_holes(sample.data, 0.1);
    return sample;
}

std::string climbing_options(Trial &trial) {
    const std::string algorithm = trial.one_of(trial.of.algorithms);
    return algorithm + " " + trial.one_of(trial.of.constraints);
}

std::string any_options(Trial &trial) {
    const std::string disturbance = trial.one_of(trial.of.disturbances);
    return disturbance.empty() ? climbing_options(trial) : disturbance;
}

// Mostly none.
std::string block_to_hold(Trial &trial) {
    return trial.random.uniform() < 0.25 ? trial.any_block().name : "";
}

std::string holding(const std::string &block) {
    return block.empty() ? "" : block == "weight" ? " weights=free fix=weight" : " fix=" + block;
}

TEST_P(Properties, TheObjectiveNeverFallsAndItsTraceEndsAtTheResult) {
    for_cases(0, 12, [](Trial &trial) {
        const Sample sample = draw_varied(trial);
        const std::string held = block_to_hold(trial);
        Fitter fitter = trial.fitter(trial.of, climbing_options(trial) + holding(held));
        fitter.set("tol=0").set("max_iter", sized(30, 4));
        fitter.load({sample}, !held.empty() || trial.random.uniform() < 0.5);
        const std::string block = trial.of.blocks.back().name;
        Outputs fit = fitter.solve({"trace_objective", "trace_" + block})[0];
        if (!is_sound(fit))
            return trial.is_honest(sample, fit);
        const Numbers &trace = fit["trace_objective"];
        const double rounding =
            trial.by_precision(1e-11, 1e-5) * (fit["n"][0] + std::abs(trace[0]));
        for (size_t row = 1; row < trace.size(); row++)
            REQUIRE(trial.unless(trace[row] >= trace[row - 1] - rounding ? "" : "it falls", sample,
                                 fit));
        REQUIRE(same_bits(Numbers{trace.back()}, fit["objective"]));
        const Numbers &path = fit["trace_" + block];
        return same_bits(Numbers(path.end() - static_cast<int>(fit[block].size()), path.end()),
                         fit[block]);
    });
}

TEST_P(Properties, OtherUnitsChangeTheFitOnlyAsTheyShould) {
    for_cases(Scales, 12, [](Trial &trial) {
        const Case &of = trial.of;
        const Sample sample = draw_varied(trial);
        const bool from_start = !of.has(StartFollowsUnits) || trial.random.uniform() < 0.5;
        std::string options = climbing_options(trial) + " restarts=1 tol=0 max_iter=4";
        // The length of a leap sets intensities against survivals, which have no unit.
        options += of.shared.count("blank") ? " accelerate=none" : "";
        const double shift = trial.random.uniform(-1e3, 1e3);
        const Units units = units_for(of, sample, shift, std::pow(10, trial.random.uniform(-9, 9)));
        const Sample moved = in_units(of, sample, units);
        const Outputs expected = trial.fit(sample, options, from_start);
        trial.of = in_units(of, units);
        const Outputs fit = trial.fit(moved, options, from_start);
        REQUIRE(trial.is_honest(moved, fit));
        return trial.agree(in_units(of, fit, units.inverse()), expected,
                           trial.by_precision(1e-6, 1e-2));
    });
}

TEST_P(Properties, FromAGivenStartTheOrderOfTheRowsDoesNotMatter) {
    for_cases(Exchangeable, 12, [](Trial &trial) {
        const Sample sample = draw_varied(trial);
        const std::string options = climbing_options(trial) + " tol=0 max_iter=4";
        const Order order = shuffled_rows(sample, trial.random);
        const Outputs expected = with_rows(trial.fit(sample, options, true), order);
        trial.of = with_rows(trial.of, order);
        return trial.agree(trial.fit(with_rows(sample, order), options, true), expected,
                           trial.by_precision(1e-7, 1e-2));
    });
}

TEST_P(Properties, FromAGivenStartWholeWeightsEqualRepeatedRows) {
    for_cases(Weighted, 12, [](Trial &trial) {
        Sample sample = draw_varied(trial);
        sample.data.weights.clear();
        Order order;
        Numbers weights;
        for (int row = 0; row < sample.data.n(); row++) {
            weights.push_back(trial.random.integer(0, 3));
            order.insert(order.end(), static_cast<size_t>(weights.back()), row);
        }
        const std::string options = climbing_options(trial) + " tol=0 max_iter=4";
        Outputs expected = trial.fit(with_rows(sample, order), options, true);
        sample.data.weights = weights;
        Outputs fit = trial.fit(sample, options, true);
        const double tolerance = trial.by_precision(1e-7, 1e-2);
        REQUIRE(close_to(fit["n"], expected["n"], 0));
        if (is_sound(fit) && is_sound(expected))
            REQUIRE(close_to(fit["bic"], expected["bic"], tolerance));
        return trial.agree(fit, expected, tolerance);
    });
}

TEST_P(Properties, AResultDoesNotDependOnItsNeighbours) {
    for_cases(0, 6, [](Trial &trial) {
        const auto neighbour = [&] {
            Sample sample = trial.draw(trial.random.integer(0, 2 * trial.of.size.rows));
            spoil(trial.of, sample, 308, trial.random);
            return sample;
        };
        Samples batch(trial.random.integer(1, sized(40, 2)));
        std::generate(batch.begin(), batch.end(), neighbour);
        const int place = trial.random.integer(0, static_cast<int>(batch.size()));
        batch.insert(batch.begin() + place, draw_varied(trial));
        // A batch has weights or has none, and a pass with them is other code.
        for (Sample &sample : batch)
            sample.data.weights.resize(batch[place].data.weights.empty() ? 0 : sample.data.n(), 1);
        const bool from_start = trial.random.uniform() < 0.5;
        Fitter fitter = trial.fitter(trial.of, any_options(trial) + " threads=1 restarts=2");
        fitter.set("max_iter", sized(8, 2));
        const Outputs among = fitter.load(batch, from_start).solve()[place];
        fitter.load({batch[place]}, from_start).first_problem(place);
        return same_bits(among, fitter.solve()[0]);
    });
}

TEST_P(Properties, LoglikIsThatOfTheReturnedParameters) {
    for_cases(0, 12, [](Trial &trial) {
        const Sample sample = draw_varied(trial);
        const std::string held = block_to_hold(trial);
        std::string options = any_options(trial) + holding(held) + " tol=1e-3 restarts=2";
        options += " max_iter=" + std::to_string(trial.random.integer(0, sized(40, 4)));
        return trial.is_honest(
            sample, trial.fit(sample, options, !held.empty() || trial.random.uniform() < 0.5));
    });
}

TEST_P(Properties, ConvergedMeansStationary) {
    for_cases(0, 8, [](Trial &trial) {
        const Sample sample = draw_varied(trial);
        const std::string held = block_to_hold(trial);
        const std::string options =
            (GetParam().simulated ? "restarts=1 max_iter=40" : trial.one_of(trial.of.algorithms)) +
            holding(held);
        return trial.is_right(
            sample, trial.fit(sample, options, !held.empty() || trial.random.uniform() < 0.5),
            held);
    });
}

TEST_P(Properties, AnAccidentToTheInputGivesAStatusOrARightFit) {
    for_cases(0, 20, [](Trial &trial) {
        Sample sample = trial.draw();
        spoil(trial.of, sample, trial.random.uniform() < 0.7 ? 20 : 100, trial.random);
        const std::string options = GetParam().simulated ? "restarts=1 max_iter=10" : "";
        const Outputs fit = trial.fit(sample, options, trial.random.uniform() < 0.5);
        return trial.is_right_but_for_rounding(sample, fit);
    });
}

TEST_P(Properties, AMixtureIsSortedAndSymmetricAndItsBicCountsItsParameters) {
    for (const Covariance form : all_covariances) {
        const Data data = with_weights(overlapping({form, 3, 3, 90}).data);
        const Fit fit = fixed("auto", 4).shape(form, 3).set("restarts=2").fit(data);
        const auto &[covariance, k, d, weight, mean, spread] = fit.mixture;
        for (int j = 0; j < k; j++) {
            EXPECT_LE(mean[std::max(j - 1, 0) * d], mean[j * d]);
            const int twin = covariance == Tied ? 0 : j;
            for (int e = 0; is_matrix(covariance) && e < d * d; e++)
                ASSERT_EQ(spread[j * d * d + e], spread[(twin * d + e % d) * d + e / d]);
        }
        EXPECT_NEAR(fit.n, std::accumulate(data.weights.begin(), data.weights.end(), 0.0), 1e-9);
        EXPECT_NEAR(fit.bic,
                    -2 * fit.loglik + reference::free_parameters(fit.mixture) * std::log(fit.n),
                    1e-8);
        EXPECT_GE(fit.passes, fit.iterations);
    }
}

TEST_P(Properties, AStartGivesTheOrderOfTheComponents) {
    const auto [data, start] = separated({Full, 3, 1, 90});
    ASSERT_GT(start.mean[0], start.mean[2]);
    const Fit fit = plan().start(start).fit(data);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 50, data, start), 1e-4));
}

} // namespace
