/* Works out a plan's model from its options and the shape of its values. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

void emfit_plan_unresolve(emfit_plan *plan) {
    for (int block = 0; block < MAX_BLOCKS; block++) {
        free(plan->resolved.start[block]);
        free(plan->resolved.random_start[block]);
    }
    free(plan->resolved.held);
    free(plan->resolved.listed_k);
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

/* Without values, the batch is the one that would be drawn from the truth. */
static emfit_error measure_simulation(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    if (!plan->assumed_features)
        RETURN_IF_ERROR(emfit_truth_resolve(plan));
    resolved->problems = (int64_t)plan->options.number[OPTION_REPLICATES];
    resolved->rows = (int64_t)plan->options.number[OPTION_SAMPLES];
    resolved->shape.features = plan->truth ? plan->truth->assumed_features : plan->assumed_features;
    return EMFIT_OK;
}

static emfit_error measure_batch(emfit_plan *plan) {
    emfit_context *context = plan->context;
    resolved_plan *resolved = &plan->resolved;
    const emfit_array *values = emfit_bound(plan, "values"),
                      *offsets = emfit_bound(plan, "offsets");
    if (!values &&
        (plan->assumed_features || plan->options.text[OPTION_TRUTH] || plan->model->has_own_truth))
        return measure_simulation(plan);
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
    resolved->shape.is_complex = is_complex_type(values->type);
    return EMFIT_OK;
}

/* Lets the model complete the shape from its own arrays, which may settle the rows. */
static emfit_error find_shape(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    model_setup setup = emfit_setup_begin(plan);
    if (setup.drawing && !plan->options.text[OPTION_SAMPLES])
        setup.rows = -1;
    const emfit_error error = plan->model->find_shape ? plan->model->find_shape(&setup) : EMFIT_OK;
    emfit_setup_end(&setup);
    RETURN_IF_ERROR(error);
    const int rows = setup.shape.rows;
    if (rows > 0 && setup.rows >= 0 && setup.rows != rows)
        return REFUSE(
            plan->context,
            "%s: %lld observations in each problem, but the model's own arrays are for %d",
            setup.drawing ? "option samples" : "values", (long long)setup.rows, rows);
    resolved->rows = rows > 0 && setup.drawing ? rows : resolved->rows;
    resolved->shape = setup.shape;
    resolved->shape.features <<= setup.shape.is_complex;
    return EMFIT_OK;
}

static void describe_blocks(emfit_plan *plan, int k) {
    resolved_plan *resolved = &plan->resolved;
    model_shape *shape = &resolved->shape;
    const double *number = plan->options.number;
    shape->covariance = (int)number[OPTION_COVARIANCE];
    shape->emission = (int)number[OPTION_EMISSION];
    shape->group = shape->emission == EMISSION_GMM ? (int)number[OPTION_MIXTURES] : 1;
    shape->components = k * shape->group;
    shape->mixture_size = emfit_option_applies(plan->model, OPTION_EMISSION) ? shape->group : k;
    resolved->block_count = plan->model->describe_blocks(*shape, resolved->blocks);
    snprintf(resolved->components_text, sizeof resolved->components_text, "%d", k);
}

bool emfit_plan_uses(const emfit_plan *plan, option_id option) {
    const model_description *model = plan->model;
    const char *unused = model->unused_options ? model->unused_options(plan->resolved.shape) : NULL;
    return emfit_option_applies(model, option) &&
           emfit_word_index(unused, emfit_span(emfit_options[option].name)) < 0;
}

static emfit_error check_options_are_used(emfit_plan *plan) {
    for (int option = 0; option < OPTION_COUNT; option++) {
        if (plan->options.text[option] && !emfit_plan_uses(plan, option))
            return REFUSE(plan->context, "option %s: this %s has no use for it",
                          emfit_options[option].name, plan->model->info.name);
    }
    const char *algorithm = emfit_option_text(&plan->options, OPTION_ALGORITHM);
    if (plan->options.number[OPTION_ALGORITHM] > ALGORITHM_EM &&
        emfit_word_index(plan->model->algorithms, emfit_span(algorithm)) < 0)
        return REFUSE(plan->context, "option algorithm: %s has no %s; it has auto|em|%s",
                      plan->model->info.name, algorithm, plan->model->algorithms);
    return EMFIT_OK;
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
    if (sizes.parameters > MOST_PARAMETERS || sizes.work > MOST_ROWS)
        return REFUSE(plan->context,
                      "one problem needs %.0f parameters and %.0f numbers to work in; the limits "
                      "are %d and %d",
                      sizes.parameters, sizes.work, MOST_PARAMETERS, MOST_ROWS);
    resolved->parameter_count = (int)sizes.parameters;
    resolved->free_parameters = resolved->parameter_count - sizes.hidden_parameters;
    return EMFIT_OK;
}

