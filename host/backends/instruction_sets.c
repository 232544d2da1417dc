/* The builds of the CPU kernels, and which of them this processor can run. */
#include "host/backends/cpu.h"

#define DECLARE(model, narrowest, set)                                                             \
    extern const cpu_kernels emfit_##model##_##set##_64, emfit_##model##_##set##_##narrowest;
#define ADDRESSES(model, narrowest, set)                                                           \
    {&emfit_##model##_##set##_64, &emfit_##model##_##set##_##narrowest},

#define INSTRUCTION_SET(set, description)                                                          \
    FOR_EACH_MODEL(DECLARE, set)                                                                   \
    static const instruction_set set = {#set, description, {FOR_EACH_MODEL(ADDRESSES, set)}}

#ifdef EMFIT_HAS_AVX512
INSTRUCTION_SET(avx512, "AVX-512");
#endif
#ifdef EMFIT_HAS_AVX2
INSTRUCTION_SET(avx2, "AVX2 and FMA");
#endif
#ifdef EMFIT_HAS_NEON
INSTRUCTION_SET(neon, "NEON");
#endif
#ifdef __x86_64__
INSTRUCTION_SET(baseline, "SSE2");
#else
INSTRUCTION_SET(baseline, "portable C");
#endif

const instruction_set *emfit_cpu_at(int index) {
    const instruction_set *sets[3];
    int count = 0;
#ifdef EMFIT_HAS_AVX512
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        sets[count++] = &avx512;
#endif
#ifdef EMFIT_HAS_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = &avx2;
#endif
#ifdef EMFIT_HAS_NEON
    sets[count++] = &neon;
#endif
    sets[count++] = &baseline;
    return index >= 0 && index < count ? sets[index] : NULL;
}
