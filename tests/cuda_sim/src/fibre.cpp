// Boost's public fiber class tells the sanitizer of a switch only when built on swapcontext, which
// makes a system call each time. So this uses the layer beneath it.
#include "fibre.h"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <sanitizer/asan_interface.h>

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define WITH_SANITIZER(call) call
#else
#define WITH_SANITIZER(call)
#endif

namespace cuda_sim {

namespace fcontext = boost::context::detail;

Fibre::Fibre(void (*body)()) : entry(body) {
    constexpr size_t usable_bytes = size_t{512} << 10; // CUDA's limit on a thread's local memory
    // Tops at one offset in their pages would all compete for the same cache sets.
    static size_t created = 0;
    const size_t stagger = created++ % 64 * 320;

    const auto stack = boost::context::protected_fixedsize_stack(usable_bytes + stagger).allocate();
    char *top = static_cast<char *>(stack.sp);
    stack_bottom = top - stack.size;
    stack_bytes = stack.size;
    context = fcontext::make_fcontext(top - stagger, stack.size - stagger, start);
}

void Fibre::switch_to(Fibre &next) {
    successor = &next;
    WITH_SANITIZER(
        __sanitizer_start_switch_fiber(&fake_stack, next.stack_bottom, next.stack_bytes));
    arrive(fcontext::jump_fcontext(next.context, this));
}

void Fibre::start(fcontext::transfer_t transfer) {
    Fibre &self = *static_cast<Fibre *>(transfer.data)->successor;
    self.arrive(transfer);
    self.entry();
}

void Fibre::arrive(fcontext::transfer_t transfer) {
    Fibre &previous = *static_cast<Fibre *>(transfer.data);
    previous.context = transfer.fctx;
    WITH_SANITIZER(
        __sanitizer_finish_switch_fiber(fake_stack, &previous.stack_bottom, &previous.stack_bytes));
}

} // namespace cuda_sim
