#include "warp.h"

#include "access_check.h"

#include <string>

uint3 threadIdx;

namespace cuda_sim {
namespace {

Fibre scheduler;
Warp *running_warp = nullptr;
Lane *running = nullptr;
uint64_t last_interval = 0;

unsigned bit(int lane) {
    return 1U << lane;
}

int lowest(unsigned lanes) {
    return __builtin_ctz(lanes);
}

int highest(unsigned lanes) {
    return warpSize - 1 - __builtin_clz(lanes);
}

std::string describe(const Lane &lane) {
    const std::string thread = "thread (" + std::to_string(lane.index.x) + "," +
                               std::to_string(lane.index.y) + "," + std::to_string(lane.index.z);
    if (lane.exited)
        return thread + ") has exited";
    const char *const names[] = {"__syncthreads", "__syncwarp", "__shfl_sync", "__shfl_xor_sync",
                                 "__ballot_sync", "__any_sync", "__all_sync"};
    const Meeting &at = lane.meeting;
    return thread + ") waits in " + names[static_cast<int>(at.primitive)] +
           (at.bytes ? " of " + std::to_string(at.bytes) + " bytes" : "") + " at " + at.site.file +
           ":" + std::to_string(at.site.line);
}

bool is_same_call(const Meeting &a, const Meeting &b) {
    return a.primitive == b.primitive && a.mask == b.mask && a.bytes == b.bytes &&
           a.site.line == b.site.line &&
           (a.site.file == b.site.file || strcmp(a.site.file, b.site.file) == 0);
}

[[noreturn]] void report_divergence(const Lane &leader, const Lane &other) {
    report_misuse("divergent barrier in block (%u,%u,%u): %s, but %s%s", blockIdx.x, blockIdx.y,
                  blockIdx.z, describe(leader).c_str(), describe(other).c_str(),
                  other.exited || other.meeting.mask == leader.meeting.mask ? ""
                                                                            : " with another mask");
}

void require_together(const Lane &leader, const Lane &other) {
    if (other.exited || !is_same_call(leader.meeting, other.meeting))
        report_divergence(leader, other);
}

// Returns the running lane's number.
int announce(const Meeting &meeting) {
    if (!running)
        report_misuse("host code called a device function");
    running->meeting = meeting;
    return running->number;
}

} // namespace

Lane::Lane() : fibre(Warp::run_lanes) {}

void Warp::start(const Launch &work, unsigned first_thread) {
    launch = &work;
    present = waiting = 0;
    for (int number = 0; number < warpSize && first_thread + number < volume(work.block);
         number++) {
        lanes[number].number = number;
        lanes[number].index = position(first_thread + number, work.block);
        lanes[number].exited = false;
        present |= bit(number);
    }
    pass_block_barrier();
}

void Warp::run_lanes() {
    for (;;) {
        const Launch &work = *running_warp->launch;
        work.invoker(work.kernel, work.arguments.data());
        Lane &self = *running;
        self.exited = true;
        self.fibre.switch_to(running_warp->next_fibre());
    }
}

// Lanes hand over to one another directly, which halves the number of switches.
Fibre &Warp::next_fibre() {
    if (!ready) {
        running = nullptr;
        stop_watching();
        return scheduler;
    }
    running = &lanes[launch->order == CUDA_SIM_FORWARDS ? lowest(ready) : highest(ready)];
    ready &= ~bit(running->number);
    threadIdx = running->index;
    watch_lane(*running, *launch, interval);
    return running->fibre;
}

bool Warp::step() {
    if (!ready)
        return false;
    running_warp = this;
    scheduler.switch_to(next_fibre());
    complete_meetings();
    return true;
}

uint64_t Warp::meet(uint64_t offered, int source) {
    Lane &self = *running;
    const Meeting &meeting = self.meeting;
    const unsigned own_bit = bit(self.number);
    self.offered = offered;
    self.source = source;
    if (!(meeting.mask & own_bit))
        report_misuse("%s, with a mask that leaves it out", describe(self).c_str());
    if (!(meeting.mask & running_warp->present & bit(source)))
        report_misuse("%s for lane %d, which takes no part", describe(self).c_str(), source);
    if (meeting.primitive != Primitive::syncthreads)
        running_warp->waiting |= own_bit;
    self.fibre.switch_to(running_warp->next_fibre());
    return self.received;
}

void Warp::complete_meetings() {
    for (unsigned unseen = waiting; unseen;) {
        const unsigned mask = lanes[lowest(unseen)].meeting.mask;
        unsigned arrived = 0;
        for (unsigned rest = unseen & mask; rest; rest &= rest - 1)
            if (lanes[lowest(rest)].meeting.mask == mask)
                arrived |= bit(lowest(rest));
        if (arrived == (mask & present))
            complete(arrived);
        unseen &= ~arrived;
    }
}

void Warp::complete(unsigned group) {
    const Lane &leader = lanes[lowest(group)];
    unsigned votes = 0;
    for (unsigned rest = group; rest; rest &= rest - 1) {
        const Lane &lane = lanes[lowest(rest)];
        require_together(leader, lane);
        votes |= lane.offered ? bit(lane.number) : 0;
    }
    for (unsigned rest = group; rest; rest &= rest - 1) {
        Lane &lane = lanes[lowest(rest)];
        lane.received = leader.meeting.bytes ? lanes[lane.source].offered : votes;
    }
    if (leader.meeting.primitive == Primitive::syncwarp)
        interval = ++last_interval;
    waiting &= ~group;
    ready |= group;
}

const Lane *Warp::live_lane() const {
    for (unsigned rest = present; rest; rest &= rest - 1)
        if (!lanes[lowest(rest)].exited)
            return &lanes[lowest(rest)];
    return nullptr;
}

void Warp::require_all_with(const Lane &leader) const {
    for (unsigned rest = present & leader.meeting.mask; rest; rest &= rest - 1)
        require_together(leader, lanes[lowest(rest)]);
}

void Warp::require_no_warp_level_wait() const {
    if (waiting)
        require_all_with(lanes[lowest(waiting)]);
}

void Warp::pass_block_barrier() {
    ready = present;
    interval = ++last_interval;
}

// ---- The primitives ----

uint64_t shuffle_bits(Primitive primitive, unsigned mask, uint64_t bits, int bytes, int selector,
                      int width, Site site) {
    if (width < 1 || width > warpSize || (width & (width - 1)))
        report_misuse("a shuffle of width %d at %s:%d", width, site.file, site.line);
    const int lane = announce({primitive, mask, bytes, site});
    const int first = lane & -width;
    int source = primitive == Primitive::shfl ? first + (selector & (width - 1))
                                              : lane ^ (selector & (warpSize - 1));
    if (source >= first + width) // a lane may read earlier sections of the warp, but not later ones
        source = lane;
    return Warp::meet(bits, source);
}

uint64_t vote(Primitive primitive, unsigned mask, bool predicate, Site site) {
    return Warp::meet(predicate, announce({primitive, mask, 0, site}));
}

} // namespace cuda_sim

// Only one thread of one kernel runs at a time. The builtin is for its wrapping sum.
int atomicAdd(int *address, int value) {
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

unsigned long long atomicAdd(unsigned long long *address, unsigned long long value) {
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
