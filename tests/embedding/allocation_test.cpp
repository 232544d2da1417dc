// The library without the memory or the threads that it asks for.
#include "job.h"
#include "process.h"

#include <cmath>

namespace {

testing::AssertionResult is_marked_invalid(const Job &job, const std::string &name) {
    const std::map<std::string, double> codes = {{"status", EMFIT_FAILED},
                                                 {"candidate_status", EMFIT_FAILED},
                                                 {"reason", EMFIT_REASON_CALL_FAILED},
                                                 {"candidate_reason", EMFIT_REASON_CALL_FAILED},
                                                 {"se_status", EMFIT_SE_NO_FIT}};
    const bool is_integer = job.arrays.at(name).type == EMFIT_INT32;
    for (const double number : job.numbers(name)) {
        if (is_integer ? number != (codes.count(name) ? codes.at(name) : -1) : !std::isnan(number))
            return testing::AssertionFailure() << name << " holds " << number;
    }
    return testing::AssertionSuccess();
}

// False once the job makes fewer allocations than that.
bool fail_allocation(const Recipe &recipe, int number, const Results &expected) {
    Job job(recipe);
    allocations.until_failure = number;
    const emfit_error error = job.advance();
    if (std::exchange(allocations.until_failure, 0) > 0)
        return false;
    EXPECT_TRUE(gave(job, error, EMFIT_ERROR_MEMORY, job.context ? "out of memory" : ""));
    for (size_t i = 0; error && i < job.next_outputs().size(); i++)
        EXPECT_TRUE(is_marked_invalid(job, job.next_outputs()[i]));
    EXPECT_TRUE(same(job.finish(), expected));
    return true;
}

TEST(Allocations, EachFailureIsAnErrorThatLeaksNothingAndMarksTheOutputs) {
    for (Recipe recipe : all_recipes()) {
        // Failures after a first chunk of results has been delivered.
        recipe.options = recipe.model == "poisson" ? "chunk=2" : "";
        const Results expected = Job(recipe).finish();
        int number = 1;
        for (bool failed = true; failed && !HasFailure(); number++) {
            SCOPED_TRACE(testing::Message() << recipe << ", allocation " << number);
            const int live = allocations.live;
            failed = fail_allocation(recipe, number, expected);
            ASSERT_EQ(allocations.live, live);
        }
        ASSERT_GT(number, 10) << recipe;
    }
}

TEST(Allocations, AFailureSparesAStartThatIsFittedInPlace) {
    Job job({"gamma", "parametric"});
    const std::string start = job.finish().at("shape");
    ASSERT_EQ(emfit_plan_input(job.plan, "start_shape", &job.arrays["shape"]), EMFIT_OK);
    allocations.until_failure = 1;
    EXPECT_EQ(emfit_fit(job.plan, 0), EMFIT_ERROR_MEMORY);
    EXPECT_EQ(job.results["shape"], start);
    EXPECT_TRUE(is_marked_invalid(job, "status"));
    EXPECT_TRUE(is_marked_invalid(job, "scale"));
}

TEST(Allocations, NoTallyTakesAPartThatFailed) {
    Job job({"gamma", "parts"});
    job.finish();
    emfit_study_size size;
    emfit_tally *tally;
    ASSERT_EQ(emfit_study_measure(job.plan, &size), EMFIT_OK);
    ASSERT_EQ(emfit_tally_create(job.context, job.plan, &tally), EMFIT_OK);
    std::vector<double> numbers(size.numbers);
    // The last allocation comes when the part is under way.
    allocations.until_failure = INT32_MAX;
    EXPECT_EQ(emfit_study_part(job.plan, 0, 1, numbers.data()), EMFIT_OK);
    allocations.until_failure = INT32_MAX - allocations.until_failure;
    EXPECT_EQ(emfit_study_part(job.plan, 0, 1, numbers.data()), EMFIT_ERROR_MEMORY);
    EXPECT_EQ(emfit_tally_add(tally, 1, numbers.data(), nullptr), EMFIT_ERROR_ARGUMENT);
    emfit_tally_destroy(tally);
}

TEST(Allocations, ARefusedThreadChangesNoResult) {
    for (const char *model : {"gmm", "linear"}) {
        const Results expected = Job({model, "fit", "replicates=700"}).finish();
        for (const int allowed : {0, 1, 4, 9}) {
            Job job({model, "fit", "replicates=700&threads=32"});
            threads_allowed = allowed;
            EXPECT_TRUE(same(job.finish(), expected)) << model << " " << allowed;
            EXPECT_EQ(std::exchange(threads_allowed, -1), 0);
        }
    }
}

// Raises the limit from nothing, so that each allocation of a runtime meets it in turn.
bool outlasts_every_limit(const Recipe &recipe) {
    Job job(recipe);
    job.finish(1);
    std::vector<Results> successes;
    int refusals = 0;
    for (int64_t mebibytes = 0; mebibytes < 1000; mebibytes += 1 + mebibytes / 4) {
        job.repeat_last_step();
        emfit_context_set(job.context, "threads", "64");
        limit_memory(mebibytes << 20);
        const emfit_error error = job.advance();
        limit_memory(-1);
        refusals += error == EMFIT_ERROR_MEMORY;
        if (!error)
            successes.push_back(job.results);
        else if (error != EMFIT_ERROR_MEMORY)
            return false;
    }
    const Results expected = Job(recipe).finish();
    for (const Results &results : successes) {
        if (!same(results, expected))
            return false;
    }
    return !successes.empty() && (refusals > 0 || recipe.model == "gmm");
}

TEST(Allocations, UnderAMemoryLimitNeitherOpenMpNorTheBlasEndsTheProcess) {
    if (is_sanitized)
        GTEST_SKIP() << "a sanitizer ends the process itself";
    // A fresh process, whose runtimes have no threads or buffers yet.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(exit(!outlasts_every_limit({"gmm", "fit", "replicates=100"})),
                testing::ExitedWithCode(0), "^$");
    EXPECT_EXIT(exit(!outlasts_every_limit({"linear", "errors", "replicates=2000"})),
                testing::ExitedWithCode(0), "^$");
    setenv("OMP_STACKSIZE", "200 M", 1);
    EXPECT_EXIT(exit(!outlasts_every_limit({"gmm", "fit", "replicates=8"})),
                testing::ExitedWithCode(0), "^$");
    unsetenv("OMP_STACKSIZE");
}

} // namespace
