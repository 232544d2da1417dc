// Settings, counters, errors and the device queries.
#include "machine.h"

#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace cuda_sim {
namespace {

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
    return query_call([&] {
        return device >= 0 && device < machine().device_count ? body(machine().devices[device])
                                                              : cudaErrorInvalidDevice;
    });
}

} // namespace

Machine::Machine() : order(default_order()), device_count(default_device_count()) {}

bool start_cuda() {
    if (machine().device_count == 0)
        return false;
    load_driver();
    if (machine().process == 0)
        machine().process = getpid();
    return true;
}

bool is_forked() {
    return machine().process != 0 && !machine().allows_forks && machine().process != getpid();
}

cudaError_t note_error(cudaError_t error) {
    if (error != cudaSuccess)
        thread_error = error;
    return error;
}

bool is_planned_failure(cuda_sim_operation operation) {
    machine().calls.at(operation)++;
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
    forget_current_device();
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

void cuda_sim_set_device_kind(int device, int major, int multiprocessors) {
    const auto lock = lock_machine();
    machine().devices.at(device).major = major;
    machine().devices.at(device).multiprocessors = multiprocessors;
}

void cuda_sim_allow_forks() {
    const auto lock = lock_machine();
    machine().allows_forks = true;
}

void cuda_sim_stall_device(int device, int stalled) {
    const auto lock = lock_machine();
    machine().devices.at(device).is_stalled = stalled != 0;
}

void cuda_sim_lose_memory(size_t bytes) {
    const auto lock = lock_machine();
    machine().memory_to_lose = bytes;
}

void cuda_sim_fail_nth(cuda_sim_operation operation, int64_t nth) {
    const auto lock = lock_machine();
    machine().calls_until_failure.at(operation) = nth;
}

int64_t cuda_sim_count_calls(cuda_sim_operation operation) {
    const auto lock = lock_machine();
    return machine().calls.at(operation);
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
    for (Device &device : machine().devices)
        device.launches = 0;
    machine().launches_on_stream.clear();
    machine().calls = {};
}

int64_t cuda_sim_launches_on_device(int device) {
    const auto lock = lock_machine();
    return machine().devices.at(device).launches;
}

// ---- Errors ----

cudaError_t cudaGetLastError() {
    return std::exchange(thread_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return thread_error;
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInitializationError:
        return "initialization error";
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
    case cudaErrorIllegalAddress:
        return "an illegal memory access was encountered";
    case cudaErrorLaunchOutOfResources:
        return "too many resources requested for launch";
    case cudaErrorUnknown:
        return "unknown error";
    }
    return "unrecognized error code";
}

// ---- Devices ----

cudaError_t cudaGetDeviceCount(int *count) {
    return query_call([&] { return answer(count, machine().device_count); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return call_about(device, [&](const Device &card) {
        return answer(properties, {"CUDA test double", machine().device_memory, card.major, 0,
                                   card.multiprocessors});
    });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return call_about(device, [&](const Device &card) {
        switch (attribute) {
        case cudaDevAttrMultiProcessorCount:
            return answer(value, card.multiprocessors);
        case cudaDevAttrComputeCapabilityMajor:
            return answer(value, card.major);
        case cudaDevAttrComputeCapabilityMinor:
            return answer(value, 0);
        case cudaDevAttrMaxSharedMemoryPerBlockOptin:
            return answer(value, static_cast<int>(opt_in_shared_bytes));
        }
        return cudaErrorInvalidValue;
    });
}
