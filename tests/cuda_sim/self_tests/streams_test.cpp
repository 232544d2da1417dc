// Work runs only when waited for, so a missing wait changes the result.
#include "support.h"

#include <thread>

namespace {

using testing::Each;
using testing::IsNan;

// The pieces of a pipeline: host → input → output → result.
struct Pipeline {
    explicit Pipeline(unsigned flags = cudaStreamNonBlocking) {
        EXPECT_OK(cudaStreamCreateWithFlags(&copies, flags));
        EXPECT_OK(cudaStreamCreateWithFlags(&kernels, flags));
        EXPECT_OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        *host.data() = 7;
    }

    ~Pipeline() {
        EXPECT_OK(cudaStreamDestroy(copies));
        EXPECT_OK(cudaStreamDestroy(kernels));
        EXPECT_OK(cudaEventDestroy(event));
    }

    void upload() {
        EXPECT_OK(cudaMemcpyAsync(input.data(), host.data(), 8, cudaMemcpyHostToDevice, copies));
    }

    void compute() {
        EXPECT_OK(launch(copy_one, {1, 1, 0, kernels}, output.data(), input.data()));
    }

    void order(cudaStream_t earlier, cudaStream_t later) {
        EXPECT_OK(cudaEventRecord(event, earlier));
        EXPECT_OK(cudaStreamWaitEvent(later, event, 0));
    }

    double download() {
        EXPECT_OK(cudaMemcpyAsync(result.data(), output.data(), 8, cudaMemcpyDeviceToHost, copies));
        EXPECT_OK(cudaStreamSynchronize(copies));
        return *result.data();
    }

    double run_in_order() {
        upload();
        order(copies, kernels);
        compute();
        order(kernels, copies);
        return download();
    }

