// A study in parts, and its tally.
#include "support/devices.h"
#include "support/study.h"

#include <cmath>
#include <memory>

namespace {

DEVICE_SUITE(StudyParts, all_devices());
DEVICE_SUITE(StudyPartsHost, first_cpu());
DEVICE_SUITE(StudyPartsGpu, gpu_devices());

using Tally = std::unique_ptr<emfit_tally, void (*)(emfit_tally *)>;

Tally tally_of(Plan &plan) {
    emfit_tally *made = nullptr;
    plan.require(emfit_tally_create(plan.context(), plan.get(), &made));
    return {made, emfit_tally_destroy};
}

emfit_study_size size_of(Plan &plan) {
    emfit_study_size size{};
    plan.require(emfit_study_measure(plan.get(), &size));
    return size;
}

Numbers part_of(Plan &plan, int64_t first, int64_t count) {
    Numbers numbers(count * size_of(plan).numbers);
    plan.require(emfit_study_part(plan.get(), first, count, numbers.data()));
    return numbers;
}

Numbers state_of(const Tally &tally) {
    const double *state = nullptr;
    int64_t length = 0;
    EXPECT_EQ(emfit_tally_save(tally.get(), &state, &length), EMFIT_OK);
    return {state, state + length};
}

emfit_error restore(const Tally &tally, const Numbers &state) {
    return emfit_tally_restore(tally.get(), state.data(), static_cast<int64_t>(state.size()));
}

// Each part goes to a new tally, which is restored from the last.
void expect_parts_to_make_the_study(Plan plan) {
    Rows wanted_rows, rows;
    const Rows wanted = study(plan, &wanted_rows);
    const int64_t replicates = size_of(plan).replicates;
    Tally tally = tally_of(plan);
    const emfit_table *table = nullptr;
    for (int64_t first = 0, count = 1; first < replicates; first += count, count *= 3) {
        const Numbers state = state_of(tally);
        tally = tally_of(plan);
        plan.require(restore(tally, state));
        ASSERT_EQ(emfit_tally_count(tally.get()), first);
        count = std::min(count, replicates - first);
        plan.require(
            emfit_tally_add(tally.get(), count, part_of(plan, first, count).data(), &table));
        for (const Row &row : rows_of(table))
            rows.push_back(row);
    }
    plan.require(restore(tally, state_of(tally)));
    plan.require(emfit_tally_summary(tally.get(), &table));
    EXPECT_TRUE(same_results(rows_of(table), wanted));
    EXPECT_TRUE(same_results(rows, wanted_rows));
}

TEST_P(StudyParts, AnyCutGivesTheRowsAndSummaryOfTheWhole) {
    Plan plan = awkward_mixture("sweep=noise=0,1 max_iter=6 chunk=5 device=" + GetParam().name);
    plan.set("replicates", sized(50, 3));
    expect_parts_to_make_the_study(std::move(plan));
}

TEST_P(StudyPartsHost, EveryKindOfPointSurvivesBeingSaved) {
    for (const char *options :
         {"sweep=replicates=2,17;intervals=none,wald", "replicates=9 algorithm=nem",
          "replicates=5 intervals=parametric bootstrap=19 level=0.8"})
        expect_parts_to_make_the_study(poster_mixture(std::string("samples=30 ") + options));
    Plan choice("replicates=9 samples=30 restarts=1 sweep=k=2,1..3");
    choice.set("truth", "weight=1,1 mean=0,3 variance=1");
    expect_parts_to_make_the_study(std::move(choice));
}

TEST_P(StudyPartsHost, ASavedTallyDoesNotGrowWithTheReplicates) {
    Plan plan = poster_mixture("replicates=2000 samples=9 max_iter=3 tol=0 reach=none");
    const Tally tally = tally_of(plan);
    plan.require(emfit_tally_add(tally.get(), 10, part_of(plan, 0, 10).data(), nullptr));
    const size_t early = state_of(tally).size();
    plan.require(emfit_tally_add(tally.get(), 1990, part_of(plan, 10, 1990).data(), nullptr));
    EXPECT_EQ(state_of(tally).size(), early);
}

TEST_P(StudyPartsHost, MistakesAreRefusedAndChangeNoTally) {
    Plan plan = poster_mixture("replicates=4 samples=9 max_iter=5");
    const Tally tally = tally_of(plan);
    Numbers numbers = part_of(plan, 0, 2);
    plan.require(emfit_tally_add(tally.get(), 2, numbers.data(), nullptr));
    const Numbers state = state_of(tally);
    Plan other = poster_mixture("replicates=4 samples=9 max_iter=5 seed=77");
    const auto add = [&](int64_t count, const double *part) {
        return emfit_tally_add(tally.get(), count, part, nullptr);
    };
    EXPECT_TRUE(refused(plan, add(2, numbers.data()), "replicate 2 comes next"));
    EXPECT_TRUE(refused(plan, add(3, numbers.data()), "2 replicates left"));
    EXPECT_TRUE(refused(plan, add(-1, numbers.data()), "count"));
    EXPECT_TRUE(refused(plan, add(1, nullptr), "NULL"));
    EXPECT_TRUE(refused(plan, restore(tally, state_of(tally_of(other))), "another study"));
    EXPECT_TRUE(refused(plan, restore(tally, {state.begin(), state.end() - 1}), "damaged"));
    EXPECT_TRUE(refused(plan, restore(tally, {2}), "later version"));
    for (const auto &[first, count] :
         {std::pair<int64_t, int64_t>{3, 2}, {-1, 1}, {0, -1}, {1, INT64_MAX}})
        EXPECT_TRUE(
            refused(plan, emfit_study_part(plan.get(), first, count, numbers.data()), "study's 4"));
    EXPECT_TRUE(same_bits(state_of(tally), state));
}

TEST_P(StudyPartsHost, NullPointersAreRefused) {
    Plan plan = poster_mixture("replicates=1");
    const Tally tally = tally_of(plan);
    emfit_tally *made = nullptr;
    for (const emfit_error error :
         {emfit_study_measure(nullptr, nullptr), emfit_study_measure(plan.get(), nullptr),
          emfit_study_part(nullptr, 0, 1, nullptr), emfit_study_part(plan.get(), 0, 1, nullptr),
          emfit_tally_create(nullptr, plan.get(), &made),
          emfit_tally_create(plan.context(), nullptr, &made),
          emfit_tally_create(plan.context(), plan.get(), nullptr),
          emfit_tally_add(nullptr, 0, nullptr, nullptr), emfit_tally_summary(nullptr, nullptr),
          emfit_tally_summary(tally.get(), nullptr), emfit_tally_save(nullptr, nullptr, nullptr),
          emfit_tally_save(tally.get(), nullptr, nullptr), emfit_tally_restore(nullptr, nullptr, 0),
          emfit_tally_restore(tally.get(), nullptr, 1),
          emfit_tally_restore(tally.get(), nullptr, -1)})
        EXPECT_EQ(error, EMFIT_ERROR_ARGUMENT);
    EXPECT_EQ(emfit_tally_count(made), 0);
    emfit_tally_destroy(made);
}

TEST_P(StudyPartsHost, DamagedNumbersAreRefusedWholeOrDoNoHarm) {
    Plan plan("replicates=3 samples=20 restarts=1 max_iter=3 sweep=k=1,1..2");
    plan.set("truth", "weight=1 mean=0 variance=1");
    const Tally tally = tally_of(plan);
    plan.require(emfit_tally_add(tally.get(), 1, part_of(plan, 0, 1).data(), nullptr));
    const Numbers state = state_of(tally), part = part_of(plan, 1, 2);
    for (const Numbers *intact : {&state, &part}) {
        int refusals = 0;
        for (size_t place = 0; place < intact->size(); place++) {
            for (const double damage : {-1.0, 0.5, 7.0, 1e18, std::nan("")}) {
                plan.require(restore(tally, state));
                Numbers damaged = *intact;
                damaged[place] = damage;
                const emfit_table *rows = nullptr;
                const emfit_error error =
                    intact == &state ? restore(tally, damaged)
                                     : emfit_tally_add(tally.get(), 2, damaged.data(), &rows);
                refusals += error == EMFIT_ERROR_ARGUMENT;
                ASSERT_TRUE(error == EMFIT_OK || same_bits(state_of(tally), state)) << place;
            }
        }
        EXPECT_GT(refusals, 50);
    }
}

TEST_P(StudyPartsGpu, AutoGivesUpAGpuThatCannotServe) {
    Plan plan = poster_mixture("device=auto threads=1 replicates=1e9 sweep=samples=100,200000");
    size_of(plan);
    EXPECT_TRUE(contains(emfit_plan_device(plan.get()), "cuda"));
    size_of(plan.set("device_memory=1"));
    EXPECT_TRUE(contains(emfit_plan_device(plan.get()), "cpu"));
}

} // namespace
