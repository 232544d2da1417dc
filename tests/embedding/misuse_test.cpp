// Calls that break the contract. tests/library/arrays_test.cpp has wrong shapes, types and offsets.
#include "job.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

namespace {

TEST(Misuse, EveryFunctionTakesNullPointers) {
    Job job({"linear", "fit"});
    const Results expected = job.finish();
    emfit_array array = job.arrays["loglik"];
    const emfit_table *table;
    emfit_column column;
    int64_t count;
    const char *const names[] = {nullptr};
    for (const emfit_error error :
         {emfit_predict(nullptr), emfit_simulate(nullptr, 0), emfit_rate(nullptr, &table),
          emfit_rate(job.plan, nullptr), emfit_study(nullptr, nullptr, nullptr, &table),
          emfit_study(job.plan, nullptr, nullptr, nullptr),
          emfit_study(nullptr, nullptr, nullptr, nullptr),
          emfit_plan_output(nullptr, "loglik", &array), emfit_plan_name_features(nullptr, names, 1),
          emfit_plan_name_features(job.plan, names, 1),
          emfit_plan_name_features(job.plan, names, -1),
          emfit_plan_describe(nullptr, "loglik", &array),
          emfit_plan_describe(job.plan, nullptr, &array), emfit_plan_column_count(nullptr, &count),
          emfit_plan_column(nullptr, 0, &column), emfit_plan_column(job.plan, INT64_MIN, &column),
          emfit_choose_device(nullptr, EMFIT_FOR_FIT, 1, 1, nullptr),
          emfit_q_values(nullptr, nullptr, 1, nullptr)})
        EXPECT_EQ(error, EMFIT_ERROR_ARGUMENT);
    for (const void *found : std::initializer_list<const void *>{
             emfit_plan_get(nullptr, "k"), emfit_plan_get(nullptr, "candidates"),
             emfit_plan_get(job.plan, nullptr), emfit_plan_model(nullptr),
             emfit_input_at(nullptr, 0), emfit_input_at("gmm", INT32_MAX),
             emfit_prediction_at(nullptr, 0), emfit_prediction_at("gmm", INT32_MIN),
             emfit_option_at(nullptr, INT32_MIN), emfit_nearest_name(nullptr, names, 1),
             emfit_nearest_name("k", nullptr, 1), emfit_nearest_name("k", names, 1)})
        EXPECT_EQ(found, nullptr);
    EXPECT_EQ(emfit_device_at(0, nullptr), 0);
    EXPECT_STREQ(emfit_plan_device(nullptr), "");
    EXPECT_STRNE(emfit_message(nullptr), "");
    EXPECT_STRNE(emfit_plan_reason(nullptr, EMFIT_REASON_CALL_FAILED, 0), "");
    EXPECT_STRNE(emfit_plan_reason(job.plan, EMFIT_REASON_BAD_DESIGN, INT32_MAX), "");
    EXPECT_STREQ(emfit_plan_reason(job.plan, INT32_MIN, 0), "unknown reason");
    emfit_context_set_stream(nullptr, nullptr);
    emfit_context_set_progress(nullptr, nullptr, nullptr);
    job.repeat_last_step();
    EXPECT_TRUE(same(job.finish(), expected));
}

TEST(Misuse, MisalignedDataAndOverflowingSizesAreRefused) {
    Job job({"gmm", "fit"});
    job.finish();
    const emfit_array values = job.arrays["simulated"];
    const auto bind = [&](const emfit_array &array) {
        return emfit_plan_input(job.plan, "values", &array);
    };
    emfit_array array = values;
    array.data = static_cast<char *>(array.data) + 4;
    EXPECT_TRUE(refused(job, bind(array), "aligned"));
    for (const int64_t number : {INT64_MAX, INT64_MIN, int64_t{1} << 61, -(int64_t{1} << 57)}) {
        for (int axis = 0; axis < 3; axis++) {
            (array = values).shape[axis] = number;
            EXPECT_TRUE(refused(job, bind(array), number < 0 ? "negative" : "too large"));
            (array = values).strides[axis] = number;
            EXPECT_TRUE(refused(job, bind(array), "too large"));
        }
    }
    for (const size_t size : {size_t{8}, sizeof array + 8, SIZE_MAX}) {
        (array = values).size = size;
        EXPECT_TRUE(refused(job, bind(array), "size"));
        EXPECT_TRUE(refused(job, emfit_plan_describe(job.plan, "mean", &array), "size"));
    }
}

// Strides of 0 keep every array within its memory, whatever shape it claims.
TEST(Misuse, AnyShapeOfAnyInputIsFittedOrRefused) {
    const int64_t lengths[] = {0, 1, 1, 2, 3, 24, (int64_t{1} << 32) + 3, INT64_MAX};
    const double ones[] = {1, 1};
    std::mt19937 random(1);
    int fitted = 0;
    for (int index = 0; const emfit_model_info *model = emfit_model_at(index); index++) {
        Job job({model->name, "fit"});
        job.finish();
        std::vector<std::string> names = {"start_" + job.blocks[0]};
        for (int i = 0; const emfit_input_info *input = emfit_input_at(model->name, i); i++)
            names.emplace_back(input->name);
        for (int trial = 0; trial < 400; trial++) {
            const std::string name = names[random() % names.size()];
            emfit_array array = emfit_dense(ones, emfit_type(random() % 6), 0, nullptr);
            for (const size_t rank = random() % 5; array.rank < int(rank); array.rank++) {
                array.shape[array.rank] = lengths[random() % std::size(lengths)];
                array.strides[array.rank] = array.shape[array.rank] < 2 ? INT64_MIN : 0;
            }
            emfit_error error = emfit_plan_input(job.plan, name.c_str(), &array);
            error = error ? error : emfit_fit(job.plan, 0);
            fitted += !error;
            ASSERT_LE(error, EMFIT_ERROR_ARGUMENT) << name << ": " << job.message();
            emfit_plan_input(job.plan, name.c_str(),
                             name == "design" ? &job.arrays[name] : nullptr);
        }
    }
    EXPECT_GT(fitted, 20);
}

// Adds each 4-byte cell of the array. False if one was there already.
bool occupy(const emfit_array &array, std::set<const float *> &cells) {
    const int width = array.type == EMFIT_FLOAT64 ? 2 : 1;
    bool is_free = true;
    for (int element = 0; element < array.shape[0] * array.shape[1] * array.shape[2]; element++) {
        const auto *cell = static_cast<const float *>(array.data);
        for (int64_t axis = 0, rest = element; axis < 3; rest /= array.shape[axis++])
            cell += rest % array.shape[axis] * array.strides[axis] * width;
        for (int part = 0; part < width; part++)
            is_free = cells.insert(cell + part).second && is_free;
    }
    return is_free;
}

TEST(Misuse, OutputsAreRefusedExactlyWhenTheyShareAnElement) {
    Job job({"gmm", "fit", "max_iter=0"});
    job.finish();
    std::vector<double> memory(200);
    std::mt19937 random(1);
    int accepted = 0;
    for (int trial = 0; trial < 2000; trial++) {
        std::set<const float *> cells;
        bool is_free = true;
        for (const int features : {1, 2}) {
            emfit_array array = emfit_dense_3d(&memory[90 + random() % 20],
                                               emfit_type(random() % 2), 3, 2, features);
            for (int axis = 0; axis < 3; axis++)
                array.strides[axis] = int64_t(1 + random() % 12) * (random() % 2 ? 1 : -1);
            is_free = occupy(array, cells) && is_free;
            emfit_plan_output(job.plan, features == 1 ? "weight" : "mean", &array);
        }
        ASSERT_EQ(emfit_fit(job.plan, 0), is_free ? EMFIT_OK : EMFIT_ERROR_ARGUMENT) << trial;
        accepted += is_free;
    }
    EXPECT_GT(accepted, 200);
    EXPECT_LT(accepted, 1800);
}

TEST(Misuse, AnOutputThatOverlapsAnInputIsRefusedWithNothingWritten) {
    for (const auto &[analysis, output, input] : {std::tuple{"fit", "theta", "values"},
                                                  {"parametric", "lo_theta", "design"},
                                                  {"predict", "fitted", "values"},
                                                  {"rate", "fisher_data", "design"}}) {
        Job job({"linear", analysis});
        job.finish();
        emfit_array array = job.arrays[strcmp(input, "values") == 0 ? "simulated" : input];
        std::vector<double> memory(100, 1);
        array.data = memory.data();
        emfit_plan_input(job.plan, input, &array);
        job.arrays[output].data = memory.data() + 5;
        emfit_plan_output(job.plan, output, &job.arrays[output]);
        job.repeat_last_step();
        EXPECT_TRUE(refused(job, job.advance(), std::string(output) + ": it overlaps " + input));
        EXPECT_EQ(std::count(memory.begin(), memory.end(), 1), 100);
    }
}

TEST(Misuse, AFitInPlaceOfItsStartIsTheSameFit) {
    const std::set<std::string> takes_starts = {"fit", "errors", "parametric", "nonparametric"};
    for (Recipe recipe : all_recipes()) {
        if (!takes_starts.count(recipe.analysis))
            continue;
        recipe.options = "restarts=2&chunk=2&max_iter=2";
        Job apart(recipe), in_place(recipe);
        Results starts = apart.finish();
        in_place.finish();
        for (const std::string &block : apart.blocks) {
            emfit_array start = apart.arrays[block];
            start.data = starts[block].data();
            emfit_plan_input(apart.plan, ("start_" + block).c_str(), &start);
            emfit_plan_input(in_place.plan, ("start_" + block).c_str(), &in_place.arrays[block]);
        }
        apart.repeat_last_step();
        in_place.repeat_last_step();
        EXPECT_TRUE(same(in_place.finish(), apart.finish())) << recipe;
    }
}

void try_to_disturb(Job &job) {
    const emfit_table *table;
    EXPECT_TRUE(refused(job, emfit_plan_set(job.plan, "seed", "9"), "callback"));
    EXPECT_TRUE(refused(job, emfit_context_set(job.context, "chunk", "1"), "callback"));
    EXPECT_TRUE(refused(job, emfit_plan_input(job.plan, "values", nullptr), "callback"));
    EXPECT_TRUE(refused(job, emfit_plan_output(job.plan, "loglik", nullptr), "callback"));
    EXPECT_TRUE(refused(job, emfit_plan_name_features(job.plan, nullptr, 0), "callback"));
    for (const emfit_error error :
         {emfit_fit(job.plan, 0), emfit_predict(job.plan), emfit_simulate(job.plan, 0),
          emfit_rate(job.plan, &table), emfit_study(job.plan, nullptr, nullptr, &table)})
        EXPECT_TRUE(refused(job, error, "in a call"));
    emfit_column column;
    EXPECT_EQ(emfit_plan_column(job.plan, 0, &column), EMFIT_OK);
    EXPECT_NE(emfit_plan_get(job.plan, "candidates"), nullptr);
    EXPECT_FALSE(Job({"gamma", "fit"}).finish().empty());
    emfit_context_set_stream(job.context, nullptr);
    emfit_context_set_progress(job.context, nullptr, nullptr);
}

int call_back(void *job, int64_t, int64_t) {
    return static_cast<Job *>(job)->on_rows();
}

const char *const calling_back[] = {"start", "choice", "parametric", "predict_padded", "study"};

TEST(Misuse, ACallbackCannotDisturbItsCall) {
    for (const char *analysis : calling_back) {
        SCOPED_TRACE(analysis);
        Job job({"gmm", analysis});
        job.finish(1);
        int calls = 0;
        job.on_rows = [&] {
            calls++;
            try_to_disturb(job);
            return 0;
        };
        emfit_context_set_progress(job.context, call_back, &job);
        EXPECT_TRUE(same(job.finish(), Job({"gmm", analysis}).finish()));
        // The callback unset itself, which leaves a study's sink.
        EXPECT_EQ(calls, strcmp(analysis, "study") == 0 ? 2 : 1);
    }
}

TEST(Misuse, ACallbackThatDestroysItsPlanAndContextCancelsTheCall) {
    for (const char *analysis : calling_back) {
        Job job({"gmm", analysis});
        job.finish(1);
        job.on_rows = [&] {
            EXPECT_NE(job.context, nullptr) << "it was called again";
            emfit_context_destroy(std::exchange(job.context, nullptr));
            emfit_plan_destroy(std::exchange(job.plan, nullptr));
            return 0;
        };
        emfit_context_set_progress(job.context, call_back, &job);
        EXPECT_EQ(job.advance(), EMFIT_ERROR_CANCELLED) << analysis;
    }
}

} // namespace
