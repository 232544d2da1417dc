/* Works out a plan's model from its options and the shape of its values. */
#include <stdio.h>
#include <stdlib.h>

#include "host/core/plan.h"

void emfit_plan_unresolve(emfit_plan *plan) {
    for (int block = 0; block < MAX_BLOCKS; block++)
        free(plan->resolved.start[block]);
    free(plan->resolved.held);
    plan->resolved = (resolved_plan){0};
}

int emfit_block_find(const resolved_plan *resolved, text_span name) {
    for (int block = 0; block < resolved->block_count; block++) {
        if (emfit_span_is(name, resolved->blocks[block].name) ||
            emfit_span_is(name, resolved->blocks[block].alias))
            return block;
    }
    return -1;
}

static emfit_error measure_batch(emfit_plan *plan) {
    emfit_context *context = plan->context;
    resolved_plan *resolved = &plan->resolved;
    const emfit_array *values = emfit_bound(plan, "values"),
                      *offsets = emfit_bound(plan, "offsets");
    if (!values)
        return REFUSE(context, "the input values is not bound");
    if (values->rank < 1 || values->rank > (offsets ? 2 : 3))
        return REFUSE(context, "values: the rank is %d; it must be %s", values->rank,
                      offsets ? "1 or 2 with offsets" : "1, 2 or 3");
    if (offsets && (offsets->rank != 1 || offsets->shape[0] < 1))
        return REFUSE(context, "offsets: the shape must be one axis of problems + 1");

    resolved->ragged = offsets != NULL;
    resolved->problems = offsets ? offsets->shape[0] - 1 : values->rank == 3 ? values->shape[0] : 1;
    resolved->rows = values->shape[values->rank == 3 ? 1 : 0];
    const int64_t features = values->rank > 1 ? values->shape[values->rank - 1] : 1;
    if (features < 1 || features > MOST_FEATURES)
        return REFUSE(context, "values: %lld features; the limits are 1 and %d",
                      (long long)features, MOST_FEATURES);
    if (!offsets && resolved->rows > MOST_ROWS)
        return REFUSE(context, "values: %lld observations in a problem; the limit is %d",
                      (long long)resolved->rows, MOST_ROWS);
    if (resolved->problems > MOST_PROBLEMS)
        return REFUSE(context, "values: %lld problems; the limit is %lld",
                      (long long)resolved->problems, (long long)MOST_PROBLEMS);
    if (plan->feature_name_count && plan->feature_name_count != features)
        return REFUSE(context, "values: %lld features, but %d feature names", (long long)features,
                      plan->feature_name_count);
    resolved->shape.features = (int)features;
    return EMFIT_OK;
}

static void describe_blocks(emfit_plan *plan, int components) {
    resolved_plan *resolved = &plan->resolved;
    resolved->shape.components = components;
    resolved->shape.covariance = (int)plan->options.number[OPTION_COVARIANCE];
    resolved->block_count = plan->model->describe_blocks(resolved->shape, resolved->blocks);
    snprintf(resolved->components_text, sizeof resolved->components_text, "%d", components);
}

static emfit_error check_size(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    const fit_settings any = {0};
    /* The statistics count a tied covariance once for each component, as the outputs do. */
    const model_sizes sizes = plan->model->measure(resolved->shape, &any);
    if (sizes.statistics > MOST_PARAMETERS)
        return REFUSE(plan->context,
                      "%d components of %d features need %.0f parameters; the limit is %d",
                      resolved->shape.components, resolved->shape.features, sizes.statistics - 1,
                      MOST_PARAMETERS);
    resolved->parameter_count = (int)sizes.parameters;
    return EMFIT_OK;
}

emfit_error emfit_plan_resolve(emfit_plan *plan) {
    if (plan->resolved.valid)
        return EMFIT_OK;
    emfit_plan_unresolve(plan);
    RETURN_IF_ERROR(measure_batch(plan));
    describe_blocks(plan, (int)plan->options.number[OPTION_K]);
    if (!plan->options.text[OPTION_K]) {
        int listed;
        RETURN_IF_ERROR(emfit_start_components(plan, &listed));
        if (listed > 0 && listed <= emfit_options[OPTION_K].maximum)
            describe_blocks(plan, listed);
    }
    RETURN_IF_ERROR(check_size(plan));
    RETURN_IF_ERROR(emfit_start_read(plan));
    RETURN_IF_ERROR(emfit_held_read(plan));
    fit_settings settings;
    RETURN_IF_ERROR(emfit_plan_settings(plan, false, &settings));
    plan->resolved.valid = true;
    return EMFIT_OK;
}

emfit_error emfit_plan_settings(emfit_plan *plan, bool start_given, fit_settings *settings) {
    const double *number = plan->options.number;
    const int algorithm = (int)number[OPTION_ALGORITHM],
              accelerate = (int)number[OPTION_ACCELERATE];
    for (int option = OPTION_NOISE; option <= OPTION_NOISE_KIND; option++) {
        if (plan->options.text[option] && algorithm != ALGORITHM_NEM)
            return REFUSE(plan->context, "option %s: it needs the algorithm nem",
                          emfit_options[option].name);
    }
    const bool endless_noise = number[OPTION_NOISE_STEPS] == OPTION_WORD;
    if (endless_noise && accelerate == ACCELERATE_SQUAREM)
        return REFUSE(plan->context, "option accelerate: SQUAREM begins when the noise ends, so "
                                     "the noise steps cannot be all");
    *settings = (fit_settings){
        .algorithm = algorithm == ALGORITHM_AUTO ? ALGORITHM_EM : algorithm,
        .squarem = accelerate == ACCELERATE_AUTO ? algorithm == ALGORITHM_AUTO
                                                 : accelerate == ACCELERATE_SQUAREM,
        .stop = (int)number[OPTION_STOP],
        .tolerance = number[OPTION_TOL],
        .max_iterations = (int)number[OPTION_MAX_ITER],
        .starts =
            number[OPTION_RESTARTS] == OPTION_WORD ? start_given : (int)number[OPTION_RESTARTS],
        .seed = (uint64_t)number[OPTION_SEED],
        .regularize = number[OPTION_REGULARIZE],
        .noise_kind = (int)number[OPTION_NOISE_KIND],
        .noise_steps = endless_noise ? ENDLESS_NOISE : (int)number[OPTION_NOISE_STEPS],
        .noise = number[OPTION_NOISE],
        .cooling = number[OPTION_COOLING],
    };
    settings->most_starts = settings->starts;
    plan->model->complete_settings(plan->resolved.shape, settings);
    return EMFIT_OK;
}
