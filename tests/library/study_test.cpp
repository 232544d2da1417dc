// Monte Carlo studies, against what simulating and fitting give step by step.
#include "support/devices.h"
#include "support/study.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

DEVICE_SUITE(Study, all_devices());
// What the host does alone.
DEVICE_SUITE(StudyHost, first_cpu());

// Samples so small, and iterations so few, that the fits end in every way.
Plan awkward(const std::string &options) {
    Plan plan("samples=12 max_iter=25 algorithm=nem noise=1 noise_kind=blind tol=1e-4 threads=1");
    plan.set("truth", "weight=.4,.6 mean=-2,2 variance=1,2");
    plan.set("start", "weight=1 mean=normal(-2,2),normal(2,2) variance=3").set(options);
    return plan;
}

void expect_close(const Row &row, const std::string &name, double expected) {
    EXPECT_NEAR(row[name], expected, 1e-10 * (1 + std::abs(expected))) << name;
}

void expect_saving(const Row &point, const std::string &name, const Numbers &own,
                   const Numbers &em) {
    const double ratio = mean_of(own) / mean_of(em);
    Numbers residuals;
    for (size_t i = 0; i < own.size(); i++)
        residuals.push_back(own[i] - ratio * em[i]);
    const double error = sd_of(residuals) / std::sqrt(own.size()) / mean_of(em);
    expect_close(point, name, 1 - ratio);
    expect_close(point, name + "_lo", 1 - ratio - 1.959963984540 * error);
    expect_close(point, name + "_hi", 1 - ratio + 1.959963984540 * error);
}

const std::vector<std::string> measures = {"status",   "iterations",     "loglik",      "reach",
                                           "distance", "maximum_loglik", "noise_misses"};

Rows fit_rows(Plan &plan, const Batch &batch) {
    Rows rows;
    for (const Outputs &fit : plan.bind(batch).collect(measures)) {
        Row &row = rows.emplace_back();
        for (const std::string &name : measures)
            row.numbers[name] = fit.at(name)[0];
    }
    return rows;
}

Rows fit_by_em(Plan &plan, const Batch &batch) {
    for (const char *option : {"noise", "noise_kind"})
        plan.require(emfit_plan_set(plan.get(), option, nullptr));
    return fit_rows(plan.set("algorithm=em"), batch);
}

TEST_P(Study, RowsAreThoseOfSimulatingAndFitting) {
    Plan plan = awkward("chunk=2 device=" + GetParam().name);
    Rows rows;
    study(plan.set("replicates", sized(41, 3)), &rows);
    EXPECT_EQ(emfit_plan_device(plan.get()), GetParam().name);
    const Batch batch = simulate(plan);
    const Rows own = fit_rows(plan, batch), em = fit_by_em(plan, batch);
    ASSERT_EQ(rows.size(), batch.size());
    for (size_t i = 0; i < rows.size(); i++) {
        EXPECT_EQ(rows[i]["replicate"], i);
        EXPECT_EQ(rows[i].texts.at("status"),
                  emfit_status_name(static_cast<int>(own[i]["status"])));
    }
    for (const std::string name : {"iterations", "loglik", "reach", "distance"})
        EXPECT_TRUE(same_bits(column(rows, name), column(own, name))) << name;
    for (const std::string name : {"iterations", "reach"})
        EXPECT_TRUE(same_bits(column(rows, "em_" + name), column(em, name))) << name;
}

TEST_P(StudyHost, TheSummaryFollowsFromTheRows) {
    Plan plan = awkward("replicates=400");
    Rows rows, sound, measured;
    const Row point = study(plan, &rows).at(0);
    std::map<std::string, int> statuses;
    for (const Row &row : rows) {
        const std::string &status = row.texts.at("status");
        statuses[status]++;
        if (status == "converged" || status == "max_iter")
            sound.push_back(row);
        if (!std::isnan(row["reach"]))
            measured.push_back(row);
    }
    ASSERT_GE(statuses.size(), 3U);
    for (const std::string status : {"converged", "max_iter", "degenerate", "bad_input", "failed"})
        EXPECT_EQ(point[status], statuses[status]);
    const Numbers reach = column(measured, "reach"), distance = column(measured, "distance");
    EXPECT_EQ(point["replicates"], 400);
    EXPECT_GT(point["seconds"], 0);
    EXPECT_GT(point["unreached"], 0);
    EXPECT_EQ(point["unreached"], std::count(reach.begin(), reach.end(), 26));
    expect_close(point, "iterations_mean", mean_of(column(sound, "iterations")));
    expect_close(point, "reach_mean", mean_of(reach));
    expect_close(point, "distance_mean", mean_of(distance));
    expect_close(point, "distance_max", *std::max_element(distance.begin(), distance.end()));
    const std::map<std::string, double> truth = {{"weight_1", 0.4}, {"weight_2", 0.6},
                                                 {"mean_1", -2},    {"mean_2", 2},
                                                 {"variance_1", 1}, {"variance_2", 2}};
    for (const auto &[name, value] : truth) {
        Numbers squares;
        for (const Row &row : sound)
            squares.push_back(std::pow(row[name] - value, 2));
        expect_close(point, name + "_bias", mean_of(column(sound, name)) - value);
        expect_close(point, name + "_sd", sd_of(column(sound, name)));
        expect_close(point, name + "_rmse", std::sqrt(mean_of(squares)));
    }
}

