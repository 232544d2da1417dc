// The state of the caller's process: it changes no result, and is left as it was.
#include "job.h"
#include "process.h"

#include <omp.h>
#include <pthread.h>

#include <cfenv>
#include <clocale>
#include <filesystem>
#include <fstream>

namespace {

constexpr int team = 3;

// Each recipe gives the same bits when `surround` runs it as when it runs plainly.
void expect_no_effect(const std::function<void(Job &)> &surround) {
    for (Recipe recipe : all_recipes()) {
        recipe.options = "replicates=8&threads=" + std::to_string(team);
        SCOPED_TRACE(recipe);
        Job job(recipe);
        surround(job);
        EXPECT_TRUE(same(job.results, Job(recipe).finish()));
    }
}

void watch(Job &job, std::function<int()> callback) {
    job.on_rows = std::move(callback);
    emfit_context_set_progress(
        job.context,
        [](void *user, int64_t, int64_t) { return static_cast<Job *>(user)->on_rows(); }, &job);
}

TEST(Guest, TheFloatingPointModeOfTheCallerAndItsCallbacksIsTheirOwn) {
    int callbacks = 0;
    expect_no_effect([&](Job &job) {
        set_odd_floating_mode();
        const FloatingMode odd = floating_mode();
        emfit_error error = job.advance(1);
        watch(job, [&] {
            callbacks++;
            return floating_mode() != odd;
        });
        error = error ? error : job.advance();
        const FloatingMode after = floating_mode();
        fesetenv(FE_DFL_ENV);
        EXPECT_EQ(error, EMFIT_OK) << job.message();
        EXPECT_EQ(after, odd);
    });
    EXPECT_GT(callbacks, 0);
}

TEST(Guest, SoIsThatOfItsOpenMpThreads) {
    const Recipe recipe = {"gmm", "fit", "replicates=3000&threads=" + std::to_string(team)};
    const Results expected = Job(recipe).finish();
    FloatingMode before[team], after[team];
#pragma omp parallel num_threads(team)
    {
        set_odd_floating_mode();
        before[omp_get_thread_num()] = floating_mode();
    }
    Job job(recipe);
    const emfit_error error = job.advance();
#pragma omp parallel num_threads(team)
    {
        after[omp_get_thread_num()] = floating_mode();
        fesetenv(FE_DFL_ENV);
    }
    EXPECT_EQ(error, EMFIT_OK);
    EXPECT_TRUE(same(job.results, expected));
    for (int thread = 0; thread < team; thread++)
        EXPECT_EQ(after[thread], before[thread]) << thread;
}

TEST(Guest, ItsThreadSettingsAreLeftAsTheyWere) {
    const auto settings = [] {
        cpu_set_t cores;
        sched_getaffinity(0, sizeof cores, &cores);
        omp_sched_t schedule;
        int chunk;
        omp_get_schedule(&schedule, &chunk);
        return std::vector<int>{omp_get_max_threads(),       omp_get_dynamic(),
                                omp_get_max_active_levels(), CPU_COUNT(&cores),
                                static_cast<int>(schedule),  chunk};
    };
    const int threads = omp_get_max_threads();
    omp_set_num_threads(5);
    omp_set_dynamic(1);
    const std::vector<int> before = settings();
    expect_no_effect([](Job &job) { job.finish(); });
    EXPECT_EQ(settings(), before);
    omp_set_dynamic(0);
    omp_set_num_threads(threads);
}

bool prints_a_comma() {
    return std::to_string(0.5)[1] == ',';
}

TEST(Guest, ACommaDecimalLocaleChangesNoOptionResultOrMessage) {
    std::string folder = testing::TempDir() + "emfit-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    std::ofstream(folder + "/source") << "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
                                         "grouping 3\nEND LC_NUMERIC\n";
    // It warns of the categories that the source leaves out.
    std::ignore = system(("cd '" + folder + "' && localedef -c -i source ./comma 2>log").c_str());
    setenv("LOCPATH", folder.c_str(), 1);
    expect_no_effect([](Job &job) {
        ASSERT_NE(setlocale(LC_NUMERIC, "comma"), nullptr) << "localedef made no locale";
        job.finish(1);
        watch(job, [] { return !prints_a_comma(); });
        job.finish();
        EXPECT_TRUE(refused(job, emfit_plan_set(job.plan, "level", "0,9"), "0.001 to 0.999999"));
        EXPECT_TRUE(prints_a_comma());
        setlocale(LC_NUMERIC, "C");
    });
    unsetenv("LOCPATH");
    std::filesystem::remove_all(folder);
}

TEST(Guest, AThreadWithASmallStackCanMakeEveryCall) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // Sanitizers enlarge every frame.
    pthread_attr_setstacksize(&attributes, is_sanitized ? 2 << 20 : 256 << 10);
    // Wide enough that no frame can leap it.
    pthread_attr_setguardsize(&attributes, 1 << 20);
    expect_no_effect([&](Job &job) {
        const auto run = [](void *user) -> void * {
            static_cast<Job *>(user)->advance();
            return nullptr;
        };
        pthread_t thread;
        ASSERT_EQ(pthread_create(&thread, &attributes, run, &job), 0);
        pthread_join(thread, nullptr);
    });
    pthread_attr_destroy(&attributes);
}

