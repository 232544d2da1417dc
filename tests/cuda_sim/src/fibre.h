// A stack that can be suspended and resumed without a system call, and that AddressSanitizer knows.
#ifndef CUDA_SIM_FIBRE_H
#define CUDA_SIM_FIBRE_H

#include "machine.h"

#include <boost/context/detail/fcontext.hpp>
#include <sanitizer/asan_interface.h>

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define WITH_SANITIZER(call) call
#else
#define WITH_SANITIZER(call)
#endif

namespace cuda_sim {

namespace fcontext = boost::context::detail;

class Fibre {
  public:
    // Stands for whichever host thread switches away from it.
    Fibre() = default;
    // Calls `body`, which must not return, when first resumed. The stack is never released.
    explicit Fibre(void (*body)());
    Fibre(const Fibre &) = delete;
    Fibre &operator=(const Fibre &) = delete;

    // Suspends this fibre, which must be the running one, until another switches to it.
    void switch_to(Fibre &next);

    bool holds(const void *address) const {
        return is_inside(address, stack_bottom, stack_bytes);
    }

  private:
    static void start(fcontext::transfer_t transfer);
    void arrive(fcontext::transfer_t transfer);

    fcontext::fcontext_t context = nullptr;
    void (*entry)() = nullptr;
    Fibre *successor = nullptr;
    const void *stack_bottom = nullptr;
    size_t stack_bytes = 0;
    [[maybe_unused]] void *fake_stack = nullptr; // AddressSanitizer's
};

// Inline, because the processor mispredicts each return that follows a switch.
inline void Fibre::switch_to(Fibre &next) {
    successor = &next;
    WITH_SANITIZER(
        __sanitizer_start_switch_fiber(&fake_stack, next.stack_bottom, next.stack_bytes));
    arrive(fcontext::jump_fcontext(next.context, this));
}

inline void Fibre::arrive(fcontext::transfer_t transfer) {
    Fibre &previous = *static_cast<Fibre *>(transfer.data);
    previous.context = transfer.fctx;
    WITH_SANITIZER(
        __sanitizer_finish_switch_fiber(fake_stack, &previous.stack_bottom, &previous.stack_bytes));
}

} // namespace cuda_sim

#endif
