// The simulated machine's limits, settings and counters, and the way into every call.
#ifndef CUDA_SIM_MACHINE_H
#define CUDA_SIM_MACHINE_H

#include <cuda_runtime_api.h>
#include <cuda_sim.h>

#include <array>
#include <map>
#include <mutex>

namespace cuda_sim {

// An H100's limits, but with few multiprocessors so that grids stay small.
constexpr int max_devices = 8;
constexpr int multiprocessors = 2;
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

struct Machine {
    Machine(); // reads the environment

    cuda_sim_order order;
    int device_count;
    bool has_blas = true;
    size_t device_memory = size_t{1} << 30;
    std::array<int64_t, CUDA_SIM_CREATION + 1> calls_until_failure{};
    std::array<int64_t, max_devices> launches_on_device{};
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
cudaError_t note_error(cudaError_t error);

// Runs the body of a CUDA call.
template <class Body>
cudaError_t runtime_call(Body body) {
    const auto lock = lock_machine();
    return note_error(machine().device_count == 0 ? cudaErrorInsufficientDriver : body());
}

// Counts down to a failure planned by cuda_sim_fail_nth.
bool is_planned_failure(cuda_sim_operation operation);

[[noreturn]] __attribute__((format(printf, 1, 2))) void report_misuse(const char *format, ...);

} // namespace cuda_sim

#endif
