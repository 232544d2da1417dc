// What the library draws: simulated data, and random starts.
#include "support/devices.h"
#include "support/gaussian.h"
#include "support/study.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace {

DEVICE_SUITE(Simulate, all_devices());
DEVICE_SUITE(SimulateOnGpu, gpu_devices());

// Every instruction set draws with the same code, so distributions are checked on one.
DEVICE_SUITE(Samplers, first_cpu());

const std::pair<const char *, const char *> truths[] = {
    {"gmm", "weight=.3,.7 mean=0,1,5,-2 covariance=4,1.8,1,1,-.5,2"},
    {"poisson", "weight=.4,.6 rate=2,45,1e6,0.1"},
    {"kmeans", "mean=-3,0,3"}};

Plan drawing(const char *model, const std::string &truth, const std::string &options = "") {
    Plan plan(options, model);
    plan.set("truth", truth);
    return plan;
}

Numbers all_values(const Batch &batch) {
    Numbers all;
    for (const Data &data : batch)
        all.insert(all.end(), data.values.begin(), data.values.end());
    return all;
}

// 40,000 rows, from many replicates.
Data many_rows(const char *model, const std::string &truth, const std::string &options = "") {
    Plan plan = drawing(model, truth, "replicates=200 samples=200 " + options);
    const Batch batch = simulate(plan);
    return {all_values(batch), batch[0].d};
}

Numbers feature_of(const Data &data, int feature) {
    Numbers values(data.n());
    for (int i = 0; i < data.n(); i++)
        values[i] = data.at(i, feature);
    return values;
}

double normal_cdf(double z) {
    return 0.5 * std::erfc(-z / std::sqrt(2));
}

// Pearson's test on the cells between `edges`, at about four standard deviations.
Verdict fits(const Numbers &values, const Numbers &edges,
             const std::function<double(double)> &cdf) {
    Numbers seen(edges.size() + 1);
    for (const double value : values)
        seen[std::lower_bound(edges.begin(), edges.end(), value) - edges.begin()]++;
    double statistic = 0, below = 0;
    for (size_t cell = 0; cell < seen.size(); cell++) {
        const double up_to = cell < edges.size() ? cdf(edges[cell]) : 1;
        const double expected = (up_to - below) * static_cast<double>(values.size());
        statistic += std::pow(seen[cell] - expected, 2) / expected;
        below = up_to;
    }
    const auto freedom = static_cast<double>(edges.size());
    const double bound = freedom * std::pow(1 + 4 * std::sqrt(2 / (9 * freedom)), 3);
    return Verdict(statistic < bound) << "chi-squared is " << statistic << " on " << freedom;
}

Numbers evenly(double from, double to, double step) {
    Numbers edges;
    for (int i = 0; from + i * step <= to; i++)
        edges.push_back(from + i * step);
    return edges;
}

Verdict is_standard_normal(const Numbers &values) {
    return fits(values, evenly(-3, 3, 0.25), normal_cdf);
}

void expect_uncorrelated(const Numbers &first, const Numbers &second) {
    const auto n = static_cast<double>(first.size());
    const double covariance = dot(first, second) / n - mean_of(first) * mean_of(second);
    EXPECT_NEAR(covariance / (sd_of(first) * sd_of(second)), 0, 4 / std::sqrt(n));
}

// The components lie so far apart that the sign of the first feature names a row's own.
void expect_gaussians(const Data &data, const Mixture &truth) {
    for (int k = 0; k < 2; k++) {
        const Gaussian component(truth, k);
        Data white = {{}, data.d};
        Numbers row(data.d);
        for (int i = 0; i < data.n(); i++) {
            if ((data.at(i, 0) > 0) != (k == 1))
                continue;
            for (int a = 0; a < data.d; a++)
                row[a] = data.at(i, a) - truth.mean[k * data.d + a];
            component.whiten(row);
            white.values.insert(white.values.end(), row.begin(), row.end());
        }
        EXPECT_NEAR(white.n(), truth.weight[k] * data.n(), 2 * std::sqrt(data.n()));
        for (int a = 0; a < data.d; a++) {
            const Numbers z = feature_of(white, a);
            EXPECT_NEAR(mean_of(z), 0, 4 / std::sqrt(white.n()));
            EXPECT_NEAR(sd_of(z), 1, 4 / std::sqrt(2 * white.n()));
            EXPECT_TRUE(is_standard_normal(z));
            expect_uncorrelated(z, feature_of(white, (a + 1) % data.d));
        }
    }
}