    PinnedArray<double> host{1}, result{1};
    DeviceArray<double> input{1}, output{1};
    cudaStream_t copies = nullptr, kernels = nullptr;
    cudaEvent_t event = nullptr;
};

using CudaSimStreams = SimTest;

int64_t pending() {
    return cuda_sim_read_counters().pending_operations;
}

TEST_F(CudaSimStreams, AnOrderedPipelineWorksAndIsCounted) {
    Pipeline p;
    EXPECT_EQ(p.run_in_order(), 7);
    const cuda_sim_counters seen = cuda_sim_read_counters();
    EXPECT_THAT((std::vector{seen.bytes_to_device, seen.bytes_to_host, seen.bytes_on_device}),
                testing::ElementsAre(8, 8, 0));
    EXPECT_THAT((std::vector{seen.copies, seen.streams, seen.pinned_allocations}), Each(2));
    EXPECT_THAT((std::vector{seen.launches, seen.events, cuda_sim_launches_on_device(0),
                             cuda_sim_launches_on_stream(p.kernels)}),
                Each(1));
    EXPECT_THAT((std::vector{seen.overlapped_copies, cuda_sim_launches_on_device(1),
                             cuda_sim_launches_on_stream(nullptr)}),
                Each(0));
}

TEST_F(CudaSimStreams, ACopyNotWaitedOnHasNotHappened) {
    Pipeline p;
    p.upload();
    double pageable = 0;
    EXPECT_OK(cudaMemcpyAsync(&pageable, p.input.data(), 8, cudaMemcpyDeviceToHost, p.copies));
    EXPECT_OK(cudaStreamSynchronize(p.kernels));
    EXPECT_OK(cudaStreamSynchronize(nullptr));
    EXPECT_EQ(pageable, 0);
    EXPECT_OK(cudaStreamSynchronize(p.copies));
    EXPECT_EQ(pageable, 7);
}

TEST_F(CudaSimStreams, ABufferReusedTooEarlySendsTheWrongData) {
    Pipeline p;
    p.upload();
    *p.host.data() = 8;
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_THAT(p.input.read(), Each(8));
}

TEST_F(CudaSimStreams, AKernelThatDoesNotWaitForItsInputRunsFirst) {
    Pipeline p;
    EXPECT_OK(launch(do_nothing, {1, 1, 0, p.kernels}));
    p.upload();
    p.compute();
    p.order(p.kernels, p.copies);
    EXPECT_THAT(p.download(), IsNan());
}

TEST_F(CudaSimStreams, ADownloadThatDoesNotWaitForItsKernelRunsFirst) {
    Pipeline p;
    p.upload();
    p.order(p.copies, p.kernels);
    p.compute();
    EXPECT_THAT(p.download(), IsNan());
}

TEST_F(CudaSimStreams, AnEventHoldsOnlyTheWorkBeforeIt) {
    Pipeline p;
    p.upload();
    EXPECT_OK(cudaEventSynchronize(p.event));
    EXPECT_EQ(pending(), 1);
    EXPECT_OK(cudaEventRecord(p.event, p.copies));
    p.upload();
    p.upload();
    EXPECT_OK(cudaEventSynchronize(p.event));
    EXPECT_EQ(pending(), 2);
}

TEST_F(CudaSimStreams, TheDefaultStreamAndBlockingStreamsWaitForEachOther) {
    Pipeline p(cudaStreamDefault);
    p.upload();
    EXPECT_OK(launch(copy_one, {1, 1}, p.output.data(), p.input.data()));
    EXPECT_EQ(p.download(), 7);
}

TEST_F(CudaSimStreams, ASynchronousUploadOfPageableMemoryMayArriveLate) {
    Pipeline p;
    double pageable = 5;
    EXPECT_OK(cudaMemcpy(p.output.data(), &pageable, 8, cudaMemcpyHostToDevice));
    pageable = 6;
    EXPECT_THAT(p.download(), IsNan());
    EXPECT_THAT(p.output.read(), Each(pageable - 1));
}

TEST_F(CudaSimStreams, OverlapCountsEachUnorderedCopyOnce) {
    Pipeline p;
    p.compute();
    p.upload();
    p.compute();
    EXPECT_EQ(cuda_sim_read_counters().overlapped_copies, 1);
    EXPECT_OK(cudaDeviceSynchronize());
    p.upload();
    EXPECT_EQ(cuda_sim_read_counters().overlapped_copies, 1);
    p.compute();
    EXPECT_EQ(cuda_sim_read_counters().overlapped_copies, 2);
}

TEST_F(CudaSimStreams, BelongToOneDevice) {
    Pipeline p;
    p.upload();
    EXPECT_OK(cudaSetDevice(1));
    EXPECT_EQ(launch(do_nothing, {1, 1, 0, p.kernels}), cudaErrorInvalidResourceHandle);
    EXPECT_EQ(cudaEventRecord(p.event, nullptr), cudaErrorInvalidResourceHandle);
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_EQ(pending(), 1);
}

TEST_F(CudaSimStreams, WorkOutlivesItsStreamButTheHandleDoesNot) {
    cudaStream_t stream = nullptr;
    EXPECT_OK(cudaStreamCreate(&stream));
    EXPECT_OK(launch(do_nothing, {1, 1, 0, stream}));
    EXPECT_OK(cudaStreamDestroy(stream));
    EXPECT_EQ(pending(), 1);
    EXPECT_DEATH(cudaStreamSynchronize(stream), "stream .* was destroyed");
    EXPECT_OK(cudaStreamSynchronize(nullptr));
    EXPECT_EQ(pending(), 0);
}

TEST_F(CudaSimStreams, HostThreadsWorkAtOnceEachOnItsOwnDevice) {
    std::vector<std::thread> threads(4);
    for (int id = 0; id < 4; id++) {
        threads[id] = std::thread([id] {
            EXPECT_OK(cudaSetDevice(id % 2));
            for (int round = 0; round < 100; round++) {
                Pipeline p;
                *p.host.data() = 1000 * id + round;
                EXPECT_EQ(p.run_in_order(), 1000 * id + round);
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    EXPECT_EQ(cuda_sim_launches_on_device(0), 200);
    EXPECT_EQ(cuda_sim_launches_on_device(1), 200);
}

} // namespace
