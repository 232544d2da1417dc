// What the signals model says of input that it cannot fit, and that a problem keeps to itself.
#include "support/signals_plan.h"

using namespace signals_reference;

namespace {

FIXTURE_SUITE(SignalsTest, SignalsInputs, all_devices());
FIXTURE_SUITE(SignalsTest, SignalsErrors, first_cpu());

TEST_P(SignalsInputs, AProblemHasTheSameBitsInAnyBatch) {
    for (const Scene &scene : every_form(0.2)) {
        TRACE(name_of(scene));
        Random random(1);
        Scene longer = scene;
        longer.rows = scene.positions.empty() ? sized(300, 40) : scene.rows;
        Record broken = draw(scene, random);
        broken[3] = INFINITY;
        const std::vector<Record> records = {draw(longer, random), broken, Record(broken.size()),
                                             draw(scene, random)};
        Plan plan = plan_for(scene, "threads=1 restarts=2");
        const std::vector<SignalFit> fits = fit(plan, scene, records);
        EXPECT_TRUE(converged(fits[0]));
        EXPECT_TRUE(ended(fits[1], EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE));
        EXPECT_TRUE(ended(fits[2], EMFIT_DEGENERATE, EMFIT_REASON_NO_SIGNAL));
        EXPECT_TRUE(converged(fits[3]));
        EXPECT_TRUE(same_bits(fit(scene, records[3], "restarts=2"), fits[3]));
        if (!GetParam().simulated) {
            EXPECT_TRUE(same_bits(fit(plan.set("threads=2 chunk=3"), scene, records)[0], fits[0]));
        }
    }
}

// A slot keeps its tables while the length stays, and a problem that is refused late overwrites
// them.
TEST_P(SignalsInputs, ProblemsThatShareASlotLeaveEachOtherAlone) {
    for (const int form : {1, 2}) {
        const Scene scene = every_form(0.2)[form];
        Random random(4);
        const Record values = draw(scene, random);
        const SignalFit alone = fit(scene, values);
        const std::vector<Record> others = {draw(scene, random), Record(2 * scene.columns, 1),
                                            Record(300 * scene.columns, 1e200)};
        for (const Record &other : others) {
            Plan plan = plan_for(scene, "threads=1");
            EXPECT_TRUE(same_bits(fit(plan, scene, {values, other, values})[2], alone));
        }
    }
}

TEST_P(SignalsInputs, UnitsOfTheValuesAndOfThePulseOnlyScaleTheFit) {
    const Scene scene = every_form(0.2)[2];
    Random random(2);
    const Record values = draw(scene, random);
    const SignalFit plain = fit(scene, values);
    for (const double unit : {1e-90, 1e90}) {
        Scene other = scene;
        Record scaled = values;
        for (Complex &value : scaled)
            value *= unit;
        for (Complex &value : other.pulse)
            value /= unit;
        Numbers found = fit(other, scaled).parameters;
        for (size_t i = scene.sources; i < found.size(); i++)
            found[i] /= unit * unit;
        EXPECT_TRUE(close_to(found, plain.parameters, 1e-8));
    }
    EXPECT_TRUE(
        ended(fit(scene, Record(values.size(), 1e200)), EMFIT_BAD_INPUT, EMFIT_REASON_RANGE));
}

TEST_P(SignalsInputs, SourcesThatDrawTogetherAreDegenerate) {
    // A tone that grows steadily is the limit of two that draw together, and no pair reaches it.
    const Scene scene = make_scene("tones", 32, 1, false, {0.1, 0.1}, 0.01);
    Record growing(32), trend(32);
    for (int n = 0; n < 32; n++) {
        growing[n] = std::polar(1.0 + n, 0.7 * n);
        trend[n] = 1 + 0.1 * n + 0.001 * n * n;
    }
    const SignalFit merged = fit(scene, growing);
    EXPECT_TRUE(ended(merged, EMFIT_DEGENERATE, EMFIT_REASON_COINCIDENT));
    EXPECT_LT(merged.iterations, 20);
    EXPECT_TRUE(ended(fit(make_scene("tones", 32, 1, true, {0.1}, 0), trend), EMFIT_DEGENERATE,
                      EMFIT_REASON_COINCIDENT));
}

TEST_P(SignalsInputs, SourcesThatBeginOrAreHeldTogetherAreDegenerate) {
    const Scene scene = make_scene("directions", 6, 2, false, {20, 20}, 0.01);
    Random random(3);
    const Record values = draw(scene, random);
    EXPECT_TRUE(ended(fit(scene, values, "fix=angle", {20, 20}), EMFIT_DEGENERATE,
                      EMFIT_REASON_COINCIDENT));
    EXPECT_TRUE(ended(fit(scene, values, "algorithm=em", {20, 20, 1, 1, 1, 1, 0, 0, 0, 0}),
                      EMFIT_DEGENERATE, EMFIT_REASON_COINCIDENT));
}

TEST_P(SignalsInputs, ASourceWithNothingToExplainIsDegenerate) {
    const Scene scene = make_scene("tones", 24, 1, false, {0.3, 0.3}, 0);
    EXPECT_TRUE(
        ended(fit(scene, mean(scene, scene.truth)), EMFIT_DEGENERATE, EMFIT_REASON_NO_SIGNAL));
}

TEST_P(SignalsInputs, RecordsOfTheWrongLengthAreBadInput) {
    const std::vector<Scene> scenes = every_form(0.2);
    const auto reason_for = [&](const Scene &scene, int rows) {
        Plan plan = plan_for(scene);
        const SignalFit result = fit(plan, scene, {Record(rows * scene.columns, 1), {}})[0];
        return result.status == EMFIT_BAD_INPUT ? result.reason : -1;
    };
    EXPECT_EQ(reason_for(scenes[0], 0), EMFIT_REASON_EMPTY);
    EXPECT_EQ(reason_for(scenes[0], 4), EMFIT_REASON_TOO_FEW);
    EXPECT_EQ(reason_for(scenes[1], 4), EMFIT_REASON_TOO_FEW);
    EXPECT_EQ(reason_for(scenes[2], 8), EMFIT_REASON_WRONG_LENGTH);
    EXPECT_EQ(reason_for(scenes[4], 2), EMFIT_REASON_TOO_FEW);
    EXPECT_EQ(reason_for(scenes[5], 8), EMFIT_REASON_WRONG_LENGTH);
}

TEST_P(SignalsInputs, AStartOutsideTheRangeIsBadInput) {
    const std::vector<Scene> scenes = every_form(0.2);
    Numbers negative = scenes[0].truth;
    negative.back() = -1;
    const std::vector<std::pair<int, Numbers>> starts = {
        {0, {0, 0.1, 1e300}}, {0, negative}, {1, {0.1, 0.6}}, {4, {0, 91}}};
    for (const auto &[index, start] : starts) {
        const Scene &scene = scenes[index];
        EXPECT_TRUE(ended(fit(scene, mean(scene, scene.truth), "", start), EMFIT_BAD_INPUT,
                          EMFIT_REASON_BAD_START));
    }
}

TEST_P(SignalsErrors, MismatchedInputsAreRefusedWithTheCause) {
    const std::vector<Scene> scenes = every_form(0.2);
    const auto refuses = [&](const Scene &scene, const char *options, const char *cause) {
        Plan plan = plan_for(scene, options);
        bind(plan, scene, {Record(scene.rows * scene.columns, 1)});
        return fit_refused(plan, cause);
    };
    EXPECT_TRUE(refuses(scenes[0], "kind=delays", "pulse: delays need"));
    EXPECT_TRUE(refuses(scenes[2], "kind=tones", "pulse: it needs the option kind=delays"));
    EXPECT_TRUE(refuses(scenes[5], "kind=tones", "positions: it needs the option kind=directions"));
    EXPECT_TRUE(refuses(scenes[1], "kind=directions", "directions need complex values"));
    EXPECT_TRUE(refuses(scenes[0], "algorithm=em split=.5,.5", "each of the 3 sources"));
    EXPECT_TRUE(refuses(scenes[1], "algorithm=em split=.5,.6", "must sum to 1"));
    EXPECT_TRUE(refuses(scenes[1], "algorithm=em split=0,1", "above 0"));
    EXPECT_TRUE(refuses(scenes[0], "algorithm=nem", "has no nem"));

    Scene echoes = scenes[2], array = scenes[5];
    echoes.rows = 8;
    EXPECT_TRUE(refuses(echoes, "", "9 samples, but a record has only 8"));
    echoes.pulse = Record(3);
    EXPECT_TRUE(refuses(echoes, "", "pulse: its largest value is 0"));
    echoes.pulse[1] = NAN;
    EXPECT_TRUE(refuses(echoes, "", "pulse: row 2, column 1 is missing"));
    array.rows = 3;
    EXPECT_TRUE(refuses(array, "", "there are 7 sensors"));
    array.positions = {1, 1, 1};
    EXPECT_TRUE(refuses(array, "", "they span 0 wavelengths"));
    array.positions = {0, 1, 1e12};
    EXPECT_TRUE(refuses(array, "", "the limit is 2^24"));

    Plan plan = plan_for(scenes[2]);
    bind(plan, scenes[3], {Record(24, 1)});
    EXPECT_TRUE(fit_refused(plan, "the values must be complex too"));
    plan.input("pulse", emfit_dense_2d(scenes[2].pulse.data(), EMFIT_FLOAT64, 3, 3));
    EXPECT_TRUE(fit_refused(plan, "it must be one row or column"));
}

} // namespace
