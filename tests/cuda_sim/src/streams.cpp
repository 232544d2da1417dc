// Streams and events, on the least helpful schedule that CUDA allows: nothing runs until the host
// waits, then only what the wait depends on, and of two unordered operations the newer goes first.
#include "streams.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

struct CUevent_st {
    int device = 0;
    cuda_sim::Clock clock;
};

namespace cuda_sim {
namespace {

using Event = CUevent_st;

struct Operation {
    int64_t number, stream;
    int device;
    Work work;
    Clock before;
    std::function<void()> action;
    bool overlapped;
};

template <class T>
using Handles = std::map<const T *, std::unique_ptr<T>>;

struct Queues {
    Queues() {
        for (int device = 0; device < max_devices; device++)
            default_streams[device] = {++last_number, device, true, {}};
    }

    int64_t last_number = 0; // of streams and operations alike
    std::array<Stream, max_devices> default_streams;
    std::map<std::pair<std::thread::id, int>, Stream> thread_streams; // and by device
    Handles<Stream> streams;
    Handles<Event> events;
    std::map<int64_t, Operation> pending; // by number
};

Queues &queues() {
    return the<Queues>();
}

template <class T>
T &find_handle(const Handles<T> &handles, const T *handle, const char *kind) {
    const auto found = handles.find(handle);
    if (found == handles.end())
        report_misuse("the %s %p was destroyed or never created", kind,
                      static_cast<const void *>(handle));
    return *found->second;
}

Event &find_event(cudaEvent_t handle) {
    return find_handle(queues().events, handle, "event");
}

template <class T>
cudaError_t create_handle(Handles<T> &handles, T **handle, const T &value, int64_t &live) {
    if (!handle)
        return cudaErrorInvalidValue;
    if (is_planned_failure(CUDA_SIM_CREATION))
        return cudaErrorMemoryAllocation;
    auto owner = std::make_unique<T>(value);
    *handle = owner.get();
    handles[*handle] = std::move(owner);
    live++;
    return cudaSuccess;
}

// A call that refuses a NULL handle.
template <class Body>
cudaError_t call_on(const void *handle, Body body) {
    return closing_call([&] { return handle ? body() : cudaErrorInvalidResourceHandle; });
}

template <class Body>
cudaError_t wait_on(cudaEvent_t event, Body body) {
    return call_on(event,
                   [&] { return is_planned_failure(CUDA_SIM_WAIT) ? cudaErrorUnknown : body(); });
}

bool is_stalled() {
    const auto lock = lock_machine();
    return machine().devices.at(current_device()).is_stalled;
}

bool covers(const Clock &clock, const Operation &operation) {
    const auto found = clock.find(operation.stream);
    return found != clock.end() && found->second >= operation.number;
}

void merge(Clock &into, const Clock &from) {
    for (const auto &[stream, number] : from)
        into[stream] = std::max(into[stream], number);
}

// Keeps clocks short however many streams have come and gone.
void forget_finished(Clock &clock) {
    const auto &pending = queues().pending;
    for (auto entry = clock.begin(); entry != clock.end();) {
        const bool finished = pending.empty() || entry->second < pending.begin()->first;
        entry = finished ? clock.erase(entry) : std::next(entry);
    }
}

bool is_default(const Stream &stream) {
    return &stream == &queues().default_streams[stream.device];
}

// The clock of the next thing on a stream. The default stream and the blocking streams of its
// device wait for each other.
Clock &advance(Stream &stream) {
    if (is_default(stream)) {
        for (const auto &[handle, other] : queues().streams)
            if (other->device == stream.device && other->joins_default_stream)
                merge(stream.clock, other->clock);
        for (const auto &[owner, other] : queues().thread_streams)
            if (other.device == stream.device)
                merge(stream.clock, other.clock);
    } else if (stream.joins_default_stream) {
        merge(stream.clock, queues().default_streams[stream.device].clock);
    }
    forget_finished(stream.clock);
    return stream.clock;
}

Operation *newest_pending(const Clock &clock, int64_t below) {
    auto &pending = queues().pending;
    const auto found =
        std::find_if(std::make_reverse_iterator(pending.lower_bound(below)), pending.rend(),
                     [&](const auto &entry) { return covers(clock, entry.second); });
    return found == pending.rend() ? nullptr : &found->second;
}

void run_until(const Clock &clock) {
    Operation wait{INT64_MAX, 0, 0, Work::other, clock, {}, false};
    std::vector<Operation *> goals = {&wait};
    for (;;) {
        Operation &goal = *goals.back();
        if (Operation *earlier = newest_pending(goal.before, goal.number)) {
            goals.push_back(earlier);
            continue;
        }
        if (&goal == &wait)
            return;
        if (!has_crashed(goal.device))
            goal.action();
        goals.pop_back();
        queues().pending.erase(int64_t{goal.number});
        counters().pending_operations--;
    }
}

void count_overlap(Operation &transfer, const Operation &kernel) {
    if (transfer.work != Work::pinned_transfer || kernel.work != Work::kernel)
        return;
    counters().overlapped_copies += !transfer.overlapped;
    transfer.overlapped = true;
}

} // namespace

Stream &find_stream(cudaStream_t handle) {
    const int device = current_device();
    if (!handle || handle == cudaStreamLegacy)
        return queues().default_streams[device];
    if (handle != cudaStreamPerThread)
        return find_handle(queues().streams, handle, "stream");
    const Stream fresh{++queues().last_number, device, true, {}};
    return queues()
        .thread_streams.try_emplace({std::this_thread::get_id(), device}, fresh)
        .first->second;
}

void enqueue(Stream &stream, Work work, std::function<void()> action) {
    const int64_t number = ++queues().last_number;
    Operation added{number, stream.id, stream.device, work, advance(stream), {}, false};
    added.action = std::move(action);
    for (auto &[other_number, other] : queues().pending) {
        if (other.device == added.device && !covers(added.before, other)) {
            count_overlap(added, other);
            count_overlap(other, added);
        }
    }
    stream.clock[stream.id] = number;
    queues().pending.emplace(number, std::move(added));
    counters().pending_operations++;
}

void finish_stream(Stream &stream) {
    run_until(is_default(stream) ? advance(stream) : stream.clock);
}

void finish_device(int device) {
    Clock everything;
    for (const auto &[number, operation] : queues().pending)
        if (operation.device == device)
            everything[operation.stream] = number;
    run_until(everything);
}

} // namespace cuda_sim