TEST_P(StudyHost, ComparisonsFollowFromPairsOfFits) {
    Plan plan = awkward("replicates=400 samples=8");
    const Row point = study(plan).at(0);
    const Batch batch = simulate(plan);
    const Rows own = fit_rows(plan, batch), em = fit_by_em(plan, batch);
    std::map<std::string, Numbers> pairs;
    Numbers draws_met, samples_met;
    int lower = 0, higher = 0;
    for (size_t i = 0; i < own.size(); i++) {
        for (const std::string name : {"iterations", "reach"}) {
            if (std::max(own[i]["status"], em[i]["status"]) > EMFIT_MAX_ITER ||
                std::isnan(own[i][name] + em[i][name]))
                continue;
            pairs[name].push_back(own[i][name]);
            pairs["em_" + name].push_back(em[i][name]);
        }
        lower += own[i]["maximum_loglik"] < em[i]["maximum_loglik"] - 1e-5;
        higher += own[i]["maximum_loglik"] > em[i]["maximum_loglik"] + 1e-5;
        draws_met.push_back(1 - own[i]["noise_misses"] / 8);
        samples_met.push_back(own[i]["noise_misses"] == 0);
    }
    expect_saving(point, "saving", pairs["iterations"], pairs["em_iterations"]);
    expect_saving(point, "reach_saving", pairs["reach"], pairs["em_reach"]);
    EXPECT_GT(std::min(lower, higher), 0);
    EXPECT_EQ(point["lower_maximum"], lower);
    EXPECT_EQ(point["higher_maximum"], higher);
    expect_close(point, "condition_draws", mean_of(draws_met));
    expect_close(point, "condition_samples", mean_of(samples_met));
}

TEST_P(StudyHost, WithoutReachNothingIsCompared) {
    Plan plan = poster_mixture("replicates=20 algorithm=em");
    const Row whole = study(plan).at(0), plain = study(plan.set("reach=none")).at(0);
    EXPECT_EQ(plain["iterations_mean"], whole["iterations_mean"]);
    EXPECT_EQ(whole["saving"], 0);
    for (const std::string name : {"saving", "reach_mean", "reach_saving_hi", "unreached",
                                   "distance_max", "lower_maximum", "condition_draws"})
        EXPECT_TRUE(std::isnan(plain[name])) << name;
}

TEST_P(StudyHost, BandsCoverTheMeanNineteenTimesInTwenty) {
    Numbers seeds(200);
    std::iota(seeds.begin(), seeds.end(), 1);
    Plan plan = poster_mixture("samples=64 replicates=80 algorithm=nem noise=2");
    const Rows points = study(plan.set("sweep", "seed=" + text_of(seeds)));
    for (const std::string name : {"iterations", "reach", "saving", "reach_saving"}) {
        const Numbers values =
            column(points, points[0].numbers.count(name) ? name : name + "_mean");
        const double mean = mean_of(values);
        Numbers covers, widths;
        for (const Row &point : points) {
            covers.push_back(point[name + "_lo"] <= mean && mean <= point[name + "_hi"]);
            widths.push_back(point[name + "_hi"] - point[name + "_lo"]);
        }
        EXPECT_NEAR(mean_of(covers), 0.95, 3 * std::sqrt(0.95 * 0.05 / 200)) << name;
        EXPECT_NEAR(mean_of(widths) / (2 * 1.96 * sd_of(values)), 1, 0.15) << name;
    }
}

