/* Arrays bound by name: the names, and the checks that need no other array or option. */
#include <stdio.h>
#include <string.h>

#include "host/core/plan.h"

/* In the order of the ARRAY_ constants. */
static const char *const plain_inputs = "values|sample_weight|offsets";
static const char *const plain_outputs =
    "status|reason|reason_feature|n|iterations|passes|loglik|bic|missing|objective|"
    "noise_misses|reach|distance|maximum_loglik|convergence_rate|trace_loglik|trace_objective|"
    "label|responsibility|log_density|fitted";

/* Arrays that come one to a block are named by a prefix and the block. */
static const struct {
    const char *prefix;
    int first_role;
} families[] = {{"start_", ARRAY_START}, {"trace_", ARRAY_TRACE}, {"se_", ARRAY_ERROR},
                {"lo_", ARRAY_LOW},      {"hi_", ARRAY_HIGH},     {"", ARRAY_PARAMETER}};

enum { FAMILY_COUNT = sizeof families / sizeof *families };

static bool is_output_family(int family) {
    return families[family].first_role >= FIRST_OUTPUT;
}

const emfit_input_info *emfit_model_input(const model_description *model, const char *name) {
    for (const emfit_input_info *input = model->inputs;
         input < model->inputs + MAX_MODEL_INPUTS && input->name; input++) {
        const size_t length = strlen(input->name);
        if (strncmp(name, input->name, length) == 0 &&
            (!name[length] ||
             (input->kind == EMFIT_INPUT_SPARSE &&
              emfit_word_index("_rows|_columns|_values|_shape", emfit_span(name + length)) >= 0)))
            return input;
    }
    return NULL;
}

/* A single column, as a table gives it, is a shared vector. */
bool emfit_is_per_problem(const emfit_input_info *input, const emfit_array *array) {
    return input->kind == EMFIT_INPUT_ROW ||
           (input->rank_per_problem > 0 && array->rank == input->rank_per_problem &&
            (array->rank > 2 || array->shape[1] != 1));
}

/* Returns the first role of the name's family and sets `block`; or its role and an empty `block`;
 * or -1 if no shape of the model has such an array. */
static int classify(const emfit_plan *plan, const char *name, bool is_output, text_span *block) {
    *block = emfit_span("");
    if (is_output && (strcmp(name, "simulated") == 0 ||
                      emfit_word_index(plan->model->rate_outputs, emfit_span(name)) >= 0))
        return ROLE_ELSEWHERE;
    if (is_output && strcmp(name, "se_status") == 0)
        return ARRAY_ERROR_STATUS;
    const int plain = emfit_word_index(is_output ? plain_outputs : plain_inputs, emfit_span(name));
    if (!is_output && plain == ARRAY_SAMPLE_WEIGHT && !plan->model->weighted)
        return -1;
    if (is_output && is_prediction(FIRST_OUTPUT + plain) &&
        emfit_word_index(plan->model->predictions, emfit_span(name)) < 0)
        return -1;
    /* A model may have its objective as a block. */
    const bool is_objective =
        FIRST_OUTPUT + plain == ARRAY_OBJECTIVE || FIRST_OUTPUT + plain == ARRAY_TRACE_OBJECTIVE;
    if (plain >= 0 &&
        !(is_objective && emfit_word_index(plan->model->block_names, emfit_span("objective")) >= 0))
        return (is_output ? FIRST_OUTPUT : 0) + plain;
    const emfit_input_info *input = is_output ? NULL : emfit_model_input(plan->model, name);
    if (input) {
        const emfit_array *bound = emfit_bound(plan, name);
        return bound && emfit_is_per_problem(input, bound)
                   ? ARRAY_ROW_INPUT + (int)(input - plan->model->inputs)
                   : ROLE_ELSEWHERE;
    }
    for (int family = 0; family < FAMILY_COUNT; family++) {
        const size_t length = strlen(families[family].prefix);
        if (is_output_family(family) != is_output ||
            strncmp(name, families[family].prefix, length) != 0)
            continue;
        *block = emfit_span(name + length);
        if (emfit_word_index(plan->model->block_names, *block) >= 0)
            return families[family].first_role;
    }
    *block = emfit_span("");
    return is_output && emfit_is_analysis_output(plan->model, name) ? ROLE_ELSEWHERE : -1;
}

