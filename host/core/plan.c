#include "host/core/plan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/models.h"

static emfit_error refuse_model(emfit_context *context, const char *name) {
    suggestion best = emfit_suggestion_for(emfit_span(name));
    for (int model = 0; model < MODEL_COUNT; model++)
        emfit_consider(&best, emfit_span(emfit_models[model]->info.name));
    return REFUSE(context, "there is no model '%.80s'%s", name, best.advice);
}

emfit_error emfit_plan_create(emfit_context *context, const char *model, emfit_plan **plan) {
    USE_OWN_MODE;
    if (plan)
        *plan = NULL;
    if (!context)
        return EMFIT_ERROR_ARGUMENT;
    if (!plan || !model)
        return REFUSE(context, "emfit_plan_create: the %s is NULL", plan ? "model" : "plan");
    const int index = emfit_model_find(model);
    if (index < 0)
        return refuse_model(context, model);
    emfit_plan *made = calloc(1, sizeof *made);
    if (!made)
        return emfit_out_of_memory(context);
    made->context = context;
    context->owners++;
    made->model_index = index;
    made->model = emfit_models[index];
    emfit_options_init(&made->options);
    *plan = made;
    return EMFIT_OK;
}

static void free_names(char **names, int count) {
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
}

void emfit_plan_destroy(emfit_plan *plan) {
    USE_OWN_MODE;
    if (!plan)
        return;
    if (plan == plan->context->call.plan) {
        plan->context->call.is_abandoned = true;
        return;
    }
    emfit_plan_destroy(plan->worker);
    emfit_cuda_release(plan->cuda);
    free(plan->cpu.memory);
    emfit_plan_unresolve(plan);
    emfit_truth_forget(plan);
    for (int block = 0; block < MAX_BLOCKS; block++)
        free(plan->drawn_start[block]);
    free(plan->summary);
    free_names(plan->feature_names, plan->feature_name_count);
    emfit_options_free(&plan->options);
    free(plan->text);
    emfit_context_destroy(plan->context);
    free(plan);
}

emfit_error emfit_plan_set(emfit_plan *plan, const char *name, const char *value) {
    USE_OWN_MODE;
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_allow_change(plan->context, plan));
    RETURN_IF_ERROR(emfit_options_set(plan->context, &plan->options, plan->model, name, value));
    emfit_plan_unresolve(plan);
    emfit_truth_forget(plan);
    return EMFIT_OK;
}

const char *emfit_plan_get(const emfit_plan *plan, const char *name) {
    USE_OWN_MODE;
    /* Resolving changes nothing that a caller can see. */
    if (plan && name && strcmp(name, "candidates") == 0)
        return emfit_candidate_texts((emfit_plan *)plan);
    if (plan && name && strcmp(name, "reports") == 0)
        return emfit_reported_outputs((emfit_plan *)plan);
    if (plan && name && strcmp(name, "candidate_reports") == 0)
        return emfit_reported_table((emfit_plan *)plan);
    if (plan && name && strcmp(name, "se_statuses") == 0)
        return "ok\nboundary\nsingular\nindefinite\nno_fit";
    const int option = emfit_option_find(name);
    if (!plan || option < 0 || !emfit_option_applies(plan->model, option))
        return NULL;
    if (option == OPTION_K && plan->resolved.valid && !plan->resolved.listed_k)
        return plan->resolved.components_text;
    const bool of_context = emfit_options[option].scope == EMFIT_SCOPE_CONTEXT;
    return emfit_option_text(of_context ? &plan->context->options : &plan->options, option);
}

emfit_error emfit_plan_name_features(emfit_plan *plan, const char *const *names, int64_t count) {
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_allow_change(plan->context, plan));
    if (count < 0 || count > MOST_FEATURES)
        return REFUSE(plan->context, "%lld features; the limit is %d", (long long)count,
                      MOST_FEATURES);
    for (int i = 0; i < count; i++) {
        if (!names || !names[i])
            return REFUSE(plan->context, "the name of feature %d is NULL", i + 1);
        if (strnlen(names[i], LONGEST_FEATURE_NAME + 1) > LONGEST_FEATURE_NAME)
            return REFUSE(plan->context, "the name of feature %d is over the limit of %d bytes",
                          i + 1, LONGEST_FEATURE_NAME);
    }
    char **copies = calloc(count + 1, sizeof *copies);
    if (!copies)
        return emfit_out_of_memory(plan->context);
    for (int i = 0; i < count; i++) {
        copies[i] = strdup(names[i]);
        if (!copies[i]) {
            free_names(copies, i);
            return emfit_out_of_memory(plan->context);
        }
    }
    free_names(plan->feature_names, plan->feature_name_count);
    plan->feature_names = copies;
    plan->feature_name_count = (int)count;
    emfit_plan_unresolve(plan);
    return EMFIT_OK;
}

const char *emfit_feature_name(const emfit_plan *plan, int feature, feature_label *label) {
    if (feature < plan->feature_name_count)
        return plan->feature_names[feature];
    snprintf(label->text, sizeof label->text, "x%u", feature + 1U);
    return label->text;
}

const char *emfit_plan_device(const emfit_plan *plan) {
    return plan ? plan->device : "";
}

const char *emfit_plan_print(emfit_plan *plan, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        emfit_out_of_memory(plan->context);
        return NULL;
    }
    free(plan->text);
    plan->text = text;
    return text;
}

const char *emfit_model_text(emfit_plan *plan, const candidate_model *candidate) {
    const char *text = emfit_plan_print(plan, "%s", plan->model->info.name);
    for (int option = 0; text && option < OPTION_COUNT; option++) {
        const char *name = emfit_options[option].name;
        if (emfit_word_index(plan->model->shape_options, emfit_span(name)) < 0 ||
            !emfit_plan_uses(plan, option) || !*emfit_plan_get(plan, name))
            continue;
        if (candidate && option == OPTION_K)
            text = emfit_plan_print(plan, "%s %s=%d", text, name, candidate->k);
        else if (candidate && option == OPTION_COVARIANCE)
            text = emfit_plan_print(plan, "%s %s=%s", text, name,
                                    emfit_option_word(option, candidate->covariance).text);
        else
            text = emfit_plan_print(plan, "%s %s=%s", text, name, emfit_plan_get(plan, name));
    }
    return text;
}

const char *emfit_plan_model(emfit_plan *plan) {
    USE_OWN_MODE;
    return !plan || emfit_plan_resolve(plan) ? NULL : emfit_model_text(plan, NULL);
}