// For each of the truth's components, the fit's: the best of all orders.
std::vector<int> best_order(const Mixture &truth, const Mixture &fit) {
    std::vector<int> order(truth.k), best;
    std::iota(order.begin(), order.end(), 0);
    double least = INFINITY;
    do {
        double cost = 0;
        for (int at = 0; at < 2 * truth.k; at++) {
            const int own = 2 * order[at / 2] + at % 2;
            cost += std::pow(truth.mean[at] - fit.mean[own], 2) +
                    std::pow(std::sqrt(truth.spread[at]) - std::sqrt(fit.spread[own]), 2);
        }
        best = cost < least ? order : best;
        least = std::min(least, cost);
    } while (std::next_permutation(order.begin(), order.end()));
    return best;
}

TEST_P(StudyHost, LabelsAreMatchedByTheBestOfAllOrders) {
    for (int k = 2; k <= 6; k++) {
        const Mixture truth = overlapping({Diag, k, 2, 0}).start;
        Plan plan("covariance=diag features=2 replicates=12 max_iter=5 restarts=1 reach=none");
        plan.set("truth",
                 "weight=1 mean=" + text_of(truth.mean) + " variance=" + text_of(truth.spread));
        Rows rows;
        study(plan, &rows);
        const Fits fits = plan.set("k", k).fit(simulate(plan));
        for (size_t p = 0; p < fits.size(); p++) {
            const Mixture &fit = fits[p].mixture;
            const std::vector<int> order = best_order(truth, fit);
            for (int j = 0; j < k; j++) {
                const std::string label = std::to_string(j + 1);
                ASSERT_EQ(rows[p]["weight_" + label], fit.weight[order[j]]) << k;
                ASSERT_EQ(rows[p]["mean_" + label + "_x2"], fit.mean[2 * order[j] + 1]) << k;
                ASSERT_EQ(rows[p]["variance_" + label + "_x1"], fit.variance(order[j], 0)) << k;
            }
        }
    }
}

TEST_P(Study, EveryModelRecoversATruthListedInAnotherOrder) {
    const std::array<const char *, 3> cases[] = {
        {"gmm", "weight=.7,.3 mean=9,0,-9,1 covariance=1,.5,1,2,-1,1", "covariance_2_x1_x2_bias"},
        {"poisson", "weight=.7,.3 rate=40,2", "rate_2_bias"},
        {"kmeans", "mean=9,-9,0", "mean_1_bias"}};
    for (const auto &[model, truth, bias] : cases) {
        Plan plan("restarts=1 device=" + GetParam().name, model);
        const Row point = study(plan.set("truth", truth).set("replicates", sized(30, 2))).at(0);
        EXPECT_EQ(point["converged"], point["replicates"]) << model;
        EXPECT_NEAR(point[bias], 0, 1.2 / std::sqrt(point["replicates"])) << model;
    }
}

// So all points also share their random numbers.
void expect_points_as_if_alone(Plan plan, const std::string &sweep, size_t count) {
    TRACE(sweep);
    const Rows points = study(plan.set("sweep", sweep));
    EXPECT_EQ(points.size(), count);
    for (const Row &point : points) {
        for (const auto &[name, value] : point.texts)
            if (name != "best_noise")
                plan.set(name, value);
        EXPECT_TRUE(same_results(point, study(plan.set("sweep", "")).at(0)));
    }
}

TEST_P(StudyHost, EachPointOfASweepIsTheStudyOfItsOptions) {
    const std::pair<const char *, size_t> sweeps[] = {
        {"noise=0,2; samples=30,9; cooling=1,2", 8},
        {"replicates=3,20;seed=4,5;reach=none,0.1", 8},
        {"start=truth|variance=1,1|variance=halfnormal(9);fix=weight,mean|mean_1", 6},
        {"truth=weight=1 mean=0,5 variance=1|weight=1,3 mean=1,4 variance=2", 2},
        {"device=cpu,cpu:baseline;precision=float32,float64", 4}};
    for (const auto &[sweep, count] : sweeps)
        expect_points_as_if_alone(poster_mixture("algorithm=nem replicates=9 chunk=4"), sweep,
                                  count);
    Plan free("replicates=5 samples=60 restarts=1 threads=1");
    free.set("truth", "weight=.5,.5 mean=0,0,5,5 covariance=1,.5,1");
    expect_points_as_if_alone(std::move(free), "covariance=diag,full,tied;k=1,2;algorithm=em,sage",
                              12);
}

