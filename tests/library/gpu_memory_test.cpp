// Arrays in device memory, and the caller's stream: on real GPUs and on the test double.
#include "support/devices.h"
#include "support/errors.h"
#include "support/gpu_mirror.h"
#include "support/study.h"

namespace {

class GpuMemory : public DeviceTest {
  protected:
    void SetUp() override {
        DeviceTest::SetUp();
        require(cudaSetDevice(std::stoi(GetParam().name.substr(sizeof "cuda"))));
    }

    // Ragged and weighted, with starts and traces, so that it has an array of every kind.
    static Plan with_every_array(const std::vector<int> &lengths = {30, 0, 75, 41, 20}) {
        Batch batch;
        std::vector<Mixture> starts;
        for (const int n : lengths) {
            const Problem problem = overlapping({Full, 2, 2, n}, n);
            batch.push_back(with_weights(problem.data));
            starts.push_back(problem.start);
        }
        Plan fitter = fixed("nem", 2);
        fitter.set("chunk=2").starts(starts).trace(4).bind(batch).bind_outputs();
        return fitter;
    }
};

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuMemory);
INSTANTIATE_TEST_SUITE_P(, GpuMemory, testing::ValuesIn(gpu_devices()),
                         testing::PrintToStringParamName());

TEST_P(GpuMemory, SmokeEveryArrayOnTheDevice) {
    const std::vector<int> lengths = {30, 0, 8200, 41};
    Plan fitter = with_every_array(lengths);
    GpuMirror mirror(fitter);
    mirror.move_all();
    EXPECT_TRUE(same_bits(mirror.run(), with_every_array(lengths).run()));
}

TEST_P(GpuMemory, ErrorsAndIntervalsOnTheDevice) {
    Plan fitter = plan("intervals=wald restarts=1 chunk=2 fix=weight");
    fitter.bind(batch_of_lengths({Full, 2, 2, 0}, {30, 1, 41}));
    const std::vector<Outputs> expected = fit_with_errors(fitter, {"mean"});
    const std::map<std::string, emfit_array> on_host = fitter.outputs;
    GpuMirror mirror(fitter);
    for (const auto &[name, array] : on_host) {
        std::fill_n(static_cast<double *>(array.data), elements_of(array), Plan::unwritten);
        if (name != "hi_mean")
            mirror.move(name);
    }
    fitter.require(emfit_fit(fitter.get(), 0));
    for (const auto &[name, array] : on_host) {
        if (name != "hi_mean")
            GpuMirror::download(array, fitter.outputs.at(name).data);
        const double *values = static_cast<double *>(array.data);
        for (const Outputs &fit : expected) {
            const size_t size = fit.at(name).size();
            EXPECT_TRUE(same_bits(Numbers(values, values + size), fit.at(name))) << name;
            values += size;
        }
    }
}

TEST_P(GpuMemory, AnyOneArrayOnTheDevice) {
    Plan on_host = with_every_array();
    const Fits expected = on_host.run();
    for (const std::string &name : GpuMirror(on_host).names()) {
        Plan fitter = with_every_array();
        GpuMirror mirror(fitter);
        mirror.move(name);
        EXPECT_TRUE(same_bits(mirror.run(), expected)) << name;
    }
}

TEST_P(GpuMemory, MissingValuesAndAPriorOnTheDevice) {
    Batch batch = batch_of_lengths({Full, 2, 3, 0}, {30, 300, 41});
    batch[1] = with_holes(batch[1]);
    Plan fitter = fixed("em", 2);
    const Fits expected = fitter.set("prior=conjugate restarts=1").fit(batch);
    GpuMirror mirror(fitter.bind_outputs());
    mirror.move_all();
    EXPECT_TRUE(same_bits(mirror.run(), expected));
    EXPECT_TRUE(self_consistent(expected[1], batch[1]));
}

