// The library as a guest in its caller's process: its heap, its threads and its output streams.
#include "support/checks.h"
#include "support/generate.h"

#include <malloc.h>

#include <algorithm>
#include <thread>

namespace {

int64_t heap_in_use() {
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 heap = mallinfo2();
#else
    const struct mallinfo heap = mallinfo();
#endif
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

// The most heap that a fit holds at any progress report.
int64_t working_memory(const Shape &shape, int problems = 1) {
    Plan plan("device=cpu threads=1 algorithm=nem max_iter=2 restarts=2");
    plan.shape(shape.covariance, shape.k).bind(batch_of(shape, problems)).bind_outputs();
    const int64_t before = heap_in_use();
    int64_t peak = 0;
    const auto sample_heap = [](void *user, int64_t, int64_t) {
        auto &most = *static_cast<int64_t *>(user);
        most = std::max(most, heap_in_use());
        return 0;
    };
    emfit_context_set_progress(plan.context(), sample_heap, &peak);
    EXPECT_EQ(emfit_fit(plan.get(), 0), EMFIT_OK);
    return peak - before;
}

class WorkingMemory : public testing::Test {
  protected:
    void SetUp() override {
        const int64_t before = heap_in_use();
        const Data block = separated({Diag, 1, 1, 10000}).data;
        if (heap_in_use() - before < block.n())
            GTEST_SKIP() << "a sanitizer has replaced the allocator that keeps the counts";
    }
};

TEST_F(WorkingMemory, DoesNotGrowWithObservationsTimesComponents) {
    constexpr int n = 100000;
    const int64_t few = working_memory({Diag, 2, 1, n}), many = working_memory({Diag, 66, 1, n});
    EXPECT_GT(few, 0);
    EXPECT_LT(many - few, n * 64 / 4) << "a quarter of a byte for each further responsibility";
    EXPECT_LT(few, 4 * n * int64_t{sizeof(double)});
}

TEST_F(WorkingMemory, IsFarLessThanTheBatch) {
    constexpr int problems = 4000, n = 200;
    EXPECT_LT(working_memory({Full, 2, 1, n}, problems),
              problems * n * int64_t{sizeof(double)} / 4);
}

TEST(Host, SeparateContextsRunAtOnce) {
    const Batch batch = batch_of({Full, 2, 2, 100}, 50);
    const auto fit = [&](int k) { return Plan("device=cpu threads=2").set("k", k).fit(batch); };
    Fits beside;
    std::thread other([&] { beside = fit(3); });
    const Fits here = fit(2);
    other.join();
    EXPECT_TRUE(same_bits(here, fit(2)));
    EXPECT_TRUE(same_bits(beside, fit(3)));
}

TEST(Host, TheLibraryPrintsNothing) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    Plan plan;
    const emfit_error error = emfit_plan_set(plan.get(), "k", "none");
    plan.fit(batch_of_lengths({Full, 2, 1, 0}, {0, 1, 2, 30}));
    EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
    EXPECT_EQ(error, EMFIT_ERROR_ARGUMENT);
}

} // namespace
