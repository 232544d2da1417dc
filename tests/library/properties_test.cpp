// What holds for every fit, tried on seeded random shapes.
#include "support/devices.h"
#include "support/reference.h"

#include <cmath>

namespace {

struct Trial {
    Shape shape;
    Problem problem;
    std::string algorithm;
};

std::ostream &operator<<(std::ostream &out, const Trial &trial) {
    return out << trial.shape << " " << trial.algorithm;
}

class Properties : public DeviceTest {
  protected:
    static std::vector<Trial> trials(uint64_t seed) {
        Random random(seed);
        std::vector<Trial> all;
        for (int index = 0; index < sized(96, 12); index++) {
            Shape shape = {all_covariances[index % 4], random.integer(1, sized(6, 3)),
                           random.integer(1, sized(10, 4)), random.integer(0, sized(200, 30))};
            shape.n += 6 * shape.k * (shape.d + 3);
            Problem problem = overlapping(shape, 1000 * seed + index);
            if (random.uniform() < 0.3)
                problem.data = with_weights(problem.data);
            all.push_back({shape, problem, std::array{"auto", "em", "sage"}[index % 3]});
        }
        return all;
    }

    static Plan plan_for(const Trial &trial, int updates) {
        Plan fitter = fixed(trial.algorithm, updates);
        fitter.shape(trial.shape.covariance, trial.shape.k).set("restarts=2");
        return fitter;
    }
};

INSTANTIATE_TEST_SUITE_P(, Properties, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

TEST_P(Properties, TracesRiseAndEndAtTheResult) {
    const int updates = sized(20, 7);
    for (const Trial &trial : trials(1)) {
        TRACE(trial);
        const Data &data = trial.problem.data;
        const Fit fit = plan_for(trial, updates).trace(updates + 1).fit(data);
        for (int row = 1; row <= fit.iterations; row++)
            ASSERT_GE(fit.trace_loglik[row], fit.trace_loglik[row - 1] - 1e-11 * fit.n) << row;
        const int middle = fit.iterations / 2;
        EXPECT_NEAR(fit.trace_loglik[middle], reference::loglik(data, fit.trace[middle]),
                    1e-9 * fit.n);
        EXPECT_TRUE(same_bits(fit.trace[fit.iterations], fit.mixture));
        EXPECT_EQ(fit.trace_loglik[fit.iterations], fit.loglik);
    }
}

TEST_P(Properties, LoglikAndBicBelongToTheReturnedParameters) {
    for (const Trial &trial : trials(2)) {
        TRACE(trial);
        const Data &data = trial.problem.data;
        const Fit fit = plan_for(trial, 10000).set("tol=1e-3").fit(data);
        double n = 0;
        for (int i = 0; i < data.n(); i++)
            n += data.weight(i);
        EXPECT_NEAR(fit.n, n, 1e-9);
        EXPECT_TRUE(self_consistent(fit, data));
        EXPECT_NEAR(fit.bic,
                    -2 * fit.loglik + reference::free_parameters(fit.mixture) * std::log(n), 1e-8);
        EXPECT_GE(fit.passes, fit.iterations);
    }
}

TEST_P(Properties, ParametersAreSortedNormalisedAndSymmetric) {
    for (const Trial &trial : trials(3)) {
        TRACE(trial);
        const auto [covariance, k, d, weight, mean, spread] =
            plan_for(trial, 4).fit(trial.problem.data).mixture;
        double total = 0;
        for (int j = 0; j < k; j++) {
            total += weight[j];
            EXPECT_LE(mean[std::max(j - 1, 0) * d], mean[j * d]);
            const int twin = covariance == Tied ? 0 : j;
            for (int e = 0; is_matrix(covariance) && e < d * d; e++)
                ASSERT_EQ(spread[j * d * d + e], spread[(twin * d + e % d) * d + e / d]);
        }
        EXPECT_NEAR(total, 1, 1e-12);
    }
}

TEST_P(Properties, ShiftedAndRescaledDataGiveTheSameFitShiftedAndRescaled) {
    Random random(4);
    for (const Trial &trial : trials(4)) {
        TRACE(trial);
        Numbers shift, scale;
        for (int a = 0; a < trial.shape.d; a++) {
            const bool common = a > 0 && trial.shape.covariance == Spherical;
            scale.push_back(common ? scale[0] : std::pow(10, random.uniform(-9, 9)));
            shift.push_back(scale[a] * random.uniform(-1e3, 1e3));
        }
        Plan fitter = plan_for(trial, 5);
        const Mixture expected = transformed(fitter.fit(trial.problem.data).mixture, shift, scale);
        const Data moved = transformed(trial.problem.data, shift, scale);
        EXPECT_TRUE(fits_as(fitter.fit(moved), moved, expected, 1e-7));
    }
}

TEST_P(Properties, AStartGivesTheOrderOfTheComponents) {
    const auto [data, start] = separated({Full, 3, 1, 90});
    ASSERT_GT(start.mean[0], start.mean[2]);
    const Fit fit = plan().start(start).fit(data);
    EXPECT_TRUE(fits_as(fit, data, reference::iterate("em", 50, data, start), 1e-4));
}

} // namespace