using namespace cuda_sim;

int64_t cuda_sim_launches_on_stream(void *stream) {
    const auto lock = lock_machine();
    return machine().launches_on_stream[find_stream(static_cast<cudaStream_t>(stream)).id];
}

cudaError_t cudaDeviceSynchronize() {
    return closing_call([] {
        finish_device(current_device());
        return cudaSuccess;
    });
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return runtime_call([&] {
        if (flags > cudaStreamNonBlocking)
            return cudaErrorInvalidValue;
        const Stream created{++queues().last_number, current_device(), flags == 0, {}};
        return create_handle(queues().streams, stream, created, counters().streams);
    });
}

// The stream's work stays pending: destroying a stream does not wait for it.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call_on(stream, [&] {
        const Stream &doomed = find_stream(stream);
        if (doomed.joins_default_stream)
            merge(queues().default_streams[doomed.device].clock, doomed.clock);
        queues().streams.erase(stream);
        counters().streams--;
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    while (is_stalled())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return closing_call([&] {
        if (is_planned_failure(CUDA_SIM_WAIT))
            return cudaErrorUnknown;
        finish_stream(find_stream(stream));
        return cudaSuccess;
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return wait_on(event, [&] {
        if (flags != 0)
            return cudaErrorInvalidValue;
        merge(find_stream(stream).clock, find_event(event).clock);
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return runtime_call([&] {
        if (flags > (cudaEventBlockingSync | cudaEventDisableTiming))
            return cudaErrorInvalidValue;
        return create_handle(queues().events, event, {current_device(), {}}, counters().events);
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return wait_on(event, [&] {
        Event &recorded = find_event(event);
        Stream &source = find_stream(stream);
        if (recorded.device != source.device)
            return cudaErrorInvalidResourceHandle;
        recorded.clock = advance(source);
        return cudaSuccess;
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return wait_on(event, [&] {
        run_until(find_event(event).clock);
        return cudaSuccess;
    });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call_on(event, [&] {
        queues().events.erase(&find_event(event));
        counters().events--;
        return cudaSuccess;
    });
}
