// Contexts, and the errors that outlast a call.
#include "support.h"

#include <cublas_v2.h>
#include <cuda.h>

#include <cstdlib>

namespace {

using CudaSimContexts = SimTest;

int current_device() {
    int device = -1;
    EXPECT_OK(cudaGetDevice(&device));
    return device;
}

TEST_F(CudaSimContexts, QueriesOpenNoContextButSettingOrUsingADeviceDoes) {
    int major = 0;
    cuda_sim_set_device_kind(1, 8, 5);
    EXPECT_OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 1));
    EXPECT_EQ(major, 8);
    EXPECT_EQ(current_device(), 0);
    EXPECT_FALSE(cuda_sim_has_context(0) || cuda_sim_has_context(1));
    EXPECT_OK(cudaStreamSynchronize(nullptr));
    EXPECT_OK(cudaSetDevice(1));
    EXPECT_TRUE(cuda_sim_has_context(0) && cuda_sim_has_context(1));
}

TEST_F(CudaSimContexts, APushedContextIsCurrentAndLivesWhileItIsRetained) {
    CUcontext context = nullptr;
    EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 1), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPushCurrent_v2(context), CUDA_SUCCESS);
    EXPECT_EQ(current_device(), 1);
    {
        const DeviceArray<char> array(1);
        EXPECT_DEATH(cuDevicePrimaryCtxRelease_v2(1), "context of device 1 was destroyed");
    }
    EXPECT_EQ(cuCtxPopCurrent_v2(&context), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPopCurrent_v2(&context), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuDevicePrimaryCtxRelease_v2(1), CUDA_SUCCESS);
    EXPECT_EQ(current_device(), 0);
    EXPECT_FALSE(cuda_sim_has_context(0) || cuda_sim_has_context(1));
}

TEST_F(CudaSimContexts, AForkedChildCanCountDevicesButNotUseThem) {
    cuda_sim_reset();
    const auto exit_with_error = [] {
        int count = 0;
        std::_Exit(cudaGetDeviceCount(&count) ? 100 : launch(do_nothing, {}));
    };
    EXPECT_EXIT(exit_with_error(), testing::ExitedWithCode(cudaSuccess), "");
    EXPECT_EQ(current_device(), 0);
    EXPECT_EXIT(exit_with_error(), testing::ExitedWithCode(cudaErrorInitializationError), "");
}

TEST_F(CudaSimContexts, ACrashShowsAtTheNextWaitAndThenAtEveryCallOnItsDevice) {
    const PinnedArray<double> numbers(2);
    numbers.data()[0] = 1;
    numbers.data()[1] = 2;
    cuda_sim_fail_nth(CUDA_SIM_CRASH, 1);
    EXPECT_OK(launch(do_nothing, {}));
    EXPECT_OK(launch(copy_one, {1, 1}, numbers.data(), numbers.data() + 1));
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaErrorIllegalAddress);
    EXPECT_EQ(numbers.data()[0], 1);
    EXPECT_EQ(cudaPeekAtLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(launch(do_nothing, {}), cudaErrorIllegalAddress);
    EXPECT_OK(cudaSetDevice(1));
    run(do_nothing, {});
}

TEST_F(CudaSimContexts, AFailedWaitLeavesTheWorkPending) {
    EXPECT_OK(launch(do_nothing, {}));
    cuda_sim_fail_nth(CUDA_SIM_WAIT, 1);
    cuda_sim_fail_nth(CUDA_SIM_QUERY, 1);
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaErrorUnknown);
    EXPECT_EQ(cudaMemGetInfo(nullptr, nullptr), cudaErrorUnknown);
    EXPECT_EQ(cuda_sim_read_counters().pending_operations, 1);
    EXPECT_OK(cudaStreamSynchronize(nullptr));
}

TEST_F(CudaSimContexts, AThreadsOwnStreamJoinsTheLegacyOneAndNoOther) {
    cudaStream_t blocking = nullptr;
    EXPECT_OK(cudaStreamCreate(&blocking));
    EXPECT_OK(launch(do_nothing, {1, 1, 0, cudaStreamPerThread}));
    EXPECT_OK(cudaStreamSynchronize(blocking));
    EXPECT_EQ(cuda_sim_read_counters().pending_operations, 1);
    EXPECT_OK(cudaStreamSynchronize(cudaStreamLegacy));
    EXPECT_OK(cudaStreamDestroy(blocking));
}

TEST_F(CudaSimContexts, FreeMemoryCanGoBeforeItIsAllocated) {
    size_t free_bytes = 0;
    cuda_sim_lose_memory(1);
    EXPECT_OK(cudaMemGetInfo(&free_bytes, nullptr));
    void *memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, free_bytes), cudaErrorMemoryAllocation);
}

TEST_F(CudaSimContexts, AProductMayLieBetweenItsFactorsColumnsButNotInThem) {
    const DeviceArray<double> a(4), work(8);
    cublasHandle_t handle = nullptr;
    ASSERT_EQ(cublasCreate_v2(&handle), CUBLAS_STATUS_SUCCESS);
    const auto multiply = [&, one = 1.0](int from, int to) {
        return cublasDgemm_v2(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a.data(), 2,
                              work.data() + from, 4, &one, work.data() + to, 4);
    };
    EXPECT_EQ(multiply(0, 2), CUBLAS_STATUS_SUCCESS);
    EXPECT_DEATH(multiply(1, 0), "overlaps its second factor");
    EXPECT_EQ(cublasDestroy_v2(handle), CUBLAS_STATUS_SUCCESS);
}

} // namespace