TEST_P(StudyHost, TheLastSweepVariesFastestAndNoiseAppliesToNemAlone) {
    Plan plan = poster_mixture("replicates=7 chunk=4 sweep=algorithm=em,nem,auto;noise=0,2.0");
    Rows rows;
    const Rows points = study(plan, &rows);
    std::string order;
    for (const Row &point : points)
        order += point.texts.at("algorithm") + ":" + point.texts.at("noise") + " ";
    EXPECT_EQ(order, "em:0 em:2.0 nem:0 nem:2.0 auto:0 auto:2.0 ");
    EXPECT_TRUE(same_results(points[1], points[0]));
    EXPECT_TRUE(same_results(points[2], points[0]));
    EXPECT_LT(points[3]["iterations_mean"], points[0]["iterations_mean"]);
    ASSERT_EQ(rows.size(), 42U);
    for (int i = 0; i < 24; i++) {
        EXPECT_EQ(rows[i]["replicate"], i % 4);
        EXPECT_EQ(rows[i]["em_iterations"], rows[i % 4]["iterations"]);
        EXPECT_EQ(rows[i].texts.at("noise"), points[i / 4].texts.at("noise"));
    }
}

TEST_P(StudyHost, TheFitsShapeNeverChangesTheData) {
    Plan clusters("truth=mean=0,10,20,30 replicates=5 start=mean=0,30", "kmeans");
    const Row pairs = study(clusters).at(0);
    EXPECT_GT(pairs["mean_2_sd"], 0);
    EXPECT_TRUE(std::isnan(pairs["mean_2_bias"]));
    clusters.set("start", "").set("sweep", "truth=mean=0,10,20,30|mean=0,9,18,27;k=1,2,4");
    for (const Row &point : study(clusters))
        EXPECT_GT(point["mean_1_sd"], 0);

    // Each covariance would read these variances in its own way.
    Plan plan("k=1 replicates=5 sweep=covariance=diag,spherical");
    const Rows points = study(plan.set("truth", "weight=1,1 mean=0,0,5,5 variance=1,9"));
    expect_close(points[0], "mean_1_x2_sd", points[1]["mean_1_x2_sd"]);
}

TEST_P(StudyHost, FeaturesKeepTheirNames) {
    Plan plan("replicates=3 fix=rate_1_cars", "poisson");
    plan.set("truth", "weight=1,1 rate=1,2,30,40").name_features({"bikes", "cars"});
    EXPECT_EQ(study(plan).at(0)["rate_1_cars_rmse"], 0);
}

TEST_P(Study, ThreadsAndChunksChangeNoResult) {
    Plan plan = awkward("sweep=noise=0,1 max_iter=6 device=" + GetParam().name);
    const Rows wanted = study(plan.set("replicates", sized(50, 3)));
    for (const std::string options : {"threads=1 chunk=1", "threads=3 chunk=2"})
        EXPECT_TRUE(same_results(study(plan.set(options)), wanted)) << options;
}

TEST_P(StudyHost, TheBestNoiseIsALevelOnlyWhereNoiseHelps) {
    Plan plan = poster_mixture("algorithm=nem replicates=200");
    const Rows points = study(plan.set("sweep", "noise=0,0.5,2,8;noise_kind=truncated,blind;"
                                                "start=variance=20.25,25|variance=1,1"));
    int best = 0;
    for (int level = 0; level < 16; level += 4)
        best = points[level]["reach_mean"] < points[best]["reach_mean"] ? level : best;
    EXPECT_GT(best, 0);
    for (int level = 0; level < 16; level += 4) {
        EXPECT_EQ(points[level].texts.at("best_noise"), points[best].texts.at("noise"));
        EXPECT_EQ(points[level + 1].texts.at("best_noise"), "none") << "from a narrow start";
        EXPECT_EQ(points[level + 2].texts.at("best_noise"), "none") << "with blind noise";
    }
}

TEST_P(StudyHost, ProgressCountsReplicatesTimesPoints) {
    using Calls = std::vector<std::pair<int64_t, int64_t>>;
    Calls calls;
    Plan plan = poster_mixture("replicates=300 chunk=50 sweep=algorithm=em,sage,auto");
    const auto record = [](void *user, int64_t done, int64_t total) {
        static_cast<Calls *>(user)->emplace_back(done, total);
        return 0;
    };
    emfit_context_set_progress(plan.context(), record, &calls);
    study(plan);
    ASSERT_GE(calls.size(), 2U);
    EXPECT_TRUE(std::is_sorted(calls.begin(), calls.end()));
    EXPECT_EQ(calls.front().second, 900);
    EXPECT_EQ(calls.back(), Calls::value_type(900, 900));
}

