// What the double's own tests share.
#ifndef CUDA_SIM_SELF_TESTS_SUPPORT_H
#define CUDA_SIM_SELF_TESTS_SUPPORT_H

#include <cuda_runtime.h>
#include <cuda_sim.h>
#include <gmock/gmock.h>

#include <vector>

extern __shared__ double emfit_shared_memory[];

#define EXPECT_OK(call) EXPECT_EQ(call, cudaSuccess)

constexpr unsigned all_lanes = 0xffffffff;

// Starts from the defaults, whatever the environment says, and checks that nothing leaks.
class SimTest : public testing::Test {
  protected:
    void SetUp() override {
        cuda_sim_reset();
        cuda_sim_set_order(CUDA_SIM_FORWARDS);
        cuda_sim_set_device_count(2);
        cuda_sim_allow_forks();
    }

    void TearDown() override {
        const cuda_sim_counters left = cuda_sim_read_counters();
        EXPECT_THAT((std::vector{left.device_bytes, left.device_allocations, left.pinned_bytes,
                                 left.pinned_allocations, left.streams, left.events,
                                 left.pending_operations}),
                    testing::Each(0));
    }
};

class InBothOrders : public SimTest, public testing::WithParamInterface<cuda_sim_order> {
    void SetUp() override {
        SimTest::SetUp();
        cuda_sim_set_order(GetParam());
    }
};

inline auto both_orders() {
    return testing::Values(CUDA_SIM_FORWARDS, CUDA_SIM_BACKWARDS);
}

template <class T, cudaError_t (*allocate)(void **, size_t), cudaError_t (*release)(void *)>
class Array {
  public:
    explicit Array(size_t length) : count(length) {
        EXPECT_OK(allocate(&memory, bytes()));
    }
    Array(const Array &) = delete;
    Array &operator=(const Array &) = delete;
    ~Array() {
        EXPECT_OK(release(memory));
    }

    T *data() const {
        return static_cast<T *>(memory);
    }

    size_t bytes() const {
        return count * sizeof(T);
    }

    // Waits for the default stream.
    std::vector<T> read() const {
        std::vector<T> values(count);
        EXPECT_OK(cudaMemcpy(values.data(), memory, bytes(), cudaMemcpyDefault));
        return values;
    }

  private:
    size_t count;
    void *memory = nullptr;
};

template <class T>
using DeviceArray = Array<T, cudaMalloc, cudaFree>;
template <class T>
using PinnedArray = Array<T, cudaMallocHost, cudaFreeHost>;

struct Shape {
    dim3 grid = 1, block = 32;
    size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
};

template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), Shape shape, Parameters... values) {
    void *arguments[] = {&values..., nullptr};
    return cudaLaunchKernel(kernel, shape.grid, shape.block, arguments, shape.shared_bytes,
                            shape.stream);
}

template <class... Parameters>
void run(void (*kernel)(Parameters...), Shape shape, Parameters... values) {
    EXPECT_OK(launch(kernel, shape, values...));
    EXPECT_OK(cudaDeviceSynchronize());
}

// The first `count` values that a kernel leaves in a zeroed array.
template <class T>
std::vector<T> output_of(void (*kernel)(T *), size_t count, Shape shape = {}) {
    const DeviceArray<T> output(count);
    EXPECT_OK(cudaMemsetAsync(output.data(), 0, output.bytes()));
    run(kernel, shape, output.data());
    return output.read();
}

inline __global__ void do_nothing() {}

inline __global__ void copy_one(double *to, double *from) {
    *to = *from;
}

#endif