TEST_P(GpuMemory, StridedArraysAreReadAndWrittenInPlace) {
    const Batch batch = batch_of({Full, 2, 2, 40}, 3);
    Plan fitter = fixed("em", 2);
    const Fits expected = fitter.fit(batch);
    GpuMirror mirror(fitter);
    emfit_array last_first = mirror.upload(fitter.inputs.at("values"));
    last_first.data = static_cast<double *>(last_first.data) + 2 * last_first.strides[0];
    last_first.strides[0] *= -1;
    Numbers loglik(6, -1);
    const emfit_array host = emfit_dense_1d(loglik.data(), EMFIT_FLOAT64, 6);
    emfit_array every_other = mirror.upload(host);
    every_other.shape[0] = 3;
    every_other.strides[0] = 2;
    fitter.input("values", last_first).output("loglik", every_other).run();
    GpuMirror::download(host, every_other.data);
    EXPECT_TRUE(same_bits(
        loglik, {expected[2].loglik, -1, expected[1].loglik, -1, expected[0].loglik, -1}));
}

TEST_P(GpuMemory, TheFitWaitsForWorkOnTheCallersStream) {
    const Fits expected = with_every_array().run();
    const Stream stream = make_stream();
    for (const char *name : {"values", "offsets"}) {
        Plan fitter = with_every_array();
        GpuMirror mirror(fitter);
        const emfit_array source = mirror.upload(fitter.inputs.at(name));
        mirror.move_all();
        void *target = fitter.inputs.at(name).data;
        const size_t bytes = GpuMirror::bytes_of(source);
        require(cudaMemsetAsync(target, 0xff, bytes, stream.get()));
        require(cudaStreamSynchronize(stream.get()));
        require(
            cudaMemcpyAsync(target, source.data, bytes, cudaMemcpyDeviceToDevice, stream.get()));
        emfit_context_set_stream(fitter.context(), stream.get());
        EXPECT_TRUE(same_bits(mirror.run(), expected)) << name;
    }
}

TEST_P(GpuMemory, AutoTakesTheGpuThatHoldsTheArrays) {
    Plan fitter = with_every_array();
    GpuMirror mirror(fitter);
    mirror.move("values");
    fitter.set("device=auto").run();
    EXPECT_EQ(emfit_plan_device(fitter.get()), GetParam().name);
}

TEST_P(GpuMemory, TheCpuRefusesDeviceArrays) {
    for (const char *name : {"values", "loglik"}) {
        Plan fitter = with_every_array();
        GpuMirror mirror(fitter);
        mirror.move(name);
        EXPECT_TRUE(fit_refused(fitter.set("device=cpu"), name));
    }
}

TEST_P(GpuMemory, AHostArrayThatClaimsToBeOnTheDeviceIsRefused) {
    Plan fitter = with_every_array();
    emfit_array values = fitter.inputs.at("values");
    values.memory = EMFIT_DEVICE;
    EXPECT_TRUE(fit_refused(fitter.input("values", values), "values"));
}

TEST_P(GpuMemory, BadOffsetsOnTheDeviceAreRefused) {
    Plan fitter = with_every_array();
    static_cast<int64_t *>(fitter.inputs.at("offsets").data)[3] = 1000000;
    GpuMirror mirror(fitter);
    mirror.move_all();
    EXPECT_TRUE(fit_refused(fitter, "offsets"));
}

TEST_P(GpuMemory, ABatchLargerThanTheMemoryAllowed) {
    const Batch batch = batch_of({Full, 2, 2, 500}, 300);
    Plan fitter = fixed("em", 0);
    const Fits expected = fitter.start(separated({Full, 2, 2, 0}).start).fit(batch);
    EXPECT_TRUE(same_bits(fitter.set("device_memory=2").fit(batch), expected));
}