TEST_P(Study, ProgressOrTheSinkCancelsAndThePlanStaysUsable) {
    Plan plan = poster_mixture("replicates=1e12 samples=9 chunk=2 device=" + GetParam().name);
    const emfit_table *summary = nullptr;
    int batches = 0;
    const auto second_cancels = [](void *count, const emfit_table *) {
        return ++*static_cast<int *>(count) / 2;
    };
    EXPECT_EQ(emfit_study(plan.get(), second_cancels, &batches, &summary), EMFIT_ERROR_CANCELLED);
    EXPECT_EQ(batches, 2);
    emfit_context_set_progress(
        plan.context(), [](void *, int64_t done, int64_t) { return done > 0 ? 1 : 0; }, nullptr);
    EXPECT_EQ(emfit_study(plan.get(), nullptr, nullptr, &summary), EMFIT_ERROR_CANCELLED);
    EXPECT_TRUE(contains(plan.message(), "cancelled"));
    EXPECT_EQ(summary, nullptr);
    emfit_context_set_progress(plan.context(), nullptr, nullptr);
    EXPECT_EQ(study(plan.set("replicates=1")).at(0)["replicates"], 1);
}

TEST_P(StudyHost, TheLargestStudyBeginsLikeAnyOther) {
    Plan plan = poster_mixture("replicates=1e12 sweep=samples=1e7,1e7");
    const emfit_table *summary = nullptr;
    emfit_context_set_progress(
        plan.context(), [](void *, int64_t, int64_t total) { return total > 0 ? 1 : 0; }, nullptr);
    EXPECT_EQ(emfit_study(plan.get(), nullptr, nullptr, &summary), EMFIT_ERROR_CANCELLED);
}

TEST_P(StudyHost, MemoryDoesNotGrowWithTheReplicates) {
    const auto note_heap = [](void *most, const emfit_table *) {
        const struct mallinfo2 heap = mallinfo2();
        *static_cast<size_t *>(most) =
            std::max(*static_cast<size_t *>(most), heap.uordblks + heap.hblkhd);
        return 0;
    };
    const auto peak = [&](int replicates) {
        Plan plan = poster_mixture("threads=1 samples=4 max_iter=0 reach=none");
        const emfit_table *summary = nullptr;
        size_t most = 0;
        plan.set("replicates", replicates);
        plan.require(emfit_study(plan.get(), note_heap, &most, &summary));
        return most;
    };
    const size_t few = peak(10000);
    EXPECT_LT(peak(110000), few + 100000) << "a byte for each further replicate";
}

TEST_P(StudyHost, MistakesAreRefusedBeforeAnyRow) {
    const std::string ten = "=1,2,3,4,5,6,7,8,9,10;";
    const std::pair<std::string, const char *> cases[] = {
        {"sweep=noise", "expected name=value"},
        {"sweep=noise=", "noise has no values"},
        {"sweep=nosie=1", "noise"},
        {"sweep=limit=1", "gmm has no option 'limit'"},
        {"sweep=tol=1;tol=2", "tol is swept twice"},
        {"sweep=sweep=1", "sweep is swept twice"},
        {"sweep=samples=5,0", "option samples: '0'"},
        {"sweep=device=cpu,abacus", "abacus"},
        {"sweep=noise=1,2", "needs the algorithm nem"},
        {"sweep=seed" + ten + "tol" + ten + "samples" + ten + "chunk" + ten + "reach=1,2", "10000"},
        {"reach=0", "option reach"},
        {"k=3 start=truth", "it must give weight"},
        {"start=varaince=1", "varaince"},
        {"fix=rate", "option fix"},
        {"truth=mean=0", "option truth"},
        {"features=3", "option truth"}};
    const auto no_rows = [](void *, const emfit_table *) { return 1; };
    const emfit_table *summary = nullptr;
    for (const auto &[options, cause] : cases) {
        const Plan plan = poster_mixture(options);
        EXPECT_TRUE(refused(plan, emfit_study(plan.get(), no_rows, nullptr, &summary), cause));
    }
    const Plan empty;
    EXPECT_TRUE(refused(empty, emfit_study(empty.get(), nullptr, nullptr, &summary), "truth"));
    EXPECT_TRUE(refused(empty, emfit_study(empty.get(), nullptr, nullptr, nullptr), "summary"));
    EXPECT_EQ(emfit_study(nullptr, nullptr, nullptr, &summary), EMFIT_ERROR_ARGUMENT);
}

} // namespace
