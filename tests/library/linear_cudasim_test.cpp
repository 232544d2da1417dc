// How the linear model uses cuBLAS, and does without it.
#include "support/gpu_mirror.h"
#include "support/linear_plan.h"

#include <cuda_sim.h>

namespace {

class LinearOnCublas : public testing::Test {
  protected:
    void SetUp() override {
        cuda_sim_reset();
    }

    void TearDown() override {
        EXPECT_EQ(cuda_sim_read_counters().device_allocations, 0);
        EXPECT_EQ(cuda_sim_read_counters().blas_handles, 0);
        cuda_sim_reset();
    }
};

const Matrix square = matrix_of(2, {1, 1, 0, 1}), two_values = column_of({3, 2});

Verdict solves(LinearPlan &plan) {
    return close_to(plan.solve(two_values).at("theta"), {1, 2}, 1e-14);
}

TEST_F(LinearOnCublas, MultipliesASharedDesignOnly) {
    EXPECT_TRUE(solves(LinearPlan("device=cuda").design(square, OwnDesign)));
    EXPECT_EQ(cuda_sim_read_counters().products, 0);
    EXPECT_TRUE(solves(LinearPlan("device=cuda").design(square)));
    EXPECT_GT(cuda_sim_read_counters().products, 0);
}

TEST_F(LinearOnCublas, TakesItsMatricesFromDeviceMemory) {
    for (const DesignKind kind : both_designs) {
        LinearPlan plan;
        GpuMirror mirror(plan);
        plan.design(square, kind).matrix("noise_covariance", matrix_of(2, {2, 1, 1, 2}));
        mirror.move_all();
        EXPECT_TRUE(solves(plan));
    }
}

TEST_F(LinearOnCublas, SaysWhenItIsMissing) {
    cuda_sim_remove_blas();
    LinearPlan plan("device=cuda");
    EXPECT_EQ(emfit_fit(plan.design(square).data({two_values}).get(), 0), EMFIT_ERROR_DEVICE);
    EXPECT_TRUE(contains(plan.message(), "needs cuBLAS"));
    EXPECT_TRUE(solves(plan.design(square, OwnDesign)));
}

TEST_F(LinearOnCublas, SurvivesEachFailure) {
    for (const cuda_sim_operation operation : {CUDA_SIM_CREATION, CUDA_SIM_LAUNCH, CUDA_SIM_COPY}) {
        for (int nth = 1;; nth++) {
            TRACE("operation " << operation << ", call " << nth);
            LinearPlan plan("device=cuda");
            cuda_sim_clear_counters();
            cuda_sim_fail_nth(operation, nth);
            const emfit_error error = emfit_fit(plan.design(square).data({two_values}).get(), 0);
            cuda_sim_fail_nth(operation, 0);
            if (cuda_sim_read_counters().injected_failures == 0)
                break;
            EXPECT_TRUE(error == EMFIT_ERROR_DEVICE || error == EMFIT_ERROR_MEMORY);
            EXPECT_TRUE(solves(plan));
        }
    }
}

} // namespace
