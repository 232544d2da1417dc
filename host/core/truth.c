/* Reads the option `truth`. Its features, components and covariance follow from the lengths of its
 * lists, so it is tried as the start of each model that they might mean. */
#include <stdlib.h>

#include "host/core/plan.h"

void emfit_truth_forget(emfit_plan *plan) {
    emfit_plan_destroy(plan->truth);
    free(plan->truth_vector);
    plan->truth = NULL;
    plan->truth_vector = NULL;
}

static const option_values *hints_for(const emfit_plan *plan) {
    return plan->truth_hints ? plan->truth_hints : &plan->options;
}

static emfit_error try_shape(emfit_plan *truth, int features, const char *covariance) {
    truth->assumed_features = features;
    emfit_plan_unresolve(truth);
    if (covariance)
        RETURN_IF_ERROR(emfit_plan_set(truth, "covariance", covariance));
    return emfit_plan_resolve(truth);
}

/* The fit's own covariance goes first, as it settles an ambiguous list. A tied one is written as a
 * full one is. */
static emfit_error try_features(const emfit_plan *plan, int features, bool has_covariance) {
    const bool tied = hints_for(plan)->number[OPTION_COVARIANCE] == COVARIANCE_TIED;
    const option_word form =
        emfit_option_word(OPTION_COVARIANCE, (int)hints_for(plan)->number[OPTION_COVARIANCE]);
    const char *own = tied ? "full" : form.text;
    const char *const kinds[] = {own, "full", "diag", "spherical"};
    for (int kind = 0; has_covariance && kind < 4; kind++) {
        const emfit_error error = try_shape(plan->truth, features, kinds[kind]);
        if (error != EMFIT_ERROR_ARGUMENT)
            return error;
    }
    /* With no match, the message is that of the fit's own covariance. */
    return try_shape(plan->truth, features, has_covariance ? own : NULL);
}

/* Checks the text's form, and counts its locations, which the features must divide. With nothing
 * but locations to go by, the features are what `k` leaves. */
static emfit_error survey_text(const emfit_plan *plan, const char *text, int *locations,
                               int *features) {
    emfit_plan *truth = plan->truth;
    RETURN_IF_ERROR(try_shape(truth, 1, NULL));
    RETURN_IF_ERROR(emfit_options_set(plan->context, &truth->options, truth->model, "start", text));
    int startable = 0;
    *locations = 1;
    for (int block = 0; block < truth->resolved.block_count; block++) {
        int count;
        RETURN_IF_ERROR(emfit_start_count(truth, block, &count));
        *locations = truth->resolved.blocks[block].tells_apart && count ? count : *locations;
        startable += !truth->resolved.blocks[block].derived;
    }
    const int k = (int)hints_for(plan)->number[OPTION_K];
    if (*features == OPTION_WORD && startable == 1 && hints_for(plan)->text[OPTION_K] &&
        *locations % k == 0 && *locations / k <= MOST_FEATURES)
        *features = *locations / k;
    return EMFIT_OK;
}

static emfit_error find_shape(emfit_plan *plan, const char *text) {
    int locations, features = (int)plan->options.number[OPTION_FEATURES];
    RETURN_IF_ERROR(survey_text(plan, text, &locations, &features));
    const bool has_covariance = emfit_plan_uses(plan->truth, OPTION_COVARIANCE);
    for (int tried = 1; features == OPTION_WORD && tried <= locations && tried <= MOST_FEATURES;
         tried++) {
        const emfit_error error =
            locations % tried ? EMFIT_ERROR_ARGUMENT : try_features(plan, tried, has_covariance);
        if (error != EMFIT_ERROR_ARGUMENT)
            return error;
    }
    return try_features(plan, features == OPTION_WORD ? 1 : features, has_covariance);
}

static emfit_error supply_block(const emfit_plan *plan, int index) {
    emfit_plan *truth = plan->truth;
    const block_description *block = &truth->resolved.blocks[index];
    if (!truth->model->supply_truth)
        return REFUSE(truth->context, "option truth: %s is missing", block->name);
    double *values = truth->resolved.start[index] =
        calloc(block_size(&block->shape), sizeof *values);
    if (!values)
        return emfit_out_of_memory(truth->context);
    model_setup setup = emfit_setup_begin(truth);
    setup.truth = plan->truth_vector;
    const emfit_error error = truth->model->supply_truth(&setup, index, values);
    emfit_setup_end(&setup);
    return error;
}

static emfit_error place_block(emfit_plan *plan, int index) {
    const resolved_plan *truth = &plan->truth->resolved;
    const block_description *block = &truth->blocks[index];
    if (!truth->start[index])
        RETURN_IF_ERROR(supply_block(plan, index));
    double *values = truth->start[index];
    if (truth->random_start[index])
        return REFUSE(plan->context, "option truth: %s cannot be random", block->name);
    const int size = block_size(&block->shape), run = block->shape.simplex;
    for (int first = 0; run && first < size; first += run) {
        if (!scale_shares(values + first, run))
            return REFUSE(plan->context,
                          "option truth: %s has a negative probability, or only zeros",
                          block->name);
    }
    for (int i = 0; i < size; i++)
        plan->truth_vector[plan->model->locate(truth->shape, index,
                                               block_unravel(&block->shape, i))] = values[i];
    return EMFIT_OK;
}

/* The truth's own lists give its components and covariance. */
static bool shapes_the_truth(option_id option) {
    return emfit_options[option].calls & EMFIT_FOR_SIMULATE && option != OPTION_K &&
           option != OPTION_COVARIANCE && option != OPTION_TRUTH;
}

static emfit_error read_truth(emfit_plan *plan, const char *text) {
    RETURN_IF_ERROR(emfit_plan_create(plan->context, plan->model->info.name, &plan->truth));
    RETURN_IF_ERROR(emfit_copy_shared_inputs(plan->truth, plan, EMFIT_FOR_SIMULATE));
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        if (plan->options.text[option] && shapes_the_truth(option))
            RETURN_IF_ERROR(emfit_plan_set(plan->truth, emfit_options[option].name,
                                           plan->options.text[option]));
    }
    RETURN_IF_ERROR(find_shape(plan, text));
    const resolved_plan *truth = &plan->truth->resolved;
    plan->truth_vector = calloc(truth->parameter_count, sizeof *plan->truth_vector);
    if (!plan->truth_vector)
        return emfit_out_of_memory(plan->context);
    for (int block = 0; block < truth->block_count; block++) {
        if (!truth->blocks[block].derived)
            RETURN_IF_ERROR(place_block(plan, block));
    }
    const char *fault = plan->model->prepare_truth(truth->shape, plan->truth_vector);
    return fault ? REFUSE(plan->context, "option truth: %s", fault) : EMFIT_OK;
}

emfit_error emfit_truth_resolve(emfit_plan *plan) {
    if (plan->truth)
        return EMFIT_OK;
    const char *text = emfit_option_text(&plan->options, OPTION_TRUTH);
    if (!plan->options.text[OPTION_TRUTH] && !plan->model->has_own_truth)
        return REFUSE(plan->context, "option truth: it is needed, to draw the data from");
    const emfit_error error = read_truth(plan, text);
    if (error)
        emfit_truth_forget(plan);
    return error;
}
