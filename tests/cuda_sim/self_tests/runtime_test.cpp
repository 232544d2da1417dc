// Devices, launch limits and planned failures.
#include "support.h"

#include <cstdlib>

extern "C" int multiprocessors_seen_from_c(void);

namespace {

using CudaSimRuntime = SimTest;

constexpr size_t kib = 1024;

template <size_t count>
struct Numbers {
    double values[count];
};

template <size_t count>
__global__ void add_last(char first, const __grid_constant__ Numbers<count> numbers, double *sum) {
    *sum = first + numbers.values[count - 1];
}

int device_count() {
    int count = -1;
    EXPECT_OK(cudaGetDeviceCount(&count));
    return count;
}

TEST_F(CudaSimRuntime, OffersDevicesToC) {
    EXPECT_EQ(multiprocessors_seen_from_c(), 2);
    EXPECT_EQ(cudaSetDevice(2), cudaErrorInvalidDevice);
    cuda_sim_set_device_count(3);
    EXPECT_EQ(device_count(), 3);
    EXPECT_OK(cudaSetDevice(2));
    int device = 0;
    EXPECT_OK(cudaGetDevice(&device));
    EXPECT_EQ(device, 2);
}

TEST_F(CudaSimRuntime, NoDevicesMeansNoDriver) {
    cuda_sim_set_device_count(0);
    int count = 0;
    EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
    EXPECT_EQ(launch(do_nothing, {}), cudaErrorInsufficientDriver);
    EXPECT_THAT(cudaGetErrorString(cudaGetLastError()), testing::HasSubstr("driver"));
    EXPECT_OK(cudaGetLastError());
}

__global__ void note_last_thread(unsigned *last) {
    *last = threadIdx.x;
}

// For the child of a death test, so that the environment of other tests stays as it was.
void exit_with_settings(const char *devices, const char *order) {
    setenv("CUDA_SIM_DEVICES", devices, 1);
    setenv("CUDA_SIM_ORDER", order, 1);
    cuda_sim_reset();
    std::_Exit(10 * device_count() + static_cast<int>(output_of(note_last_thread, 1, {1, 4})[0]));
}

TEST_F(CudaSimRuntime, TheEnvironmentSetsTheDefaults) {
    EXPECT_EXIT(exit_with_settings("", ""), testing::ExitedWithCode(23), "");
    EXPECT_EXIT(exit_with_settings("5", "backwards"), testing::ExitedWithCode(50), "");
    EXPECT_DEATH(exit_with_settings("9", ""), "CUDA_SIM_DEVICES is '9'");
    EXPECT_DEATH(exit_with_settings("", "sideways"), "CUDA_SIM_ORDER is 'sideways'");
}

TEST_F(CudaSimRuntime, RefusesImpossibleShapes) {
    for (const Shape &shape : {Shape{0, 32}, Shape{1, 0}, Shape{1, 1025}, Shape{1, {32, 33}},
                               Shape{1, {1, 1, 65}}, Shape{{1, 65536}, 1}, Shape{1U << 31, 1}})
        EXPECT_EQ(launch(do_nothing, shape), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cuda_sim_read_counters().launches, 0);
}

TEST_F(CudaSimRuntime, MuchSharedMemoryNeedsAnOptInOnEachDevice) {
    const auto kernel = +[] { emfit_shared_memory[227 * kib / 8 - 1] = 0; };
    const void *address = reinterpret_cast<const void *>(kernel);
    const auto opt_in = [&](int bytes) {
        return cudaFuncSetAttribute(address, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    };
    const auto occupancy = [&](size_t bytes) {
        int blocks = -1;
        EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, address, 128, bytes));
        return blocks;
    };
    run(do_nothing, {1, 1, 48 * kib});
    EXPECT_EQ(occupancy(100 * kib), 0);
    EXPECT_EQ(opt_in(227 * kib + 1), cudaErrorInvalidValue);
    EXPECT_OK(opt_in(227 * kib));
    EXPECT_THAT((std::vector{occupancy(0), occupancy(100 * kib), occupancy(227 * kib)}),
                testing::ElementsAre(4, 2, 1));
    run(kernel, {1, 1, 227 * kib});
    EXPECT_EQ(launch(do_nothing, {1, 1, 48 * kib + 1}), cudaErrorInvalidValue);
    EXPECT_OK(opt_in(48 * kib));
    EXPECT_EQ(launch(kernel, {1, 1, 227 * kib}), cudaErrorInvalidValue);
    EXPECT_OK(cudaSetDevice(1));
    EXPECT_OK(opt_in(227 * kib));
    EXPECT_OK(cudaSetDevice(0));
    EXPECT_EQ(launch(kernel, {1, 1, 227 * kib}), cudaErrorInvalidValue);
}

