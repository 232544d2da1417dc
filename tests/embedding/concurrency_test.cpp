// Threads of the caller's and of the library's. `make tsan` runs these under ThreadSanitizer.
#include "job.h"

#include <omp.h>

#include <thread>

namespace {

// Every recipe, and problems enough for several panels and long enough for slices.
std::vector<Recipe> busy_recipes() {
    std::vector<Recipe> recipes = all_recipes();
    for (const char *model : {"linear", "signals", "tomography"})
        recipes.push_back({model, "fit", "replicates=300"});
    for (const char *model : {"gmm", "poisson", "gamma", "hmm"})
        recipes.push_back({model, "predict", "replicates=2&samples=100000&max_iter=1"});
    return recipes;
}

std::vector<Results> run_all(int threads) {
    std::vector<Results> results;
    for (Recipe recipe : busy_recipes()) {
        recipe.options += "&threads=" + std::to_string(threads);
        results.push_back(Job(recipe).finish());
    }
    return results;
}

void expect_as_on_one_thread(const std::vector<Results> &results) {
    static const std::vector<Results> expected = run_all(1);
    const std::vector<Recipe> recipes = busy_recipes();
    ASSERT_EQ(results.size(), recipes.size());
    for (size_t i = 0; i < recipes.size(); i++)
        EXPECT_TRUE(same(results[i], expected[i])) << recipes[i];
}

TEST(Concurrent, ContextsOnSeveralThreadsEachWithATeam) {
    std::vector<Results> beside;
    std::thread other([&] { beside = run_all(2); });
    const std::vector<Results> here = run_all(3);
    other.join();
    expect_as_on_one_thread(here);
    expect_as_on_one_thread(beside);
}

// With two levels the library's teams nest, and with one it has the calling thread alone.
TEST(Concurrent, ContextsInsideTheCallersOpenMpRegion) {
    const int levels_before = omp_get_max_active_levels();
    for (const int levels : {1, 2}) {
        omp_set_max_active_levels(levels);
        std::vector<Results> results[2];
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 2; i++)
            results[i] = run_all(2 + i);
        expect_as_on_one_thread(results[0]);
        expect_as_on_one_thread(results[1]);
    }
    omp_set_max_active_levels(levels_before);
}

TEST(Concurrent, OneThreadOfTheCallersTeamMayFitAlone) {
    const Recipe recipe = {"gmm", "fit", "threads=auto"};
    Results results;
#pragma omp parallel num_threads(2)
#pragma omp single
    results = Job(recipe).finish();
    EXPECT_TRUE(same(results, Job(recipe).finish()));
}

} // namespace
