/* Marks the outputs of a call that failed. It needs no memory, and no plan that is resolved. */
#include <math.h>
#include <string.h>

#include "host/core/plan.h"

static double mark_for(const binding *output) {
    const char *tabulated = emfit_tabulated_name(output->name);
    const char *name = tabulated ? tabulated : output->name;
    if (strcmp(name, "status") == 0)
        return EMFIT_FAILED;
    if (strcmp(name, "reason") == 0)
        return EMFIT_REASON_CALL_FAILED;
    if (strcmp(name, "se_status") == 0)
        return EMFIT_SE_NO_FIT;
    return is_integer_type(output->array.type) || strcmp(name, "reason_feature") == 0 ? -1 : NAN;
}

static void fill(emfit_context *context, store_job job, bool on_device, double value) {
    if (on_device) {
        emfit_cuda_fill(context, job, value);
        return;
    }
    job.values = &value;
    for (; job.first < job.count; job.first++)
        store_element(&job, 0);
}

static void mark(emfit_context *context, const binding *output) {
    const emfit_array array = emfit_squeezed(&output->array);
    if (array.rank > VIEW_RANK)
        return;
    store_job job = {.count = 1, .view = {.data = array.data, .type = array.type}};
    for (int axis = 0; axis < VIEW_RANK; axis++) {
        job.length[axis] = axis < array.rank ? array.shape[axis] : 1;
        job.view.stride[axis] = array.strides[axis];
        job.count *= job.length[axis];
    }
    const array_view whole = job.view;
    for (int part = 0; part <= is_complex_type(array.type); part++) {
        job.view = is_complex_type(array.type) ? view_of_part(whole, part) : whole;
        fill(context, job, array.memory == EMFIT_DEVICE, mark_for(output));
    }
}

void emfit_mark_invalid(emfit_plan *plan, int call) {
    char cause[sizeof plan->context->message];
    memcpy(cause, plan->context->message, sizeof cause);
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (bound->is_output && emfit_call_touches(bound, call) &&
            !emfit_is_fitted_in_place(plan, bound))
            mark(plan->context, bound);
    }
    memcpy(plan->context->message, cause, sizeof cause);
}
