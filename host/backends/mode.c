#include "host/backends/mode.h"

static _Thread_local bool is_in_own_mode;

thread_mode emfit_take_own_mode(void) {
    thread_mode before = {.is_own = is_in_own_mode};
    if (before.is_own)
        return before;
    fegetenv(&before.floating_point);
    fesetenv(FE_DFL_ENV);
    /* The C library has this locale ready, so it is neither allocated nor freed. */
    before.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    is_in_own_mode = true;
    return before;
}

void emfit_restore_mode(const thread_mode *mode) {
    if (mode->is_own)
        return;
    is_in_own_mode = false;
    uselocale(mode->locale);
    fesetenv(&mode->floating_point);
}