static emfit_error refuse_name(emfit_plan *plan, const char *name, bool is_output) {
    if (is_output &&
        is_prediction(FIRST_OUTPUT + emfit_word_index(plain_outputs, emfit_span(name))))
        return REFUSE(plan->context, "%s has no output '%s'; it predicts %s",
                      plan->model->info.name, name, plan->model->predictions);
    suggestion best = emfit_suggestion_for(emfit_span(name));
    emfit_consider_list(&best, is_output ? plain_outputs : "values|offsets");
    for (int i = 0; !is_output && emfit_input_at(plan->model->info.name, i); i++)
        emfit_consider(&best, emfit_span(emfit_input_at(plan->model->info.name, i)->name));
    for (int family = 0; family < FAMILY_COUNT; family++) {
        const char *rest = is_output_family(family) == is_output ? plan->model->block_names : NULL;
        for (text_span block; emfit_next_item(&rest, '|', &block);) {
            char candidate[LONGEST_ARRAY_NAME + 1];
            snprintf(candidate, sizeof candidate, "%s%.*s", families[family].prefix, block.length,
                     block.start);
            emfit_consider(&best, emfit_span(candidate));
        }
    }
    return REFUSE(plan->context, "%s has no %s '%.80s'%s", plan->model->info.name,
                  is_output ? "output" : "input", name, best.advice);
}

emfit_error emfit_array_role(emfit_plan *plan, const char *name, bool is_output, int *role) {
    text_span block_name;
    *role = classify(plan, name, is_output, &block_name);
    if (*role < 0)
        return refuse_name(plan, name, is_output);
    if (block_name.length == 0)
        return EMFIT_OK;
    const int block = emfit_block_find(&plan->resolved, block_name);
    if (block < 0 || (!is_output && plan->resolved.blocks[block].derived)) {
        const char *model = emfit_plan_model(plan);
        return REFUSE(plan->context, "%s: the model '%s' has no block %s", name, model ? model : "",
                      block_name.start);
    }
    *role += block;
    return EMFIT_OK;
}

static emfit_error check_extent(emfit_context *context, const char *name, const emfit_array *array,
                                bool is_output) {
    const double most_elements = 0x1p56;
    double elements = 1, reach = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        const double length = (double)array->shape[axis], stride = (double)array->strides[axis];
        if (length < 0)
            return REFUSE(context, "%s: axis %d has a negative length", name, axis);
        elements *= length;
        reach += length > 1 ? (length - 1) * (stride < 0 ? -stride : stride) : 0;
    }
    if (elements == 0)
        return EMFIT_OK;
    if (elements > most_elements || reach > most_elements)
        return REFUSE(context, "%s: the shape or strides are too large for any memory", name);
    for (int axis = 0; is_output && axis < array->rank; axis++) {
        if (array->shape[axis] > 1 && array->strides[axis] == 0)
            return REFUSE(context, "%s: axis %d of an output has stride 0", name, axis);
    }
    if (!array->data)
        return REFUSE(context, "%s: the data pointer is NULL", name);
    if ((uintptr_t)array->data % (emfit_type_size(array->type) >> is_complex_type(array->type)) !=
        0)
        return REFUSE(context, "%s: the data are not aligned for their type", name);
    return EMFIT_OK;
}

static emfit_error check_description(emfit_context *context, const char *name,
                                     const emfit_array *array, bool is_output,
                                     bool may_be_complex) {
    if (array->size != sizeof *array)
        return REFUSE(context, "%s: the field size is %zu, not sizeof(emfit_array)", name,
                      array->size);
    if (array->type < EMFIT_FLOAT64 ||
        array->type > (may_be_complex ? EMFIT_COMPLEX64 : EMFIT_INT32))
        return REFUSE(context, "%s: the type must be %sreal or integer", name,
                      may_be_complex ? "complex, " : "");
    if (array->memory != EMFIT_HOST && array->memory != EMFIT_DEVICE)
        return REFUSE(context, "%s: the memory must be EMFIT_HOST or EMFIT_DEVICE", name);
    if (array->rank < 0 || array->rank > EMFIT_MAX_RANK)
        return REFUSE(context, "%s: the rank must be from 0 to %d", name, EMFIT_MAX_RANK);
    return check_extent(context, name, array, is_output);
}

/* With "" this finds an unused binding. */
static int find_binding(const emfit_plan *plan, const char *name) {
    for (int i = 0; i < MOST_BINDINGS; i++) {
        if (strcmp(plan->bindings[i].name, name) == 0)
            return i;
    }
    return -1;
}

const emfit_array *emfit_bound(const emfit_plan *plan, const char *name) {
    const int found = find_binding(plan, name);
    return found < 0 ? NULL : &plan->bindings[found].array;
}

static bool is_empty(const emfit_array *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 0)
            return true;
    }
    return false;
}

/* A stride that leads to no element may be any number, so no arithmetic on it would be safe. */
static emfit_array without_idle_strides(emfit_array array) {
    for (int axis = 0; axis < array.rank; axis++) {
        if (array.shape[axis] == 1 || is_empty(&array))
            array.strides[axis] = 0;
    }
    return array;
}

