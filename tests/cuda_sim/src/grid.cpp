// Several blocks are resident and their warps take short turns, so that teams which pull work from
// a queue all get some, and teams that share memory by mistake disturb each other.
#include "grid.h"

#include "warp.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <deque>

uint3 blockIdx;
dim3 blockDim, gridDim;

// The running block's shared memory. Other resident blocks keep theirs aside.
constexpr size_t shared_guard_bytes = 4096;
alignas(16) double emfit_shared_memory[(cuda_sim::opt_in_shared_bytes + shared_guard_bytes) /
                                       sizeof(double)];

namespace cuda_sim {
namespace {

constexpr size_t resident_blocks = 4;
constexpr int steps_per_turn = 32;

unsigned char *shared_memory() {
    return reinterpret_cast<unsigned char *>(emfit_shared_memory);
}

uint64_t nth_in_order(const Launch &launch, uint64_t nth, uint64_t count) {
    return launch.order == CUDA_SIM_FORWARDS ? nth : count - 1 - nth;
}

class Block {
  public:
    void start(const Launch &launch, uint64_t number) {
        index = position(number, launch.grid);
        shared.assign(launch.shared_bytes, fresh_byte);
        const size_t count = round_up(volume(launch.block), warpSize) / warpSize;
        pool.resize(std::max(pool.size(), count));
        warps.clear();
        for (size_t nth = 0; nth < count; nth++) {
            pool[nth].start(launch,
                            static_cast<unsigned>(nth_in_order(launch, nth, count) * warpSize));
            warps.push_back(&pool[nth]);
        }
    }

    // Gives each warp a turn. Returns false once every thread has exited.
    bool take_turn() {
        blockIdx = index;
        std::copy(shared.begin(), shared.end(), shared_memory());
        bool stalled = true;
        for (Warp *warp : warps) {
            int steps = 0;
            while (steps < steps_per_turn && warp->step())
                steps++;
            if (steps < steps_per_turn)
                warp->require_no_warp_level_wait();
            else
                stalled = false;
        }
        std::copy_n(shared_memory(), shared.size(), shared.begin());
        return !stalled || pass_barrier();
    }

  private:
    bool pass_barrier() {
        const auto live = std::find_if(warps.begin(), warps.end(),
                                       [](const Warp *warp) { return warp->live_lane(); });
        if (live == warps.end())
            return false;
        for (Warp *warp : warps) {
            warp->require_all_with(*(*live)->live_lane());
            warp->pass_block_barrier();
        }
        return true;
    }

    uint3 index = {};
    std::vector<unsigned char> shared;
    std::deque<Warp> pool;
    std::vector<Warp *> warps; // in the order of their turns
};

void run_blocks(const Launch &launch) {
    const uint64_t count = volume(launch.grid);
    uint64_t started = 0;
    std::deque<Block *> turns;
    const auto admit = [&](Block &block) {
        if (started == count)
            return;
        block.start(launch, nth_in_order(launch, started++, count));
        turns.push_back(&block);
    };
    for (Block &block : the<std::array<Block, resident_blocks>>())
        admit(block);
    while (!turns.empty()) {
        Block &block = *turns.front();
        turns.pop_front();
        if (block.take_turn())
            turns.push_back(&block);
        else
            admit(block);
    }
}

} // namespace

bool is_shared_memory(const void *address) {
    return is_inside(address, emfit_shared_memory, sizeof emfit_shared_memory);
}

void run_grid(const Launch &launch) {
    blockDim = launch.block;
    gridDim = launch.grid;
    unsigned char *beyond = shared_memory() + launch.shared_bytes;
    std::fill_n(beyond, shared_guard_bytes, fresh_byte);
    ASAN_POISON_MEMORY_REGION(beyond, sizeof emfit_shared_memory - launch.shared_bytes);
    run_blocks(launch);
    ASAN_UNPOISON_MEMORY_REGION(emfit_shared_memory, sizeof emfit_shared_memory);
    if (std::count(beyond, beyond + shared_guard_bytes, fresh_byte) != shared_guard_bytes)
        report_misuse("a kernel wrote past its %zu bytes of shared memory", launch.shared_bytes);
}

} // namespace cuda_sim
