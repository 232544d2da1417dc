// emfit_rate's table and arrays, and the rates that fits show.
#include "support/linear_plan.h"

namespace {

FIXTURE_SUITE(LinearTest, Rates, first_cpu());
FIXTURE_SUITE(LinearTest, ObservedRates, all_devices());

double squared_cosine(double degrees) {
    return std::pow(std::cos(degrees * M_PI / 180), 2);
}

TEST_P(Rates, ReproduceFigureOne) {
    const Numbers angles = {0, 5, 30, 60, 90};
    const Rows rows = linear("tol=1e-6 angle=" + text_of(angles)).rates();
    ASSERT_EQ(rows.size(), 2 * angles.size());
    for (size_t i = 0; i < angles.size(); i++) {
        const Row &em = rows[2 * i], &sage = rows[2 * i + 1];
        EXPECT_EQ(em.texts.at("algorithm"), "em");
        EXPECT_EQ(sage.texts.at("algorithm"), "sage");
        EXPECT_EQ(sage["angle"], angles[i]);
        EXPECT_NEAR(em["rate"], squared_cosine(angles[i] / 2), 1e-14);
        EXPECT_NEAR(sage["rate"], squared_cosine(angles[i]), 1e-14);
    }
    EXPECT_TRUE(std::isnan(rows[0]["iterations"]));
    EXPECT_EQ(rows[4]["iterations"], 200);
    EXPECT_EQ(rows[5]["iterations"], 49);
    EXPECT_EQ(rows[9]["iterations"], 1);
}

// Blocks of two and three columns at 20 and 70 degrees, mixed within each block and coloured.
TEST_P(Rates, FindThePrincipalAnglesAfterWhitening) {
    Random random(1);
    Matrix plain = identity(6).columns_from(0, 5), mixing = identity(5);
    for (const auto &[j, degrees] : {std::pair{0, 70.0}, {1, 20.0}}) {
        plain.at(j, j + 2) = std::cos(degrees * M_PI / 180);
        plain.at(j + 2, j + 2) = std::sin(degrees * M_PI / 180);
    }
    mixing.at(0, 1) = mixing.at(2, 3) = mixing.at(4, 2) = 3;
    const Matrix noise = random_covariance(random, 6);
    const LinearSystem system = {cholesky_of(noise) * plain * mixing, noise, {2, 3}};
    LinearPlan plan = linear("split=.3,.7");
    plan.system(system);
    EXPECT_TRUE(close_to(plan.rate_output("principal_angles"), {20, 70, 20, 70, 90}, 1e-12));

    auto rows = plan.rates_by_name();
    EXPECT_EQ(rows.size(), 3);
    EXPECT_NEAR(rows["em"]["angle"], 20, 1e-12);
    EXPECT_NEAR(rows["em"]["rate"], (1 + std::sqrt(1 - 0.84 * (1 - squared_cosine(20)))) / 2,
                1e-13);
    EXPECT_NEAR(rows["em_best"]["rate"], squared_cosine(10), 1e-13);
    EXPECT_EQ(rows["em_best"]["split_1"], 0.5);
    EXPECT_NEAR(rows["sage"]["rate"], squared_cosine(20), 1e-13);

    Matrix information = system.information();
    EXPECT_TRUE(close_to(plan.rate_output("fisher_data"), information.numbers(), 1e-12));
    for (int a = 0; a < 5; a++)
        for (int b = 0; b < 5; b++)
            information.at(a, b) *= (a < 2) != (b < 2) ? 0 : a < 2 ? 1 / 0.3 : 1 / 0.7;
    EXPECT_TRUE(close_to(plan.rate_output("fisher_complete"), information.numbers(), 1e-12));
}

// A pair at angle phi needs 1 / (1 - cos phi) of the noise for each 1 that a lone column needs.
TEST_P(Rates, FindTheBestSplitOfAPairAndALoneColumn) {
    auto rows = linear().design(matrix_of(3, {1, .8, 0, 0, .6, 0, 0, 0, 7})).rates_by_name();
    const Row &best = rows["em_best"];
    EXPECT_TRUE(close_to(Numbers{best["split_1"], best["split_2"], best["split_3"], best["rate"]},
                         {5.0 / 11, 5.0 / 11, 1.0 / 11, 10.0 / 11}, 1e-7));
    EXPECT_EQ(best["smaller"] + best["larger"], 0);
}

// The rate is convex in the split, so a split that no neighbour beats is the best of all.
TEST_P(Rates, FindASplitThatNoNeighbourBeats) {
    Random random(2);
    for (int trial = 0; trial < 6; trial++) {
        LinearPlan plan = linear("blocks=2,1,3,1");
        const Row best = plan.design(normal_matrix(random, 8 + 4 * trial, 7)).rates()[1];
        for (int neighbour = 0; neighbour < 20; neighbour++) {
            Matrix split = column_of(Numbers(4));
            long double total = 0;
            for (int k = 0; k < 4; k++)
                total += split.at(k, 0) = best["split_" + std::to_string(k + 1)] *
                                          (1 + std::pow(0.1, 1 + neighbour % 4) * random.normal());
            plan.set("split", text_of((1 / total * split).numbers()));
            EXPECT_LT(1 - plan.rates()[0]["rate"], (1 - best["rate"]) * (1 + 1e-8));
        }
    }
}

TEST_P(Rates, PutCyclicSageBehindEmOnStronglyCorrelatedBlocks) {
    auto rows = linear("tol=1e-6").design(equally_correlated(64, 0.9)).rates_by_name();
    EXPECT_NEAR(rows["em"]["rate"], 1 - 0.1 / 64, 1e-13);
    EXPECT_NEAR(rows["em_best"]["rate"], rows["em"]["rate"], 1e-11);
    EXPECT_GT(rows["sage"]["iterations"], 2 * rows["em"]["iterations"]);
}

TEST_P(Rates, SayWhichSpaceIsSmaller) {
    const auto compare = [](const Matrix &other) {
        LinearPlan plan = linear();
        plan.design(identity(2)).matrix("complete_information", diagonal_of({4, 1}));
        auto rows = plan.matrix("other_information", other).rates_by_name();
        EXPECT_NEAR(rows["supplied"]["rate"], 0.75, 1e-15);
        EXPECT_TRUE(std::isnan(rows["sage"]["smaller"]));
        EXPECT_EQ(plan.rate_output("fisher_complete"), (Numbers{4, 0, 0, 1}));
        return Numbers{rows["other"]["smaller"], rows["other"]["larger"]};
    };
    EXPECT_EQ(compare(matrix_of(2, {5, 2, 2, 5})), (Numbers{0, 1}));
    EXPECT_EQ(compare(diagonal_of({2, 1})), (Numbers{1, 0}));
    EXPECT_EQ(compare(diagonal_of({4, 1})), (Numbers{1, 1}));
    EXPECT_EQ(compare(diagonal_of({2, 2})), (Numbers{0, 0}));
}

TEST_P(Rates, NameWhatIsWrong) {
    const auto refuses = [](const Plan &plan, const std::string &part) {
        const emfit_table *table = nullptr;
        return refused(plan, emfit_rate(plan.get(), &table), part);
    };
    EXPECT_TRUE(refuses(Plan("", "gamma"), "predicted for the model linear"));
    EXPECT_TRUE(refuses(linear(), "design: linear needs"));
    EXPECT_TRUE(refuses(linear().design(identity(2), OwnDesign), "one design"));
    EXPECT_TRUE(refuses(linear().design(matrix_of(2, {1, 2, 2, 4})), "rank-deficient: column 2"));
    EXPECT_TRUE(refuses(linear("angle=30,91"), "91 is not from 0 to 90"));
    EXPECT_TRUE(refuses(linear("angle=30 blocks=2"), "option blocks"));
    EXPECT_TRUE(refuses(linear("angle=30").design(identity(2)), "leave out design"));
    EXPECT_TRUE(refuses(linear().design(identity(2)).matrix("other_information", 0.5 * identity(2)),
                        "other_information: the space is not admissible"));
    Numbers three(3);
    EXPECT_TRUE(
        refuses(linear()
                    .design(identity(2))
                    .output("principal_angles", emfit_dense_1d(three.data(), EMFIT_FLOAT64, 3)),
                "principal_angles: the shape is 3; it must be 2"));
    const LinearPlan plan = linear("angle=30");
    EXPECT_TRUE(refused(plan, emfit_rate(plan.get(), nullptr), "NULL"));
}

TEST_P(ObservedRates, EqualThePredictedOnes) {
    Random random(3);
    const Matrix design = normal_matrix(random, 9, 4), y = normal_matrix(random, 9, 1);
    const LinearSystem system = {design +
                                     0.8 * (design.columns_from(0, 1) * matrix_of(1, {0, 0, 1, 0})),
                                 random_covariance(random, 9),
                                 {2, 1, 1}};
    const Matrix complete = system.information() + 2 * random_covariance(random, 4);
    auto predicted = linear("split=.3,.3,.4")
                         .system(system)
                         .matrix("complete_information", complete)
                         .rates_by_name();
    for (const DesignKind kind : both_designs) {
        const auto fitter = [&](const std::string &options) {
            LinearPlan plan = linear(options + " tol=0 max_iter=150");
            plan.system(system, kind);
            return plan;
        };
        EXPECT_NEAR(fitter("algorithm=em split=.3,.3,.4").observed_rate(y), predicted["em"]["rate"],
                    1e-4);
        EXPECT_NEAR(fitter("algorithm=sage").observed_rate(y), predicted["sage"]["rate"], 1e-4);
        EXPECT_NEAR(fitter("").matrix("complete_information", complete).observed_rate(y),
                    predicted["supplied"]["rate"], 1e-4);
    }
}

TEST_P(ObservedRates, ShowUnderDefaultStopping) {
    const Matrix y = column_of({3, 2});
    for (const double degrees : {45, 75}) {
        const Matrix design = columns_apart(degrees);
        EXPECT_NEAR(linear("algorithm=em").design(design).observed_rate(y),
                    squared_cosine(degrees / 2), 1e-4);
        EXPECT_NEAR(linear("algorithm=sage").design(design).observed_rate(y),
                    squared_cosine(degrees), 1e-4);
        EXPECT_NEAR(linear().design(design).observed_rate(y), 0, 1e-12);
    }
}

} // namespace
