// Finds two faults that no order of threads can show: lanes that communicate through memory with
// only a shuffle or vote between them, which on a GPU orders no memory, and a kernel that follows
// a pointer into pageable host memory.
#include "access_check.h"

#include "memory.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace cuda_sim {
namespace {

// What the lanes of one warp did to one address in one interval.
struct History {
    const void *address;
    uint64_t interval;
    unsigned readers, writers; // a bit for each lane
    const void *code;          // of the write, or else of the first read
};

struct Span {
    const unsigned char *start;
    size_t bytes;
    const void *code;
};

// A collision only forgets a history, so it can hide a race but never invent one.
std::array<History, size_t{1} << 17> histories;

thread_local const Lane *watched = nullptr;
const Launch *watched_launch = nullptr;
uint64_t watched_interval = 0;

// A store is judged once it has happened, because lanes may all store the same value.
Span last_store = {};
std::vector<unsigned char> overwritten;

void report(const char *fault, const void *code, const void *earlier_code = nullptr) {
    Dl_info program = {};
    dladdr(code, &program);
    const auto offset = [&](const void *return_address) {
        return static_cast<const char *>(return_address) - 1 -
               static_cast<const char *>(program.dli_fbase);
    };
    char earlier[32] = "";
    if (earlier_code)
        snprintf(earlier, sizeof earlier, " %#tx", offset(earlier_code));
    report_misuse("lane %d %s\nTo see where: addr2line -aCfipe %s %#tx%s", watched->number, fault,
                  program.dli_fname, offset(code), earlier);
}

bool is_reachable(const void *address) {
    const std::vector<unsigned char> &arguments = watched_launch->arguments;
    Dl_info program; // which holds constants, the indices and shared memory
    return find_allocation(address) || is_inside(address, arguments.data(), arguments.size()) ||
           is_shared_memory(address) || dladdr(address, &program);
}

History &history_of(const void *address, const void *code) {
    const auto number = reinterpret_cast<uintptr_t>(address);
    History &history = histories[(number / 4 + (number >> 19) * 40503) % histories.size()];
    if (history.address != address && !is_reachable(address))
        report("of a kernel touched pageable host memory or another thread's stack", code);
    if (history.address != address || history.interval != watched_interval)
        history = {address, watched_interval, 0, 0, code};
    return history;
}

// A number is known by its first byte. A larger object is taken as four-byte numbers.
size_t step_through(size_t bytes) {
    return bytes <= 8 ? bytes : 4;
}

void judge_last_store() {
    const Span store = std::exchange(last_store, {});
    for (size_t at = 0, step = step_through(store.bytes); at < store.bytes; at += step) {
        const unsigned lane = 1U << watched->number;
        History &history = history_of(store.start + at, store.code);
        if (memcmp(store.start + at, &overwritten[at], std::min(step, store.bytes - at)) == 0) {
            (history.writers ? history.writers : history.readers) |= lane;
            continue;
        }
        if ((history.readers | history.writers) & ~lane)
            report("races: it changes memory that another lane has used since the last __syncwarp",
                   store.code, history.code);
        history.writers = lane;
        history.code = store.code;
    }
}

} // namespace

void watch_lane(const Lane &lane, const Launch &launch, uint64_t interval) {
    if (last_store.bytes) // spares unchecked kernels a call at each switch
        judge_last_store();
    watched = &lane;
    watched_launch = &launch;
    watched_interval = interval;
}

void stop_watching() {
    judge_last_store();
    watched = nullptr;
}

void check_load(const void *address, size_t bytes, const void *code) {
    if (!watched || watched->fibre.holds(address))
        return;
    if (is_inside(address, last_store.start, last_store.bytes) ||
        is_inside(last_store.start, address, bytes))
        judge_last_store();
    const unsigned lane = 1U << watched->number;
    for (size_t at = 0; at < bytes; at += step_through(bytes)) {
        History &history = history_of(static_cast<const char *>(address) + at, code);
        if (history.writers && !(history.writers & lane))
            report("races: it reads memory that another lane has changed since the last __syncwarp",
                   code, history.code);
        history.readers |= lane;
    }
}

void check_store(const void *address, size_t bytes, const void *code) {
    if (!watched || watched->fibre.holds(address))
        return;
    judge_last_store();
    last_store = {static_cast<const unsigned char *>(address), bytes, code};
    overwritten.assign(last_store.start, last_store.start + bytes);
}

} // namespace cuda_sim