emfit_error emfit_plan_resolve(emfit_plan *plan) {
    if (plan->resolved.valid)
        return EMFIT_OK;
    emfit_plan_unresolve(plan);
    RETURN_IF_ERROR(measure_batch(plan));
    RETURN_IF_ERROR(find_shape(plan));
    const bool has_k = emfit_option_applies(plan->model, OPTION_K);
    describe_blocks(plan, has_k ? (int)plan->options.number[OPTION_K] : 1);
    if (has_k && !plan->options.text[OPTION_K]) {
        int listed;
        RETURN_IF_ERROR(emfit_start_components(plan, &listed));
        if (listed == 0 && plan->truth && !emfit_bound(plan, "values"))
            listed = count_groups(plan->truth->resolved.shape);
        if (listed > 0 && listed <= emfit_options[OPTION_K].maximum)
            describe_blocks(plan, listed);
    }
    RETURN_IF_ERROR(check_options_are_used(plan));
    RETURN_IF_ERROR(emfit_candidates_read(plan));
    fit_settings settings;
    RETURN_IF_ERROR(emfit_plan_settings(plan, false, &settings));
    RETURN_IF_ERROR(check_size(plan));
    RETURN_IF_ERROR(emfit_start_read(plan));
    RETURN_IF_ERROR(emfit_held_read(plan));
    plan->resolved.valid = true;
    return EMFIT_OK;
}

static emfit_error read_prior(emfit_plan *plan, prior_settings *prior) {
    const double *number = plan->options.number;
    *prior = (prior_settings){.is_used = number[OPTION_PRIOR] == PRIOR_CONJUGATE,
                              .shrinkage = number[OPTION_PRIOR_SHRINKAGE],
                              .dof = number[OPTION_PRIOR_DOF] == OPTION_WORD
                                         ? plan->resolved.shape.features + 2
                                         : number[OPTION_PRIOR_DOF],
                              .scale = number[OPTION_PRIOR_SCALE]};
    for (int option = OPTION_PRIOR_SHRINKAGE; option <= OPTION_PRIOR_SCALE; option++) {
        if (plan->options.text[option] && !prior->is_used)
            return REFUSE(plan->context, "option %s: it needs the prior conjugate",
                          emfit_options[option].name);
        if (number[option] == 0)
            return REFUSE(plan->context, "option %s: it must be above 0, for a proper prior",
                          emfit_options[option].name);
    }
    return EMFIT_OK;
}

emfit_error emfit_plan_settings(emfit_plan *plan, bool start_given, fit_settings *settings) {
    const double *number = plan->options.number;
    const int algorithm = (int)number[OPTION_ALGORITHM],
              accelerate = (int)number[OPTION_ACCELERATE];
    for (int option = 0; option < OPTION_COUNT; option++) {
        const char *needed = algorithm_needed_by(option);
        if (needed && plan->options.text[option] &&
            strcmp(needed, emfit_option_text(&plan->options, OPTION_ALGORITHM)) != 0)
            return REFUSE(plan->context, "option %s: it needs the algorithm %s",
                          emfit_options[option].name, needed);
    }
    const bool endless_noise = number[OPTION_NOISE_STEPS] == OPTION_WORD;
    if (endless_noise && accelerate == ACCELERATE_SQUAREM)
        return REFUSE(plan->context, "option accelerate: SQUAREM begins when the noise ends, so "
                                     "the noise steps cannot be all");
    *settings = (fit_settings){
        .algorithm = algorithm == ALGORITHM_AUTO ? ALGORITHM_EM : algorithm,
        .is_automatic = algorithm == ALGORITHM_AUTO,
        .may_choose_squarem = algorithm == ALGORITHM_AUTO && accelerate == ACCELERATE_AUTO,
        .order = (int)number[OPTION_ORDER],
        .squarem = accelerate == ACCELERATE_AUTO ? algorithm == ALGORITHM_AUTO
                                                 : accelerate == ACCELERATE_SQUAREM,
        .search = (int)number[OPTION_SEARCH],
        .stop = (int)number[OPTION_STOP],
        .tolerance = number[OPTION_TOL],
        .max_iterations = (int)number[OPTION_MAX_ITER],
        .starts =
            number[OPTION_RESTARTS] == OPTION_WORD ? start_given : (int)number[OPTION_RESTARTS],
        .seed = (uint64_t)number[OPTION_SEED],
        .regularize = number[OPTION_REGULARIZE],
        .equal_weights = number[OPTION_WEIGHTS] == WEIGHTS_EQUAL,
        .noise_kind = (int)number[OPTION_NOISE_KIND],
        .noise_steps = endless_noise ? ENDLESS_NOISE : (int)number[OPTION_NOISE_STEPS],
        .noise = number[OPTION_NOISE],
        .cooling = number[OPTION_COOLING],
        .limit = emfit_option_limit(&plan->options),
        .reach = number[OPTION_REACH],
    };
    RETURN_IF_ERROR(read_prior(plan, &settings->prior));
    settings->most_starts = settings->starts;
    plan->model->complete_settings(plan->resolved.shape, settings);
    const char *objection =
        plan->model->object ? plan->model->object(plan->resolved.shape, settings) : NULL;
    return objection ? REFUSE(plan->context, "%s", objection) : EMFIT_OK;
}
