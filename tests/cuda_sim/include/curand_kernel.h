// cuRAND's Philox4x32-10, the generator of Salmon, Moraes, Dror and Shaw (2011). It shares no code
// with the library's own Philox, so that agreement between the two means something.
#ifndef CUDA_SIM_CURAND_KERNEL_H
#define CUDA_SIM_CURAND_KERNEL_H

#include <cuda_runtime.h>

inline uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
    const auto high = [](uint64_t product) { return static_cast<unsigned>(product >> 32); };
    const auto low = [](uint64_t product) { return static_cast<unsigned>(product); };
    for (unsigned round = 0; round < 10; round++) {
        const uint2 round_key = {key.x + round * 0x9E3779B9U, key.y + round * 0xBB67AE85U};
        const uint64_t from_x = UINT64_C(0xD2511F53) * counter.x;
        const uint64_t from_z = UINT64_C(0xCD9E8D57) * counter.z;
        counter = {high(from_z) ^ counter.y ^ round_key.x, low(from_z),
                   high(from_x) ^ counter.w ^ round_key.y, low(from_x)};
    }
    return counter;
}

#endif
