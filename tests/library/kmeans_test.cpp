// k-means, against the textbook algorithm.
#include "support/data_sets.h"
#include "support/devices.h"

#include <cmath>
#include <set>

namespace {

DEVICE_SUITE(KMeans, all_devices());
DEVICE_SUITE(KMeansOnGpu, gpu_devices());

struct Assignment {
    double inertia = 0, n = 0;
    Numbers next; // the means after Lloyd's step
};

// A tie goes to the earlier mean, and a mean without points stays.
Assignment assign(const Data &data, const Numbers &means, const std::set<int> &held = {}) {
    const int d = data.d, k = static_cast<int>(means.size()) / d;
    Assignment found;
    Numbers counts(k), sums(means.size());
    for (int i = 0; i < data.n(); i++) {
        int nearest = 0;
        double least = INFINITY;
        for (int j = 0; j < k; j++) {
            double distance = 0;
            for (int a = 0; a < d; a++)
                distance += std::pow(data.at(i, a) - means[j * d + a], 2);
            nearest = distance < least ? j : nearest;
            least = std::min(least, distance);
        }
        found.inertia += data.weight(i) * least;
        found.n += data.weight(i);
        counts[nearest] += data.weight(i);
        for (int a = 0; a < d; a++)
            sums[nearest * d + a] += data.weight(i) * data.at(i, a);
    }
    for (int at = 0; at < k * d; at++)
        found.next.push_back(counts[at / d] > 0 && !held.count(at) ? sums[at] / counts[at / d]
                                                                   : means[at]);
    return found;
}

Plan kmeans(const std::string &options, const Numbers &start = {}) {
    Plan plan("device=" + KMeans::GetParam().name + " " + options, "kmeans");
    plan.set("start", start.empty() ? "" : "mean=" + text_of(start));
    return plan;
}

std::vector<Outputs> fit_all(Plan plan, const Batch &batch) {
    return plan.bind(batch).collect(
        {"status", "reason", "iterations", "loglik", "bic", "mean", "inertia"});
}

Outputs fit_one(const std::string &options, const Data &data, const Numbers &start = {}) {
    return fit_all(kmeans(options, start), {data})[0];
}

void expect_lloyd(const std::string &options, const Data &data, Numbers means, int steps,
                  double tolerance = 1e-9, const std::set<int> &held = {}) {
    const Outputs fit = fit_one(options + " tol=0 max_iter=" + text_of(steps), data, means);
    for (int step = 0; step < steps; step++)
        means = assign(data, means, held).next;
    EXPECT_TRUE(close_to(fit.at("mean"), means, tolerance));
    EXPECT_TRUE(close_to(fit.at("inertia"), {assign(data, means).inertia}, tolerance));
}

void expect_fixed_point(const Outputs &fit, const Data &data, double tolerance = 1e-9) {
    const Assignment found = assign(data, fit.at("mean"));
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_TRUE(close_to(fit.at("mean"), found.next, tolerance));
    EXPECT_TRUE(close_to(fit.at("inertia"), {found.inertia}, tolerance));
}

TEST_P(KMeans, StepsFollowLloydInBothPrecisions) {
    for (const auto &[k, d] : {std::pair{1, 1}, {2, 1}, {3, 2}, {4, 5}, {9, 3}}) {
        const Shape shape = {Diag, k, d, sized(300, 50)};
        TRACE(shape);
        const auto [data, start] = overlapping(shape);
        for (const int steps : {0, 3}) {
            expect_lloyd("", data, start.mean, steps);
            expect_lloyd("precision=float32", data, start.mean, steps, 2e-5);
        }
    }
}

TEST_P(KMeans, WeightedHeldAndSlicedProblemsFollowLloyd) {
    const auto [data, start] = overlapping({Diag, 3, 2, 140});
    expect_lloyd("", with_weights(data), start.mean, 3);
    expect_lloyd("fix=mean_1,mean_3_x2", data, start.mean, 3, 1e-9, {0, 1, 5});
    const Problem sliced = overlapping({Diag, 2, 1, 2 * long_length()});
    expect_lloyd("", sliced.data, sliced.start.mean, 1);
}

TEST_P(KMeans, ItStopsAtTheFirstStepThatMovesNothing) {
    const auto [data, start] = overlapping({Diag, 3, 2, sized(500, 60)});
    int steps = 1;
    for (Numbers means = start.mean; assign(data, means).next != means; steps++)
        means = assign(data, means).next;
    const Outputs fit = fit_one("", data, start.mean);
    expect_fixed_point(fit, data);
    EXPECT_EQ(fit.at("iterations")[0], steps);
    EXPECT_EQ(fit_one("max_iter=1", data, start.mean).at("status")[0], EMFIT_MAX_ITER);
}

TEST_P(KMeans, DefaultStartsEndAtAFixedPoint) {
    const Batch batch = batch_of_lengths({Diag, 3, 2, 0}, {20, sized(700, 70), 45});
    for (const auto &[precision, tolerance] : {std::pair{"float64", 1e-9}, {"float32", 2e-5}}) {
        const auto fits =
            fit_all(kmeans("k=3 restarts=2 precision=" + std::string(precision)), batch);
        for (size_t p = 0; p < batch.size(); p++)
            expect_fixed_point(fits[p], batch[p], tolerance);
    }
}

TEST_P(KMeans, ADistantPointDoesNotHideTheBetterStart) {
    int improved = 0;
    for (int seed = 1; seed <= 4; seed++) {
        Data data = overlapping({Spherical, 6, 2, 90}, seed).data;
        data.at(0, 0) = 1e8;
        improved += fit_one("k=7 restarts=6", data).at("inertia")[0] <
                    0.999 * fit_one("k=7 restarts=1", data).at("inertia")[0];
    }
    EXPECT_GE(improved, 2);
}

TEST_P(KMeans, LoglikIsThatOfEquallyLikelySphericalGaussians) {
    const auto [plain, start] = overlapping({Diag, 3, 2, 50});
    const Data data = with_weights(plain);
    const Outputs fit = fit_one("max_iter=2", data, start.mean);
    const Assignment found = assign(data, fit.at("mean"));
    const double variance = found.inertia / (2 * found.n);
    const double loglik = -found.n * (std::log(3) + std::log(2 * M_PI * variance) + 1);
    EXPECT_TRUE(close_to(fit.at("loglik"), {loglik}, 1e-9));
    EXPECT_TRUE(close_to(fit.at("bic"), {-2 * loglik + 7 * std::log(found.n)}, 1e-9));
}

TEST_P(KMeans, IrisReachesTheKnownInertia) {
    if (!has_data_sets())
        GTEST_SKIP() << "the data sets are not in " EMFIT_SHARED_DATA;
    const Data iris = read_columns("iris", 0, 4);
    EXPECT_NEAR(fit_one("k=3", iris).at("inertia")[0], 78.85144, 1e-5);
    EXPECT_NEAR(fit_one("k=3 precision=float32", iris).at("inertia")[0], 78.85144, 1e-4);
}

TEST_P(KMeans, APointBetweenTwoMeansJoinsExactlyOne) {
    const Outputs fit = fit_one("", {{-3, -1, 0, 1, 3}}, {-2, 2});
    EXPECT_EQ(fit.at("status")[0], EMFIT_CONVERGED);
    EXPECT_TRUE(close_to(fit.at("mean"), {-4.0 / 3, 2}, 1e-12));
}

TEST_P(KMeans, AClusterWithoutPointsIsDegenerateUnlessItIsHeld) {
    const Data data = {{1, 2, 3, 11, 12, 13}};
    const Outputs fit = fit_one("", data, {0, 10, 500});
    EXPECT_EQ(fit.at("status")[0], EMFIT_DEGENERATE);
    EXPECT_EQ(fit.at("reason")[0], EMFIT_REASON_SMALL_COMPONENT);
    EXPECT_TRUE(close_to(fit.at("mean"), {2, 12, 500}, 1e-12));
    expect_fixed_point(fit_one("fix=mean_3", data, {0, 10, 500}), data);
    expect_fixed_point(fit_one("restarts=2", data, {0, 10, 500}), data);
    EXPECT_EQ(fit_one("k=3", {{1, 1, 5, 5, 5}}).at("status")[0], EMFIT_DEGENERATE);
    EXPECT_EQ(fit_one("k=3", {{1, 5}}).at("reason")[0], EMFIT_REASON_TOO_FEW);
}

TEST_P(KMeans, PointsThatLieOnTheMeansAreAnExactFitWithNoLikelihood) {
    const std::pair<Data, Numbers> cases[] = {
        {{{0.3, 0.3, 7.1, 0.3, 7.1}}, {0.3, 7.1}}, {{{4, 1, 9}}, {1, 4, 9}}, {{{2, 2, 2}}, {2}}};
    for (const auto &[data, means] : cases) {
        const Outputs fit = fit_one("k=" + std::to_string(means.size()), data);
        EXPECT_EQ(fit.at("status")[0], EMFIT_DEGENERATE);
        EXPECT_TRUE(close_to(fit.at("mean"), means, 1e-14));
        EXPECT_EQ(fit.at("inertia")[0], 0);
        EXPECT_EQ(fit.at("loglik")[0], INFINITY);
    }
}

TEST_P(KMeans, AStartThatOverflowsReportsNoInertiaOfAnotherProblem) {
    const Numbers starts = {0, 10, -1e200, 1e200};
    Plan plan = kmeans("threads=1 chunk=1");
    plan.input("start_mean", emfit_dense_3d(starts.data(), EMFIT_FLOAT64, 2, 2, 1));
    const Outputs fit = fit_all(std::move(plan), Batch(2, {{1, 2, 3, 11, 12, 13}}))[1];
    EXPECT_EQ(fit.at("status")[0], EMFIT_FAILED);
    EXPECT_TRUE(std::isnan(fit.at("inertia")[0])) << fit.at("inertia")[0];
}

TEST_P(KMeans, NoiseBeginsAfterOneCleanStep) {
    const auto [data, start] = overlapping({Diag, 3, 2, 60});
    expect_lloyd("algorithm=nem", data, start.mean, 1);
    expect_lloyd("algorithm=nem noise=0", data, start.mean, 3);
    const Outputs noisy = fit_one("algorithm=nem max_iter=2", data, start.mean);
    EXPECT_FALSE(
        close_to(noisy.at("mean"), assign(data, assign(data, start.mean).next).next, 1e-4));
    EXPECT_TRUE(close_to(noisy.at("inertia"), {assign(data, noisy.at("mean")).inertia}, 1e-9));
}

// Under a huge scale, truncated noise is uniform on its interval, whose middle is the nearest mean.
// So the outer points move there on average, and the inner ones stay.
TEST_P(KMeans, ANoisyStepAveragesConditionedPoints) {
    const int each = sized(2000, 100);
    Data data;
    for (int i = 0; i < each; i++)
        data.values.insert(data.values.end(), {-12, -8, 8, 12});
    const Outputs fit = fit_one("algorithm=nem noise=1e4 tol=0 max_iter=2", data, {-5, 5});
    const double standard_error = 4 / std::sqrt(12.0 * each) / 2;
    EXPECT_NEAR(fit.at("mean")[0], -9, 4 * standard_error);
    EXPECT_NEAR(fit.at("mean")[1], 9, 4 * standard_error);
}

TEST_P(KMeans, TheNoisyVariantEndsAtAFixedPointOfLloyd) {
    const Data data = overlapping({Diag, 3, 2, sized(400, 40)}).data;
    for (const std::string kind : {"truncated", "screened", "blind", "multiplicative"})
        expect_fixed_point(fit_one("k=3 restarts=2 algorithm=nem noise_kind=" + kind, data), data);
}

TEST_P(KMeansOnGpu, AgreesWithTheCpu) {
    const Batch batch = {overlapping({Diag, 3, 2, 60}).data,
                         overlapping({Diag, 3, 2, 150}, 2).data};
    for (const std::string options :
         {"k=3 restarts=3", "k=3 restarts=1 algorithm=nem max_iter=3"}) {
        const auto fits = fit_all(kmeans(options), batch);
        const auto wanted = fit_all(kmeans(options + " device=cpu"), batch);
        for (size_t p = 0; p < batch.size(); p++)
            for (const auto &[name, numbers] : wanted[p])
                EXPECT_TRUE(close_to(fits[p].at(name), numbers, 1e-9)) << name << ", " << options;
    }
}

} // namespace
