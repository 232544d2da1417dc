// The simulated machine's limits, settings and counters, and the way into every call.
#ifndef CUDA_SIM_MACHINE_H
#define CUDA_SIM_MACHINE_H

#include <cuda_runtime_api.h>
#include <cuda_sim.h>

#include <sys/types.h>

#include <array>
#include <map>
#include <mutex>

namespace cuda_sim {

// An H100's limits, but with few multiprocessors so that grids stay small.
constexpr int max_devices = 8;
constexpr size_t default_shared_bytes = size_t{48} << 10;
constexpr size_t opt_in_shared_bytes = size_t{227} << 10;

// Fresh memory holds this byte: a NaN as a float or double, and -1 as an integer.
constexpr unsigned char fresh_byte = 0xff;

constexpr size_t round_up(size_t amount, size_t unit) {
    return (amount + unit - 1) / unit * unit;
}

inline bool is_inside(const void *address, const void *start, size_t bytes) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < bytes;
}

struct Device {
    int major = 9, multiprocessors = 2;
    bool is_held_by_runtime = false, has_crashed = false, is_stalled = false;
    int64_t references = 0; // to its context, through the driver
    int64_t launches = 0;

    bool has_context() const {
        return is_held_by_runtime || references > 0;
    }
};

struct Machine {
    Machine(); // reads the environment

    cuda_sim_order order;
    int device_count;
    bool has_blas = true, allows_forks = false;
    pid_t process = 0; // that started CUDA
    size_t device_memory = size_t{1} << 30, memory_to_lose = 0;
    std::array<int64_t, CUDA_SIM_CRASH + 1> calls{}, calls_until_failure{};
    std::array<Device, max_devices> devices;
    std::map<int64_t, int64_t> launches_on_stream; // by the stream's id
};

// The one T. It is never destroyed, as a program may release GPU memory while it exits.
template <class T>
T &the() {
    static T *const instance = new T();
    return *instance;
}

inline Machine &machine() {
    return the<Machine>();
}

inline cuda_sim_counters &counters() {
    return the<cuda_sim_counters>();
}

// One lock guards all state, and is held while kernels run. Only the C interface takes it.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_machine() {
    return std::unique_lock(the<std::mutex>());
}

// The calling host thread's.
int current_device();
void forget_current_device();
cudaError_t note_error(cudaError_t error);

void load_driver();
// What every call of the runtime does first. False without a driver.
bool start_cuda();
// Whether this process was forked from the one that started CUDA.
bool is_forked();
cudaError_t open_current_context();
size_t device_bytes_in_use(int device);

inline bool has_crashed(int device) {
    return machine().devices.at(device).has_crashed;
}

// Counts down to a failure planned by cuda_sim_fail_nth.
bool is_planned_failure(cuda_sim_operation operation);

template <class T>
cudaError_t answer(T *destination, const T &value) {
    if (!destination)
        return cudaErrorInvalidValue;
    *destination = value;
    return cudaSuccess;
}

// Runs the body of a call that needs no context. In a forked process it works, from what the
// parent's runtime had learnt.
template <class Body>
cudaError_t query_call(Body body) {
    const auto lock = lock_machine();
    if (!start_cuda())
        return note_error(cudaErrorInsufficientDriver);
    return note_error(is_planned_failure(CUDA_SIM_QUERY) ? cudaErrorUnknown : body());
}

// Runs the body of a call that waits or releases. It does so even after a crash, which it reports.
template <class Body>
cudaError_t closing_call(Body body) {
    const auto lock = lock_machine();
    cudaError_t result = start_cuda() ? open_current_context() : cudaErrorInsufficientDriver;
    if (result == cudaSuccess)
        result = body();
    return note_error(has_crashed(current_device()) ? cudaErrorIllegalAddress : result);
}

// Runs the body of any other call.
template <class Body>
cudaError_t runtime_call(Body body) {
    return closing_call(
        [&] { return has_crashed(current_device()) ? cudaErrorIllegalAddress : body(); });
}

// The same, for one that can fail as that operation.
template <class Body>
cudaError_t runtime_call(cuda_sim_operation operation, Body body) {
    return runtime_call([&] { return is_planned_failure(operation) ? cudaErrorUnknown : body(); });
}

[[noreturn]] __attribute__((format(printf, 1, 2))) void report_misuse(const char *format, ...);

} // namespace cuda_sim

#endif
