// How device=cuda:all shares out the work.
#include "support/cudasim_fixture.h"
#include "support/gpu_calls.h"

#include <thread>

namespace {

using AllGpus = OnTheDouble;

constexpr Shape small = {Full, 2, 1, 24};
const std::string evaluate = "k=1 restarts=1 max_iter=0 start=mean=1 ";

TEST_F(AllGpus, EveryCallUsesEachGpuAndNamesThemAll) {
    for (const GpuCall &call : gpu_calls()) {
        if (contains(call.name, "Stepped"))
            continue;
        cuda_sim_clear_counters();
        Caller caller(call, "device=cuda:all");
        caller.run();
        EXPECT_GT(cuda_sim_launches_on_device(0), 0) << call;
        EXPECT_GT(cuda_sim_launches_on_device(1), 0) << call;
        EXPECT_STREQ(emfit_plan_device(caller.plan.get()), "cuda:all") << call;
    }
}

TEST_F(AllGpus, AnyNumberOfGpusTakesAnyNumberOfProblems) {
    const Batch whole = batch_of_lengths(small, {300, 0, 5, 40, 0, 0, 7, 9, 11});
    const Fits expected = Plan(evaluate + "device=cuda:0").fit(whole);
    for (const int gpus : {1, 2, 3, 8}) {
        cuda_sim_set_device_count(gpus);
        Plan fitter(evaluate + "device=cuda:all");
        for (const int problems : {1, 2, 3, 9}) {
            TRACE(problems << " problems on " << gpus << " GPUs");
            EXPECT_TRUE(same_bits(fitter.fit(Batch(whole.begin(), whole.begin() + problems)),
                                  Fits(expected.begin(), expected.begin() + problems)));
        }
        EXPECT_STREQ(emfit_plan_device(fitter.get()), gpus > 1 ? "cuda:all" : "cuda:0");
    }
}

struct Watcher {
    std::thread::id caller = std::this_thread::get_id();
    std::vector<int64_t> reports;
    int64_t enough = 0;
    bool cancels = false;

    // Lets the second GPU go on once that many problems are done.
    static int hear(void *user, int64_t done, int64_t /*problems*/) {
        Watcher &own = *static_cast<Watcher *>(user);
        EXPECT_EQ(std::this_thread::get_id(), own.caller);
        own.reports.push_back(done);
        const bool is_time = done >= own.enough || own.reports.size() > 1000;
        if (is_time)
            cuda_sim_stall_device(1, false);
        return is_time && own.cancels;
    }
};

// A report comes only once the first GPU has done all but the one chunk that the second keeps.
TEST_F(AllGpus, AFastGpuTakesOverTheWorkOfASlowOne) {
    const Batch batch = batch_of(small, 40);
    const Fits expected = Plan(evaluate + "device=cuda:0").fit(batch);
    Plan fitter(evaluate + "device=cuda:all chunk=2");
    Watcher watcher;
    watcher.enough = 38;
    emfit_context_set_progress(fitter.context(), Watcher::hear, &watcher);
    cuda_sim_clear_counters();
    cuda_sim_stall_device(1, true);
    EXPECT_TRUE(same_bits(fitter.fit(batch), expected));
    EXPECT_GT(cuda_sim_launches_on_device(0), 10 * cuda_sim_launches_on_device(1));
    EXPECT_TRUE(std::is_sorted(watcher.reports.begin(), watcher.reports.end()));
    EXPECT_EQ(watcher.reports.back(), 40);
}

TEST_F(AllGpus, TheFirstSharesHaveEqualRowsAndNotEqualProblems) {
    Plan fitter(evaluate + "device=cuda:all");
    Watcher watcher;
    watcher.enough = 1;
    emfit_context_set_progress(fitter.context(), Watcher::hear, &watcher);
    cuda_sim_stall_device(1, true);
    fitter.fit(batch_of_lengths(small, {600, 100, 100, 100, 100, 100}));
    EXPECT_EQ(*std::upper_bound(watcher.reports.begin(), watcher.reports.end(), 0), 1);
}

TEST_F(AllGpus, CancellingStopsEveryGpuAndMarksWhatIsLeft) {
    Batch batch(6, overlapping(small).data);
    batch[0] = {};
    Plan fitter("device=cuda:all algorithm=em tol=0 max_iter=10000000 restarts=1 chunk=1");
    Watcher watcher;
    watcher.enough = 1;
    watcher.cancels = true;
    emfit_context_set_progress(fitter.context(), Watcher::hear, &watcher);
    EXPECT_EQ(emfit_fit(fitter.bind(batch).bind_outputs().get(), 0), EMFIT_ERROR_CANCELLED);
    const Fits fits = fitter.results();
    EXPECT_TRUE(ended(fits[0], EMFIT_BAD_INPUT, EMFIT_REASON_EMPTY));
    for (size_t i = 1; i < fits.size(); i++)
        EXPECT_TRUE(ended(fits[i], EMFIT_CANCELLED, EMFIT_REASON_CANCELLED)) << i;
}

TEST_F(AllGpus, AFailureStopsTheOthersAndNamesItsGpu) {
    Plan fitter("device=cuda:all algorithm=em tol=0 max_iter=10000000 restarts=1");
    cuda_sim_fail_nth(CUDA_SIM_LAUNCH, 3);
    EXPECT_EQ(emfit_fit(fitter.bind(Batch(2, overlapping(small).data)).get(), 0),
              EMFIT_ERROR_DEVICE);
    EXPECT_EQ(fitter.message().rfind("cuda:", 0), 0U) << fitter.message();
}

TEST_F(AllGpus, DeviceArraysKeepACallOnTheirGpu) {
    for (const GpuCall &call : gpu_calls()) {
        if (contains(call.name, "Stepped") || call.outputs.empty())
            continue;
        const Outputs expected = Caller(call, "device=cuda:0").run();
        Caller caller(call, "device=cuda:all");
        require(cudaSetDevice(1));
        caller.mirror.move(call.outputs.back());
        require(cudaSetDevice(0));
        cuda_sim_clear_counters();
        EXPECT_TRUE(same_outputs(caller.run(), expected)) << call;
        EXPECT_EQ(cuda_sim_launches_on_device(0), 0) << call;
        EXPECT_STREQ(emfit_plan_device(caller.plan.get()), "cuda:1") << call;
        caller.plan.set("device=cuda:0");
        EXPECT_TRUE(refused(caller.plan, caller.call(), "it is on cuda:1")) << call;
    }
}

TEST_F(AllGpus, UnlikeGpusAreRefusedTogetherButWorkAlone) {
    for (const auto &[major, multiprocessors] : {std::pair{8, 2}, {9, 3}}) {
        cuda_sim_set_device_kind(1, major, multiprocessors);
        Plan fitter(evaluate + "device=cuda:all");
        EXPECT_EQ(emfit_fit(fitter.bind(batch_of(small, 2)).get(), 0), EMFIT_ERROR_DEVICE);
        EXPECT_TRUE(contains(fitter.message(), "one kind"));
        EXPECT_TRUE(contains(fitter.message(), "CUDA_VISIBLE_DEVICES"));
        EXPECT_EQ(emfit_fit(fitter.set("device=cuda:1").get(), 0), EMFIT_OK);
    }
}

} // namespace
