// The lanes of a warp: each runs alone until it meets a primitive or exits.
#ifndef CUDA_SIM_WARP_H
#define CUDA_SIM_WARP_H

#include "fibre.h"
#include "grid.h"

namespace cuda_sim {

// The call at which a lane waits.
struct Meeting {
    Primitive primitive;
    unsigned mask;
    int bytes; // of a shuffled value
    Site site;
};

struct Lane {
    Lane();

    Fibre fibre;
    int number = 0; // in its warp
    uint3 index = {};
    Meeting meeting = {};
    int source = 0; // the lane that a shuffle reads
    uint64_t offered = 0, received = 0;
    bool exited = false;
};

class Warp {
  public:
    // Sets the lanes at the start of the kernel. Their fibres serve launch after launch.
    void start(const Launch &work, unsigned first_thread);

    // Runs each ready lane up to its next primitive, and completes the warp-level calls that all
    // their lanes have reached. Returns false if no lane was ready.
    bool step();

    // A lane that has not exited, or NULL.
    const Lane *live_lane() const;
    // When no lane of the block is ready: reports a lane that is not where `leader` is.
    void require_all_with(const Lane &leader) const;
    // When no lane is ready: reports a warp-level call that can never complete.
    void require_no_warp_level_wait() const;
    void pass_block_barrier();

    // For the running lane: waits at its meeting, and returns what the call gives the lane.
    static uint64_t meet(uint64_t offered, int source);
    [[noreturn]] static void run_lanes();

  private:
    Fibre &next_fibre();
    void complete_meetings();
    void complete(unsigned group);

    const Launch *launch = nullptr;
    std::array<Lane, warpSize> lanes;
    unsigned present = 0; // a bit for each lane; a block's last warp may be short
    unsigned ready = 0, waiting = 0;
    uint64_t interval = 0; // numbers the stretches between barriers, over all warps
};

} // namespace cuda_sim

#endif
