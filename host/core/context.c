#include "host/core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *emfit_version(void) {
    return EMFIT_VERSION;
}

emfit_context *emfit_context_create(void) {
    USE_OWN_MODE;
    emfit_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->owners = 1;
    emfit_options_init(&context->options);
    return context;
}

void emfit_context_destroy(emfit_context *context) {
    if (!context || --context->owners > 0)
        return;
    emfit_options_free(&context->options);
    free(context);
}

emfit_error emfit_context_set(emfit_context *context, const char *name, const char *value) {
    USE_OWN_MODE;
    if (!context)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_allow_change(context, NULL));
    device_choice device = context->device;
    if (emfit_option_find(name) == OPTION_DEVICE)
        RETURN_IF_ERROR(emfit_device_parse(context, value, &device));
    RETURN_IF_ERROR(emfit_options_set(context, &context->options, NULL, name, value));
    context->device = device;
    return EMFIT_OK;
}

/* From a callback, these two change what the context gets back when the call ends. */
void emfit_context_set_stream(emfit_context *context, void *stream) {
    if (context)
        *(context->call.is_calling_back ? &context->call.stream : &context->stream) = stream;
}

void emfit_context_set_progress(emfit_context *context, emfit_progress progress, void *user) {
    if (context && context->call.is_calling_back) {
        context->call.progress = progress;
        context->call.progress_user = user;
    } else if (context) {
        context->progress = progress;
        context->progress_user = user;
    }
}

const char *emfit_message(const emfit_context *context) {
    return context ? context->message : "there is no context";
}

void emfit_set_message(emfit_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
}
