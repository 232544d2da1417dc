#include "host/backends/mode.h"

thread_mode emfit_take_own_mode(void) {
    /* The C library has this locale ready, so it is neither allocated nor freed. */
    thread_mode before = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    fegetenv(&before.floating_point);
    fesetenv(FE_DFL_ENV);
    return before;
}

void emfit_restore_mode(const thread_mode *mode) {
    fesetenv(&mode->floating_point);
    uselocale(mode->locale);
}
