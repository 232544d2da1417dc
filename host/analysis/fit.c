/* emfit_fit: a plain fit goes straight to the core, and any other through its steps by chunks. */
#include "host/analysis/selection.h"

static bool is_plain(const emfit_plan *plan) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && bound->of_analysis)
            return false;
    }
    return plan->resolved.candidate_count == 1;
}

static emfit_error analyse_chunks(chunked_call *call, model_choice *choice) {
    RETURN_IF_ERROR(emfit_choice_begin(choice, call, false));
    RETURN_IF_ERROR(emfit_call_choose_device(call));
    RETURN_IF_ERROR(emfit_call_reserve(call));
    while (emfit_call_next_chunk(call)) {
        call->progress_from = (double)call->chunk.first;
        call->progress_to = (double)(call->chunk.first + call->chunk.count);
        RETURN_IF_ERROR(emfit_choose(choice));
        RETURN_IF_ERROR(emfit_call_deliver(call));
    }
    return EMFIT_OK;
}

static emfit_error analyse(emfit_plan *plan, int64_t first_problem, bool *failed_on_gpu) {
    chunked_call call;
    model_choice choice = {0};
    emfit_error error = emfit_call_begin(&call, plan, first_problem, false);
    if (!error)
        error = analyse_chunks(&call, &choice);
    *failed_on_gpu = error && plan->context->device.kind == DEVICE_CUDA;
    emfit_choice_free(&choice);
    return emfit_call_end(&call, error);
}

emfit_error emfit_fit(emfit_plan *plan, int64_t first_problem) {
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    if (emfit_bound(plan, "values"))
        RETURN_IF_ERROR(emfit_plan_resolve(plan));
    if (!emfit_bound(plan, "values") || is_plain(plan))
        return emfit_plan_run(plan, first_problem, false);

    bool failed_on_gpu;
    emfit_error error = analyse(plan, first_problem, &failed_on_gpu);
    device_choice *device = &plan->context->device;
    if (failed_on_gpu && device->kind == DEVICE_AUTO && !emfit_binds_device_memory(plan)) {
        *device = (device_choice){DEVICE_CPU, 0};
        error = analyse(plan, first_problem, &failed_on_gpu);
        device->kind = DEVICE_AUTO;
    }
    return error;
}
