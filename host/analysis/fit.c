/* emfit_fit: a plain fit goes straight to the core, and any other through its steps by chunks. */
#include "host/analysis/bootstrap.h"

static bool is_plain(const emfit_plan *plan) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && bound->of_analysis)
            return false;
    }
    return plan->resolved.candidate_count == 1 &&
           plan->options.number[OPTION_INTERVALS] < INTERVALS_PARAMETRIC;
}

static emfit_error analyse_chunks(chunked_call *call, model_choice *choice,
                                  bootstrap_run *bootstrap) {
    RETURN_IF_ERROR(emfit_bootstrap_begin(bootstrap, call));
    RETURN_IF_ERROR(
        emfit_choice_begin(choice, call, bootstrap->gives_intervals || bootstrap->tests));
    RETURN_IF_ERROR(emfit_call_choose_device(call));
    RETURN_IF_ERROR(emfit_call_reserve(call));
    while (emfit_call_next_chunk(call)) {
        const double first = (double)call->chunk.first, count = (double)call->chunk.count;
        const double chosen = first + count / (1 + call->batch.further_fits);
        call->progress_from = first;
        call->progress_to = chosen;
        RETURN_IF_ERROR(emfit_choose(choice));
        call->progress_from = chosen;
        call->progress_to = first + count;
        RETURN_IF_ERROR(emfit_bootstrap_chunk(bootstrap, choice));
        RETURN_IF_ERROR(emfit_call_deliver(call));
    }
    return emfit_bootstrap_finish(bootstrap);
}

static emfit_error analyse(emfit_plan *plan, int64_t first_problem, bool *may_try_cpu) {
    chunked_call call;
    model_choice choice = {0};
    bootstrap_run bootstrap = {0};
    emfit_error error = emfit_call_begin(&call, plan, first_problem, false);
    if (!error)
        error = analyse_chunks(&call, &choice, &bootstrap);
    *may_try_cpu = error && plan->context->device.kind == DEVICE_CUDA &&
                   !(call.chunk.first > 0 && emfit_fits_in_place(plan));
    /* What a later chunk chooses may be refused, when the earlier ones have been delivered. */
    if (error == EMFIT_ERROR_ARGUMENT && call.chunk.first > 0)
        emfit_mark_invalid(plan, EMFIT_FOR_FIT);
    emfit_choice_free(&choice);
    emfit_bootstrap_free(&bootstrap);
    return emfit_call_end(&call, error);
}

static emfit_error fit(emfit_plan *plan, int64_t first_problem) {
    if (emfit_bound(plan, "values"))
        RETURN_IF_ERROR(emfit_plan_resolve(plan));
    if (!emfit_bound(plan, "values") || is_plain(plan))
        return emfit_plan_run(plan, first_problem, false);

    bool may_try_cpu;
    emfit_error error = analyse(plan, first_problem, &may_try_cpu);
    device_choice *device = &plan->context->device;
    if (may_try_cpu && device->kind == DEVICE_AUTO && !emfit_binds_device_memory(plan)) {
        *device = (device_choice){DEVICE_CPU, 0};
        error = analyse(plan, first_problem, &may_try_cpu);
        device->kind = DEVICE_AUTO;
    }
    return error;
}

emfit_error emfit_fit(emfit_plan *plan, int64_t first_problem) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_FIT));
    return emfit_leave(plan, fit(plan, first_problem));
}
