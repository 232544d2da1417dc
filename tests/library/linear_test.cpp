// The linear model's iterates, and where they end.
#include "support/linear_plan.h"

#include <algorithm>

namespace {

FIXTURE_SUITE(LinearTest, Linear, all_devices());
FIXTURE_SUITE(LinearTest, LinearAtLength, real_devices());

const std::vector<std::string> named_algorithms = {"algorithm=em", "algorithm=sage",
                                                   "algorithm=sage order=shuffled"};

LinearSystem random_system(Random &random, int rows, const std::vector<int> &blocks) {
    int columns = 0;
    for (const int size : blocks)
        columns += size;
    return {normal_matrix(random, rows, columns), random_covariance(random, rows), blocks};
}

TEST_P(Linear, TakesThePublishedSteps) {
    const Matrix design = matrix_of(2, {1, 1, 0, 1}), y = column_of({3, 2});
    for (const DesignKind kind : both_designs) {
        const auto em = linear("algorithm=em").design(design, kind).iterates(y, 2);
        EXPECT_TRUE(close_to(em[1].numbers(), {1.5, 1.25}, 1e-14));
        EXPECT_TRUE(close_to(em[2].numbers(), {1.625, 1.5}, 1e-14));
        const auto sage = linear("algorithm=sage").design(design, kind).iterates(y, 2);
        EXPECT_TRUE(close_to(sage[1].numbers(), {3, 1}, 1e-14));
        EXPECT_TRUE(close_to(sage[2].numbers(), {2, 1.5}, 1e-14));
        const Outputs fit = linear().design(design, kind).solve(y);
        EXPECT_TRUE(ends_as(fit, EMFIT_CONVERGED));
        EXPECT_TRUE(close_to(fit.at("theta"), {1, 2}, 1e-14));
    }
}

int cycles_to_reach(LinearPlan &plan, const Matrix &design, const Matrix &truth, int most) {
    const auto thetas = plan.iterates(design * truth, most);
    const auto is_near = [&](const Matrix &theta) {
        return (theta - truth).squared_norm() < 1e-12;
    };
    return static_cast<int>(std::find_if(thetas.begin(), thetas.end(), is_near) - thetas.begin());
}

TEST_P(LinearAtLength, TakesTheCyclesOfFigureOne) {
    for (const auto &[degrees, em, sage] :
         {std::array{5, 7073, 1949}, {30, 195, 52}, {60, 47, 12}}) {
        const Matrix design = columns_apart(degrees), truth = column_of({1, 2});
        for (const DesignKind kind : both_designs) {
            EXPECT_EQ(
                cycles_to_reach(linear("algorithm=em").design(design, kind), design, truth, em + 1),
                em);
            EXPECT_EQ(cycles_to_reach(linear("algorithm=sage").design(design, kind), design, truth,
                                      sage + 1),
                      sage);
        }
    }
}

// Cyclic SAGE loses to EM here, and a shuffle cures it.
TEST_P(LinearAtLength, AutoBeatsBothOnStronglyCorrelatedBlocks) {
    Random random(1);
    const Matrix design = equally_correlated(64, 0.9), truth = normal_matrix(random, 64, 1);
    const auto cycles = [&](const std::string &options) {
        const Outputs fit =
            linear("max_iter=100000 " + options).design(design, OwnDesign).solve(design * truth);
        EXPECT_TRUE(ends_as(fit, EMFIT_CONVERGED));
        EXPECT_TRUE(close_to(fit.at("theta"), truth.numbers(), 1e-7)) << options;
        return fit.at("iterations")[0];
    };
    const double em = cycles("algorithm=em");
    EXPECT_GT(em, 8000);
    EXPECT_GT(cycles("algorithm=sage"), 2 * em);
    EXPECT_LT(cycles("algorithm=sage order=shuffled"), em / 50);
    EXPECT_EQ(cycles(""), 1);
}

TEST_P(Linear, FollowsThePapersEquations) {
    Random random(2);
    for (const std::vector<int> &blocks : {std::vector{2, 1, 3}, {1, sized(35, 9), 2}}) {
        const LinearSystem system = random_system(random, blocks[1] + 12, blocks);
        const int columns = system.design.columns;
        const Matrix y = normal_matrix(random, system.design.rows, 1);
        const Matrix start = normal_matrix(random, columns, 1);
        const Matrix complete = system.information() + random_covariance(random, columns);
        const Numbers split = {0.5, 0.2, 0.3};
        Matrix em = start, sage = start, supplied = start;
        for (int update = 0; update < 2; update++) {
            em = system.em_update(y, em, split);
            sage = system.sage_update(y, sage, {0, 1, 2});
            supplied = system.space_update(y, supplied, complete);
        }
        for (const DesignKind kind : both_designs) {
            TRACE(columns << " columns, design " << kind);
            const auto reaches = [&](LinearPlan &plan, const Matrix &expected) {
                plan.system(system, kind).matrix("start_theta", start).set("tol=0 max_iter=2");
                const Outputs fit = plan.solve(y);
                EXPECT_NEAR(fit.at("loglik")[0], system.loglik(y, expected), 1e-9);
                return close_to(fit.at("theta"), expected.numbers(), 1e-11);
            };
            LinearPlan plans[] = {linear("algorithm=em split=.5,.2,.3"), linear("algorithm=sage"),
                                  linear()};
            EXPECT_TRUE(reaches(plans[0], em));
            EXPECT_TRUE(reaches(plans[1], sage));
            EXPECT_TRUE(reaches(plans[2].matrix("complete_information", complete), supplied));
        }
    }
}

TEST_P(Linear, ShufflesEachCycleAfresh) {
    Random random(3);
    const LinearSystem system = {equally_correlated(4, 0.95), identity(4), {1, 2, 1}};
    const Matrix y = normal_matrix(random, 4, 1);
    for (const DesignKind kind : both_designs) {
        const auto thetas =
            linear("algorithm=sage order=shuffled").system(system, kind).iterates(y, 40);
        std::map<std::vector<int>, int> seen;
        for (size_t update = 1; update < thetas.size(); update++) {
            std::vector<int> order = {0, 1, 2};
            int matches = 0;
            do {
                const Matrix expected = system.sage_update(y, thetas[update - 1], order);
                if ((expected - thetas[update]).squared_norm() < 1e-24 && ++matches == 1)
                    seen[order]++;
            } while (std::next_permutation(order.begin(), order.end()));
            EXPECT_GE(matches, 1) << "cycle " << update;
        }
        EXPECT_EQ(seen.size(), 6);
    }
}

// X = (A_1 theta_1, A_2 theta_2) with only half of the noise. The rest is added to their sum.
TEST_P(Linear, RunsANondeterministicSpaceGivenAsItsDistribution) {
    const Matrix design = matrix_of(2, {1, 1, 0, 1}), y = column_of({3, 2});
    const Matrix complete = matrix_of(4, {1, 0, 0, 0, 0, 1, 0, 1});
    for (const Matrix &covariance :
         {column_of({0.25}), column_of(Numbers(4, 0.25)), 0.25 * identity(4)}) {
        LinearPlan plan = linear("algorithm=em");
        plan.design(design).matrix("complete_design", complete);
        const auto thetas = plan.matrix("complete_covariance", covariance).iterates(y, 1);
        EXPECT_TRUE(close_to(thetas[1].numbers(), {0.75, 0.625}, 1e-14));
    }
}

TEST_P(Linear, ClimbsToTheDirectSolversOptimum) {
    Random random(4);
    for (int trial = 0; trial < sized(9, 3); trial++) {
        const std::vector<int> blocks = {random.integer(1, 4), random.integer(1, 6)};
        LinearSystem system = random_system(random, random.integer(30, 50), blocks);
        const int rows = system.design.rows;
        Numbers variances(trial % 3 ? rows : 1);
        for (double &variance : variances)
            variance = random.uniform(0.5, 4);
        const Matrix given = trial % 3 == 2 ? system.covariance : column_of(variances);
        if (trial % 3 < 2)
            system.covariance = trial % 3 ? diagonal_of(variances) : variances[0] * identity(rows);
        const Matrix y = 3 * normal_matrix(random, rows, 1), best = system.optimum(y);
        for (const DesignKind kind : both_designs) {
            const std::string options = named_algorithms[(trial + trial / 3) % 3] +
                                        (trial % 4 ? "" : " accelerate=squarem");
            TRACE("trial " << trial << ", design " << kind << ", " << options);
            LinearPlan plan = linear(options + " max_iter=150");
            plan.system(system, kind).matrix("noise_covariance", given).data({y});
            Outputs fit = plan.collect({"theta", "status", "iterations", "trace_loglik"})[0];
            EXPECT_EQ(fit["status"][0], EMFIT_CONVERGED);
            EXPECT_TRUE(close_to(fit["theta"], best.numbers(), 1e-3));
            const Numbers &trace = fit["trace_loglik"];
            const auto last = static_cast<int>(fit["iterations"][0]);
            for (int update = 0; update < last; update++)
                EXPECT_GE(trace[update + 1], trace[update]);
            EXPECT_NEAR(trace[last], system.loglik(y, best), 1e-6);
        }
    }
}

// A fit makes many updates at a time, and its trace makes them singly.
TEST_P(Linear, TracesTheFitsOwnBits) {
    Random random(8);
    for (const int columns : {2, sized(43, 3), sized(20, 4)}) {
        const Matrix design = equally_correlated(columns, columns > 4 ? 0.5 : 0.9);
        const Matrix y = normal_matrix(random, columns, 1);
        LinearPlan plan = linear("algorithm=em max_iter=3000");
        Outputs fit = plan.design(design, OwnDesign)
                          .data({y})
                          .collect({"theta", "loglik", "iterations", "passes", "trace_theta",
                                    "trace_loglik"})[0];
        const auto last = static_cast<int>(fit["iterations"][0]);
        const auto row = fit["trace_theta"].begin() + last * columns;
        EXPECT_GT(last, 256);
        EXPECT_EQ(fit["passes"][0], last + 1);
        EXPECT_TRUE(same_bits(Numbers(row, row + columns), fit["theta"]));
        EXPECT_EQ(fit["trace_loglik"][last], fit["loglik"][0]);
        EXPECT_TRUE(close_to(fit["theta"], (design.inverse() * y).numbers(), 1e-8));
    }
}

TEST_P(Linear, SolvesProblemsOfSeveralTiles) {
    Random random(5);
    const int rows = 290;
    LinearSystem system = {normal_matrix(random, rows, 5), identity(rows), {5}};
    for (int row = 1; row < rows; row++)
        system.covariance.at(row, row - 1) = system.covariance.at(row - 1, row) = 0.3;
    const Matrix y = normal_matrix(random, rows, 1), best = system.optimum(y);
    const double loglik = system.loglik(y, best);
    for (const DesignKind kind : both_designs) {
        const Outputs fit = linear().system(system, kind).solve(y);
        EXPECT_TRUE(close_to(fit.at("theta"), best.numbers(), 1e-12));
        EXPECT_NEAR(fit.at("loglik")[0], loglik, 1e-9);
        EXPECT_NEAR(fit.at("bic")[0], -2 * loglik + 5 * std::log(rows), 1e-8);
        const LinearSystem white = {system.design, identity(rows), {}};
        EXPECT_TRUE(close_to(linear().design(system.design, kind).solve(y).at("theta"),
                             white.optimum(y).numbers(), 1e-12));
    }
}

// Powers of 0 to 20, and noise that is a twentieth difference, so at right angles to all of them.
// Every number is exact. With unit columns the condition number is 3e7, and A'A has no digit left.
TEST_P(Linear, SolvesABadlyConditionedDesign) {
    const int rows = 21, columns = 11;
    Matrix design = matrix_of(rows, Numbers(rows * columns)), noise = column_of(Numbers(rows));
    Matrix truth = column_of(Numbers(columns));
    for (int i = 0; i < rows; i++) {
        noise.at(i, 0) = i ? -noise.at(i - 1, 0) * (rows - i) / i : 1;
        for (int j = 0; j < columns; j++) {
            design.at(i, j) = std::pow(i, j);
            truth.at(j, 0) = std::pow(-16.0, columns - 1 - j);
        }
    }
    for (const DesignKind kind : both_designs) {
        for (const double size : {0, 1}) {
            for (const char *options : {"", "algorithm=sage blocks=11"}) {
                TRACE("design " << kind << ", noise " << size << ", " << options);
                const Outputs fit =
                    linear(options).design(design, kind).solve(design * truth + size * noise);
                EXPECT_TRUE(ends_as(fit, EMFIT_CONVERGED));
                EXPECT_TRUE(close_to(fit.at("theta"), truth.numbers(), 1e-6));
            }
        }
    }
}

// Its gains are tiny from the third cycle on, though the maximum is far away.
TEST_P(Linear, DoesNotCallACrawlConverged) {
    const Matrix design = columns_apart(1e-6), y = column_of({1, 1});
    for (const DesignKind kind : both_designs) {
        EXPECT_TRUE(ends_as(linear("algorithm=sage max_iter=30").design(design, kind).solve(y),
                            EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER));
        const Outputs fit = linear().design(design, kind).solve(y);
        EXPECT_TRUE(ends_as(fit, EMFIT_CONVERGED));
        EXPECT_NEAR(fit.at("loglik")[0], -std::log(2 * M_PI), 1e-12);
    }
}

TEST_P(Linear, StopsAlikeInAnyUnits) {
    Random random(6);
    const Matrix design = normal_matrix(random, 20, 3), y = normal_matrix(random, 20, 1);
    const Matrix units = diagonal_of({1e-9, 1, 1e9});
    for (const DesignKind kind : both_designs) {
        const Outputs plain = linear("algorithm=sage").design(design, kind).solve(y);
        for (const double unit : {1e-9, 1e9}) {
            const Outputs fit =
                linear("algorithm=sage").design(design * units, kind).solve(unit * y);
            EXPECT_EQ(fit.at("iterations"), plain.at("iterations"));
            EXPECT_TRUE(close_to((1 / unit * (units * column_of(fit.at("theta")))).numbers(),
                                 plain.at("theta"), 1e-12));
        }
    }
}

TEST_P(Linear, StopsOnTheStepInTheCallersUnits) {
    const Matrix design = 0.01 * columns_apart(60), y = column_of({3, 2});
    const auto thetas = linear("algorithm=sage").design(design).iterates(y, 20);
    size_t update = 1;
    while (std::abs((thetas[update] - thetas[update - 1]).at(0, 0)) >= 1e-3)
        update++;
    const Outputs fit = linear("algorithm=sage stop=step tol=1e-3").design(design).solve(y);
    EXPECT_EQ(fit.at("iterations")[0], update);
}

// A held column may even repeat a free one.
TEST_P(Linear, HoldsParametersAtTheirStart) {
    Random random(7);
    const Matrix free = normal_matrix(random, 25, 9), y = normal_matrix(random, 25, 1);
    Matrix spread = matrix_of(9, Numbers(9 * 10));
    for (int j = 0; j < 9; j++)
        spread.at(j, j + 1) = 1;
    spread.at(8, 0) = 1;
    const Matrix design = free * spread;
    const LinearSystem reduced = {free, identity(25), {}};
    Numbers expected = reduced.optimum(y - 0.5 * design.columns_from(0, 1)).numbers();
    expected.insert(expected.begin(), 0.5);
    for (const DesignKind kind : both_designs) {
        for (const char *options : {"restarts=2", "algorithm=sage blocks=3,7", "algorithm=em"}) {
            TRACE("design " << kind << ", " << options);
            LinearPlan plan = linear("tol=1e-14 fix=theta_1 blocks=1,9 " + std::string(options));
            const Outputs fit = plan.design(design, kind)
                                    .matrix("start_theta", column_of(Numbers(10, 0.5)))
                                    .solve(y);
            EXPECT_TRUE(ends_as(fit, EMFIT_CONVERGED));
            EXPECT_EQ(fit.at("theta")[0], 0.5);
            EXPECT_TRUE(close_to(fit.at("theta"), expected, 1e-6));
            EXPECT_NEAR(fit.at("bic")[0], -2 * fit.at("loglik")[0] + 9 * std::log(25), 1e-9);
        }
        const Outputs held = linear("fix=theta").design(design, kind).solve(y);
        EXPECT_TRUE(ends_as(held, EMFIT_CONVERGED));
        EXPECT_EQ(held.at("theta"), Numbers(10, 0));
    }
}

} // namespace
