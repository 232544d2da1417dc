// However a call's work is cut up or ordered, its bits stay: on real GPUs and on the test double.
#include "support/devices.h"
#include "support/gpu_calls.h"

#include <cstring>

namespace {

// One GPU, in one order of its threads, shows all that these can.
std::vector<Device> first_gpu() {
    std::vector<Device> devices = gpu_devices();
    devices.resize(std::min<size_t>(devices.size(), 1));
    return devices;
}

class GpuCallTest : public DeviceTest {
  protected:
    void SetUp() override {
        DeviceTest::SetUp();
        require(cudaSetDevice(0));
        cudaGetLastError();
    }
};

FIXTURE_SUITE(GpuCallTest, GpuCalls, first_gpu());

TEST_P(GpuCalls, AllGpusGiveTheBitsOfOne) {
    for (const GpuCall &call : gpu_calls()) {
        Caller caller(call, "device=cuda:all");
        if (caller.call() == EMFIT_ERROR_DEVICE && contains(caller.plan.message(), "one kind"))
            GTEST_SKIP() << caller.plan.message();
        EXPECT_TRUE(same_outputs(caller.outputs(), Caller(call, "device=cuda:0").run())) << call;
    }
    int current = -1;
    require(cudaGetDevice(&current));
    EXPECT_EQ(current, 0);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_P(GpuCalls, BatchesAroundTheChunkSizeGiveEachProblemAsIfAlone) {
    const GpuCall calls[] = {
        {"resident", "gmm", CallKind::fit, {12}, "max_iter=2 restarts=1", {"loglik"}},
        {"stepped", "gmm", CallKind::fit, {8192}, "k=1 max_iter=0 start=mean=1", {"loglik"}},
        {"panel", "linear", CallKind::fit, {4}, "", {"loglik"}}};
    for (const GpuCall &call : calls) {
        const Batch batch = batch_of({Full, 2, 1, call.lengths[0]}, 4);
        Caller caller(call, "device=cuda:0 chunk=3");
        std::vector<Outputs> alone;
        for (int64_t i = 0; i < 4; i++)
            alone.push_back(caller.plan.first_problem(i).bind({batch[i]}).collect(call.outputs)[0]);
        for (const int problems : {2, 3, 4}) {
            caller.plan.first_problem(0).bind(Batch(batch.begin(), batch.begin() + problems));
            EXPECT_EQ(caller.plan.collect(call.outputs),
                      std::vector(alone.begin(), alone.begin() + problems))
                << call << ", " << problems << " problems";
        }
    }
}

TEST_P(GpuCalls, EveryKindOfStreamIsWaitedFor) {
    const GpuCall call = gpu_calls().front();
    const Outputs expected = Caller(call, "device=cuda:0").run();
    const Stream own = make_stream();
    for (const char *options : {"device=cuda:0", "device=cuda:all"}) {
        for (cudaStream_t stream :
             {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread, own.get()}) {
            Caller caller(call, options);
            emfit_array values = caller.plan.inputs.at("values");
            const void *source = caller.mirror.upload(values).data;
            const size_t bytes = GpuMirror::bytes_of(values);
            require(cudaMallocHost(&values.data, bytes));
            const std::shared_ptr<void> pinned(values.data, cudaFreeHost);
            require(cudaMemcpyAsync(values.data, source, bytes, cudaMemcpyDeviceToHost, stream));
            emfit_context_set_stream(caller.plan.input("values", values).context(), stream);
            if (caller.call() == EMFIT_OK || !contains(caller.plan.message(), "one kind")) {
                EXPECT_TRUE(same_outputs(caller.outputs(), expected)) << options << ", " << stream;
            }
        }
    }
}

TEST_P(GpuCalls, EveryArrayMarkedWithTheWrongMemoryIsRefused) {
    for (const GpuCall &call : gpu_calls()) {
        if (contains(call.name, "Stepped"))
            continue;
        for (const std::string &name : Caller(call, "").mirror.names()) {
            TRACE(call << ", " << name);
            Caller caller(call, "");
            const bool is_input = caller.plan.inputs.count(name) > 0;
            const auto bind = is_input ? emfit_plan_input : emfit_plan_output;
            emfit_array on_host = (is_input ? caller.plan.inputs : caller.plan.outputs).at(name);
            emfit_array on_device = caller.mirror.upload(on_host);
            std::swap(on_host.memory, on_device.memory);
            const emfit_error error = bind(caller.plan.get(), name.c_str(), &on_device);
            EXPECT_TRUE(refused(caller.plan, error, name + ": it is marked EMFIT_HOST"));
            caller.plan.require(bind(caller.plan.get(), name.c_str(), &on_host));
            EXPECT_TRUE(refused(caller.plan, caller.call(), name + ": it is marked EMFIT_DEVICE"));
        }
    }
}

TEST_P(GpuCalls, ManagedMemoryMayBeMarkedEitherWay) {
    const GpuCall call = gpu_calls().front();
    const Outputs expected = Caller(call, "device=cuda:0").run();
    for (const emfit_memory memory : {EMFIT_HOST, EMFIT_DEVICE}) {
        Caller caller(call, "device=cuda:0");
        const emfit_array values = caller.plan.inputs.at("values");
        emfit_array managed = values;
        require(cudaMallocManaged(&managed.data, GpuMirror::bytes_of(values), cudaMemAttachGlobal));
        const std::shared_ptr<void> owner(managed.data, cudaFree);
        std::memcpy(managed.data, values.data, GpuMirror::bytes_of(values));
        managed.memory = memory;
        caller.plan.input("values", managed);
        EXPECT_TRUE(same_outputs(caller.run(), expected));
    }
}

} // namespace