TEST_P(Samplers, GaussiansHaveTheirWeightsMeansAndCovariances) {
    const std::string shared = "weight=3,7 mean=-50,1,2,50,3,4 ";
    const Numbers weight = {0.3, 0.7}, mean = {-50, 1, 2, 50, 3, 4};
    const Numbers matrices = {4, 1.9, -1, 1.9, 1, -.4, -1, -.4, 9, 1, 0, .5, 0, 2, -1, .5, -1, 3};
    expect_gaussians(many_rows("gmm", shared + "covariance=4,1.9,-1,1,-.4,9,1,0,.5,2,-1,3"),
                     {Full, 2, 3, weight, mean, matrices});
    expect_gaussians(many_rows("gmm", shared + "variance=1,2,3,4,5,6", "features=3"),
                     {Diag, 2, 3, weight, mean, {1, 2, 3, 4, 5, 6}});
    expect_gaussians(many_rows("gmm", shared + "variance=9,.25"),
                     {Spherical, 2, 3, weight, mean, {9, 0.25}});
    expect_gaussians(many_rows("kmeans", "mean=-50,1,2,50,3,4", "features=3"),
                     {Spherical, 2, 3, {0.5, 0.5}, mean, {1, 1}});
}

double poisson_cdf(double count, double rate) {
    double sum = 0;
    for (int y = 0; y <= count; y++)
        sum += std::exp(y * std::log(rate) - rate - std::lgamma(y + 1));
    return sum;
}

// Rates from 30 up have a sampler of their own.
TEST_P(Samplers, CountsArePoisson) {
    for (const double rate : {0.3, 4.0, 29.9, 30.0, 75.5, 5000.0, 1e12}) {
        TRACE("rate " << rate);
        const Numbers counts = many_rows("poisson", "weight=1 rate=" + text_of(rate)).values;
        const double sd = std::sqrt(rate), n = static_cast<double>(counts.size());
        EXPECT_TRUE(std::all_of(counts.begin(), counts.end(),
                                [](double y) { return y >= 0 && y == std::floor(y); }));
        EXPECT_NEAR(mean_of(counts), rate, 4 * sd / std::sqrt(n));
        EXPECT_NEAR(std::pow(sd_of(counts), 2), rate, 4 * std::sqrt((rate + 2 * rate * rate) / n));
        const Numbers edges =
            evenly(std::max(0.0, std::floor(rate - 3 * sd)), rate + 3 * sd + 1, std::ceil(sd / 8));
        EXPECT_TRUE(fits(counts, edges, [&](double y) {
            return rate > 1e6 ? normal_cdf((y - rate) / sd) : poisson_cdf(y, rate);
        }));
    }
}

TEST_P(Samplers, CountsMixByWeightAndFeaturesAreIndependent) {
    const Data data = many_rows("poisson", "weight=.2,0,.8 rate=1,3,40,0,900,3,40,0,6,3,40,0");
    EXPECT_TRUE(fits(feature_of(data, 0), evenly(0, 13, 1),
                     [](double y) { return 0.2 * poisson_cdf(y, 1) + 0.8 * poisson_cdf(y, 6); }));
    expect_uncorrelated(feature_of(data, 0), feature_of(data, 1));
    expect_uncorrelated(feature_of(data, 1), feature_of(data, 2));
    EXPECT_EQ(feature_of(data, 3), Numbers(data.n(), 0));
}

