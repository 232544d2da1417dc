// Whatever CUDA call fails, and whatever state the caller's CUDA is in, the library comes through.
#include "support/cudasim_fixture.h"
#include "support/gpu_calls.h"

#include <unistd.h>

#include <cstdlib>

namespace {

constexpr cuda_sim_operation operations[] = {CUDA_SIM_ALLOCATION, CUDA_SIM_LAUNCH, CUDA_SIM_COPY,
                                             CUDA_SIM_CREATION,   CUDA_SIM_WAIT,   CUDA_SIM_QUERY,
                                             CUDA_SIM_CRASH};

Verdict are_marked_invalid(const Outputs &outputs) {
    for (const auto &[name, values] : outputs) {
        const double mark = name == "status"      ? double{EMFIT_FAILED}
                            : name == "se_status" ? double{EMFIT_SE_NO_FIT}
                                                  : NAN;
        for (const double value : values)
            if (value != mark && !(std::isnan(mark) && (std::isnan(value) || value == -1)))
                return testing::AssertionFailure() << name << " has " << value;
    }
    return testing::AssertionSuccess();
}

struct Failure {
    const char *options;
    bool on_device;
    cuda_sim_operation operation;
    int64_t nth;
};

// The caller's current device is another than the first that works.
void make_ready(Caller &caller, const Failure &failure) {
    if (failure.on_device)
        caller.mirror.move_all();
    require(cudaSetDevice(1));
    cuda_sim_clear_counters();
}

std::vector<Failure> possible_failures(const GpuCall &call) {
    std::vector<Failure> failures;
    for (Failure failure :
         {Failure{"device=cuda:0 chunk=2", false, {}, 0}, Failure{"device=cuda:0", true, {}, 0},
          Failure{"device=cuda:all", false, {}, 0}}) {
        cuda_sim_reset();
        Caller caller(call, failure.options);
        make_ready(caller, failure);
        caller.plan.require(caller.call());
        for (const cuda_sim_operation operation : operations) {
            failure.operation = operation;
            for (failure.nth = 1; failure.nth <= cuda_sim_count_calls(operation); failure.nth++)
                failures.push_back(failure);
        }
    }
    return failures;
}

void expect_to_survive(const GpuCall &call, const Failure &failure, const Outputs &expected) {
    const cuda_sim_operation operation = failure.operation;
    cuda_sim_reset();
    Caller caller(call, failure.options);
    make_ready(caller, failure);
    cuda_sim_fail_nth(operation, failure.nth);
    const emfit_error error = caller.call();
    cuda_sim_fail_nth(operation, 0);
    EXPECT_EQ(cuda_sim_read_counters().pending_operations, 0);
    EXPECT_EQ(current_device(), 1);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    // How often a driver launches turns on the clock. Memory can be freed from any device.
    if (error || (cuda_sim_read_counters().injected_failures > 0 && operation != CUDA_SIM_QUERY)) {
        const bool is_memory = operation == CUDA_SIM_ALLOCATION || operation == CUDA_SIM_CREATION;
        EXPECT_EQ(error, is_memory ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_DEVICE);
        EXPECT_NE(caller.plan.message(), "");
    }
    // Nobody can read or write the memory of a GPU that has crashed.
    if (error && !(operation == CUDA_SIM_CRASH && failure.on_device)) {
        EXPECT_TRUE(are_marked_invalid(caller.outputs()));
    }
    if (operation == CUDA_SIM_CRASH)
        cuda_sim_reset();
    EXPECT_TRUE(same_outputs(error ? caller.run() : caller.outputs(), expected));
}

// All the failures of all the calls take minutes, so most calls get an even sample.
size_t count_failures_to_try(const std::string &name) {
    if (const char *count = std::getenv("EMFIT_GPU_FAILURES"))
        return std::stoul(count);
    if (name == "ResidentFit" || name == "Simulation")
        return SIZE_MAX;
    return contains(name, "Fit") ? 30 : contains(name, "Resident") ? 20 : 5;
}

class GpuFailures : public OnTheDouble, public testing::WithParamInterface<GpuCall> {};

INSTANTIATE_TEST_SUITE_P(, GpuFailures, testing::ValuesIn(gpu_calls()),
                         testing::PrintToStringParamName());

TEST_P(GpuFailures, EachCudaCallFailsInTurn) {
    const Outputs expected = Caller(GetParam(), "device=cuda:0").run();
    const std::vector<Failure> failures = possible_failures(GetParam());
    const size_t count = std::min(count_failures_to_try(GetParam().name), failures.size());
    ASSERT_GT(failures.size(), 30U);
    for (size_t i = 0; i < count && !HasFailure(); i++) {
        const Failure &failure = failures[(2 * i + 1) * failures.size() / (2 * count)];
        TRACE(failure.options << (failure.on_device ? " in place" : "") << ", operation "
                              << failure.operation << ", number " << failure.nth);
        expect_to_survive(GetParam(), failure, expected);
        EXPECT_TRUE(holds_nothing());
    }
    RecordProperty("failures", static_cast<int>(count));
}

using CallersCuda = OnTheDouble;

GpuCall call_named(const std::string &name) {
    const std::vector<GpuCall> calls = gpu_calls();
    return *std::find_if(calls.begin(), calls.end(),
                         [&](const GpuCall &call) { return call.name == name; });
}

// `auto` counts the rows of the problems that are bad, and will take no time.
TEST_F(CallersCuda, AutoGivesTheCpusBitsWhenTheGpuFails) {
    Batch batch(40, Data{Numbers(1000, INFINITY)});
    batch[0] = batch[39] = overlapping({Full, 2, 1, 20}).data;
    for (const std::string k : {"2", "1..2"}) {
        const std::string options = "threads=1 algorithm=em tol=0 max_iter=20000 restarts=1 k=" + k;
        const Fits expected = Plan(options + " device=cpu").fit(batch);
        for (const cuda_sim_operation operation : operations) {
            TRACE("k=" << k << ", operation " << operation);
            cuda_sim_reset();
            Plan fitter(options);
            cuda_sim_fail_nth(operation, 2);
            EXPECT_TRUE(same_bits(fitter.fit(batch), expected));
            EXPECT_EQ(cuda_sim_read_counters().injected_failures, 1);
            EXPECT_TRUE(contains(emfit_plan_device(fitter.get()), "cpu:"));
        }
    }
}

// Fitting again from what the GPU had delivered would give other results.
TEST_F(CallersCuda, AutoMovesAFitInPlaceOnlyBeforeItHasResults) {
    Batch batch(40, Data{Numbers(1000, INFINITY)});
    batch[39] = overlapping({Full, 2, 1, 20}).data;
    for (const int launch : {1, 3}) {
        Plan fitter("threads=1 algorithm=em tol=0 max_iter=20000 k=1 chunk=1");
        Numbers means(40, 1);
        const emfit_array array = emfit_dense_1d(means.data(), EMFIT_FLOAT64, 40);
        fitter.bind(batch).input("start_mean", array).output("mean", array);
        cuda_sim_fail_nth(CUDA_SIM_LAUNCH, launch);
        EXPECT_EQ(emfit_fit(fitter.get(), 0), launch == 1 ? EMFIT_OK : EMFIT_ERROR_DEVICE);
    }
}

TEST_F(CallersCuda, NoCallOpensAGpuThatItDoesNotUse) {
    for (const char *name : {"ResidentChoice", "ResidentBootstrap", "PanelStudy", "Simulation"}) {
        Caller(call_named(name), "device=cuda:1").run();
        Caller(call_named(name), "device=cpu").run();
        EXPECT_FALSE(cuda_sim_has_context(0)) << name;
        EXPECT_EQ(current_device(), 0);
    }
}

TEST_F(CallersCuda, APendingErrorStaysPending) {
    for (const char *options : {"device=cuda:0", "device=cuda:1", "device=cuda:all"}) {
        ASSERT_EQ(cudaSetDevice(5), cudaErrorInvalidDevice);
        Caller(call_named("PanelBootstrap"), options).run();
        EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
        Caller failing(call_named("ResidentFit"), options);
        cuda_sim_fail_nth(CUDA_SIM_COPY, 1);
        EXPECT_EQ(failing.call(), EMFIT_ERROR_DEVICE);
        EXPECT_NE(cudaGetLastError(), cudaSuccess);
    }
}

TEST_F(CallersCuda, TheCallbackSeesTheCallersDeviceAndMayChangeIt) {
    cuda_sim_set_device_count(3);
    Plan fitter("device=cuda:1 algorithm=em tol=0 max_iter=10000000 restarts=1");
    std::vector<int> seen;
    const auto move_on = [](void *user, int64_t, int64_t) {
        auto &devices = *static_cast<std::vector<int> *>(user);
        devices.push_back(current_device());
        require(cudaSetDevice(2 - devices.back()));
        return static_cast<int>(devices.size() == 3);
    };
    emfit_context_set_progress(fitter.context(), move_on, &seen);
    fitter.bind({overlapping({Full, 2, 1, 30}).data});
    EXPECT_EQ(emfit_fit(fitter.get(), 0), EMFIT_ERROR_CANCELLED);
    EXPECT_EQ(seen, (std::vector{0, 2, 0}));
    EXPECT_EQ(cuda_sim_launches_on_device(1), cuda_sim_read_counters().launches);
}

TEST_F(CallersCuda, AStreamOfAnotherGpuIsNamedAsTheCause) {
    const Stream stream = make_stream();
    for (const char *name : {"ResidentFit", "PanelFit", "Simulation"}) {
        Caller caller(call_named(name), "device=cuda:1");
        emfit_context_set_stream(caller.plan.context(), stream.get());
        EXPECT_EQ(caller.call(), EMFIT_ERROR_DEVICE);
        EXPECT_TRUE(contains(caller.plan.message(), "stream must belong to the GPU that fits"));
        EXPECT_EQ(cuda_sim_read_counters().pending_operations, 0);
    }
}

void exit_after_fits_in_child(std::unique_ptr<Caller> &inherited, const Outputs &on_cpu) {
    const bool refused = inherited->call() == EMFIT_ERROR_DEVICE;
    fprintf(stderr, "%s\n", inherited->plan.message().c_str());
    inherited->plan.set("device=cpu");
    const bool works = same_outputs(inherited->run(), on_cpu);
    inherited.reset();
    _exit(refused && works ? 7 : 1);
}

TEST_F(CallersCuda, AForkedChildIsToldWhyItHasNoGpuAndCanUseTheCpu) {
    const Outputs on_cpu = Caller(call_named("PanelFit"), "device=cpu").run();
    for (const char *options : {"device=cuda:0", "device=cuda:1", "device=cuda:all"}) {
        auto caller = std::make_unique<Caller>(call_named("PanelFit"), options);
        const Outputs expected = caller->run();
        EXPECT_EXIT(exit_after_fits_in_child(caller, on_cpu), testing::ExitedWithCode(7), "forked");
        EXPECT_TRUE(same_outputs(caller->run(), expected));
    }
}

TEST_F(CallersCuda, ChunksShrinkWhenAnotherProcessTakesTheMemory) {
    const Batch batch = batch_of({Diag, 1, 4, 512}, 64);
    const std::string options = "device=cuda:0 k=1 restarts=1 max_iter=0 start=mean=1,2,3,4";
    const Fits expected = Plan(options).fit(batch);
    const int64_t roomy = cuda_sim_read_counters().peak_device_bytes;
    cuda_sim_lose_memory((size_t{1} << 30) - roomy / 2);
    EXPECT_TRUE(same_bits(Plan(options).fit(batch), expected));
}

// Few of the pages are ever touched.
TEST_F(CallersCuda, ElementsPastTwoToTheThirtyOneAreReadAndWritten) {
    const int64_t far = (int64_t{1} << 31) + 4096, rows = 6;
    void *memory = nullptr;
    require(cudaMallocManaged(&memory, (far + 2 * rows) * sizeof(double)));
    const std::shared_ptr<void> owner(memory, cudaFree);
    auto *numbers = static_cast<double *>(memory);
    for (const emfit_memory where : {EMFIT_DEVICE, EMFIT_HOST}) {
        const auto placed = [&](emfit_array array, int64_t stride) {
            array.strides[0] = stride;
            array.memory = where;
            return array;
        };
        Plan drawer("device=cuda:0 replicates=2 samples=6"), plan("device=cuda:0 k=1");
        const Batch batch = simulate(drawer.set("truth", "weight=1 mean=0 variance=1"));
        const Fits expected = Plan("device=cuda:0 k=1").fit(batch);
        const emfit_array apart = placed(emfit_dense_3d(numbers, EMFIT_FLOAT64, 2, rows, 1), far);
        std::fill_n(numbers + far, 2 * rows, 0);
        drawer.require(emfit_simulate(drawer.output("simulated", apart).get(), 0));
        EXPECT_EQ(Numbers(numbers + far, numbers + far + rows), batch[1].values);
        plan.input("values", apart);
        plan.output("loglik", placed(emfit_dense_1d(numbers + rows, EMFIT_FLOAT64, 2), far));
        plan.require(emfit_fit(plan.get(), 0));
        EXPECT_EQ(numbers[far + rows], expected[1].loglik);

        const int64_t offsets[] = {far, far + rows};
        Plan ragged("device=cuda:0 k=1");
        ragged.input("offsets", emfit_dense_1d(offsets, EMFIT_INT64, 2));
        ragged.input("values", placed(emfit_dense_1d(numbers, EMFIT_FLOAT64, far + rows), 1));
        EXPECT_EQ(ragged.collect({"loglik"})[0]["loglik"], Numbers{expected[1].loglik});
    }
}

} // namespace
