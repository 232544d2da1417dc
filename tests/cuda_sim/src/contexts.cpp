// Each device's primary context, and which of them is current for a host thread.
#include "machine.h"

#include <cuda.h>

struct CUctx_st {};

namespace cuda_sim {
namespace {

using Contexts = std::array<CUctx_st, max_devices>;

// The devices of the thread's stack of contexts. The lowest stands for the runtime's own choice.
thread_local std::array<int, 8> thread_devices = {};
thread_local size_t thread_depth = 0;

template <class Body>
CUresult driver_call(int device, Body body) {
    const auto lock = lock_machine();
    if (is_forked())
        return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < machine().device_count ? body() : CUDA_ERROR_INVALID_DEVICE;
}

} // namespace

int current_device() {
    return thread_devices[thread_depth];
}

void forget_current_device() {
    thread_depth = 0;
    thread_devices[0] = 0;
}

cudaError_t open_current_context() {
    if (is_forked())
        return cudaErrorInitializationError;
    Device &device = machine().devices.at(current_device());
    // The runtime is not known to keep alive a context that it only found current.
    device.is_held_by_runtime = device.is_held_by_runtime || thread_depth == 0;
    return cudaSuccess;
}

} // namespace cuda_sim

using namespace cuda_sim;

int cuda_sim_has_context(int device) {
    const auto lock = lock_machine();
    return machine().devices.at(device).has_context();
}

cudaError_t cudaGetDevice(int *device) {
    return query_call([&] { return answer(device, current_device()); });
}

cudaError_t cudaSetDevice(int device) {
    return query_call([&] {
        if (device < 0 || device >= machine().device_count)
            return cudaErrorInvalidDevice;
        if (is_forked())
            return cudaErrorInitializationError;
        thread_devices[thread_depth] = device;
        machine().devices[device].is_held_by_runtime = true;
        return cudaSuccess;
    });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return driver_call(ordinal, [&] {
        *device = ordinal;
        return CUDA_SUCCESS;
    });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    return driver_call(device, [&] {
        *flags = 0;
        *active = machine().devices[device].has_context();
        return CUDA_SUCCESS;
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return driver_call(device, [&] {
        if (is_planned_failure(CUDA_SIM_QUERY))
            return CUDA_ERROR_UNKNOWN;
        machine().devices[device].references++;
        *context = &the<Contexts>()[device];
        return CUDA_SUCCESS;
    });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    return driver_call(device, [&] {
        Device &released = machine().devices[device];
        if (released.references == 0)
            return CUDA_ERROR_INVALID_CONTEXT;
        released.references--;
        if (!released.has_context() && device_bytes_in_use(device) > 0)
            report_misuse("the context of device %d was destroyed under its memory", device);
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    const int device = static_cast<int>(context - the<Contexts>().data());
    return driver_call(device, [&] {
        if (is_planned_failure(CUDA_SIM_QUERY))
            return CUDA_ERROR_UNKNOWN;
        thread_devices.at(++thread_depth) = device;
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    return driver_call(current_device(), [&] {
        if (thread_depth == 0)
            return CUDA_ERROR_INVALID_CONTEXT;
        if (context)
            *context = &the<Contexts>()[current_device()];
        thread_depth--;
        return CUDA_SUCCESS;
    });
}
