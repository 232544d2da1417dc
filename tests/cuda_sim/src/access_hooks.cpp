// With -fsanitize=thread, gcc and clang call these before each access. They take the place of
// ThreadSanitizer's own library, which knows nothing of warps.
#include "access_check.h"

using cuda_sim::check_load;
using cuda_sim::check_store;

#define CALLER __builtin_return_address(0)

#define DEFINE_HOOKS(load, store, bytes)                                                           \
    void load(const void *address) {                                                               \
        check_load(address, bytes, CALLER);                                                        \
    }                                                                                              \
    void store(const void *address) {                                                              \
        check_store(address, bytes, CALLER);                                                       \
    }

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's.
extern "C" {

DEFINE_HOOKS(__tsan_read1, __tsan_write1, 1)
DEFINE_HOOKS(__tsan_read2, __tsan_write2, 2)
DEFINE_HOOKS(__tsan_read4, __tsan_write4, 4)
DEFINE_HOOKS(__tsan_read8, __tsan_write8, 8)
DEFINE_HOOKS(__tsan_read16, __tsan_write16, 16)
DEFINE_HOOKS(__tsan_unaligned_read2, __tsan_unaligned_write2, 2)
DEFINE_HOOKS(__tsan_unaligned_read4, __tsan_unaligned_write4, 4)
DEFINE_HOOKS(__tsan_unaligned_read8, __tsan_unaligned_write8, 8)
DEFINE_HOOKS(__tsan_unaligned_read16, __tsan_unaligned_write16, 16)

void __tsan_read_range(const void *address, size_t bytes) {
    check_load(address, bytes, CALLER);
}

void __tsan_write_range(const void *address, size_t bytes) {
    check_store(address, bytes, CALLER);
}

void *__tsan_memmove(void *to, const void *from, size_t bytes) {
    check_load(from, bytes, CALLER);
    check_store(to, bytes, CALLER);
    return memmove(to, from, bytes);
}

void *__tsan_memcpy(void *to, const void *from, size_t bytes)
    __attribute__((alias("__tsan_memmove")));

void *__tsan_memset(void *to, int value, size_t bytes) {
    check_store(to, bytes, CALLER);
    return memset(to, value, bytes);
}

void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit() {}

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
