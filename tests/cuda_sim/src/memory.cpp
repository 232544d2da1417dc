// Each allocation is its own mapping between guards, so a stray access faults and can be explained.
#include "memory.h"

#include "streams.h"

#include <cuda.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <utility>

namespace cuda_sim {
namespace {

constexpr size_t alignment = 256; // all that cudaMalloc promises
constexpr size_t guard_bytes = size_t{256} << 10;
constexpr size_t quarantine_length = 64;
constexpr size_t pinned_limit = size_t{32} << 30;
constexpr int no_device = -1;

thread_local int kernel_device = no_device;

void explain_fault(int, siginfo_t *fault, void *);

struct Heap {
    Heap() {
        struct sigaction action = {};
        action.sa_sigaction = explain_fault;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        sigaction(SIGSEGV, &action, &earlier_handler);
    }

    std::map<const void *, Allocation> live; // by the start of the lower guard
    std::deque<Allocation> freed;            // still reserved, so that a stale pointer faults
    std::array<size_t, max_devices> used{};
    struct sigaction earlier_handler = {};
};

Heap &heap() {
    return the<Heap>();
}

bool surrounds(const Allocation &allocation, const void *address) {
    return is_inside(address, allocation.pages - guard_bytes,
                     allocation.page_bytes + 2 * guard_bytes);
}

// It takes no lock, as the faulting thread may hold it. The process is about to end anyway.
void explain_fault(int, siginfo_t *fault, void *) {
    const void *address = fault->si_addr;
    const char *culprit = kernel_device == no_device ? "host code" : "a kernel";
    for (const Allocation &freed : heap().freed)
        if (surrounds(freed, address))
            report_misuse("%s touched freed memory at %p", culprit, address);
    const Allocation *owner = find_allocation(address);
    if (!owner) {
        sigaction(SIGSEGV, &heap().earlier_handler, nullptr); // the access now faults again
        return;
    }
    if (!owner->holds(address, 1))
        report_misuse("%s went out of bounds: offset %td in an allocation of %zu bytes", culprit,
                      static_cast<const char *>(address) - owner->data, owner->bytes);
    if (kernel_device == no_device)
        report_misuse("host code touched device memory at %p", address);
    report_misuse("a kernel on device %d touched memory of device %d", kernel_device,
                  owner->device);
}

bool protect(const Allocation &allocation, int protection) {
    return mprotect(allocation.pages, allocation.page_bytes, protection) == 0;
}

void *reserve(void *place, size_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
    return mmap(place, bytes, PROT_NONE, flags, -1, 0);
}

void unmap(const Allocation &allocation) {
    munmap(allocation.pages - guard_bytes, allocation.page_bytes + 2 * guard_bytes);
}

void count(const Allocation &allocation, int64_t sign) {
    cuda_sim_counters &now = counters();
    const int64_t bytes = sign * static_cast<int64_t>(allocation.bytes);
    if (allocation.type != cudaMemoryTypeDevice) {
        now.pinned_bytes += bytes;
        now.pinned_allocations += sign;
        return;
    }
    heap().used[allocation.device] += bytes;
    now.device_bytes += bytes;
    now.device_allocations += sign;
    now.peak_device_bytes = std::max(now.peak_device_bytes, now.device_bytes);
}

size_t free_device_bytes() {
    const size_t total = machine().device_memory;
    return total - std::min(total, heap().used[current_device()]);
}

cudaError_t allocate(cudaMemoryType type, void **pointer, size_t bytes) {
    if (!pointer)
        return cudaErrorInvalidValue;
    if (type == cudaMemoryTypeDevice)
        machine().device_memory -= std::exchange(machine().memory_to_lose, 0);
    const size_t room = type == cudaMemoryTypeDevice ? free_device_bytes() : pinned_limit;
    if (is_planned_failure(CUDA_SIM_ALLOCATION) || bytes > room)
        return cudaErrorMemoryAllocation;
    if (bytes == 0) {
        *pointer = nullptr;
        return cudaSuccess;
    }
    const size_t page_bytes = round_up(bytes, sysconf(_SC_PAGESIZE));
    void *mapping = reserve(nullptr, page_bytes + 2 * guard_bytes);
    if (mapping == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    char *pages = static_cast<char *>(mapping) + guard_bytes;
    char *data = pages + page_bytes - round_up(bytes, alignment); // against the upper guard
    const Allocation allocation{type, current_device(), data, bytes, pages, page_bytes};
    if (!protect(allocation, PROT_READ | PROT_WRITE)) {
        unmap(allocation);
        return cudaErrorMemoryAllocation;
    }
    // Managed pages cost nothing until they are touched, as on a card.
    if (type != cudaMemoryTypeManaged) {
        std::memset(pages, fresh_byte, page_bytes);
        ASAN_POISON_MEMORY_REGION(pages, data - pages);
        ASAN_POISON_MEMORY_REGION(data + bytes, round_up(bytes, alignment) - bytes);
    }
    if (type == cudaMemoryTypeDevice)
        protect(allocation, PROT_NONE);
    heap().live.emplace(mapping, allocation);
    count(allocation, 1);
    counters().allocations++;
    *pointer = data;
    return cudaSuccess;
}

cudaError_t release(cudaMemoryType type, void *pointer) {
    if (!pointer)
        return cudaSuccess;
    const Allocation *found = find_allocation(pointer);
    if (!found || found->data != pointer ||
        (found->type == cudaMemoryTypeHost) != (type == cudaMemoryTypeHost))
        return cudaErrorInvalidValue;
    const Allocation allocation = *found;
    finish_device(allocation.device); // as CUDA does
    if (allocation.type != cudaMemoryTypeManaged)
        ASAN_UNPOISON_MEMORY_REGION(allocation.pages, allocation.page_bytes);
    reserve(allocation.pages, allocation.page_bytes);
    heap().live.erase(allocation.pages - guard_bytes);
    count(allocation, -1);
    heap().freed.push_back(allocation);
    if (heap().freed.size() > quarantine_length) {
        unmap(heap().freed.front());
        heap().freed.pop_front();
    }
    return cudaSuccess;
}

} // namespace

const Allocation *find_allocation(const void *address) {
    const auto above = heap().live.upper_bound(address);
    if (above == heap().live.begin())
        return nullptr;
    const Allocation &candidate = std::prev(above)->second;
    return surrounds(candidate, address) ? &candidate : nullptr;
}

size_t device_bytes_in_use(int device) {
    return heap().used.at(device);
}

Access::Access(int device) {
    kernel_device = device;
    for (const auto &[mapping, allocation] : heap().live)
        if (allocation.device == device)
            open(&allocation);
}

Access::Access(std::initializer_list<const void *> copy_ends) {
    for (const void *end : copy_ends)
        open(find_allocation(end));
}

Access::~Access() {
    kernel_device = no_device;
    for (const Allocation *allocation : opened)
        protect(*allocation, PROT_NONE);
}

void Access::open(const Allocation *allocation) {
    if (!allocation || allocation->type != cudaMemoryTypeDevice)
        return;
    if (!protect(*allocation, PROT_READ | PROT_WRITE))
        report_misuse("the system refused to open %zu bytes of device memory", allocation->bytes);
    opened.push_back(allocation);
}

} // namespace cuda_sim

using namespace cuda_sim;

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return runtime_call([&] { return allocate(cudaMemoryTypeDevice, pointer, bytes); });
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned /*flags*/) {
    return runtime_call([&] { return allocate(cudaMemoryTypeManaged, pointer, bytes); });
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
    return runtime_call([&] { return allocate(cudaMemoryTypeHost, pointer, bytes); });
}

cudaError_t cudaFree(void *pointer) {
    return closing_call([&] { return release(cudaMemoryTypeDevice, pointer); });
}

cudaError_t cudaFreeHost(void *pointer) {
    return closing_call([&] { return release(cudaMemoryTypeHost, pointer); });
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    return runtime_call(CUDA_SIM_QUERY, [&] {
        if (free_bytes)
            *free_bytes = free_device_bytes();
        if (total_bytes)
            *total_bytes = machine().device_memory;
        return cudaSuccess;
    });
}

// It opens no context, and does not start CUDA.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr pointer) {
    const auto lock = lock_machine();
    if (is_forked())
        return CUDA_ERROR_NOT_INITIALIZED;
    const auto *address = reinterpret_cast<const void *>(pointer); // NOLINT(*-no-int-to-ptr)
    const Allocation *owner = find_allocation(address);
    owner = owner && owner->holds(address, 1) ? owner : nullptr;
    for (unsigned i = 0; i < count; i++) {
        int &value = *static_cast<int *>(values[i]);
        if (!owner)
            value = 0;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            value = owner->type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            value = owner->type == cudaMemoryTypeManaged;
        else
            value = owner->device;
    }
    return CUDA_SUCCESS;
}
