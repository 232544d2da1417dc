#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "kernels/team/cpu.h"

#include "kernels/algorithms/stopping.h"

namespace {

constexpr double tolerance = 1e-6, rounding = 1e-14;
constexpr int never = -1;

int stopping_step(const std::function<double(int)> &objective, int steps, bool monotone = true) {
    gain_history history = {};
    for (int step = 0; step < steps; step++) {
        if (gains_are_spent(&history, objective(step), tolerance, rounding, monotone))
            return step;
    }
    return never;
}

} // namespace

TEST(Stopping, LeavesLessThanTheToleranceAtAnyRate) {
    for (const double rate : {0.1, 0.9, 0.999}) {
        const auto objective = [&](int step) { return -std::pow(rate, step); };
        const int stop = stopping_step(objective, 100000);
        EXPECT_LT(-objective(stop), tolerance) << rate;
        EXPECT_GT(-objective(stop - 3), tolerance) << rate;
    }
}

TEST(Stopping, GoesOnWhileTinyGainsGrow) {
    EXPECT_EQ(stopping_step([](int step) { return 1e-10 * std::pow(1.01, step); }, 1000), never);
}

TEST(Stopping, OneSmallGainIsNotEnough) {
    const auto objective = [](int step) { return step < 5 ? step : step - 1 + 1e-9; };
    EXPECT_EQ(stopping_step(objective, 20), never);
}

TEST(Stopping, EndsWhenRoundingMakesACycle) {
    EXPECT_EQ(stopping_step([](int step) { return step % 2 * 1e-12; }, 20, false), 3);
}

TEST(Stopping, ALossIsNotConvergenceUnlessTheMethodIsMonotone) {
    const auto objective = [](int step) { return -1.0 * step; };
    EXPECT_EQ(stopping_step(objective, 20, false), never);
    EXPECT_EQ(stopping_step(objective, 20, true), 2);
}
