// The linear model's simulated data, studies and predictions.
#include "support/linear_plan.h"

namespace {

FIXTURE_SUITE(LinearTest, LinearDraws, all_devices());

const LinearSystem line = {
    matrix_of(3, {1, 0, 1, 1, 1, 2}), matrix_of(3, {4, 1, -1, 1, 1, 0, -1, 0, 2}), {1, 1}};

// The same normal numbers serve every covariance, so the noise is a known function of them.
TEST_P(LinearDraws, ColourTheSameNormals) {
    const auto draw = [](const Matrix &covariance, const char *truth) {
        LinearPlan plan = linear("replicates=2");
        plan.design(line.design).matrix("noise_covariance", covariance).set("truth", truth);
        return column_of(simulate(plan)[1].values);
    };
    const Matrix normals = draw(column_of({1}), "theta=0,0"), mean = column_of({1, 3, 5});
    EXPECT_TRUE(close_to(draw(column_of({4}), "theta=1,2").numbers(),
                         (mean + 2 * normals).numbers(), 1e-14));
    EXPECT_TRUE(close_to(draw(column_of({4, 9, 1}), "theta=1,2").numbers(),
                         (mean + diagonal_of({2, 3, 1}) * normals).numbers(), 1e-14));
    EXPECT_TRUE(close_to(draw(line.covariance, "theta=1,2").numbers(),
                         (mean + cholesky_of(line.covariance) * normals).numbers(), 1e-14));
}

TEST_P(LinearDraws, NeedOneDesignOfTheRightLength) {
    const auto refuses = [](LinearPlan &plan, const std::string &part) {
        return refused(plan, emfit_simulate(plan.set("truth", "theta=1,2").get(), 0), part);
    };
    EXPECT_TRUE(refuses(linear().design(line.design, OwnDesign), "all replicates share"));
    EXPECT_TRUE(refuses(linear("samples=4").design(line.design), "option samples: 4"));
    EXPECT_TRUE(refuses(linear().design(identity(3)), "theta"));
}

// Least squares is unbiased, and attains the Cramer-Rao bound.
TEST_P(LinearDraws, AttainTheBoundInAStudy) {
    const int replicates = sized(4000, 40);
    LinearPlan plan = linear("reach=none");
    plan.system(line).set("truth", "theta=1,2").set("replicates", replicates);
    const Row row = study(plan)[0];
    const Matrix bound = line.information().inverse();
    EXPECT_EQ(row["converged"], replicates);
    for (const int j : {0, 1}) {
        const std::string name = "theta_" + std::to_string(j + 1);
        const auto deviation = static_cast<double>(std::sqrt(bound.at(j, j)));
        EXPECT_NEAR(row[name + "_crb"], deviation, 1e-14);
        EXPECT_NEAR(row[name + "_bias"], 0, 4 * deviation / std::sqrt(replicates));
        EXPECT_NEAR(row[name + "_rmse"] / deviation, 1, 3 / std::sqrt(replicates));
    }
    const Row held = study(plan.set("fix=theta_1 replicates=2"))[0];
    EXPECT_TRUE(std::isnan(held["theta_1_crb"]));
    EXPECT_NEAR(held["theta_2_crb"], 1 / std::sqrt(line.information().numbers()[3]), 1e-14);
}

TEST_P(LinearDraws, ShowSagesSavingInAStudy) {
    LinearPlan plan = linear("replicates=3");
    plan.design(columns_apart(50)).set("truth", "theta=1,2").set("sweep", "algorithm=em,sage");
    const Rows rows = study(plan);
    const double ratio = std::log(std::cos(25 * M_PI / 180)) / std::log(std::cos(50 * M_PI / 180));
    EXPECT_EQ(rows[0]["saving"], 0);
    EXPECT_NEAR(rows[1]["saving"], 1 - ratio, 0.03);
    EXPECT_LT(rows[1]["distance_max"], 1e-8);
}

// A row's density is that of the rows up to it, over that of the rows before it.
TEST_P(LinearDraws, PredictEachRowGivenTheEarlierOnes) {
    const Matrix theta = column_of({0.5, -2}), y = column_of({1, 2, 4});
    for (const Matrix &given : {line.covariance, column_of({4, 9, 1}), column_of({4})}) {
        const Matrix covariance = given.columns > 1 ? given
                                  : given.rows > 1  ? diagonal_of(given.numbers())
                                                    : 4 * identity(3);
        Numbers densities;
        double loglik = 0;
        for (int rows = 1; rows <= 3; rows++) {
            const Matrix keep = identity(3).columns_from(0, rows).transposed();
            const LinearSystem part = {
                keep * line.design, keep * covariance * keep.transposed(), {}};
            densities.push_back(part.loglik(keep * y, theta) - loglik);
            loglik += densities.back();
        }
        densities.insert(densities.end(), {densities[0], densities[1], densities[2]});
        for (const DesignKind kind : both_designs) {
            LinearPlan plan = linear();
            plan.design(line.design, kind).matrix("noise_covariance", given);
            Outputs all = plan.matrix("start_theta", theta)
                              .data({y, y})
                              .predict({"fitted", "log_density", "loglik", "status"});
            EXPECT_EQ(all["status"], Numbers(2, EMFIT_CONVERGED));
            EXPECT_EQ(all["fitted"], (Numbers{0.5, -1.5, -3.5, 0.5, -1.5, -3.5}));
            EXPECT_TRUE(close_to(all["log_density"], densities, 1e-13));
            EXPECT_TRUE(close_to(all["loglik"], {loglik, loglik}, 1e-13));
        }
    }
}

TEST_P(LinearDraws, PredictTheLoglikOfAFitOverSeveralTiles) {
    Random random(1);
    const int rows = 270;
    const LinearSystem system = {
        normal_matrix(random, rows, 2), random_covariance(random, rows), {2}};
    for (const DesignKind kind : both_designs) {
        LinearPlan plan = linear();
        const Outputs fit = plan.system(system, kind).solve(normal_matrix(random, rows, 1));
        const Matrix theta = column_of(fit.at("theta"));
        Outputs all = plan.matrix("start_theta", theta).predict({"fitted", "loglik"});
        EXPECT_TRUE(close_to(all["fitted"], (system.design * theta).numbers(), 1e-14));
        EXPECT_TRUE(close_to(all["loglik"], fit.at("loglik"), 1e-12));
    }
}

TEST_P(LinearDraws, PredictForADesignOfAnyRank) {
    LinearPlan plan = linear();
    plan.matrix("start_theta", column_of({1, 2}))
        .design(matrix_of(1, {3, 4}))
        .data({column_of({0})});
    EXPECT_EQ(plan.predict({"fitted"})["fitted"], Numbers{11});
    plan.designs({matrix_of(1, {3, NAN}), matrix_of(1, {3, 4})})
        .data({column_of({0}), column_of({0})});
    Outputs all = plan.predict({"fitted", "reason"});
    EXPECT_EQ(all["reason"], (Numbers{EMFIT_REASON_BAD_DESIGN, EMFIT_REASON_NONE}));
    EXPECT_EQ(all["fitted"][1], 11);
}

} // namespace