int private_to_each_thread = 0;
#pragma omp threadprivate(private_to_each_thread)

TEST(Guest, AForkedChildFitsOnThreadsAndItsParentKeepsItsOwn) {
    const Recipe recipe = {"gmm", "parametric", "replicates=50&threads=" + std::to_string(team)};
    Job job(recipe);
    const Results expected = job.finish();
#pragma omp parallel num_threads(team)
    private_to_each_thread = 1;
    const auto fits_again = [&] {
        job.repeat_last_step();
        return same(job.finish(), expected) && same(Job(recipe).finish(), expected);
    };
    EXPECT_EQ(in_child([&] { return fits_again() && in_child(fits_again).empty(); }), "");
    int kept = 0;
#pragma omp parallel num_threads(team) reduction(+ : kept)
    kept += private_to_each_thread;
    EXPECT_EQ(kept, team);
}

// LAPACK prints, and may stop the program, when it is given a NaN.
TEST(Guest, RatesOfExtremeDesignsPrintNothing) {
    const double sizes[] = {0, 5e-324, 1e-300, 1e-150, 1, 1e150, 1e300};
    Job job({"linear", "rate"});
    job.finish();
    int accepted = 0;
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    for (int choice = 0; choice < 7 * 7 * 7 * 2; choice++) {
        const double a = sizes[choice % 7], b = sizes[choice / 7 % 7], c = sizes[choice / 49 % 7];
        const double design[] = {a, b, 1, 0, b, a, a, 0, 1}, space[] = {c, 0, 0, 0, c, 0, 0, 0, 1};
        const emfit_array arrays[] = {emfit_dense_2d(design, EMFIT_FLOAT64, 3, 3),
                                      emfit_dense_2d(space, EMFIT_FLOAT64, 3, 3),
                                      emfit_dense_1d(&c, EMFIT_FLOAT64, 1)};
        const bool has_space = choice >= 7 * 7 * 7;
        emfit_plan_input(job.plan, "design", arrays);
        emfit_plan_input(job.plan, "other_information", has_space ? arrays + 1 : nullptr);
        emfit_plan_input(job.plan, "noise_covariance", has_space ? nullptr : arrays + 2);
        emfit_plan_set(job.plan, "split", choice % 2 ? "1e-300,1" : nullptr);
        job.repeat_last_step();
        accepted += job.advance() == EMFIT_OK;
    }
    // Its pivots are sound, and its inverse overflows.
    const int size = 120;
    std::vector<double> chain(size * size);
    for (int row = 0; row < size; row++) {
        chain[row * size + (row + 1) % size] = row + 1 < size ? -1000 : 0;
        chain[row * size + row] = 1;
    }
    const emfit_array design = emfit_dense_2d(chain.data(), EMFIT_FLOAT64, size, size);
    Job wide({"linear", "rate"});
    wide.finish();
    wide.unbind_outputs();
    emfit_plan_set(wide.plan, "blocks", "60,60");
    emfit_plan_input(wide.plan, "design", &design);
    wide.repeat_last_step();
    const emfit_error error = wide.advance();
    EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
    EXPECT_GT(accepted, 10);
    EXPECT_TRUE(refused(wide, error, "rank-deficient"));
}

} // namespace
