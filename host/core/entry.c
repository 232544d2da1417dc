#include "host/core/entry.h"

#include "host/core/plan.h"

static bool begin_callback(current_call *call) {
    if (call->is_abandoned)
        return false;
    call->is_calling_back = true;
    emfit_restore_mode(&call->mode);
    return true;
}

static int end_callback(current_call *call, int cancels) {
    call->mode = emfit_take_own_mode();
    call->is_calling_back = false;
    return cancels || call->is_abandoned;
}

static int relay_progress(void *user, int64_t done, int64_t problems) {
    current_call *call = user;
    if (!call->progress || !begin_callback(call))
        return call->is_abandoned;
    return end_callback(call, call->progress(call->progress_user, done, problems));
}

static int relay_rows(void *user, const emfit_table *rows) {
    current_call *call = user;
    return !begin_callback(call) || end_callback(call, call->sink(call->sink_user, rows));
}

void emfit_relay_sink(emfit_context *context, emfit_row_sink *sink, void **user) {
    context->call.sink = *sink;
    context->call.sink_user = *user;
    *sink = *sink ? relay_rows : NULL;
    *user = &context->call;
}

emfit_error emfit_allow_change(emfit_context *context, const emfit_plan *plan) {
    if (!context->call.is_calling_back || (plan && plan != context->call.plan))
        return EMFIT_OK;
    return REFUSE(context, "a callback cannot change the %s that is in a call",
                  plan ? "plan" : "context");
}

emfit_error emfit_enter(emfit_plan *plan, int kind) {
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    emfit_context *context = plan->context;
    if (context->call.plan)
        return REFUSE(context, "the context is in a call; a callback or another thread needs a "
                               "context of its own");
    context->call = (current_call){.plan = plan,
                                   .kind = kind,
                                   .mode = emfit_take_own_mode(),
                                   .stream = context->stream,
                                   .progress = context->progress,
                                   .progress_user = context->progress_user};
    if (context->progress)
        emfit_context_set_progress(context, relay_progress, &context->call);
    const emfit_error error = emfit_check_overlaps(plan, kind);
    return error ? emfit_leave(plan, error) : EMFIT_OK;
}

emfit_error emfit_leave(emfit_plan *plan, emfit_error error) {
    emfit_context *context = plan->context;
    const current_call call = context->call;
    if (error == EMFIT_ERROR_MEMORY || error == EMFIT_ERROR_DEVICE)
        emfit_mark_invalid(plan, call.kind);
    context->call = (current_call){0};
    emfit_context_set_stream(context, call.stream);
    emfit_context_set_progress(context, call.progress, call.progress_user);
    if (call.is_abandoned) {
        error = error ? error : FAIL(context, EMFIT_ERROR_CANCELLED, "the call was cancelled");
        emfit_plan_destroy(plan);
    }
    emfit_restore_mode(&call.mode);
    return error;
}
