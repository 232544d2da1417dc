// Settings, counters, errors and the device queries.
#include "machine.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace cuda_sim {
namespace {

constexpr int capability_major = 9, capability_minor = 0;

thread_local int thread_device = 0;
thread_local cudaError_t thread_error = cudaSuccess;

std::string_view environment(const char *name, const char *fallback) {
    const char *text = std::getenv(name);
    return text && *text ? text : fallback;
}

cuda_sim_order default_order() {
    const std::string_view text = environment("CUDA_SIM_ORDER", "forwards");
    if (text != "forwards" && text != "backwards")
        report_misuse("CUDA_SIM_ORDER is '%s'; use forwards or backwards", text.data());
    return text == "forwards" ? CUDA_SIM_FORWARDS : CUDA_SIM_BACKWARDS;
}

int default_device_count() {
    const std::string_view text = environment("CUDA_SIM_DEVICES", "2");
    if (text.size() != 1 || text[0] < '0' || text[0] > '0' + max_devices)
        report_misuse("CUDA_SIM_DEVICES is '%s'; use 0 to %d", text.data(), max_devices);
    return text[0] - '0';
}

template <class Body>
cudaError_t call_about(int device, Body body) {
    return runtime_call([&] {
        return device >= 0 && device < machine().device_count ? body() : cudaErrorInvalidDevice;
    });
}

template <class T>
cudaError_t answer(T *destination, const T &value) {
    if (!destination)
        return cudaErrorInvalidValue;
    *destination = value;
    return cudaSuccess;
}

} // namespace

Machine::Machine() : order(default_order()), device_count(default_device_count()) {}

int current_device() {
    return thread_device;
}

cudaError_t note_error(cudaError_t error) {
    if (error != cudaSuccess)
        thread_error = error;
    return error;
}

bool is_planned_failure(cuda_sim_operation operation) {
    int64_t &calls = machine().calls_until_failure.at(operation);
    const bool fails = calls > 0 && --calls == 0;
    counters().injected_failures += fails;
    return fails;
}

void report_misuse(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    std::fprintf(stderr, "cuda_sim: %s\n", message);
    std::abort();
}

} // namespace cuda_sim

using namespace cuda_sim;

// ---- Controls ----

void cuda_sim_reset() {
    cuda_sim_clear_counters();
    const auto lock = lock_machine();
    machine() = Machine();
    thread_device = 0;
    thread_error = cudaSuccess;
}

void cuda_sim_set_order(cuda_sim_order order) {
    const auto lock = lock_machine();
    machine().order = order;
}

void cuda_sim_set_device_count(int count) {
    if (count < 0 || count > max_devices)
        report_misuse("%d devices were asked for; use 0 to %d", count, max_devices);
    const auto lock = lock_machine();
    machine().device_count = count;
}

void cuda_sim_set_device_memory(size_t bytes) {
    const auto lock = lock_machine();
    machine().device_memory = bytes;
}

void cuda_sim_fail_nth(cuda_sim_operation operation, int64_t nth) {
    const auto lock = lock_machine();
    machine().calls_until_failure.at(operation) = nth;
}

cuda_sim_counters cuda_sim_read_counters() {
    const auto lock = lock_machine();
    return counters();
}

void cuda_sim_clear_counters() {
    const auto lock = lock_machine();
    cuda_sim_counters &now = counters();
    now.peak_device_bytes = now.device_bytes;
    now.allocations = now.launches = now.copies = now.products = 0;
    now.bytes_to_device = now.bytes_to_host = now.bytes_on_device = 0;
    now.overlapped_copies = now.injected_failures = 0;
    machine().launches_on_device = {};
    machine().launches_on_stream.clear();
}

int64_t cuda_sim_launches_on_device(int device) {
    const auto lock = lock_machine();
    return machine().launches_on_device.at(device);
}

// ---- Errors ----

cudaError_t cudaGetLastError() {
    return std::exchange(thread_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInsufficientDriver:
        return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorNoDevice:
        return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle:
        return "invalid resource handle";
    case cudaErrorLaunchOutOfResources:
        return "too many resources requested for launch";
    case cudaErrorUnknown:
        return "unknown error";
    }
    return "unrecognized error code";
}

// ---- Devices ----

cudaError_t cudaGetDeviceCount(int *count) {
    return runtime_call([&] { return answer(count, machine().device_count); });
}

cudaError_t cudaGetDevice(int *device) {
    return runtime_call([&] { return answer(device, thread_device); });
}

cudaError_t cudaSetDevice(int device) {
    return call_about(device, [&] { return answer(&thread_device, device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return call_about(device, [&] {
        return answer(properties, {"CUDA test double", machine().device_memory, capability_major,
                                   capability_minor, multiprocessors});
    });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return call_about(device, [&] {
        switch (attribute) {
        case cudaDevAttrMultiProcessorCount:
            return answer(value, multiprocessors);
        case cudaDevAttrComputeCapabilityMajor:
            return answer(value, capability_major);
        case cudaDevAttrComputeCapabilityMinor:
            return answer(value, capability_minor);
        case cudaDevAttrMaxSharedMemoryPerBlockOptin:
            return answer(value, static_cast<int>(opt_in_shared_bytes));
        }
        return cudaErrorInvalidValue;
    });
}
