// What holds of Fessler and Hero's five theorems, on random spaces, and what does not.
#include "support/linear_plan.h"

namespace {

FIXTURE_SUITE(LinearTest, Theorems, first_cpu());

constexpr int trials = 20, updates = 6;

struct NestedSpaces {
    LinearSystem system;
    Matrix small, large; // their Fisher information
};

// X_1 ~ N(C theta, Sigma), X_2 = G X_1, and y = B X_2 + noise, as in the paper's equations 11, 12.
NestedSpaces nested_spaces(Random &random) {
    const int columns = random.integer(2, 4), rows = columns + random.integer(0, 2);
    const int small = rows + random.integer(0, 2), large = small + random.integer(1, 3);
    const Matrix c = normal_matrix(random, large, columns),
                 sigma = random_covariance(random, large);
    const Matrix g = normal_matrix(random, small, large), b = normal_matrix(random, rows, small);
    const LinearSystem first = {c, sigma, {}}, second = {g * c, g * sigma * g.transposed(), {}};
    const Matrix noise = b * second.covariance * b.transposed() + random_covariance(random, rows);
    return {{b * second.design, noise, {columns}}, second.information(), first.information()};
}

std::vector<Matrix> iterates(const LinearSystem &system, const Matrix &complete, const Matrix &y) {
    LinearPlan plan("algorithm=em device=cpu");
    return plan.system(system).matrix("complete_information", complete).iterates(y, updates);
}

// The map of the error d = F_Y^(1/2) (theta - optimum) over each number of updates, from fits.
std::vector<Matrix> error_maps(const LinearSystem &system, const Matrix &complete) {
    const Matrix root = cholesky_of(system.information()).transposed();
    const int size = root.rows;
    std::vector<Matrix> maps(updates + 1, 0 * root);
    for (int j = 0; j < size; j++) {
        const Matrix unit = identity(size).columns_from(j, 1), optimum = root.inverse() * unit;
        const auto thetas = iterates(system, complete, system.design * optimum);
        for (int i = 0; i <= updates; i++)
            maps[i] = maps[i] + root * (optimum - thetas[i]) * unit.transposed();
    }
    return maps;
}

TEST_P(Theorems, OneAndTwoGiveTheRateAndItsOrder) {
    Random random(1);
    for (int trial = 0; trial < trials; trial++) {
        const auto [system, small, large] = nested_spaces(random);
        LinearPlan plan = linear();
        plan.system(system)
            .matrix("complete_information", small)
            .matrix("other_information", large);
        auto rows = plan.rates_by_name();
        EXPECT_NEAR(rows["supplied"]["rate"], eigenvalues_of(error_maps(system, small)[1]).back(),
                    1e-9);
        EXPECT_LT(rows["other"]["rate"], 1);
        EXPECT_LE(rows["supplied"]["rate"], rows["other"]["rate"]);
        EXPECT_EQ(rows["other"]["larger"], 1);
    }
}

// The first step is the longer for the smaller space, each in the norm of its own information.
TEST_P(Theorems, ThreeHoldsInEachSpacesOwnNorm) {
    Random random(2);
    for (int trial = 0; trial < trials; trial++) {
        const NestedSpaces spaces = nested_spaces(random);
        const Matrix y = normal_matrix(random, spaces.system.design.rows, 1);
        const auto length = [&](const Matrix &complete) {
            const Matrix step = iterates(spaces.system, complete, y)[1];
            return (step.transposed() * complete * step).at(0, 0);
        };
        EXPECT_GE(length(spaces.small), length(spaces.large));
    }
}

// The last eigenvalue is the worst case over starts, and the squared norm their isotropic mean.
TEST_P(Theorems, FourAndFiveHoldForEachOrderedEigenvalue) {
    Random random(3);
    for (int trial = 0; trial < trials; trial++) {
        const auto [system, small, large] = nested_spaces(random);
        const auto fast = error_maps(system, small), slow = error_maps(system, large);
        for (const int i : {1, 2, updates}) {
            const Numbers lower = eigenvalues_of(fast[i]), upper = eigenvalues_of(slow[i]);
            EXPECT_GE(lower.front(), -1e-9);
            for (size_t j = 0; j < lower.size(); j++)
                EXPECT_LE(lower[j], upper[j] + 1e-9);
            EXPECT_LE(fast[i].squared_norm(), slow[i].squared_norm());
        }
    }
}

TEST_P(Theorems, HoldAsPrintedWhenTheMatricesCommute) {
    Random random(4);
    for (int trial = 0; trial < trials; trial++) {
        const LinearSystem system = {
            normal_matrix(random, 5, 3), random_covariance(random, 5), {3}};
        const Matrix data = system.information(), y = normal_matrix(random, 5, 1);
        const Matrix small = data + random.uniform() * (data * data);
        const Matrix large = small + random.uniform(0.1, 5) * identity(3);
        const auto fast = iterates(system, small, y), slow = iterates(system, large, y);
        const Matrix best = system.optimum(y), root = cholesky_of(data).transposed();
        EXPECT_GE(fast[1].squared_norm(), slow[1].squared_norm());
        for (int i = 1; i <= updates; i++) {
            EXPECT_GE(system.loglik(y, fast[i]), system.loglik(y, slow[i]));
            EXPECT_LE((root * (fast[i] - best)).squared_norm(),
                      (root * (slow[i] - best)).squared_norm());
        }
    }
}

TEST_P(Theorems, ThreeToFiveFailAsPrinted) {
    const LinearSystem system = {identity(2), identity(2), {2}};
    const Matrix small = diagonal_of({4, 1}), large = matrix_of(2, {5, 2, 2, 5});
    EXPECT_NEAR(iterates(system, small, column_of({1, 0}))[1].squared_norm(), 1.0 / 16, 1e-15);
    EXPECT_NEAR(iterates(system, large, column_of({1, 0}))[1].squared_norm(), 29.0 / 441, 1e-15);

    // Here the residual is also the distance from the optimum.
    const Matrix y = column_of({1, -1});
    const auto behind = iterates(system, small, y), ahead = iterates(system, large, y);
    for (int i = 1; i <= updates; i++) {
        const double of_small = (y - behind[i]).squared_norm();
        const double of_large = (y - ahead[i]).squared_norm();
        EXPECT_NEAR(of_small, std::pow(9.0 / 16, i), 1e-14);
        EXPECT_NEAR(of_large, 2 * std::pow(4.0 / 9, i), 1e-14);
        EXPECT_EQ(of_small > of_large, i >= 3);
    }
}

} // namespace
