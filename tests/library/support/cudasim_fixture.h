// For tests that steer the CUDA test double. Each starts afresh, and must leave nothing behind.
#pragma once

#include "gpu_mirror.h"

#include <cuda_sim.h>
#include <gtest/gtest.h>

inline int current_device() {
    int device = -1;
    require(cudaGetDevice(&device));
    return device;
}

inline testing::AssertionResult holds_nothing() {
    const cuda_sim_counters left = cuda_sim_read_counters();
    if (left.device_allocations + left.pinned_allocations + left.streams + left.events +
            left.blas_handles + left.pending_operations ==
        0)
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << left.device_allocations << " device and " << left.pinned_allocations
           << " pinned allocations, " << left.streams << " streams, " << left.events << " events, "
           << left.blas_handles << " handles and " << left.pending_operations
           << " operations are left";
}

class OnTheDouble : public testing::Test {
  protected:
    void SetUp() override {
        cuda_sim_reset();
    }

    void TearDown() override {
        EXPECT_TRUE(holds_nothing());
        cuda_sim_reset();
    }
};
