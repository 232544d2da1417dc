// Checks each load and store of kernels that are built with the target cuda_sim_access_check.
#ifndef CUDA_SIM_ACCESS_CHECK_H
#define CUDA_SIM_ACCESS_CHECK_H

#include "warp.h"

namespace cuda_sim {

// Attributes this host thread's accesses to a lane, until the next call. Accesses by the lanes of a
// warp are ordered only if they differ in `interval`, which is new after each barrier.
void watch_lane(const Lane &lane, const Launch &launch, uint64_t interval);
void stop_watching();

// Called before the access, with the address of the code that makes it.
void check_load(const void *address, size_t bytes, const void *code);
void check_store(const void *address, size_t bytes, const void *code);

} // namespace cuda_sim

#endif
