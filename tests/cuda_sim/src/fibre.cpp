// Boost's public fiber class tells the sanitizer of a switch only when built on swapcontext, which
// makes a system call each time. So this uses the layer beneath it.
#include "fibre.h"

#include <boost/context/protected_fixedsize_stack.hpp>

namespace cuda_sim {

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

void Fibre::start(fcontext::transfer_t transfer) {
    Fibre &self = *static_cast<Fibre *>(transfer.data)->successor;
    self.arrive(transfer);
    self.entry();
}

} // namespace cuda_sim
