#include "devices.h"

#include <cuda_sim.h>

std::vector<Device> all_devices() {
    return {{"cuda:0", true, false}, {"cuda:0", true, true}};
}

void prepare(const Device &device) {
    cuda_sim_reset();
    cuda_sim_set_order(device.backwards ? CUDA_SIM_BACKWARDS : CUDA_SIM_FORWARDS);
}
