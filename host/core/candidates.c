/* The models that a plan's lists of `k` and covariance name, and the outputs of a choice. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

static const char *const analysis_outputs =
    "k|candidate|free_parameters|aic|icl|criterion|valid_replicates|"
    "statistic|p_value|q_value|test_replicates";
static const char *const tabulated_outputs =
    "k|free_parameters|status|reason|reason_feature|iterations|passes|loglik|bic|aic|icl|criterion";

const char *emfit_tabulated_name(const char *name) {
    static const char prefix[] = "candidate_";
    if (strncmp(name, prefix, sizeof prefix - 1) != 0)
        return NULL;
    name += sizeof prefix - 1;
    return emfit_word_index(tabulated_outputs, emfit_span(name)) >= 0 ? name : NULL;
}

static bool has_responsibilities(const model_description *model) {
    return emfit_word_index(model->predictions, emfit_span("responsibility")) >= 0;
}

bool emfit_is_analysis_output(const model_description *model, const char *name) {
    const char *tabulated = emfit_tabulated_name(name);
    if (!tabulated && emfit_word_index(analysis_outputs, emfit_span(name)) < 0)
        return false;
    return strcmp(tabulated ? tabulated : name, "icl") != 0 || has_responsibilities(model);
}

emfit_error emfit_describe_analysis_output(emfit_plan *plan, const char *name, emfit_array *array) {
    const char *tabulated = emfit_tabulated_name(name);
    if (tabulated) {
        RETURN_IF_ERROR(emfit_plan_describe(plan, tabulated, array));
        *array = emfit_dense_2d(NULL, array->type, plan->resolved.problems,
                                plan->resolved.candidate_count);
    } else {
        const bool is_real =
            emfit_word_index("aic|icl|criterion|statistic|p_value|q_value", emfit_span(name)) >= 0;
        *array =
            emfit_dense_1d(NULL, is_real ? EMFIT_FLOAT64 : EMFIT_INT32, plan->resolved.problems);
    }
    return EMFIT_OK;
}

emfit_error emfit_candidates_read(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    const char *k = plan->options.text[OPTION_K], *forms = plan->options.text[OPTION_COVARIANCE];
    resolved->forms[0] = resolved->shape.covariance;
    resolved->candidate_count = resolved->form_count =
        emfit_option_is_list(OPTION_COVARIANCE, forms)
            ? emfit_option_read_list(OPTION_COVARIANCE, forms, resolved->forms)
            : 1;
    if (emfit_option_is_list(OPTION_K, k)) {
        resolved->listed_k = malloc(count_groups(resolved->shape) * sizeof(int));
        if (!resolved->listed_k)
            return emfit_out_of_memory(plan->context);
        resolved->candidate_count *= emfit_option_read_list(OPTION_K, k, resolved->listed_k);
    }
    const model_description *model = plan->model;
    if (resolved->candidate_count > 1 && model->why_no_choice)
        return REFUSE(plan->context, "option k: %s cannot choose it, since %s", model->info.name,
                      model->why_no_choice);
    resolved->criterion = (int)plan->options.number[OPTION_CRITERION];
    if (resolved->criterion == CRITERION_AUTO)
        resolved->criterion = model->scans_for_components ? CRITERION_MAP : CRITERION_BIC;
    if (resolved->criterion == CRITERION_ICL && !has_responsibilities(model))
        return REFUSE(plan->context,
                      "option criterion: icl needs a label for each row, and %s has none",
                      model->info.name);
    if (resolved->criterion == CRITERION_MAP && !model->scans_for_components)
        return REFUSE(plan->context, "option criterion: map is for signals, not for %s",
                      model->info.name);
    return EMFIT_OK;
}

emfit_error emfit_refuse_start_in_choice(emfit_plan *plan) {
    return REFUSE(plan->context,
                  "option %s: it names the components of one model, so k and covariance cannot "
                  "list several",
                  plan->resolved.holds_by_name ? "fix" : "start");
}

candidate_model emfit_candidate_at(const emfit_plan *plan, int candidate) {
    const resolved_plan *resolved = &plan->resolved;
    return (candidate_model){resolved->listed_k
                                 ? resolved->listed_k[candidate / resolved->form_count]
                                 : count_groups(resolved->shape),
                             resolved->forms[candidate % resolved->form_count]};
}

static int most_general_form(model_shape shape, candidate_model candidate) {
    if (candidate.covariance == COVARIANCE_TIED)
        return candidate.k * shape.group == 1 ? COVARIANCE_FULL : COVARIANCE_TIED;
    return shape.features == 1 ? COVARIANCE_FULL : candidate.covariance;
}

int emfit_first_alike(const emfit_plan *plan, int candidate) {
    const model_shape shape = plan->resolved.shape;
    const int form = most_general_form(shape, emfit_candidate_at(plan, candidate));
    int first = candidate - candidate % plan->resolved.form_count;
    while (most_general_form(shape, emfit_candidate_at(plan, first)) != form)
        first++;
    return first;
}

emfit_error emfit_configure_worker(emfit_plan *worker, const emfit_plan *plan,
                                   candidate_model candidate) {
    for (binding *bound = worker->bindings; bound < worker->bindings + MOST_BINDINGS; bound++)
        *bound->name = '\0';
    worker->bars = NULL;
    worker->weighs_rows = false;
    const option_word form = emfit_option_word(OPTION_COVARIANCE, candidate.covariance);
    char k[12];
    snprintf(k, sizeof k, "%d", candidate.k);
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        const char *text = plan->options.text[option], *before = worker->options.text[option];
        if (option == OPTION_K && emfit_option_applies(plan->model, option))
            text = k;
        if (option == OPTION_COVARIANCE && text)
            text = form.text;
        if (text && before ? strcmp(text, before) != 0 : text != before)
            RETURN_IF_ERROR(emfit_plan_set(worker, emfit_options[option].name, text));
    }
    return emfit_plan_name_features(worker, (const char *const *)plan->feature_names,
                                    plan->feature_name_count);
}

const char *emfit_candidate_texts(emfit_plan *plan) {
    if (emfit_plan_resolve(plan))
        return NULL;
    char *lines = NULL;
    size_t length;
    FILE *stream = open_memstream(&lines, &length);
    bool written = stream;
    for (int index = 0; written && index < plan->resolved.candidate_count; index++) {
        const candidate_model candidate = emfit_candidate_at(plan, index);
        const char *text = emfit_model_text(plan, &candidate);
        written = text && fprintf(stream, "%s%s", index ? "\n" : "", text) > 0;
    }
    written = stream && fclose(stream) == 0 && written;
    const char *text = written ? emfit_plan_print(plan, "%s", lines) : NULL;
    if (!written)
        emfit_out_of_memory(plan->context);
    free(lines);
    return text;
}
