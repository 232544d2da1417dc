// The bootstrap on the test double draws the CPU's replicates, from host or device arrays.
#include "support/bootstrap_fixture.h"
#include "support/gpu_mirror.h"

namespace {

class DrawingTest : public BootstrapTest {
  protected:
    static void expect_as_on_cpu(Plan &fitter, const Names &names) {
        const auto expected = fitter.set("level=0.5 bootstrap=3 device=cpu").collect(names);
        const auto from_host = fitter.set("device=cuda device_memory=4").collect(names);
        for (size_t i = 0; i < expected.size(); i++)
            for (const std::string &name : names)
                EXPECT_TRUE(close_to(from_host[i].at(name), expected[i].at(name), 1e-6)) << name;

        const auto on_host = fitter.outputs;
        std::map<std::string, Numbers> before;
        for (const auto &[name, array] : on_host) {
            auto *numbers = static_cast<double *>(array.data);
            before[name].assign(numbers, numbers + elements_of(array));
            std::fill_n(numbers, elements_of(array), Plan::unwritten);
        }
        GpuMirror mirror(fitter);
        mirror.move_all();
        fitter.require(emfit_fit(fitter.set("chunk=1").get(), 0));
        for (const auto &[name, array] : on_host) {
            GpuMirror::download(array, fitter.outputs.at(name).data);
            auto *numbers = static_cast<double *>(array.data);
            EXPECT_TRUE(same_bits(Numbers(numbers, numbers + elements_of(array)), before[name]));
        }
    }
};

FIXTURE_SUITE(DrawingTest, BootstrapOnGpu, gpu_devices());

TEST_P(BootstrapOnGpu, RaggedWeightedMixtures) {
    Random random(1);
    Batch batch = {two_groups(random, 20, 9, 0.5, 2), two_groups(random, 27, 9, 0.5, 2)};
    batch[1].values[3] = NAN;
    batch[1].weights = Numbers(27, 2);
    for (const std::string kind : {"parametric", "nonparametric"}) {
        Plan fitter = plan("k=1 max_iter=2 tol=0 restarts=1 test=bootstrap intervals=" + kind);
        expect_as_on_cpu(fitter.bind(batch), {"lo_mean", "hi_covariance", "statistic", "q_value"});
    }
}

TEST_P(BootstrapOnGpu, ShrinksToTheMemory) {
    Plan fitter = plan("k=1 max_iter=1 intervals=nonparametric level=0.3 bootstrap=2");
    const auto expected = fitter.bind(many(24, 6000, 0)).set("device=cpu").collect({"lo_mean"});
    const auto fits = fitter.set("device=cuda device_memory=1").collect({"lo_mean"});
    for (size_t i = 0; i < fits.size(); i++)
        EXPECT_TRUE(close_to(fits[i].at("lo_mean"), expected[i].at("lo_mean"), 1e-9));
}

TEST_P(BootstrapOnGpu, Sequences) {
    const Numbers sequence = {1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4};
    Plan fitter = plan_of("hmm", "k=2 max_iter=2 tol=0 restarts=1 intervals=parametric");
    fitter.bind(many(2, 16, 9))
        .input("sequence", emfit_dense_1d(sequence.data(), EMFIT_FLOAT64, 16));
    expect_as_on_cpu(fitter, {"lo_initial", "hi_mean"});
}

TEST_P(BootstrapOnGpu, SignalsUnderNoise) {
    const Batch batch = {Data{{3, 0.1, -2.9, 0.2, 3.1, 0, -3, -0.1}},
                         Data{{2, 1, -2, -1, 2, 1.2, -2, -1}}};
    Plan tones = plan_of("signals", "k=1 intervals=parametric");
    expect_as_on_cpu(tones.bind(batch), {"lo_frequency", "hi_noise_variance"});

    const Numbers design = {1, 2, 3, 4, 5, 6, 7, 8}, starts = {1, 2};
    Plan linear = plan_of("linear", "intervals=parametric");
    linear.bind(batch)
        .input("design", emfit_dense_2d(design.data(), EMFIT_FLOAT64, 8, 1))
        .input("start_theta", emfit_dense_1d(starts.data(), EMFIT_FLOAT64, 2));
    expect_as_on_cpu(linear, {"lo_theta"});
}

} // namespace
