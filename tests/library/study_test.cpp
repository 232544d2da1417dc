// Monte Carlo studies, against what simulating and fitting give step by step.
#include "support/devices.h"
#include "support/study.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

DEVICE_SUITE(Study, all_devices());
// What the host does alone.
DEVICE_SUITE(StudyHost, first_cpu());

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
    Plan plan = awkward_mixture("chunk=2 device=" + GetParam().name);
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
    Plan plan = awkward_mixture("replicates=400");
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
    Plan plan = awkward_mixture("replicates=400 samples=8");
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
    Numbers variances(2);
    for (int at = 0; at < 2 * truth.k; at++)
        variances[at % 2] += truth.spread[at];
    double least = INFINITY;
    do {
        double cost = 0;
        for (int at = 0; at < 2 * truth.k; at++) {
            const int own = 2 * order[at / 2] + at % 2;
            cost += (std::pow(truth.mean[at] - fit.mean[own], 2) +
                     std::pow(std::sqrt(truth.spread[at]) - std::sqrt(fit.spread[own]), 2)) /
                    variances[at % 2];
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

} // namespace