TEST_P(Simulate, AReplicateDependsOnTheSeedAndItsIndexAlone) {
    const int64_t far = (int64_t{1} << 40) - 5;
    for (const auto &[model, truth] : truths) {
        Plan plan = drawing(model, truth, "replicates=5 samples=1100 device=" + GetParam().name);
        const Batch batch = simulate(plan, far);
        EXPECT_EQ(emfit_plan_device(plan.get()), GetParam().name);
        for (const std::string options : {"threads=1", "threads=3 chunk=2"})
            EXPECT_EQ(all_values(simulate(plan.set(options), far)), all_values(batch));
        const Numbers shorter = simulate(plan.set("replicates=1 samples=37"), far + 3)[0].values;
        EXPECT_TRUE(std::equal(shorter.begin(), shorter.end(), batch[3].values.begin()));
        EXPECT_NE(simulate(plan, far + 2)[0].values, shorter);
        EXPECT_NE(simulate(plan, far + 3 - (int64_t{1} << 32))[0].values, shorter);
        EXPECT_NE(simulate(plan.set("seed=2"), far + 3)[0].values, shorter);
    }
}

TEST_P(Simulate, StridesChangeNoValueAndGapsAreLeftAlone) {
    const int replicates = 3, samples = 7, d = 2;
    Plan plan = drawing("gmm", truths[0].second, "replicates=3 samples=7 chunk=2");
    const Batch batch = simulate(plan.set("device", GetParam().name));
    Numbers memory(2 * replicates * samples * d, Plan::unwritten), wanted = memory;
    emfit_array array = plan.describe("simulated");
    const int origin = 2 * (replicates - 1);
    const int64_t strides[] = {-2, 2 * replicates, 2 * replicates * samples};
    array.data = memory.data() + origin;
    std::copy_n(strides, 3, array.strides);
    ASSERT_EQ(emfit_simulate(plan.output("simulated", array).get(), 0), EMFIT_OK);
    for (int p = 0; p < replicates; p++)
        for (int i = 0; i < samples * d; i++)
            wanted[origin + p * strides[0] + i / d * strides[1] + i % d * strides[2]] =
                batch[p].values[i];
    EXPECT_EQ(memory, wanted);
}

TEST_P(SimulateOnGpu, AgreesWithTheCpu) {
    const std::string chain = "initial=.3,.7 transition=.8,.2,.4,.6 ";
    std::vector<std::tuple<const char *, std::string, const char *>> cases = {
        {"gamma", "shape=.65 scale=4", "limit=4.72"},
        {"hmm", chain + "mean=0,3 variance=1,2", ""},
        {"hmm", chain + "rate=2,45", "emission=poisson"},
        {"hmm", chain + "weight=.2,.3,.5 mean=0,1,2,7,8,9 variance=1", "emission=gmm mixtures=3"}};
    for (const auto &[model, truth] : truths)
        cases.emplace_back(model, truth, "");
    for (const auto &[model, truth, options] : cases) {
        Plan plan = drawing(model, truth, "replicates=4 samples=150 device=cpu");
        plan.set(options);
        const Numbers wanted = all_values(simulate(plan, 9));
        plan.set("device", GetParam().name);
        EXPECT_TRUE(close_to(all_values(simulate(plan, 9)), wanted, 1e-12));
    }
}

