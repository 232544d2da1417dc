// What only the test double can show: how the library uses the CUDA runtime.
#include "support/cudasim_fixture.h"
#include "support/devices.h"
#include "support/study.h"

namespace {

constexpr int64_t mebibyte = 1 << 20;

using CudaRuntime = OnTheDouble;

// The least work that touches all the data: it evaluates a start.
Plan evaluator(const Shape &shape, const std::string &options = "") {
    Plan fitter("device=cuda:0 max_iter=0 " + options);
    fitter.start(separated({shape.covariance, shape.k, shape.d, 0}).start);
    return fitter;
}

constexpr Shape bulky = {Diag, 1, 4, 512}; // 16 KiB a problem
constexpr Shape small = {Full, 2, 1, 24};

TEST_F(CudaRuntime, ThreadOrderChangesNoBit) {
    for (const Covariance covariance : all_covariances)
        for (const std::string algorithm : {"auto", "sage", "nem"}) {
            const Shape shape = {covariance, 2, 1 + 2 * covariance, 0};
            const bool with_long = covariance == Full;
            const Batch batch = batch_of_lengths(shape, {30, with_long ? 8200 : 300, 90});
            Plan fitter("device=cuda:0 restarts=2 max_iter=3 algorithm=" + algorithm);
            cuda_sim_set_order(CUDA_SIM_FORWARDS);
            const Fits forwards = fitter.shape(covariance, 2).trace(2).fit(batch);
            cuda_sim_set_order(CUDA_SIM_BACKWARDS);
            EXPECT_TRUE(same_bits(fitter.fit(batch), forwards)) << shape << " " << algorithm;
        }
}

TEST_F(CudaRuntime, ChunksShrinkToFitABatchLargerThanTheDevice) {
    const Batch batch = batch_of(bulky, 192);
    const Fits expected = evaluator(bulky).fit(batch);
    const int64_t roomy_launches = cuda_sim_read_counters().launches;
    cuda_sim_clear_counters();
    cuda_sim_set_device_memory(2 * mebibyte);
    EXPECT_TRUE(same_bits(evaluator(bulky).fit(batch), expected));
    EXPECT_GT(cuda_sim_read_counters().launches, roomy_launches);
}

TEST_F(CudaRuntime, DeviceMemoryBoundsThePeak) {
    evaluator(bulky, "device_memory=1").fit(batch_of(bulky, 96));
    EXPECT_LE(cuda_sim_read_counters().peak_device_bytes, mebibyte);
}

TEST_F(CudaRuntime, OneProblemTooLargeForTheDeviceIsAnErrorThatSaysSo) {
    Plan fitter = evaluator(bulky, "device_memory=1");
    fitter.bind(batch_of_lengths(bulky, {50000})).bind_outputs();
    EXPECT_EQ(emfit_fit(fitter.get(), 0), EMFIT_ERROR_MEMORY);
    EXPECT_TRUE(contains(fitter.message(), "memory"));
    EXPECT_TRUE(all_finite(fitter.fit(batch_of(bulky, 1))[0].mixture));
}

TEST_F(CudaRuntime, WorkingMemoryDoesNotGrowWithObservationsTimesComponents) {
    const auto peak = [](int n, int k) {
        cuda_sim_clear_counters();
        evaluator({Diag, k, 1, n}).fit(batch_of({Diag, k, 1, n}, 1));
        return cuda_sim_read_counters().peak_device_bytes;
    };
    for (const int n : {2000, 10000}) {
        const int64_t growth = (peak(2 * n, 18) - peak(n, 18)) - (peak(2 * n, 2) - peak(n, 2));
        EXPECT_LT(growth, n * 16) << "a byte for each further responsibility, from n=" << n;
    }
}

TEST_F(CudaRuntime, CopiesOverlapKernels) {
    Plan fitter = evaluator(small, "chunk=2");
    fitter.fit(batch_of(small, 12));
    EXPECT_GE(cuda_sim_read_counters().overlapped_copies, 5);
    EXPECT_EQ(cuda_sim_read_counters().pending_operations, 0);
}

TEST_F(CudaRuntime, ArraysOnTheDeviceStayThere) {
    Plan fitter = evaluator(bulky);
    GpuMirror mirror(fitter.trace(20).bind(batch_of(bulky, 32)).bind_outputs());
    mirror.move_all();
    cuda_sim_clear_counters();
    fitter.run();
    const cuda_sim_counters counters = cuda_sim_read_counters();
    EXPECT_LT(counters.bytes_to_device + counters.bytes_to_host + counters.bytes_on_device, 8192);
    EXPECT_EQ(counters.pending_operations, 0);
}

TEST_F(CudaRuntime, EveryKernelRunsOnTheCallersStream) {
    const Stream stream = make_stream();
    Plan fitter = evaluator(small, "chunk=2");
    emfit_context_set_stream(fitter.context(), stream.get());
    fitter.fit(batch_of_lengths(small, {20, 30, 8200, 40, 25}));
    EXPECT_GT(cuda_sim_read_counters().launches, 0);
    EXPECT_EQ(cuda_sim_launches_on_stream(stream.get()), cuda_sim_read_counters().launches);
}

TEST_F(CudaRuntime, ASecondFitAllocatesNothing) {
    Plan fitter = evaluator(small);
    fitter.fit(batch_of(small, 5));
    cuda_sim_clear_counters();
    fitter.run();
    EXPECT_EQ(cuda_sim_read_counters().allocations, 0);
}

TEST_F(CudaRuntime, APlanMovesBetweenDevicesAndRestoresTheCurrentOne) {
    const Batch batch = batch_of(small, 3);
    require(cudaSetDevice(1));
    {
        Plan fitter = evaluator(small);
        const Fits expected = fitter.fit(batch);
        EXPECT_EQ(current_device(), 1);
        EXPECT_EQ(cuda_sim_launches_on_device(1), 0);
        require(cudaSetDevice(0));
        EXPECT_TRUE(same_bits(fitter.set("device=cuda:1").fit(batch), expected));
        EXPECT_GT(cuda_sim_launches_on_device(1), 0);
        EXPECT_STREQ(emfit_plan_device(fitter.get()), "cuda:1");
    }
    EXPECT_EQ(current_device(), 0);
}

TEST_F(CudaRuntime, ArraysChooseTheirDeviceAndAreRefusedByAnother) {
    Plan fitter = evaluator(small, "device=auto");
    GpuMirror mirror(fitter.bind(batch_of(small, 2)).bind_outputs());
    require(cudaSetDevice(1));
    mirror.move("values");
    require(cudaSetDevice(0));
    fitter.run();
    EXPECT_STREQ(emfit_plan_device(fitter.get()), "cuda:1");
    EXPECT_TRUE(fit_refused(fitter.set("device=cuda:0"), "values"));
    mirror.move("loglik");
    EXPECT_TRUE(fit_refused(fitter.set("device=auto"), "loglik"));
}

TEST_F(CudaRuntime, AutoLeavesASmallBatchOnTheCpu) {
    Plan fitter;
    fitter.fit(batch_of(small, 10));
    EXPECT_TRUE(contains(emfit_plan_device(fitter.get()), "cpu:"));
    EXPECT_EQ(cuda_sim_read_counters().allocations, 0);
}

// The batch is a huge amount of work, so the fit is cancelled once it has a device.
std::string device_chosen_for_a_huge_batch() {
    Plan fitter("threads=1 tol=0 max_iter=10000000");
    emfit_context_set_progress(
        fitter.context(), [](void *, int64_t, int64_t) { return 1; }, nullptr);
    EXPECT_EQ(emfit_fit(fitter.bind(batch_of(small, 2000)).get(), 0), EMFIT_ERROR_CANCELLED);
    return emfit_plan_device(fitter.get());
}

TEST_F(CudaRuntime, AutoTakesAGpuForAHugeBatchUnlessThereIsNoDriver) {
    EXPECT_EQ(device_chosen_for_a_huge_batch(), "cuda:0");
    cuda_sim_set_device_count(0);
    EXPECT_TRUE(contains(device_chosen_for_a_huge_batch(), "cpu:"));
}

TEST_F(CudaRuntime, AutoMovesAChoiceToTheCpuWhenTheGpuFails) {
    Plan chooser("threads=1 tol=0 max_iter=10000000 k=1..2 restarts=100");
    emfit_context_set_progress(
        chooser.context(), [](void *, int64_t, int64_t) { return 1; }, nullptr);
    chooser.bind(batch_of(small, 40));
    cuda_sim_fail_nth(CUDA_SIM_CREATION, 1);
    EXPECT_EQ(emfit_fit(chooser.get(), 0), EMFIT_ERROR_CANCELLED);
    EXPECT_TRUE(contains(emfit_plan_device(chooser.get()), "cpu:"));
    EXPECT_EQ(emfit_fit(chooser.get(), 0), EMFIT_ERROR_CANCELLED);
    EXPECT_STREQ(emfit_plan_device(chooser.get()), "cuda:0");
}

TEST_F(CudaRuntime, DevicesAreListedOrTheObstacleIsNamed) {
    const auto last_device = [] {
        std::string name;
        emfit_device_info info;
        for (int index = 0; emfit_device_at(index, &info); index++)
            name = info.name;
        return name;
    };
    EXPECT_EQ(emfit_cuda_obstacle(), nullptr);
    EXPECT_EQ(last_device(), "cuda:1");
    cuda_sim_set_device_count(0);
    ASSERT_NE(emfit_cuda_obstacle(), nullptr);
    EXPECT_TRUE(contains(emfit_cuda_obstacle(), "driver"));
    EXPECT_EQ(last_device(), "cpu:baseline");
}

TEST_F(CudaRuntime, AMissingGpuIsAnErrorAndNeverASilentFallback) {
    for (const auto &[devices, name] :
         {std::pair{2, "cuda:2"}, {2, "cuda:"}, {2, "cuda:-1"}, {2, "cuda:0x"}, {0, "cuda"}}) {
        cuda_sim_set_device_count(devices);
        Plan fitter;
        fitter.bind(batch_of(small, 1)).bind_outputs();
        EXPECT_TRUE(emfit_context_set(fitter.context(), "device", name) ||
                    emfit_fit(fitter.get(), 0));
        EXPECT_TRUE(contains(fitter.message(), "cuda"));
    }
}

// It draws 8 KiB for each replicate, and evaluates the truth on them.
Plan bulky_study(const std::string &options) {
    return poster_mixture("device=cuda:0 samples=1024 max_iter=0 reach=none " + options);
}

TEST_F(CudaRuntime, AStudysDataNeverCrossTheBus) {
    const Stream stream = make_stream();
    Plan plan = bulky_study("replicates=32");
    emfit_context_set_stream(plan.context(), stream.get());
    study(plan);
    const cuda_sim_counters counters = cuda_sim_read_counters();
    EXPECT_LT(counters.bytes_to_device + counters.bytes_to_host, 32 * 8192 / 30);
    EXPECT_EQ(cuda_sim_launches_on_stream(stream.get()), counters.launches);
    EXPECT_EQ(counters.device_allocations, 0);
}

TEST_F(CudaRuntime, DeviceMemoryBoundsAStudysPeak) {
    Plan plan = bulky_study("replicates=140 device_memory=1");
    const Rows points = study(plan);
    EXPECT_LE(cuda_sim_read_counters().peak_device_bytes, mebibyte);
    plan.require(emfit_context_set(plan.context(), "device_memory", nullptr));
    for (const Row &point : study(plan.set("sweep=device_memory=1,64")))
        EXPECT_TRUE(same_results(point, points[0]));
}

TEST_F(CudaRuntime, AReplicateTooLargeForTheMemoryAllowedIsNeverDrawn) {
    const Plan plan = bulky_study("replicates=1 samples=200000 device_memory=1");
    const emfit_table *summary = nullptr;
    EXPECT_EQ(emfit_study(plan.get(), nullptr, nullptr, &summary), EMFIT_ERROR_MEMORY);
    EXPECT_TRUE(contains(plan.message(), "1 MiB are at hand"));
    EXPECT_LE(cuda_sim_read_counters().peak_device_bytes, mebibyte);
}

} // namespace
