// How a study is run: its sweeps, its progress, its memory and its errors.
#include "support/devices.h"
#include "support/study.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>

namespace {

DEVICE_SUITE(StudyControl, all_devices());
// What the host does alone.
DEVICE_SUITE(StudyControlHost, first_cpu());

// So all points also share their random numbers.
void expect_points_as_if_alone(Plan plan, const std::string &sweep, size_t count) {
    TRACE(sweep);
    const Rows points = study(plan.set("sweep", sweep));
    EXPECT_EQ(points.size(), count);
    for (const Row &point : points) {
        for (const auto &[name, value] : point.texts) {
            const std::string prefix = "swept_";
            EXPECT_EQ(point.numbers.count(name), 0U) << "two columns are called " << name;
            if (name != "best_noise")
                plan.set(name.substr(name.rfind(prefix, 0) == 0 ? prefix.size() : 0), value);
        }
        EXPECT_TRUE(same_results(point, study(plan.set("sweep", "")).at(0)));
    }
}

TEST_P(StudyControlHost, EachPointOfASweepIsTheStudyOfItsOptions) {
    const std::pair<const char *, size_t> sweeps[] = {
        {"noise=0,2; samples=30,9; cooling=1,2", 8},
        {"replicates=3,20;seed=4,5;reach=none,0.1;max_iter=7", 8},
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

TEST_P(StudyControlHost, TheLastSweepVariesFastestAndNoiseAppliesToNemAlone) {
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
    for (int i = 0; i < 42; i++) {
        EXPECT_EQ(rows[i]["replicate"], i / 6);
        EXPECT_EQ(rows[i]["em_iterations"], rows[i - i % 6]["iterations"]);
        EXPECT_EQ(rows[i].texts.at("noise"), points[i % 6].texts.at("noise"));
    }
}

TEST_P(StudyControlHost, TheFitsShapeNeverChangesTheData) {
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
    EXPECT_NEAR(points[0]["mean_1_x2_sd"], points[1]["mean_1_x2_sd"], 1e-10);
}

TEST_P(StudyControlHost, FeaturesKeepTheirNames) {
    Plan plan("replicates=3 fix=rate_1_cars", "poisson");
    plan.set("truth", "weight=1,1 rate=1,2,30,40").name_features({"bikes", "cars"});
    EXPECT_EQ(study(plan).at(0)["rate_1_cars_rmse"], 0);
}

TEST_P(StudyControl, ThreadsAndChunksChangeNoResult) {
    Plan plan = awkward_mixture("sweep=noise=0,1 max_iter=6 device=" + GetParam().name);
    const Rows wanted = study(plan.set("replicates", sized(50, 3)));
    for (const std::string options : {"threads=1 chunk=1", "threads=3 chunk=2"})
        EXPECT_TRUE(same_results(study(plan.set(options)), wanted)) << options;
}

TEST_P(StudyControlHost, TheBestNoiseIsALevelOnlyWhereNoiseHelps) {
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

TEST_P(StudyControlHost, ProgressCountsReplicatesTimesPoints) {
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

TEST_P(StudyControl, ProgressOrTheSinkCancelsAndThePlanStaysUsable) {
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

TEST_P(StudyControlHost, TheLargestStudyBeginsLikeAnyOther) {
    Plan plan = poster_mixture("replicates=1e12 sweep=samples=1e7,1e7");
    const emfit_table *summary = nullptr;
    emfit_context_set_progress(
        plan.context(), [](void *, int64_t, int64_t total) { return total > 0 ? 1 : 0; }, nullptr);
    EXPECT_EQ(emfit_study(plan.get(), nullptr, nullptr, &summary), EMFIT_ERROR_CANCELLED);
}

TEST_P(StudyControlHost, MemoryDoesNotGrowWithTheReplicates) {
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

TEST_P(StudyControlHost, MistakesAreRefusedBeforeAnyRow) {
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