TEST_P(Samplers, TheTruthsListsGiveItsShape) {
    const std::tuple<const char *, const char *, const char *, int, int> cases[] = {
        {"gmm", "weight=1 mean=0 variance=1", "", 1, 1},
        {"gmm", "weight=1 mean=0,2,4 variance=1", "", 3, 1},
        {"gmm", "weight=.5,.5 mean=0 variance=1,9", "", 2, 1},
        {"gmm", "weight=1 mean=0,0 covariance=1,.5,1", "", 1, 2},
        {"gmm", "weight=.5,.5 mean=0,0,3,3 covariance=1,.5,1", "covariance=tied", 2, 2},
        {"gmm", "weight=.5,.5 mean=0,0,3,3 variance=1,2,3,4", "", 2, 2},
        {"gmm", "weight=1 mean=0,0,3,3 variance=1", "features=2", 2, 2},
        {"gmm", "weight=1 mean=0,2 variance=1", "k=3", 3, 1},
        {"poisson", "weight=.5,.5 rate=1,2,3,4,5,6", "", 2, 3},
        {"kmeans", "mean=1,2,3,4,5,6", "", 6, 1},
        {"kmeans", "mean=1,2,3,4,5,6", "k=2", 2, 3}};
    for (const auto &[model, truth, options, k, d] : cases) {
        TRACE(truth << " with " << options);
        Plan plan = drawing(model, truth, options);
        const emfit_array array = plan.describe("simulated");
        EXPECT_EQ(std::vector(array.shape, array.shape + 3), (std::vector<int64_t>{1000, 100, d}));
        EXPECT_TRUE(contains(emfit_plan_model(plan.get()), "k=" + std::to_string(k)));
    }
}

TEST_P(Samplers, TheFitsCovarianceSettlesAnAmbiguousTruth) {
    const std::string truth = "weight=1,1 mean=-50,0,50,0 variance=1,9";
    const Numbers mean = {-50, 0, 50, 0};
    expect_gaussians(many_rows("gmm", truth, "covariance=diag"),
                     {Diag, 2, 2, {0.5, 0.5}, mean, {1, 9, 1, 9}});
    expect_gaussians(many_rows("gmm", truth, "covariance=spherical"),
                     {Spherical, 2, 2, {0.5, 0.5}, mean, {1, 9}});
}

TEST_P(Samplers, AWrongTruthIsRefusedWithItsCause) {
    const std::array<const char *, 3> cases[] = {
        {"gmm", "", "truth: weight is missing"},
        {"gmm", "weight=1 mean=0", "truth: variance is missing"},
        {"gmm", "weight=1 maen=0 variance=1", "truth: 'maen'"},
        {"gmm", "weight=1 mean", "truth: expected name=value"},
        {"gmm", "weight=1 mean=inf variance=1", "truth: mean needs a finite number"},
        {"gmm", "weight=1 mean=0 mean=1 variance=1", "truth: mean is given twice"},
        {"gmm", "weight=1,1 mean=0,1,2 variance=1,1,1,1,1", "truth: weight has 2 values"},
        {"gmm", "weight=1 mean=normal(0,1) variance=1", "truth: mean cannot be random"},
        {"gmm", "weight=2,-1 mean=0,1 variance=1", "negative probability"},
        {"gmm", "weight=0,0 mean=0,1 variance=1", "only zeros"},
        {"gmm", "weight=1 mean=0 variance=0", "not positive"},
        {"gmm", "weight=1 mean=0,0 covariance=1,2,1", "positive definite"},
        {"poisson", "weight=1 rate=-1", "negative"},
        {"poisson", "weight=1 rate=1e16", "above 1e15"},
        {"kmeans", "mean=1 inertia=2", "truth: 'inertia'"}};
    for (const auto &[model, truth, cause] : cases) {
        const Plan plan = drawing(model, truth);
        EXPECT_TRUE(refused(plan, emfit_simulate(plan.get(), 0), cause));
    }
}

TEST_P(Samplers, AWrongCallWritesNothingAndProgressCanCancel) {
    Plan plan("replicates=2 samples=3");
    const auto refuses = [&](const std::string &cause, int64_t first = 0) {
        return refused(plan, emfit_simulate(plan.get(), first), cause);
    };
    Numbers memory(6, Plan::unwritten);
    EXPECT_EQ(emfit_simulate(nullptr, 0), EMFIT_ERROR_ARGUMENT);
    EXPECT_TRUE(refuses("option truth"));
    plan.set("truth", "weight=1 mean=0 variance=1");
    EXPECT_TRUE(refuses("simulated must be bound"));
    plan.output("simulated", emfit_dense_2d(memory.data(), EMFIT_FLOAT32, 2, 3));
    EXPECT_TRUE(refuses("float64"));
    plan.output("simulated", emfit_dense_2d(memory.data(), EMFIT_FLOAT64, 3, 2));
    EXPECT_TRUE(refuses("2 x 3 x 1"));
    plan.output("simulated", emfit_dense_2d(memory.data(), EMFIT_FLOAT64, 2, 3));
    EXPECT_TRUE(refuses("2^40", -1));
    EXPECT_TRUE(refuses("2^40", (int64_t{1} << 40) - 1));
    EXPECT_EQ(memory, Numbers(6, Plan::unwritten));
    emfit_context_set_progress(
        plan.context(), [](void *, int64_t, int64_t) { return 1; }, nullptr);
    EXPECT_EQ(emfit_simulate(plan.get(), 0), EMFIT_ERROR_CANCELLED);
}

