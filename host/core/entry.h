/* The way into and out of the long calls: emfit_fit, emfit_predict, emfit_simulate, emfit_study and
 * emfit_rate. Between the two, the thread is in the library's mode, and callbacks in the caller's.
 */
#ifndef EMFIT_CORE_ENTRY_H
#define EMFIT_CORE_ENTRY_H

#include "emfit.h"
#include "host/backends/mode.h"

#include <stdbool.h>

/* The long call that a context is in, and what belongs to its caller meanwhile. */
typedef struct {
    emfit_plan *plan; /* NULL if there is none */
    int kind;         /* an EMFIT_FOR_ bit */
    thread_mode mode;
    void *stream;
    emfit_progress progress;
    emfit_row_sink sink;
    void *progress_user, *sink_user;
    bool is_calling_back;
    bool is_abandoned; /* a callback has destroyed the plan */
} current_call;

/* `plan` may be NULL. If this succeeds, pass the call's outcome through emfit_leave, after whose
 * error the plan may be gone. */
emfit_error emfit_enter(emfit_plan *plan, int kind);
emfit_error emfit_leave(emfit_plan *plan, emfit_error error);

/* Replaces a caller's sink, unless it is NULL, with one that the library can call. */
void emfit_relay_sink(emfit_context *context, emfit_row_sink *sink, void **user);

/* Refuses a callback that would change the plan of its call, or with a NULL plan the context. */
emfit_error emfit_allow_change(emfit_context *context, const emfit_plan *plan);

#endif
