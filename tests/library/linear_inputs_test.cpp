// What the linear model refuses, and what one problem may and may not do to a batch.
#include "support/linear_plan.h"

namespace {

FIXTURE_SUITE(LinearTest, LinearInputs, all_devices());
FIXTURE_SUITE(LinearTest, LinearErrors, first_cpu());

const Matrix tall = matrix_of(3, {1, 0, 1, 1, 1, 2}), three_values = column_of({1, 2, 4});

Verdict refuses(LinearPlan &plan, const std::string &part) {
    return fit_refused(plan.data({three_values}), part);
}

TEST_P(LinearErrors, NameAMismatchedShape) {
    LinearPlan bare = linear();
    EXPECT_TRUE(refuses(bare, "design: linear needs this matrix"));
    EXPECT_TRUE(refuses(linear().design(identity(2)), "values: 3 observations"));
    EXPECT_TRUE(refuses(linear().design(identity(2), OwnDesign), "design: the shape is 1 x 2 x 2"));
    EXPECT_TRUE(refuses(linear().design({3, 0}), "design: 0 columns"));
    EXPECT_TRUE(refuses(linear().design(tall).matrix("start_theta", three_values), "start_theta"));
    for (const DesignKind kind : both_designs) {
        for (const Matrix &noise : {identity(2), column_of({1, 2}), tall})
            EXPECT_TRUE(refuses(linear().design(tall, kind).matrix("noise_covariance", noise),
                                "noise_covariance: the shape is"));
    }
    LinearPlan wide = linear();
    EXPECT_TRUE(fit_refused(wide.design(tall).bind({{Numbers(6), 2}}), "takes one feature, not 2"));
}

TEST_P(LinearErrors, RefuseADesignPastTheLimitsUnread) {
    const double one = 1;
    for (const auto &[rows, columns] : {std::pair{3, 4097}, {1 << 20, 1 << 10}}) {
        emfit_array design = emfit_dense_2d(&one, EMFIT_FLOAT64, rows, columns);
        design.strides[0] = design.strides[1] = 0;
        LinearPlan plan = linear();
        plan.input("design", design);
        EXPECT_TRUE(refuses(plan, "the limit"));
    }
}

TEST_P(LinearErrors, NameBadBlocksAndSplits) {
    for (const auto &[options, part] : std::map<std::string, std::string>{
             {"blocks=1,2", "they hold 3 columns, but the design has 2"},
             {"blocks=2,0", "0 is not a whole number of columns"},
             {"blocks=1.5,.5", "1.5 is not a whole number"},
             {"blocks=1,x", "'x' is not a number"},
             {"split=.5,.5", "it needs the algorithm em"},
             {"algorithm=em split=1", "1 shares for 2 blocks"},
             {"algorithm=em split=1,0", "block 2 has the share 0"},
             {"algorithm=em split=.6,.6", "the shares sum to 1.2"},
             {"algorithm=nem", "linear has no nem"}})
        EXPECT_TRUE(refuses(linear(options).design(tall), part)) << options;
}

TEST_P(LinearErrors, NameACovarianceThatIsNotOne) {
    const auto with = [](const Matrix &noise, const std::string &part) {
        return refuses(linear().design(tall).matrix("noise_covariance", noise), part);
    };
    EXPECT_TRUE(with(column_of({0}), "not positive definite"));
    EXPECT_TRUE(with(column_of({1, -1, 1}), "variance 2 is -1"));
    EXPECT_TRUE(with(column_of({1, NAN, 1}), "row 2, column 1 is missing"));
    EXPECT_TRUE(with(matrix_of(3, {1, 2, 0, 2, 1, 0, 0, 0, 1}), "not positive definite"));
    EXPECT_TRUE(with(0.1 * (tall * tall.transposed()), "not positive definite"));
    EXPECT_TRUE(with(matrix_of(3, {1, .5, 0, 0, 1, 0, 0, 0, 1}), "symmetric at row 1, column 2"));
}

TEST_P(LinearErrors, NameADependentColumnOfASharedDesign) {
    const Matrix twice = matrix_of(3, {1, .1, .3, 1, .2, .6, 1, .7, 2.1});
    EXPECT_TRUE(
        refuses(linear("blocks=1,2").design(twice), "rank-deficient: column 3, in block 2"));
    EXPECT_TRUE(refuses(linear().design(0 * tall), "rank-deficient: column 1"));
    EXPECT_TRUE(refuses(linear().design(matrix_of(3, Numbers(12, 1))), "3 rows cannot settle 4"));
    EXPECT_TRUE(refuses(linear().design(1e200 * tall), "column 1 is too large"));
    EXPECT_TRUE(
        refuses(linear().design(column_of({1, INFINITY, 1})), "row 2, column 1 is infinite"));
}

TEST_P(LinearErrors, SayWhyASpaceIsNotAdmissible) {
    const Matrix data = tall.transposed() * tall;
    const auto with = [](const std::string &options, const char *name, const Matrix &matrix,
                         const std::string &part) {
        return refuses(linear(options).design(tall).matrix(name, matrix), part);
    };
    const char *information = "complete_information";
    EXPECT_TRUE(with("", information, 0.5 * data, "not admissible: complete data need at least"));
    EXPECT_TRUE(with("", information, 0.5 * data, "these have 0.5 of it"));
    EXPECT_TRUE(with("", information, diagonal_of({3, 5}), "not admissible"));
    EXPECT_TRUE(with("", information, diagonal_of({100, 0}), "not positive definite"));
    EXPECT_TRUE(with("", information, identity(3), "it must be 2 x 2"));
    EXPECT_TRUE(with("algorithm=sage", information, data, "is for the algorithm em"));
    EXPECT_TRUE(with("algorithm=em split=.5,.5", information, data, "a space or the option split"));
    EXPECT_TRUE(with("", "complete_design", identity(2), "complete_design: the space is not"));
    EXPECT_TRUE(with("", "complete_design", identity(3), "the design's 2 columns"));
    EXPECT_TRUE(with("", "complete_covariance", identity(2), "it needs complete_design"));
    EXPECT_TRUE(
        refuses(linear().design(tall).matrix(information, data).matrix("complete_design", tall),
                "not both"));
    EXPECT_EQ(linear().design(tall).matrix(information, data).solve(three_values).at("iterations"),
              Numbers{1});
}

Verdict same_outputs(const Outputs &actual, const Outputs &expected) {
    for (const auto &[name, numbers] : expected)
        if (Verdict verdict = same_bits(actual.at(name), numbers); !verdict)
            return verdict << " in " << name;
    return testing::AssertionSuccess();
}

TEST_P(LinearInputs, GiveABadDesignAStatusOfItsOwn) {
    const std::vector<Matrix> designs = {tall,
                                         matrix_of(3, {.1, .3, .2, .6, .7, 2.1}),
                                         matrix_of(3, {0, 1, 0, 2, 0, 3}),
                                         matrix_of(1, {1, 2}),
                                         matrix_of(3, {1, 0, 1, NAN, 1, 2}),
                                         1e200 * tall,
                                         10 * tall,
                                         tall};
    std::vector<Matrix> batch(designs.size(), three_values);
    batch[3] = column_of({1});
    LinearPlan plan = linear("max_iter=500");
    plan.matrix("complete_information", tall.transposed() * tall + identity(2));
    const std::vector<Outputs> fits = plan.designs(designs).solve(batch);
    EXPECT_TRUE(ends_as(fits[0], EMFIT_CONVERGED));
    for (const auto &[problem, column] : {std::pair{1, 1}, {2, 0}, {3, 1}}) {
        EXPECT_TRUE(ends_as(fits[problem], EMFIT_DEGENERATE, EMFIT_REASON_RANK_DEFICIENT, column));
        EXPECT_EQ(fits[problem].at("theta"), Numbers(2, 0));
        const LinearSystem system = {designs[problem], identity(batch[problem].rows), {}};
        EXPECT_NEAR(fits[problem].at("loglik")[0], system.loglik(batch[problem], column_of({0, 0})),
                    1e-12);
    }
    EXPECT_TRUE(ends_as(fits[4], EMFIT_BAD_INPUT, EMFIT_REASON_BAD_DESIGN, 1));
    EXPECT_TRUE(ends_as(fits[5], EMFIT_BAD_INPUT, EMFIT_REASON_BAD_DESIGN, 0));
    EXPECT_TRUE(ends_as(fits[6], EMFIT_BAD_INPUT, EMFIT_REASON_INADMISSIBLE));
    EXPECT_TRUE(same_outputs(fits[7], fits[0]));
    EXPECT_TRUE(
        contains(emfit_plan_reason(plan.get(), EMFIT_REASON_RANK_DEFICIENT, 1), "design column 2"));
}

// Every pivot is 1e-3, and the condition number 1e21.
TEST_P(LinearInputs, FindADependenceThatRunsThroughManyColumnsOfAProblemsOwnDesign) {
    Matrix design = identity(8);
    for (int j = 1; j < 8; j++)
        design.at(j - 1, j) = -1000;
    const Outputs fit = linear().design(design, OwnDesign).solve(column_of(Numbers(8, 1)));
    EXPECT_TRUE(ends_as(fit, EMFIT_DEGENERATE, EMFIT_REASON_RANK_DEFICIENT, 5));
}

TEST_P(LinearInputs, GiveBadValuesAStatusOfTheirOwn) {
    const std::vector<Matrix> batch = {
        column_of({1, NAN, 2}), column_of({1, INFINITY, 2}),      column_of({1, 2}), Matrix{},
        column_of({0, 0, 0}),   column_of({1e200, 1e200, 1e200}), three_values};
    LinearPlan plan = linear("algorithm=sage");
    const std::vector<Outputs> fits = plan.design(tall).solve(batch);
    EXPECT_TRUE(ends_as(fits[0], EMFIT_BAD_INPUT, EMFIT_REASON_MISSING, 0));
    EXPECT_TRUE(ends_as(fits[1], EMFIT_BAD_INPUT, EMFIT_REASON_INFINITE, 0));
    EXPECT_TRUE(ends_as(fits[2], EMFIT_BAD_INPUT, EMFIT_REASON_WRONG_LENGTH));
    EXPECT_TRUE(ends_as(fits[3], EMFIT_BAD_INPUT, EMFIT_REASON_EMPTY));
    EXPECT_TRUE(ends_as(fits[4], EMFIT_CONVERGED));
    EXPECT_EQ(fits[4].at("theta"), Numbers(2, 0));
    EXPECT_TRUE(ends_as(fits[5], EMFIT_BAD_INPUT, EMFIT_REASON_RANGE));
    plan.first_problem(6);
    EXPECT_TRUE(same_outputs(fits[6], plan.solve(three_values)));
}

TEST_P(LinearInputs, GiveTheSameBitsInAnyBatch) {
    Random random(1);
    const int rows = 19, problems = sized(400, 5);
    const Matrix noise = random_covariance(random, rows);
    std::vector<Matrix> designs, batch;
    for (int problem = 0; problem < problems; problem++) {
        designs.push_back(normal_matrix(random, rows, 9));
        batch.push_back(normal_matrix(random, rows, 1));
    }
    for (const DesignKind kind : both_designs) {
        for (const char *options : {"", "algorithm=sage order=shuffled blocks=4,3,2 tol=1e-3"}) {
            LinearPlan plan = linear(options);
            plan.matrix("noise_covariance", noise).set("threads=1");
            kind == OwnDesign ? plan.designs(designs) : plan.design(designs[0]);
            const std::vector<Outputs> fits = plan.solve(batch);
            plan.set("threads=3").set("chunk", sized(201, 3));
            const std::vector<Outputs> again = plan.solve(batch);
            for (int problem = 0; problem < problems; problem++)
                ASSERT_TRUE(same_outputs(again[problem], fits[problem])) << problem;
            for (const int problem : {1, problems - 1}) {
                plan.design(designs[kind == OwnDesign ? problem : 0], kind).first_problem(problem);
                EXPECT_TRUE(same_outputs(plan.solve(batch[problem]), fits[problem])) << problem;
            }
        }
    }
}

TEST_P(LinearInputs, ReadADesignOfAnyTypeAndStrides) {
    const int32_t by_columns[] = {1, 1, 1, 0, 1, 2};
    for (const DesignKind kind : both_designs) {
        emfit_array design = kind == OwnDesign ? emfit_dense_3d(by_columns, EMFIT_INT32, 1, 3, 2)
                                               : emfit_dense_2d(by_columns, EMFIT_INT32, 3, 2);
        design.strides[design.rank - 2] = 1;
        design.strides[design.rank - 1] = 3;
        LinearPlan plan = linear();
        plan.input("design", design);
        EXPECT_TRUE(close_to(plan.solve(three_values).at("theta"), {5.0 / 6, 1.5}, 1e-14));
    }
}

} // namespace
