// Real data sets whose maximum-likelihood fits are known, under the default options.
#include "support/hmm.h"

#include <cmath>
#include <fstream>
#include <sstream>

namespace {

constexpr double tolerance = 2e-3;

std::string path_of(const std::string &name) {
    return EMFIT_SHARED_DATA "/" + name + ".csv";
}

// Adjacent columns of a file that has a header and no quoting.
Data read_columns(const std::string &name, int first, int count) {
    std::ifstream file(path_of(name));
    Data data{{}, count};
    std::string line, field;
    for (std::getline(file, line); std::getline(file, line);) {
        std::istringstream fields(line);
        for (int column = 0; column < first + count && std::getline(fields, field, ','); column++)
            if (column >= first)
                data.values.push_back(std::stod(field));
    }
    return data;
}

class Published : public DeviceTest {
  protected:
    void SetUp() override {
        if (!std::ifstream(path_of("faithful")))
            GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
        DeviceTest::SetUp();
    }

    static Fit expect_loglik(const std::string &options, const Data &data, double loglik) {
        Fit fit = plan(options).fit(data);
        EXPECT_TRUE(converged(fit));
        EXPECT_NEAR(fit.loglik, loglik, tolerance);
        EXPECT_TRUE(self_consistent(fit, data));
        return fit;
    }

    static void expect_lowest_bic(Covariance covariance, const Data &data, int best, double bic) {
        for (int k = 1; k <= sized(5, best); k++) {
            const Fit fit = plan().shape(covariance, k).fit(data);
            if (k == best)
                EXPECT_NEAR(fit.bic, bic, 0.01);
            else
                EXPECT_GT(fit.bic, bic) << "k=" << k;
        }
    }
};

INSTANTIATE_TEST_SUITE_P(, Published, testing::ValuesIn(all_devices()),
                         testing::PrintToStringParamName());

TEST_P(Published, OldFaithfulWaitingTimes) {
    const Mixture fit =
        expect_loglik("k=2 covariance=tied", read_columns("faithful", 1, 1), -1034.00176).mixture;
    EXPECT_NEAR(fit.weight[0], 0.36085, tolerance);
    EXPECT_NEAR(fit.mean[0], 54.6136, tolerance);
    EXPECT_NEAR(fit.mean[1], 80.0903, tolerance);
    EXPECT_NEAR(std::sqrt(fit.spread[0]), 5.8691, tolerance);
    EXPECT_EQ(fit.spread[0], fit.spread[1]);
}

TEST_P(Published, OldFaithfulWithFullCovariance) {
    const Data data = read_columns("faithful", 0, 2);
    expect_loglik("k=2", data, -1130.26396);
    expect_lowest_bic(Full, data, 2, 2322.19);
}

TEST_P(Published, OldFaithfulWithTiedCovariance) {
    const Data data = read_columns("faithful", 0, 2);
    expect_loglik("k=3 covariance=tied", data, -1126.31593);
    expect_lowest_bic(Tied, data, 3, 2314.30);
}

TEST_P(Published, GalaxiesKeepTheirComponentOfThreePoints) {
    const Fit fit = expect_loglik("k=3", read_columns("galaxies", 0, 1), -203.17923);
    EXPECT_NEAR(fit.mixture.weight[2] * fit.n, 3, 0.01);
}

TEST_P(Published, LakeAcidity) {
    expect_loglik("k=2", read_columns("acidity", 0, 1), -184.64471);
}

TEST_P(Published, EarthquakesAsAPoissonHmm) {
    const Sequences counts = {read_columns("earthquakes", 1, 1)};
    const std::string device = "device=" + GetParam().name;
    const Hmm start = {
        PoissonEmission, 2, {0.5, 0.5}, {0.9, 0.1, 0.1, 0.9}, {Full, 2, 1, {}, {10, 30}}};
    const HmmFit plain = fit_hmms(device + " algorithm=em", {counts}, start, 3)[0];
    EXPECT_NEAR(plain.trace_loglik[0], -413.27542, 1e-5);
    EXPECT_NEAR(plain.trace_loglik[1], -343.76023, 1e-5);
    EXPECT_NEAR(plain.trace_loglik[2], -343.13618, 1e-5);
    EXPECT_NEAR(plain.loglik, -341.87870, 1e-5);
    for (const auto &[loglik, rates] :
         {std::pair{-341.87870, Numbers{15.421, 26.018}}, {-328.52748, {13.134, 19.713, 29.710}}}) {
        const auto k = static_cast<int>(rates.size());
        const HmmFit fit =
            fit_hmms(device, {counts}, {PoissonEmission, k, {}, {}, {Full, k, 1}})[0];
        EXPECT_TRUE(converged(fit));
        EXPECT_NEAR(fit.loglik, loglik, 1e-5);
        for (int j = 0; j < k; j++)
            EXPECT_NEAR(fit.hmm.components.mean[j], rates[j], tolerance);
    }
}

TEST_P(Published, Iris) {
    expect_loglik("k=3", read_columns("iris", 0, 4), -180.18548);
}

TEST_P(Published, CellsAreFittedAtLeastAsWellAsByMclust) {
    constexpr int proteins = 87;
    const Data table = read_columns("cells", 1, proteins);
    const Numbers mclust = read_columns("cells_mclust", 1, 1).values;
    ASSERT_EQ(table.n(), 2872);
    Batch cells;
    for (int cell = 0; cell < sized(table.n(), 20); cell++) {
        const auto row = table.values.begin() + cell * proteins;
        cells.push_back({Numbers(row, row + proteins)});
    }
    const Fits fits = plan("k=2").fit(cells);
    size_t worse = 0;
    for (size_t cell = 0; cell < fits.size(); cell++) {
        EXPECT_TRUE(converged(fits[cell])) << "cell " << cell;
        worse += !(fits[cell].loglik >= mclust[cell] - 1e-5); // the file has six decimals
    }
    EXPECT_LE(worse, fits.size() / 1000);
}

} // namespace