emfit_array emfit_squeezed(const emfit_array *array) {
    emfit_array squeezed = {sizeof squeezed, array->data, array->type, array->memory, 0, {0}, {0}};
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 1)
            continue;
        squeezed.shape[squeezed.rank] = array->shape[axis];
        squeezed.strides[squeezed.rank++] = array->strides[axis];
    }
    return squeezed;
}

bool emfit_call_touches(const binding *bound, int call) {
    return *bound->name && bound->calls & call && !is_empty(&bound->array);
}

static int calls_of(const char *name, int role, bool of_analysis) {
    if (role == ROLE_ELSEWHERE && !of_analysis)
        return strcmp(name, "simulated") == 0 ? EMFIT_FOR_SIMULATE : EMFIT_FOR_RATE;
    return (of_analysis || emfit_role_serves(role, false) ? EMFIT_FOR_FIT : 0) |
           (emfit_role_serves(role, true) ? EMFIT_FOR_PREDICT : 0);
}

static emfit_error bind(emfit_plan *plan, const char *name, const emfit_array *array,
                        bool is_output) {
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_allow_change(plan->context, plan));
    if (!name)
        return REFUSE(plan->context, "the array's name is NULL");
    text_span block;
    const int role = classify(plan, name, is_output, &block);
    if (role < 0)
        return refuse_name(plan, name, is_output);
    const bool may_be_complex =
        plan->model->takes_complex &&
        (role == ARRAY_VALUES || role == ARRAY_FITTED || role == ROLE_ELSEWHERE);
    if (array)
        RETURN_IF_ERROR(check_description(plan->context, name, array, is_output, may_be_complex));
    if (array && array->memory == EMFIT_HOST &&
        emfit_cuda_hides_from_host(&plan->context->driver, array->data))
        return REFUSE(plan->context, "%s: it is marked EMFIT_HOST but is in device memory", name);
    const emfit_input_info *input = is_output ? NULL : emfit_model_input(plan->model, name);
    const bool shapes_model = input && input->kind != EMFIT_INPUT_ROW;
    const int most_axes = shapes_model && input->rank_per_problem == 3 ? 3 : 2;
    if (array && shapes_model && array->rank > most_axes)
        return REFUSE(plan->context, "%s: it has %d axes; the most is %d", name, array->rank,
                      most_axes);

    const int found = find_binding(plan, name);
    binding *entry = &plan->bindings[found < 0 ? find_binding(plan, "") : found];
    snprintf(entry->name, sizeof entry->name, "%s", array ? name : "");
    entry->is_output = is_output;
    entry->of_analysis =
        array && is_output && role == ROLE_ELSEWHERE && emfit_is_analysis_output(plan->model, name);
    entry->calls = input ? input->calls : calls_of(name, role, entry->of_analysis);
    if (array)
        entry->array = without_idle_strides(*array);
    if (role == ARRAY_VALUES || role == ARRAY_OFFSETS || shapes_model)
        emfit_plan_unresolve(plan);
    if (shapes_model)
        emfit_truth_forget(plan);
    return EMFIT_OK;
}

bool emfit_binds_device_memory(const emfit_plan *plan) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && bound->array.memory == EMFIT_DEVICE)
            return true;
    }
    return false;
}

emfit_error emfit_bind_start(emfit_plan *plan, int block, const emfit_array *array) {
    char name[LONGEST_ARRAY_NAME + 1];
    snprintf(name, sizeof name, "start_%s", plan->resolved.blocks[block].name);
    return bind(plan, name, array, false);
}

emfit_error emfit_copy_shared_inputs(emfit_plan *to, const emfit_plan *from, int call) {
    for (const binding *bound = from->bindings; bound < from->bindings + MOST_BINDINGS; bound++) {
        const emfit_input_info *input =
            bound->is_output ? NULL : emfit_model_input(from->model, bound->name);
        if (!input || !(input->calls & call))
            continue;
        if (emfit_is_per_problem(input, &bound->array))
            return REFUSE(to->context, "%s: to draw data, give one that all replicates share",
                          bound->name);
        RETURN_IF_ERROR(bind(to, bound->name, &bound->array, false));
    }
    return EMFIT_OK;
}

emfit_error emfit_plan_input(emfit_plan *plan, const char *name, const emfit_array *array) {
    USE_OWN_MODE;
    return bind(plan, name, array, false);
}

emfit_error emfit_plan_output(emfit_plan *plan, const char *name, const emfit_array *array) {
    USE_OWN_MODE;
    return bind(plan, name, array, true);
}
