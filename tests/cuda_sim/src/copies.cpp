// Copies and fills. Each returns as early as CUDA's "API synchronization behavior" allows.
#include "memory.h"
#include "streams.h"

#include <cstring>

namespace cuda_sim {
namespace {

cudaMemoryType type_of(const void *address) {
    const Allocation *owner = find_allocation(address);
    return owner ? owner->type : cudaMemoryTypeUnregistered;
}

bool is_valid_range(const void *start, size_t bytes) {
    const Allocation *owner = find_allocation(start);
    return bytes == 0 || (owner ? owner->holds(start, bytes) : start != nullptr);
}

struct Copy {
    void *to;
    const void *from;
    size_t bytes;

    cudaMemcpyKind direction() const {
        const bool to_device = type_of(to) == cudaMemoryTypeDevice;
        if (type_of(from) == cudaMemoryTypeDevice)
            return to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
        return to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
    }

    // Managed memory may be called the host's or the device's.
    bool is_managed() const {
        return type_of(to) == cudaMemoryTypeManaged || type_of(from) == cudaMemoryTypeManaged;
    }

    // Only these can overlap a kernel.
    bool is_pinned_transfer() const {
        return direction() != cudaMemcpyHostToHost &&
               (type_of(to) == cudaMemoryTypeHost || type_of(from) == cudaMemoryTypeHost);
    }

    void operator()() const {
        const Access access{to, from};
        std::memcpy(to, from, bytes);
    }
};

void count(cudaMemcpyKind direction, size_t bytes) {
    const auto amount = static_cast<int64_t>(bytes);
    counters().copies++;
    counters().bytes_to_device += direction == cudaMemcpyHostToDevice ? amount : 0;
    counters().bytes_to_host += direction == cudaMemcpyDeviceToHost ? amount : 0;
    counters().bytes_on_device += direction == cudaMemcpyDeviceToDevice ? amount : 0;
}

// Checks and counts a copy, and has `submit` enqueue it.
template <class Submit>
cudaError_t start_copy(const Copy &copy, cudaMemcpyKind kind, cudaStream_t handle, Submit submit) {
    return runtime_call([&] {
        Stream &stream = find_stream(handle);
        if (!is_valid_range(copy.to, copy.bytes) || !is_valid_range(copy.from, copy.bytes))
            return cudaErrorInvalidValue;
        if (is_planned_failure(CUDA_SIM_COPY))
            return cudaErrorUnknown;
        if (copy.bytes == 0)
            return cudaSuccess;
        const char *const names[] = {"host to host", "host to device", "device to host",
                                     "device to device"};
        if (kind != cudaMemcpyDefault && !copy.is_managed() && kind != copy.direction())
            report_misuse("a copy marked %s goes from %s", names[kind], names[copy.direction()]);
        count(copy.direction(), copy.bytes);
        submit(stream);
        return cudaSuccess;
    });
}

// cudaMemcpy from pageable memory returns once it has read the source, before the data arrives.
void stage_upload(Stream &stream, const Copy &copy) {
    finish_stream(stream);
    const auto *source = static_cast<const char *>(copy.from);
    enqueue(stream, Work::other, [to = copy.to, staged = std::vector(source, source + copy.bytes)] {
        Copy{to, staged.data(), staged.size()}();
    });
}

} // namespace
} // namespace cuda_sim

using namespace cuda_sim;

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    const Copy copy{to, from, bytes};
    return start_copy(copy, kind, nullptr, [&](Stream &stream) {
        if (copy.direction() == cudaMemcpyHostToDevice && !copy.is_pinned_transfer()) {
            stage_upload(stream, copy);
            return;
        }
        enqueue(stream, Work::other, copy);
        if (copy.direction() != cudaMemcpyDeviceToDevice)
            finish_stream(stream);
    });
}

// Pageable memory is delayed like pinned: CUDA only says that such a copy might be synchronous.
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const Copy copy{to, from, bytes};
    return start_copy(copy, kind, stream, [&](Stream &queue) {
        enqueue(queue, copy.is_pinned_transfer() ? Work::pinned_transfer : Work::other, copy);
        if (copy.direction() == cudaMemcpyHostToHost)
            finish_stream(queue);
    });
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    return runtime_call([&] {
        Stream &queue = find_stream(stream);
        if (bytes > 0 && (!find_allocation(to) || !is_valid_range(to, bytes)))
            return cudaErrorInvalidValue;
        if (is_planned_failure(CUDA_SIM_COPY))
            return cudaErrorUnknown;
        if (bytes == 0)
            return cudaSuccess;
        counters().copies++;
        enqueue(queue, Work::other, [=] {
            const Access access{to};
            std::memset(to, value, bytes);
        });
        return cudaSuccess;
    });
}
