// A stack that can be suspended and resumed without a system call, and that AddressSanitizer knows.
#ifndef CUDA_SIM_FIBRE_H
#define CUDA_SIM_FIBRE_H

#include "machine.h"

#include <boost/context/detail/fcontext.hpp>

namespace cuda_sim {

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
    static void start(boost::context::detail::transfer_t transfer);
    void arrive(boost::context::detail::transfer_t transfer);

    boost::context::detail::fcontext_t context = nullptr;
    void (*entry)() = nullptr;
    Fibre *successor = nullptr;
    const void *stack_bottom = nullptr;
    size_t stack_bytes = 0;
    void *fake_stack = nullptr; // AddressSanitizer's
};

} // namespace cuda_sim

#endif
