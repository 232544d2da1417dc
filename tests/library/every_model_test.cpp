// Ordinary inputs that break EM software, for every model that they can befall. What only one
// model meets is in its own *_inputs_test.cpp.
#include "cases/soak.h"
#include "support/tomography.h"
#include "support/trials.h"

#include <sstream>

using namespace cases;
using testing::AssertionSuccess;

namespace {

FIXTURE_SUITE(TrialTest, EveryModel, all_devices());
FIXTURE_SUITE(TrialTest, EveryModelOnGpu, gpu_devices());
FIXTURE_SUITE(TrialTest, EveryModelAtLength, first_cpu());

constexpr Size usual = {2, 2, 32};

Verdict has_status(const Outputs &fit, emfit_status status) {
    if (status_of(fit) == status)
        return AssertionSuccess();
    return testing::AssertionFailure() << "the status is not " << status << describe(fit);
}

Verdict is_flagged(const Outputs &fit) {
    return status_of(fit) == EMFIT_BAD_INPUT ? AssertionSuccess()
                                             : has_status(fit, EMFIT_DEGENERATE);
}

// The defaults, as far as the test double has time for them.
std::string defaults() {
    return DeviceTest::GetParam().simulated ? "restarts=1 max_iter=12" : "";
}

Verdict each_as_if_alone(Fitter &fitter, const Samples &batch, const std::string &splits) {
    std::vector<Outputs> alone;
    for (const Sample &sample : batch) {
        fitter.load({sample}, false).first_problem(static_cast<int64_t>(alone.size()));
        alone.push_back(fitter.solve()[0]);
    }
    fitter.load(batch, false).first_problem(0);
    std::istringstream each(splits);
    for (std::string split; each >> split;) {
        fitter.set(split);
        const std::vector<Outputs> together = fitter.solve();
        for (size_t p = 0; p < batch.size(); p++)
            REQUIRE(same_bits(together[p], alone[p]) << " of problem " << p << " at " << split);
    }
    return AssertionSuccess();
}

Sample with_values(Sample sample, const Numbers &values) {
    sample.data.values = values;
    if (sample.columns.count("upper"))
        sample.columns["upper"].values = values;
    return sample;
}

TEST_P(EveryModel, ABadProblemGetsAStatusAndChangesNoOther) {
    const auto check = [](Trial &trial) {
        const Sample good = trial.draw(), other = trial.draw();
        Numbers constant(good.data.values.size(), 3), ties = constant;
        Numbers infinite = good.data.values, negative = infinite;
        ties[1] = 5;
        infinite.back() = HUGE_VAL;
        negative[0] = -1;
        const Samples batch = {good,
                               with_rows(good, {}),
                               with_values(good, infinite),
                               with_values(good, negative),
                               with_rows(good, {0}),
                               with_values(good, constant),
                               with_values(good, ties),
                               other};
        Fitter fitter = trial.fitter(trial.of, defaults() + " threads=1");
        const std::vector<Outputs> fits = fitter.load(batch, false).solve();
        for (size_t p = 0; p < batch.size(); p++) {
            const bool is_bad = p == 1 || p == 2 || (p == 3 && trial.of.has(OfCounts));
            if (is_bad)
                REQUIRE(has_status(fits[p], EMFIT_BAD_INPUT));
            if (p == 4 || (p > 4 && p < 7 && trial.of.has(NeedsSpread)))
                REQUIRE(is_flagged(fits[p]));
            REQUIRE(trial.is_right(batch[p], fits[p]));
        }
        fitter.load({other}, false).first_problem(7);
        REQUIRE(same_bits(fits[7], fitter.solve()[0]));
        return same_bits(fits[0], trial.fit(good, defaults(), false));
    };
    for_cases(0, 1, check, usual);
}

TEST_P(EveryModel, SinglePrecisionDataFarFromZeroAndInAnyUnitGiveTheSameFit) {
    const auto check = [](Trial &trial) {
        const Case plain = trial.of;
        const Sample drawn = trial.draw();
        const Units far = units_for(plain, drawn, 1e5, 0.1);
        Sample sample = in_units(plain, drawn, far);
        sample.data = rounded_to_float(sample.data);
        for (auto &[name, column] : sample.columns)
            column = rounded_to_float(column);
        const std::string options = GetParam().simulated ? "max_iter=4" : "";
        trial.of = in_units(plain, far);
        const Outputs expected = in_units(plain, trial.fit(sample, options, true), far.inverse());
        for (const double unit : {1e-9, 1e9}) {
            const Units units = units_for(plain, sample, 0, unit);
            const Sample scaled = in_units(plain, sample, units);
            trial.of = in_units(in_units(plain, far), units);
            const Outputs fit = trial.fit(scaled, options, true);
            REQUIRE(trial.is_honest(scaled, fit));
            REQUIRE(
                trial.agree(in_units(plain, in_units(plain, fit, units.inverse()), far.inverse()),
                            expected, trial.by_precision(2e-3, 2e-2)));
        }
        return AssertionSuccess();
    };
    for_cases(Scales, 2, check, {2, 2, 60});
}

TEST_P(EveryModelAtLength, DefaultStoppingEndsNearWhereATightToleranceDoes) {
    const auto check = [](Trial &trial) {
        const Sample sample = trial.draw();
        Outputs fit = trial.fit(sample, "", true);
        trial.is_single = false;
        Outputs tight = trial.fit(sample, "tol=1e-14", true);
        REQUIRE(has_status(fit, is_sound(tight) ? EMFIT_CONVERGED : EMFIT_DEGENERATE));
        const double gap = is_sound(tight) ? tight["objective"][0] - fit["objective"][0] : 0;
        return trial.unless(gap < 1e-3 ? "" : "it ends short by " + text_of(gap), {}, fit);
    };
    for_cases(0, 2, check, {2, 2, 400});
}

TEST_P(EveryModel, RowsListedTwiceOrGivenWeightTwoChangeNothing) {
    const auto check = [](Trial &trial) {
        Sample sample = trial.draw();
        const std::string options = "algorithm=em tol=1e-4 max_iter=" + text_of(sized(10000, 6));
        const Order twice = first_rows(sample.data.n(), 2);
        Outputs expected = trial.fit(sample, options, true);
        std::vector<Outputs> fits;
        if (trial.of.has(Weighted)) {
            Sample weighted = sample;
            weighted.data.weights.assign(sample.data.n(), 2);
            fits.push_back(trial.fit(weighted, options, true));
        }
        trial.of = with_rows(trial.of, twice);
        trial.of.penalty *= 2;
        fits.push_back(trial.fit(with_rows(sample, twice), options, true));
        for (Outputs &fit : fits) {
            // Twice the points can make a small component sound.
            if (!is_sound(expected))
                continue;
            if (fit.count("inertia"))
                fit["inertia"][0] /= 2;
            REQUIRE(trial.agree(fit, with_rows(expected, twice), trial.by_precision(1e-7, 1e-2)));
            REQUIRE(close_to(fit["loglik"], {2 * expected["loglik"][0]},
                             trial.by_precision(1e-9, 1e-3)));
            if (!trial.is_single)
                REQUIRE(same_bits(fit["iterations"], expected["iterations"]));
        }
        return AssertionSuccess();
    };
    for_cases(Exchangeable, 2, check, {2, 2, 48});
}

// Moves the last component far from the data, or all of them.
Sample with_far_start(Sample sample, const Case &of, bool all) {
    for (const Block &block : of.blocks) {
        if (block.range == Derived || (block.power != 1 && block.name != "rate"))
            continue;
        Numbers &values = sample.start[block.name];
        for (size_t e = all ? 0 : values.size() - 1; e < values.size(); e++)
            values[e] = 1e4 * (std::abs(values[e]) + 1);
    }
    return sample;
}

TEST_P(EveryModel, AStartFarFromTheDataGivesFiniteOutputAndNoFalseConvergence) {
    const auto check = [](Trial &trial) {
        const Sample sample = trial.draw();
        for (const bool all : {false, true}) {
            const Sample far = with_far_start(sample, trial.of, all);
            const std::string algorithm = all ? trial.one_of(trial.of.algorithms) : "";
            const Outputs fit = trial.fit(far, algorithm + " " + defaults(), true);
            REQUIRE(trial.is_right(far, fit));
            REQUIRE(trial.unless(wrong_loglik(trial.of, far, fit, 1e-4), far, fit));
        }
        return AssertionSuccess();
    };
    for_cases(0, 3, check, usual);
}

// Such as variances of 1 for data in nanometres. Every component then takes the same share of each
// point, and EM comes to rest with the likelihood of one.
TEST_P(EveryModel, AStartThatIsFarTooWideIsNoConvergence) {
    const auto check = [](Trial &trial) {
        Sample sample = trial.draw();
        const std::string spread = trial.of.blocks.back().name;
        const double factor = std::pow(10, trial.random.uniform(trial.by_precision(1, 3), 12));
        for (double &value : sample.start[spread])
            value *= factor;
        Outputs fit = trial.fit(sample, defaults(), true);
        REQUIRE(trial.is_honest(sample, fit));
        const double of_one = trial.fit(sample, "k=1 " + defaults(), false)["loglik"][0];
        const bool stalled = status_of(fit) == EMFIT_CONVERGED && fit["loglik"][0] < of_one + 1e-3;
        return trial.unless(stalled ? "it converged to one component" : "", sample, fit);
    };
    for_cases(TakesHoles | NeedsSpread, 6, check, {2, 0, 80});
}

TEST_P(EveryModel, AParameterThatStartsNextToZeroIsNoConvergenceWhileItGrows) {
    const auto check = [](Trial &trial) {
        for (const Block &block : trial.of.blocks) {
            if (block.range != Shares && block.range != Fractions && block.range != NotNegative)
                continue;
            Sample sample = trial.draw();
            sample.start[block.name][1] = 1e-30;
            const std::string options = trial.one_of(trial.of.algorithms) + " " + defaults();
            REQUIRE(trial.is_right(sample, trial.fit(sample, options, true)));
        }
        return AssertionSuccess();
    };
    for_cases(0, 3, check, usual);
}

// As netCDF and others mark a missing value.
TEST_P(EveryModel, AFillValueGivesAStatusOrARightFit) {
    const auto check = [](Trial &trial) {
        for (const double fill : {4294967295.0, 0x1p63, 9.969209968386869e36}) {
            Sample sample = trial.draw();
            Numbers values = sample.data.values;
            values[2] = fill;
            sample = with_values(sample, values);
            REQUIRE(trial.is_right_but_for_rounding(sample, trial.fit(sample, defaults(), false)));
        }
        return AssertionSuccess();
    };
    for_cases(0, 1, check, usual);
}

TEST_P(EveryModelAtLength, SinglePrecisionStopsOnNearlyDependentColumns) {
    const auto check = [](Trial &trial) {
        Sample sample = trial.draw();
        const double rest = std::pow(10, trial.random.uniform(-2.3, 0));
        for (int i = 0; i < sample.data.n(); i++)
            sample.data.at(i, 1) = sample.data.at(i, 0) + rest * sample.data.at(i, 1);
        Outputs fit = trial.fit(sample, trial.one_of({"", "regularize=1e-6"}), false);
        return trial.unless(status_of(fit) == EMFIT_MAX_ITER ? "it ran on" : "", {}, fit);
    };
    for_cases(HasFloat32 | TakesHoles, 15, check, {2, 2, 400});
}

TEST_P(EveryModel, TheBestSoundRestartWinsAndAllOutputsAreItsOwn) {
    const auto check = [](Trial &trial) {
        const Sample sample = with_far_start(trial.draw(), trial.of, false);
        Fitter fitter = trial.fitter(trial.of, defaults());
        fitter.load({sample}, true).set("restarts=1");
        Outputs first = fitter.solve()[0];
        fitter.set("restarts", sized(8, 2));
        Outputs best = fitter.solve()[0];
        REQUIRE(trial.is_right(sample, best));
        if (!GetParam().simulated)
            REQUIRE(has_status(best, EMFIT_CONVERGED));
        const bool is_worse =
            is_sound(first) && best["objective"][0] < first["objective"][0] - 1e-3;
        REQUIRE(trial.unless(is_worse ? "the first start was better" : "", sample, best));
        Sample fitted = sample;
        fitted.start = best;
        fitter.load({fitted}, true);
        return close_to(fitter.predict({"loglik"})["loglik"], best["loglik"],
                        trial.by_precision(1e-9, 1e-4));
    };
    for_cases(0, 2, check, {2, 1, 60});
}

TEST_P(EveryModel, TheRestAreFittedAboutABlockHeldAwayFromTheData) {
    const auto check = [](Trial &trial) {
        for (const Block &block : trial.of.blocks) {
            if (block.power != 1)
                continue;
            Sample sample = trial.draw();
            for (double &value : sample.start[block.name])
                value += 3;
            Outputs fit = trial.fit(sample, defaults() + " fix=" + block.name, true);
            REQUIRE(trial.is_right(sample, fit, block.name));
            REQUIRE(close_to(fit[block.name], sample.start[block.name], 1e-15));
        }
        return AssertionSuccess();
    };
    for_cases(Scales, 2, check, usual);
}

TEST_P(EveryModel, IdenticalOrConstantColumnsUnderAMatrixAreNamed) {
    const auto check = [](Trial &trial) {
        const Range spread = trial.of.blocks.back().range;
        for (int copy = 0; copy < 2 && (spread == Matrices || spread == TiedMatrices); copy++) {
            Sample sample = trial.draw();
            for (int i = 0; i < sample.data.n(); i++)
                sample.data.at(i, 1) = copy ? sample.data.at(i, 0) : 0.1;
            Outputs fit = trial.fit(sample, defaults(), false);
            REQUIRE(trial.is_honest(sample, fit));
            REQUIRE(has_status(fit, EMFIT_DEGENERATE));
            REQUIRE(same_bits(fit["reason_feature"], Numbers{1}));
        }
        return AssertionSuccess();
    };
    for_cases(ScalesEachFeature, 6, check, {2, 3, 40});
}

TEST_P(EveryModel, ShortAndLongProblemsAroundTheChunkSizeAreEachAsIfAlone) {
    const auto check = [](Trial &trial) {
        Fitter fitter = trial.fitter(trial.of, "restarts=1 max_iter=2");
        return each_as_if_alone(fitter, {trial.draw(5), trial.draw(50), trial.draw(5)},
                                "chunk=4 chunk=3 chunk=2");
    };
    for_cases(0, 1, check, {2, 1, 20});
}

// All but three problems end at their first value, which spares the test double.
TEST_P(EveryModelOnGpu, ABatchLargerThanTheDevicesMemoryIsAsIfWhole) {
    if (GetParam().backwards)
        GTEST_SKIP() << "the order of the threads does not bear on this";
    const auto check = [](Trial &trial) {
        Sample bad = trial.draw();
        bad.data.values[0] = HUGE_VAL;
        Samples batch(140000 / bad.data.values.size(), bad);
        for (const size_t p : {size_t{0}, batch.size() / 2, batch.size() - 1})
            batch[p] = trial.draw();
        Fitter fitter = trial.fitter(trial.of, "max_iter=0 device_memory=1");
        const Outputs last = fitter.load(batch, true).solve().back();
        REQUIRE(has_status(last, EMFIT_MAX_ITER));
        fitter.load({batch.back()}, true).first_problem(static_cast<int64_t>(batch.size()) - 1);
        return same_bits(last, fitter.solve()[0]);
    };
    // A panel of problems that share a matrix needs more than that for itself.
    for_cases(Ragged, 1, check, {2, 2, 128});
}

TEST_P(EveryModelOnGpu, ASoakOfNastyProblemsFindsNoFault) {
    Tally tally;
    for (int round = 0; round < 30; round++) {
        const int seed = 2 * round + GetParam().backwards;
        EXPECT_EQ(soak_round(seed, GetParam().name, sized(500, 4), tally), "") << "seed " << seed;
    }
    EXPECT_GT(tally.problems, 30);
}

TEST_P(EveryModel, TiedValuesGiveTheSameBitsOnAnyThreads) {
    const auto check = [](Trial &trial) {
        Samples batch;
        for (int p = 0; p < sized(20, 2); p++) {
            Sample sample = trial.draw();
            for (double &value : sample.data.values)
                value = std::ceil(value + 0.5);
            batch.push_back(with_values(sample, sample.data.values));
        }
        Fitter fitter = trial.fitter(trial.of, "restarts=2 max_iter=2 threads=1");
        return each_as_if_alone(fitter, batch, "threads=3");
    };
    for_cases(0, 1, check, usual);
}

TEST_P(EveryModel, SixHundredFeaturesDoNotUnderflow) {
    const auto check = [](Trial &trial) {
        const Range spread = trial.of.blocks.back().range;
        if (spread == Matrices || spread == TiedMatrices)
            return AssertionSuccess();
        const Sample sample = trial.draw();
        Outputs fit = trial.fit(sample, "tol=0 max_iter=1", true);
        REQUIRE(same_bits(fit["iterations"], Numbers{1}));
        return trial.unless(wrong_loglik(trial.of, sample, fit, trial.by_precision(1e-9, 1e-4)), {},
                            fit);
    };
    for_cases(TakesHoles, 4, check, {2, 600, 24});
}

TEST_P(EveryModelAtLength, AMillionRowsDoNotUnderflow) {
    const auto check = [](Trial &trial) {
        // hmm_inputs_test.cpp has the Gaussian emissions, and checks more.
        if (trial.of.model != "hmm" || trial.of.options.find("gaussian") != std::string::npos)
            return AssertionSuccess();
        const Sample sample = trial.draw();
        Outputs fit = trial.fit(sample, "tol=0 max_iter=1", true);
        REQUIRE(has_status(fit, EMFIT_MAX_ITER));
        return close_to(fit["loglik"], {trial.of.loglik(trial.of, sample, fit)}, 1e-11);
    };
    for_cases(TakesHoles, 1, check, {2, 1, 1000003});
}

} // namespace
