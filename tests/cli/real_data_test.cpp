// Published data sets, whose maxima were found at tight tolerances with mclust, scikit-learn, SciPy
// or hmmlearn.
#include "command.h"

#include <cmath>

namespace {

class RealData : public Command {
  protected:
    void SetUp() override {
        Command::SetUp();
        if (!std::filesystem::exists(EMFIT_SHARED_DATA))
            GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
        std::filesystem::create_directory_symlink(EMFIT_SHARED_DATA, folder / "data");
    }

    Csv expect_maximum(const std::string &arguments, double loglik,
                       const std::string &model = "gmm") {
        Csv result = table_of("fit " + model + " data/" + arguments);
        EXPECT_EQ(result.text("status"), "converged");
        EXPECT_NEAR(result.number("loglik"), loglik, 2e-3);
        return result;
    }
};

TEST_F(RealData, FaithfulWaitingTimes) {
    const Csv result =
        expect_maximum("faithful.csv --columns waiting -k 2 --covariance tied", -1034.00176);
    EXPECT_NEAR(result.number("weight_1"), 0.36085, 2e-3);
    EXPECT_NEAR(result.number("mean_1"), 54.6136, 2e-3);
    EXPECT_NEAR(result.number("mean_2"), 80.0903, 2e-3);
    EXPECT_NEAR(std::sqrt(result.number("variance_1")), 5.8691, 2e-3);
}

TEST_F(RealData, FaithfulFull) {
    EXPECT_NEAR(expect_maximum("faithful.csv -k 2", -1130.26396).number("bic"), 2322.19, 1e-2);
}

TEST_F(RealData, FaithfulTied) {
    EXPECT_NEAR(expect_maximum("faithful.csv -k 3 --covariance tied", -1126.31593).number("bic"),
                2314.30, 1e-2);
}

TEST_F(RealData, Galaxies) {
    expect_maximum("galaxies.csv -k 3", -203.17923);
}

TEST_F(RealData, Acidity) {
    expect_maximum("acidity.csv -k 2", -184.64471);
}

TEST_F(RealData, Iris) {
    expect_maximum("iris.csv -k 3", -180.18548);
}

TEST_F(RealData, DeathNotices) {
    const Csv result =
        expect_maximum("death_notices.csv --sample-weight days", -1989.94586, "poisson");
    EXPECT_EQ(result.text("n"), "1096");
    EXPECT_NEAR(result.number("weight_1"), 0.35989, 5e-3);
    EXPECT_NEAR(result.number("rate_1"), 1.25610, 5e-3);
    EXPECT_NEAR(result.number("rate_2"), 2.66340, 5e-3);
}

TEST_F(RealData, Remission) {
    const Csv result =
        expect_maximum("remission.csv --columns weeks --event relapsed", -41.43942, "gamma");
    EXPECT_NEAR(result.number("shape"), 1.67701, 2e-3);
    EXPECT_NEAR(result.number("scale"), 18.5414, 2e-2);
}

TEST_F(RealData, Earthquakes) {
    const Csv result =
        expect_maximum("earthquakes.csv --columns count --emission poisson", -341.87870, "hmm");
    EXPECT_NEAR(result.number("rate_1"), 15.421, 5e-3);
    EXPECT_NEAR(result.number("rate_2"), 26.018, 5e-3);
}

TEST_F(RealData, CellsFitAtLeastAsWellAsInMclust) {
    const Csv result = fit("data/cells.csv --rows -k 2"), mclust(read("data/cells_mclust.csv"));
    ASSERT_EQ(result.column("id"), mclust.column("cell"));
    EXPECT_THAT(result.column("status"), testing::Each(Not("degenerate")));
    size_t worse = 0;
    for (size_t row = 0; row < result.rows.size(); row++)
        worse += !(result.number("loglik", row) >= mclust.number("loglik", row) - 1e-3);
    EXPECT_LE(worse, result.rows.size() / 1000);
}

} // namespace
