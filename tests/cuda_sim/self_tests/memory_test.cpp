// Who may touch which memory, and what it holds at first.
#include "support.h"

#include <cuda.h>
#include <sanitizer/asan_interface.h>

#include <array>

namespace {

using testing::Each;
using testing::IsNan;
using CudaSimMemory = SimTest;

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
constexpr bool has_sanitizer = true;
#else
constexpr bool has_sanitizer = false;
#endif

void touch(const volatile double *address) {
    [[maybe_unused]] const double value = *address;
}

__global__ void read_at(double *address) {
    touch(address);
}

__global__ void read_shared(int index) {
    touch(&emfit_shared_memory[index]);
}

__global__ void write_shared(int index) {
    emfit_shared_memory[index] = 0;
}

TEST_F(CudaSimMemory, StartsAsNan) {
    EXPECT_THAT(DeviceArray<double>(1000).read(), Each(IsNan()));
    EXPECT_THAT(DeviceArray<float>(3).read(), Each(IsNan()));
    EXPECT_THAT(PinnedArray<double>(5).read(), Each(IsNan()));
}

TEST_F(CudaSimMemory, HostCodeCannotTouchTheDevice) {
    const DeviceArray<double> array(4);
    EXPECT_DEATH(touch(array.data()), "cuda_sim: host code touched device memory");
    run(read_at, {}, array.data());
    array.read();
    EXPECT_DEATH(array.data()[3] = 1, "cuda_sim: host code touched device memory");
}

TEST_F(CudaSimMemory, AKernelReachesPinnedMemoryButNotAnotherDevice) {
    const DeviceArray<double> first(1);
    const PinnedArray<double> pinned(1);
    EXPECT_OK(cudaSetDevice(1));
    const DeviceArray<double> second(1);
    *pinned.data() = 3;
    run(copy_one, {1, 1}, second.data(), pinned.data());
    EXPECT_THAT(second.read(), Each(3));
    EXPECT_DEATH(run(read_at, {}, first.data()), "kernel on device 1 touched memory of device 0");
}

TEST_F(CudaSimMemory, FreedMemoryFaults) {
    double *stale = DeviceArray<double>(8).data();
    const DeviceArray<double> newer(8);
    EXPECT_DEATH(run(read_at, {}, stale), "a kernel touched freed memory");
    EXPECT_EQ(cudaFree(stale), cudaErrorInvalidValue);
}

TEST_F(CudaSimMemory, OverrunsAreReportedInAnyBuild) {
    const DeviceArray<double> array(32);
    run(read_at, {}, array.data() + 31);
    EXPECT_DEATH(run(read_at, {}, array.data() + 32), "out of bounds: offset 256");
    run(write_shared, {1, 1, 24}, 2);
    EXPECT_DEATH(run(write_shared, {1, 1, 24}, 3),
                 has_sanitizer ? "AddressSanitizer" : "wrote past its 24 bytes of shared memory");
}

TEST_F(CudaSimMemory, TheSanitizerSeesAReadOneElementOutside) {
    if (!has_sanitizer)
        GTEST_SKIP() << "needs a build with EMFIT_SANITIZE";
    const DeviceArray<double> array(3);
    EXPECT_DEATH(run(read_at, {}, array.data() + 3), "AddressSanitizer");
    EXPECT_DEATH(run(read_at, {}, array.data() - 1), "AddressSanitizer");
    EXPECT_DEATH(run(read_shared, {1, 32, 24}, 3), "AddressSanitizer");
    EXPECT_DEATH(run(read_shared, {1, 32, 0}, 20000), "AddressSanitizer");
    run(read_shared, {1, 32, 32}, 3);
}

TEST_F(CudaSimMemory, CopiesAndFreesCheckTheirPointers) {
    const DeviceArray<double> array(4);
    const PinnedArray<double> pinned(4);
    double host[5] = {};
    EXPECT_EQ(cudaMemcpy(array.data(), host, 40, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpyAsync(host, array.data() + 1, 32, cudaMemcpyDeviceToHost),
              cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemsetAsync(array.data(), 0, 33), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemsetAsync(host, 0, 8), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(array.data() + 1), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(pinned.data()), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFreeHost(array.data()), cudaErrorInvalidValue);
    EXPECT_OK(cudaFree(nullptr));
    EXPECT_DEATH(cudaMemcpy(host, array.data(), 8, cudaMemcpyHostToDevice),
                 "marked host to device goes from device to host");
}

std::array<int, 3> attributes_of(const void *pointer) {
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    std::array<int, 3> values = {-1, -1, -1};
    void *places[] = {values.data(), values.data() + 1, values.data() + 2};
    EXPECT_EQ(cuPointerGetAttributes(3, names, places, reinterpret_cast<CUdeviceptr>(pointer)),
              CUDA_SUCCESS);
    return values;
}

TEST_F(CudaSimMemory, PointersKnowTheirKindAndDevice) {
    EXPECT_OK(cudaSetDevice(1));
    const DeviceArray<double> array(4);
    const PinnedArray<double> pinned(4);
    EXPECT_OK(cudaSetDevice(0));
    void *managed = nullptr;
    EXPECT_OK(cudaMallocManaged(&managed, 8));
    EXPECT_EQ(attributes_of(array.data() + 3), (std::array{int{CU_MEMORYTYPE_DEVICE}, 0, 1}));
    EXPECT_EQ(attributes_of(pinned.data()), (std::array{int{CU_MEMORYTYPE_HOST}, 0, 1}));
    EXPECT_EQ(attributes_of(managed), (std::array{int{CU_MEMORYTYPE_DEVICE}, 1, 0}));
    EXPECT_EQ(attributes_of(&managed), (std::array{0, 0, 0}));
    EXPECT_OK(cudaFree(managed));
}

TEST_F(CudaSimMemory, EachDeviceRunsOutOnItsOwn) {
    cuda_sim_set_device_memory(1000);
    const DeviceArray<char> first(600);
    size_t free_bytes = 0, total_bytes = 0;
    EXPECT_OK(cudaMemGetInfo(&free_bytes, &total_bytes));
    EXPECT_EQ(free_bytes, 400U);
    EXPECT_EQ(total_bytes, 1000U);
    void *refused = nullptr;
    EXPECT_EQ(cudaMalloc(&refused, 401), cudaErrorMemoryAllocation);
    EXPECT_OK(cudaSetDevice(1));
    EXPECT_NE(DeviceArray<char>(1000).data(), nullptr);
    EXPECT_EQ(cuda_sim_read_counters().device_bytes, 600);
    EXPECT_EQ(cuda_sim_read_counters().peak_device_bytes, 1600);
    cuda_sim_clear_counters();
    EXPECT_EQ(cuda_sim_read_counters().peak_device_bytes, 600);
}

} // namespace