TEST_F(CudaSimRuntime, ArgumentsAreCopiedAtTheLaunchUpTo4096Bytes) {
    const DeviceArray<double> sum(1);
    char first = 1;
    Numbers<510> numbers = {};
    numbers.values[509] = 2;
    double *destination = sum.data();
    void *arguments[] = {&first, &numbers, &destination};
    EXPECT_OK(cudaLaunchKernel(add_last<510>, 1, 1, arguments));
    numbers.values[509] = 100;
    EXPECT_THAT(sum.read(), testing::Each(3));
    EXPECT_EQ(launch(add_last<511>, {}, first, {}, sum.data()), cudaErrorInvalidValue);
}

// Plans that the second call fails, and makes three.
template <class Call>
void check_failure(cuda_sim_operation operation, cudaError_t expected, Call call) {
    cuda_sim_clear_counters();
    cuda_sim_fail_nth(operation, 2);
    EXPECT_OK(call());
    EXPECT_EQ(call(), expected);
    EXPECT_OK(call());
    EXPECT_EQ(cudaGetLastError(), expected);
    EXPECT_EQ(cuda_sim_read_counters().injected_failures, 1);
    EXPECT_EQ(cuda_sim_count_calls(operation), 3);
}

template <class Handle, class Create, class Destroy>
void check_failed_creation(cuda_sim_operation operation, Create create, Destroy destroy) {
    check_failure(operation, cudaErrorMemoryAllocation, [&] {
        Handle handle = nullptr;
        const cudaError_t error = create(&handle, 1);
        return error == cudaSuccess ? destroy(handle) : error;
    });
}

TEST_F(CudaSimRuntime, TheNthAllocationOrCreationFails) {
    check_failed_creation<void *>(CUDA_SIM_ALLOCATION, cudaMalloc, cudaFree);
    check_failed_creation<void *>(CUDA_SIM_ALLOCATION, cudaMallocHost, cudaFreeHost);
    EXPECT_EQ(cuda_sim_read_counters().allocations, 2);
    check_failed_creation<cudaStream_t>(CUDA_SIM_CREATION, cudaStreamCreateWithFlags,
                                        cudaStreamDestroy);
    check_failed_creation<cudaEvent_t>(CUDA_SIM_CREATION, cudaEventCreateWithFlags,
                                       cudaEventDestroy);
}

TEST_F(CudaSimRuntime, TheNthLaunchOrCopyFails) {
    const DeviceArray<char> array(2);
    check_failure(CUDA_SIM_LAUNCH, cudaErrorLaunchOutOfResources,
                  [] { return launch(do_nothing, {}); });
    check_failure(CUDA_SIM_COPY, cudaErrorUnknown,
                  [&] { return cudaMemsetAsync(array.data(), 0, 1); });
    check_failure(CUDA_SIM_COPY, cudaErrorUnknown, [&] {
        return cudaMemcpyAsync(array.data() + 1, array.data(), 1, cudaMemcpyDeviceToDevice);
    });
    EXPECT_EQ(cuda_sim_read_counters().pending_operations, 6);
}

TEST_F(CudaSimRuntime, AResetDropsPlannedFailures) {
    cuda_sim_fail_nth(CUDA_SIM_LAUNCH, 1);
    SetUp();
    run(do_nothing, {});
    EXPECT_EQ(cuda_sim_read_counters().launches, 1);
}

} // namespace
