// A few small fits that between them reach every kernel, for tools as slow as compute-sanitizer.
#include "support/devices.h"
#include "support/study.h"

namespace {

DEVICE_SUITE(Smoke, all_devices());

// From default starts, so that those kernels run too.
void expect_progress(Plan fitter, const Shape &shape, const char *precision) {
    TRACE(shape << " " << precision << " " << emfit_plan_get(fitter.get(), "algorithm"));
    Data data = separated(shape).data;
    if (shape.d % 2 == 0)
        data = with_weights(data);
    fitter.shape(shape.covariance, shape.k).set("precision", precision).set("restarts=2").trace(2);
    const Fit fit = fitter.fit(data);
    EXPECT_TRUE(ended(fit, EMFIT_MAX_ITER, EMFIT_REASON_MAX_ITER));
    EXPECT_TRUE(self_consistent(fit, data, 1e-4));
}

TEST_P(Smoke, Resident) {
    const std::array algorithms = {"auto", "em", "sage", "nem"};
    const std::array dimensions = {1, 2, 3, 4, 9};
    for (const char *precision : {"float64", "float32"})
        for (const Covariance covariance : all_covariances)
            for (size_t index = 0; index < dimensions.size(); index++)
                expect_progress(fixed(algorithms[(index + covariance) % 4], 4),
                                {covariance, index == 1 ? 3 : 2, dimensions[index], 75}, precision);
}

TEST_P(Smoke, Stepped) {
    const int n = long_length();
    expect_progress(fixed("auto", 3), {Full, 2, 1, n}, "float64");
    expect_progress(fixed("nem", 1), {Tied, 2, 2, n}, "float32");
    expect_progress(fixed("sage", 1), {Diag, 2, 5, n}, "float64");
    expect_progress(fixed("em", 1), {Spherical, 2, 1, n}, "float32");
}

TEST_P(Smoke, RaggedChunksWithBadProblems) {
    Batch batch = batch_of_lengths({Full, 2, 1, 0}, {20, 0, 300, 1, 33, 40});
    batch[4].values.assign(33, 1);
    const Fits fits = plan("chunk=4").fit(batch);
    const std::array expected = {EMFIT_CONVERGED, EMFIT_BAD_INPUT,  EMFIT_CONVERGED,
                                 EMFIT_BAD_INPUT, EMFIT_DEGENERATE, EMFIT_CONVERGED};
    for (size_t p = 0; p < fits.size(); p++)
        EXPECT_EQ(fits[p].status, expected[p]) << "problem " << p;
}

// A study draws its data, and makes every kind of run.
TEST_P(Smoke, AStudyOfEachModel) {
    const std::array<const char *, 3> cases[] = {
        {"gmm", "weight=1 mean=0,0,9,9 covariance=1,.5,1", "features=2 algorithm=nem"},
        {"poisson", "weight=1 rate=2,40", "algorithm=sage"},
        {"kmeans", "mean=0,9", "algorithm=nem precision=float32"},
        {"gamma", "shape=2 scale=1", "limit=4 algorithm=nem"},
        {"hmm", "initial=1,1 transition=.8,.2,.2,.8 mean=0,9 variance=1", "algorithm=nem"},
        {"hmm", "initial=1,1 transition=.8,.2,.2,.8 rate=2,40", "emission=poisson"}};
    for (const auto &[model, truth, options] : cases) {
        for (const int samples : {60, long_length()}) {
            Plan plan("replicates=1 restarts=1 max_iter=3 device=" + GetParam().name, model);
            plan.set("truth", truth).set("samples", samples).set(options);
            const Row point = study(plan.set("reach", samples > 60 ? "none" : "0.1")).at(0);
            EXPECT_EQ(point["converged"] + point["max_iter"], 1) << model << " " << samples;
        }
    }
}

} // namespace