TEST_P(GpuMemory, SmokeSimulatedDataAreDrawnInPlace) {
    Plan drawer = plan("replicates=5 samples=70 chunk=2");
    const Batch expected = simulate(drawer.set("truth", "weight=1,2 mean=0,3 variance=1,4"), 4);
    Numbers values(5 * 70);
    const emfit_array host = emfit_dense_2d(values.data(), EMFIT_FLOAT64, 5, 70);
    GpuMirror mirror(drawer);
    emfit_array backwards = mirror.upload(host);
    const void *memory = backwards.data;
    backwards.data = static_cast<double *>(backwards.data) + 4 * 70;
    backwards.strides[0] = -70;
    drawer.set("device=auto").output("simulated", backwards);
    ASSERT_EQ(emfit_simulate(drawer.get(), 4), EMFIT_OK) << drawer.message();
    GpuMirror::download(host, memory);
    for (int p = 0; p < 5; p++)
        EXPECT_EQ(Numbers(values.end() - 70 * (p + 1), values.end() - 70 * p), expected[p].values);
    EXPECT_TRUE(refused(drawer, emfit_simulate(drawer.set("device=cpu").get(), 0), "simulated"));
}

TEST_P(GpuMemory, AChoiceAndItsPredictionTakeEveryArrayOnTheDevice) {
    const Batch batch = {with_weights(separated({Diag, 1, 2, 30}).data),
                         {{}, 2},
                         with_weights(separated({Diag, 2, 2, 50}).data)};
    const auto choose_and_predict = [&](bool on_device) {
        Plan chooser = plan("k=1..2 covariance=full,diag criterion=icl max_iter=4 restarts=1");
        Numbers table(3 * 4), shares(80 * 2);
        const emfit_array of_rows = emfit_dense_2d(shares.data(), EMFIT_FLOAT64, 80, 2);
        chooser.set("chunk=2").trace(2).bind(batch).bind_outputs().output("responsibility",
                                                                          of_rows);
        chooser.output("candidate_icl", emfit_dense_2d(table.data(), EMFIT_FLOAT64, 3, 4));
        GpuMirror mirror(chooser);
        if (on_device)
            mirror.move_all();
        const Fits fits = mirror.run();
        for (const std::string block : {"weight", "mean", "covariance"})
            chooser.input("start_" + block, chooser.outputs.at(block));
        chooser.require(emfit_predict(chooser.get()));
        mirror.results();
        return std::tuple{fits, table, shares};
    };
    const auto [fits, table, shares] = choose_and_predict(true);
    const auto [host_fits, host_table, host_shares] = choose_and_predict(false);
    EXPECT_TRUE(same_bits(fits, host_fits));
    EXPECT_TRUE(same_bits(table, host_table));
    EXPECT_TRUE(same_bits(shares, host_shares));
    EXPECT_TRUE(shares[0] == 1 && std::isnan(shares[1]) && shares.back() >= 0);
}

TEST_P(GpuMemory, AChoicesOwnOutputOnTheDeviceTakesItThere) {
    const int problems = 3;
    Plan chooser("k=1..2 max_iter=1 restarts=1");
    Numbers k(problems);
    chooser.bind(batch_of({Full, 2, 1, 40}, problems));
    chooser.output("k", emfit_dense_1d(k.data(), EMFIT_FLOAT64, problems));
    const emfit_array host = chooser.outputs.at("k");
    GpuMirror mirror(chooser);
    mirror.move("k");
    ASSERT_EQ(emfit_fit(chooser.get(), 0), EMFIT_OK) << chooser.message();
    GpuMirror::download(host, chooser.outputs.at("k").data);
    EXPECT_EQ(k, Numbers(problems, 2));
    EXPECT_EQ(emfit_plan_device(chooser.get()), GetParam().name);
    EXPECT_TRUE(fit_refused(chooser.set("device=cpu"), "cannot use k,"));
}

TEST_P(GpuMemory, SmokeAStudyAgreesWithTheCpus) {
    Plan studied = poster_mixture("replicates=3 samples=60 algorithm=nem noise=1");
    const Rows points = study(studied.set("sweep", "device=cpu," + GetParam().name));
    for (const auto &[name, value] : points[0].numbers)
        EXPECT_TRUE(name == "seconds" || close_to(Numbers{points[1][name]}, {value}, 1e-6)) << name;
}

} // namespace
