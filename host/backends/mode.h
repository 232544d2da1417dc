/* The state of a thread that changes what arithmetic and printf do. The library works in the state
 * that a C program starts in, on the caller's threads, and then puts the caller's back. */
#ifndef EMFIT_BACKENDS_MODE_H
#define EMFIT_BACKENDS_MODE_H

#include <fenv.h>
#include <locale.h>
#include <stdbool.h>

typedef struct {
    fenv_t floating_point; /* rounding, flush-to-zero, traps and sticky flags */
    locale_t locale;
    bool is_own; /* the library's already, as when it calls itself; the rest is then not saved */
} thread_mode;

/* Returns the mode that the thread had. */
thread_mode emfit_take_own_mode(void);
void emfit_restore_mode(const thread_mode *mode);

/* Until the end of the block. It begins each public function that computes or reads a number. */
#define USE_OWN_MODE                                                                               \
    __attribute__((cleanup(emfit_restore_mode), unused)) const thread_mode callers_mode =          \
        emfit_take_own_mode()

#endif
