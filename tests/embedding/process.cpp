#include "process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <fstream>

thread_local Allocations allocations;
thread_local int threads_allowed = -1;

namespace {

bool fails() {
    if (allocations.until_failure == 0 || --allocations.until_failure > 0)
        return false;
    errno = ENOMEM;
    return true;
}

template <typename Pointer>
Pointer counted(Pointer pointer) {
    allocations.live += pointer != nullptr;
    return pointer;
}

} // namespace

// The linker chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
extern "C" {

__attribute__((weak)) void __sanitizer_print_stack_trace();

#define WRAP(type, name, parameters, arguments)                                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails() ? nullptr : counted(__real_##name arguments);                               \
    }
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t size), (text, size))
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size))

void *__real_realloc(void *memory, size_t size);
void *__wrap_realloc(void *memory, size_t size) {
    return memory ? (fails() ? nullptr : __real_realloc(memory, size)) : __wrap_malloc(size);
}

int __real_vasprintf(char **text, const char *format, va_list arguments);
int __wrap_vasprintf(char **text, const char *format, va_list arguments) {
    if (fails())
        return -1;
    allocations.live++;
    return __real_vasprintf(text, format, arguments);
}

int __wrap___vasprintf_chk(char **text, int, const char *format, va_list arguments) {
    return __wrap_vasprintf(text, format, arguments);
}

void *__real_mmap(void *at, size_t size, int access, int flags, int file, off_t offset);
void *__wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
    return fails() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset);
}

void __real_free(void *memory);
void __wrap_free(void *memory) {
    allocations.live -= memory != nullptr;
    __real_free(memory);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    if (threads_allowed == 0)
        return EAGAIN;
    threads_allowed -= threads_allowed > 0;
    return __real_pthread_create(thread, attributes, run, argument);
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

const bool is_sanitized = __sanitizer_print_stack_trace != nullptr;

void limit_memory(int64_t bytes) {
    rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
    if (bytes < 0)
        return;
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    limit.rlim_cur = pages * getpagesize() + bytes;
    setrlimit(RLIMIT_AS, &limit);
}

std::string in_child(const std::function<bool()> &code) {
    fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        const bool passed = code();
        fflush(nullptr);
        _exit(passed ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : status ? "it failed" : "";
}

namespace {

#ifdef __x86_64__
constexpr uint64_t flush_bits = 0x8040;
uint64_t control_register() {
    return __builtin_ia32_stmxcsr();
}
void set_control_register(uint64_t bits) {
    __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits));
}
#elif defined(__aarch64__)
constexpr uint64_t flush_bits = 1 << 24;
uint64_t control_register() {
    uint64_t bits;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
void set_control_register(uint64_t bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits));
}
#else
constexpr uint64_t flush_bits = 0;
uint64_t control_register() {
    return 0;
}
void set_control_register(uint64_t) {}
#endif

} // namespace

FloatingMode floating_mode() {
    return {static_cast<uint64_t>(fegetround()), static_cast<uint64_t>(fegetexcept()),
            static_cast<uint64_t>(fetestexcept(FE_ALL_EXCEPT)), control_register()};
}

void set_odd_floating_mode() {
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    fesetround(FE_DOWNWARD);
    set_control_register(control_register() | flush_bits);
    feenableexcept(FE_ALL_EXCEPT & ~FE_DIVBYZERO);
}
