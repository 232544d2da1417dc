// How the linear model uses cuBLAS, and does without it.
#include "support/cudasim_fixture.h"
#include "support/linear_plan.h"

namespace {

using LinearOnCublas = OnTheDouble;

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

} // namespace