// Each problem's start as a row: two means, then two variances.
Data starts_drawn(Plan plan, const std::string &start, int problems, int64_t first = 0) {
    plan.set("start", "weight=1 " + start).set("k=2 max_iter=0").first_problem(first);
    Data drawn = {{}, 4};
    for (const Fit &fit : plan.fit(Batch(problems, {{0, 1, 2, 3}})))
        for (const Numbers &block : {fit.mixture.mean, fit.mixture.spread})
            drawn.values.insert(drawn.values.end(), block.begin(), block.end());
    return drawn;
}

TEST_P(Samplers, RandomStartsHaveTheirDistributions) {
    const Data drawn =
        starts_drawn(plan(), "mean=normal(3, 2) variance=halfnormal(5),uniform(2,6)", 4000);
    for (const int k : {0, 1})
        EXPECT_TRUE(fits(feature_of(drawn, k), evenly(-2, 8, 0.5),
                         [](double y) { return normal_cdf((y - 3) / 2); }));
    EXPECT_TRUE(fits(feature_of(drawn, 2), evenly(1, 12, 1),
                     [](double y) { return 2 * normal_cdf(y / 5) - 1; }));
    EXPECT_TRUE(
        fits(feature_of(drawn, 3), evenly(2.25, 5.75, 0.25), [](double y) { return (y - 2) / 4; }));
    for (const int other : {1, 2, 3})
        expect_uncorrelated(feature_of(drawn, 0), feature_of(drawn, other));
}

TEST_P(Simulate, ARandomStartDependsOnTheSeedAndTheProblemsIndex) {
    const std::string start = "mean=7,normal(0,1) variance=uniform(1,2)";
    const Data drawn = starts_drawn(plan("chunk=2"), start, 5);
    const Numbers last(drawn.values.end() - 4, drawn.values.end());
    EXPECT_EQ(feature_of(drawn, 0), Numbers(5, 7));
    EXPECT_EQ(starts_drawn(plan(), start, 1, 4).values, last);
    EXPECT_NE(starts_drawn(plan("seed=2"), start, 1, 4).values, last);
}

TEST_P(Samplers, ARandomTiedCovarianceIsOneMatrix) {
    Plan fitter = plan("covariance=tied k=2 max_iter=0");
    fitter.set("start", "weight=1 mean=0,0,1,1 covariance=uniform(2,3),uniform(-1,1),uniform(2,3)");
    const Numbers spread = fitter.fit(Data{{0, 1, 2, 3, 5, 1}, 2}).mixture.spread;
    EXPECT_EQ(spread, (Numbers{spread[0], spread[1], spread[1], spread[3], spread[0], spread[1],
                               spread[1], spread[3]}));
    EXPECT_NE(spread[0], spread[3]);
}

TEST_P(Samplers, AMalformedDistributionIsRefused) {
    for (const std::string value :
         {"normal(1)", "normal(0,1", "halfnormal(1,2)", "gauss(0,1)", "normal(0,1)2",
          "normal(0,-1)", "halfnormal(-1)", "uniform(2,1)"})
        EXPECT_TRUE(fit_refused(plan("start=mean=" + value).bind({{{0, 1, 2}}}), value));
}

} // namespace
