#ifndef EMFIT_CORE_CONTEXT_H
#define EMFIT_CORE_CONTEXT_H

#include "emfit.h"
#include "host/core/devices.h"
#include "host/core/entry.h"
#include "host/core/options.h"

struct emfit_context {
    option_values options;
    device_choice device;
    void *stream;
    driver_search driver;
    emfit_progress progress;
    void *progress_user;
    current_call call;
    int owners; /* the caller until it destroys the context, and each plan and tally */
    char message[512];
};

__attribute__((format(printf, 2, 3))) void emfit_set_message(emfit_context *context,
                                                             const char *format, ...);

/* Each sets the context's message and is worth the error. */
#define FAIL(context, error, ...) (emfit_set_message(context, __VA_ARGS__), error)
#define REFUSE(context, ...) FAIL(context, EMFIT_ERROR_ARGUMENT, __VA_ARGS__)

static inline emfit_error emfit_out_of_memory(emfit_context *context) {
    return FAIL(context, EMFIT_ERROR_MEMORY, "out of memory");
}

#endif
