/* The shape that each of a job's arrays has, and the match of the caller's arrays to them. */
#include <stdio.h>
#include <string.h>

#include "host/core/plan.h"

typedef struct {
    int rank;
    int64_t length[VIEW_RANK];
} array_shape;

static bool is_trace(int role) {
    return role == ARRAY_TRACE_LOGLIK || role == ARRAY_TRACE_OBJECTIVE ||
           (role >= ARRAY_TRACE && role < ARRAY_TRACE + MAX_BLOCKS);
}

static bool is_integer_output(int role) {
    return role == ARRAY_LABEL || role == ARRAY_ERROR_STATUS ||
           (role >= ARRAY_STATUS && role <= ARRAY_PASSES && role != ARRAY_OBSERVATIONS);
}

bool emfit_role_serves(int role, bool predicts) {
    if (!predicts)
        return role != ROLE_ELSEWHERE && !is_prediction(role);
    const bool is_outcome =
        role <= ARRAY_OBSERVATIONS || (role >= ARRAY_LOGLIK && role <= ARRAY_MISSING);
    return is_prediction(role) || (is_outcome && role != ARRAY_SAMPLE_WEIGHT);
}

/* The block whose parameters the array holds, or -1. */
static int block_of(int role) {
    if (role >= ARRAY_PARAMETER && role < ARRAY_ERROR_STATUS)
        return (role - ARRAY_PARAMETER) % MAX_BLOCKS;
    return role >= ARRAY_START && role < FIRST_OUTPUT ? role - ARRAY_START : -1;
}

emfit_array emfit_simulated_array(const emfit_plan *plan, int64_t replicates) {
    const resolved_plan *truth = &plan->truth->resolved;
    return emfit_dense_3d(NULL, truth->shape.is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64,
                          replicates, truth->rows, count_columns(truth->shape));
}

static array_shape shape_of(const resolved_plan *resolved, int role, int64_t trace_length) {
    const int64_t row_sets = resolved->ragged ? 1 : resolved->problems;
    if (role == ARRAY_VALUES || role == ARRAY_FITTED)
        return (array_shape){3, {row_sets, resolved->rows, count_columns(resolved->shape)}};
    if (role == ARRAY_RESPONSIBILITY)
        return (array_shape){3, {row_sets, resolved->rows, count_groups(resolved->shape)}};
    if (has_a_value_per_row(role))
        return (array_shape){2, {row_sets, resolved->rows}};
    array_shape shape = {1, {resolved->problems + (role == ARRAY_OFFSETS)}};
    if (is_trace(role))
        shape.length[shape.rank++] = trace_length;
    const int block = block_of(role);
    for (int axis = 0; block >= 0 && axis < resolved->blocks[block].rank; axis++)
        shape.length[shape.rank++] = resolved->blocks[block].shape.length[axis];
    return shape;
}

/* Axes of length 1 are passed over on both sides, and get stride 0. */
static bool match(const emfit_array *array, array_shape shape, batch_array *matched) {
    *matched = (batch_array){.view = {.data = array->data, .type = array->type},
                             .on_device = array->memory == EMFIT_DEVICE};
    int axis = 0;
    for (int wanted = 0; wanted < VIEW_RANK; wanted++) {
        matched->length[wanted] = wanted < shape.rank ? shape.length[wanted] : 1;
        while (axis < array->rank && array->shape[axis] == 1)
            axis++;
        if (matched->length[wanted] == 1)
            continue;
        if (axis == array->rank || array->shape[axis] != matched->length[wanted])
            return false;
        matched->view.stride[wanted] = array->strides[axis++];
    }
    while (axis < array->rank && array->shape[axis] == 1)
        axis++;
    return axis == array->rank;
}

typedef struct {
    char text[24 * EMFIT_MAX_RANK];
} shape_text;

static shape_text print_shape(int rank, const int64_t *length) {
    shape_text shape = {"a scalar"};
    for (int axis = 0, used = 0; axis < rank; axis++)
        used += snprintf(shape.text + used, sizeof shape.text - used, "%s%lld", axis ? " x " : "",
                         (long long)length[axis]);
    return shape;
}

static emfit_error refuse_shape(emfit_plan *plan, const char *name, const emfit_array *array,
                                array_shape shape) {
    return REFUSE(plan->context, "%s: the shape is %s; it must be %s", name,
                  print_shape(array->rank, array->shape).text,
                  print_shape(shape.rank, shape.length).text);
}

static double count_elements(int rank, const int64_t *length) {
    double count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= (double)length[axis];
    return count;
}

/* The first trace that is bound sets the length of all. */
static void take_trace_length(const resolved_plan *resolved, const emfit_array *array, int role,
                              fit_job *job) {
    const array_shape one_row = shape_of(resolved, role, 1);
    const double rows =
        count_elements(array->rank, array->shape) / count_elements(one_row.rank, one_row.length);
    if (job->trace_length == 0 && rows >= 1 && rows <= INT32_MAX)
        job->trace_length = (int)rows;
}

static emfit_error bind_array(emfit_plan *plan, const binding *bound, fit_batch *batch) {
    const emfit_array *array = &bound->array;
    int role;
    RETURN_IF_ERROR(emfit_array_role(plan, bound->name, bound->is_output, &role));
    if (!emfit_role_serves(role, batch->job.settings.predicts) &&
        !(role == ARRAY_SAMPLE_WEIGHT && plan->weighs_rows))
        return EMFIT_OK;
    if (batch->arrays[role].view.data)
        return REFUSE(plan->context, "%s: the array is bound under two names", bound->name);
    if (role == ARRAY_OFFSETS && !is_integer_type(array->type))
        return REFUSE(plan->context, "offsets: the type must be an integer");
    if (bound->is_output && !is_integer_output(role) && is_integer_type(array->type))
        return REFUSE(plan->context, "%s: the type must be float64 or float32", bound->name);
    if (role == ARRAY_FITTED && is_complex_type(array->type) != plan->resolved.shape.is_complex)
        return REFUSE(plan->context, "fitted: it must be complex if the values are, and only then");
    if (is_trace(role) && batch->problems == 0)
        return EMFIT_OK;
    if (is_trace(role))
        take_trace_length(&plan->resolved, array, role, &batch->job);

    array_shape shape = shape_of(&plan->resolved, role, batch->job.trace_length);
    const emfit_input_info *input =
        bound->is_output ? NULL : emfit_model_input(plan->model, bound->name);
    if (input && input->rank_per_problem > shape.rank)
        shape.length[shape.rank++] = plan->resolved.shape.unknowns;
    array_shape shared = shape;
    shared.length[0] = 1;
    const bool may_be_shared = !bound->is_output && role != ARRAY_OFFSETS;
    batch_array *matched = &batch->arrays[role];
    if (match(array, shape, matched) || (may_be_shared && match(array, shared, matched))) {
        matched->name = bound->name;
        return EMFIT_OK;
    }
    return refuse_shape(plan, bound->name, array, shape);
}

static emfit_error bind_written_start(emfit_plan *plan, int block, fit_batch *batch) {
    array_shape shape = shape_of(&plan->resolved, ARRAY_START + block, 0);
    const bool random = plan->resolved.random_start[block];
    if (random)
        RETURN_IF_ERROR(emfit_start_draw(plan, block, batch->job.first_problem));
    else
        shape.length[0] = 1;
    const emfit_array written =
        emfit_dense(random ? plan->drawn_start[block] : plan->resolved.start[block], EMFIT_FLOAT64,
                    shape.rank, shape.length);
    match(&written, shape, &batch->arrays[ARRAY_START + block]);
    batch->arrays[ARRAY_START + block].name = "start";
    return EMFIT_OK;
}

emfit_error emfit_plan_bind_simulated(emfit_plan *plan, batch_array *array) {
    const emfit_array *bound = emfit_bound(plan, "simulated");
    const emfit_array wanted =
        emfit_simulated_array(plan, (int64_t)plan->options.number[OPTION_REPLICATES]);
    const array_shape shape = {3, {wanted.shape[0], wanted.shape[1], wanted.shape[2]}};
    if (!bound || bound->type != wanted.type)
        return REFUSE(plan->context, "the output simulated must be bound, as %s",
                      wanted.type == EMFIT_FLOAT64 ? "float64" : "complex128");
    if (!match(bound, shape, array))
        return refuse_shape(plan, "simulated", bound, shape);
    array->name = "simulated";
    return EMFIT_OK;
}

emfit_error emfit_plan_match_output(emfit_plan *plan, const char *name, batch_array *array) {
    const emfit_array *bound = emfit_bound(plan, name);
    emfit_array wanted = {.size = sizeof wanted};
    RETURN_IF_ERROR(emfit_plan_describe(plan, name, &wanted));
    if (is_complex_type(bound->type) ||
        (is_integer_type(bound->type) && !is_integer_type(wanted.type)))
        return REFUSE(plan->context, "%s: the type must be float64 or float32", name);
    array_shape shape = {.rank = wanted.rank};
    memcpy(shape.length, wanted.shape, sizeof shape.length);
    if (!match(bound, shape, array))
        return refuse_shape(plan, name, bound, shape);
    array->name = name;
    return EMFIT_OK;
}

emfit_error emfit_plan_bind_batch(emfit_plan *plan, fit_batch *batch) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name)
            RETURN_IF_ERROR(bind_array(plan, bound, batch));
    }
    for (int block = 0; block < plan->resolved.block_count; block++) {
        batch_array *start = &batch->arrays[ARRAY_START + block];
        if (!start->view.data && plan->resolved.start[block])
            RETURN_IF_ERROR(bind_written_start(plan, block, batch));
        batch->job.given_blocks |= (start->view.data != NULL) << block;
    }
    return EMFIT_OK;
}

static emfit_error describe_rate_output(emfit_plan *plan, const char *name, emfit_array *array) {
    model_setup setup = {.rows = -1, .plan = plan};
    const emfit_error error = plan->model->describe_rate_output(&setup, name, array);
    emfit_setup_end(&setup);
    return error;
}

emfit_error emfit_plan_bind_rate_output(emfit_plan *plan, const char *name, array_view *view) {
    const emfit_array *bound = emfit_bound(plan, name);
    *view = (array_view){0};
    if (!bound)
        return EMFIT_OK;
    if (is_integer_type(bound->type) || bound->memory != EMFIT_HOST)
        return REFUSE(plan->context, "%s: it must be float64 or float32, in host memory", name);
    emfit_array wanted;
    RETURN_IF_ERROR(describe_rate_output(plan, name, &wanted));
    const array_shape shape = {wanted.rank, {wanted.shape[0], wanted.shape[1]}};
    batch_array matched;
    if (!match(bound, shape, &matched))
        return refuse_shape(plan, name, bound, shape);
    *view = matched.view;
    return EMFIT_OK;
}

emfit_error emfit_plan_describe(emfit_plan *plan, const char *output, emfit_array *array) {
    USE_OWN_MODE;
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    if (!output || !array)
        return REFUSE(plan->context, "emfit_plan_describe: the name or the array is NULL");
    if (array->size != sizeof *array)
        return REFUSE(plan->context, "%.80s: set the field size to sizeof(emfit_array)", output);
    if (strcmp(output, "simulated") == 0) {
        RETURN_IF_ERROR(emfit_truth_resolve(plan));
        *array = emfit_simulated_array(plan, (int64_t)plan->options.number[OPTION_REPLICATES]);
        return EMFIT_OK;
    }
    if (emfit_word_index(plan->model->rate_outputs, emfit_span(output)) >= 0)
        return describe_rate_output(plan, output, array);
    RETURN_IF_ERROR(emfit_plan_resolve(plan));
    if (emfit_is_analysis_output(plan->model, output))
        return emfit_describe_analysis_output(plan, output, array);
    int role;
    RETURN_IF_ERROR(emfit_array_role(plan, output, true, &role));
    const array_shape shape =
        shape_of(&plan->resolved, role, (int64_t)plan->options.number[OPTION_MAX_ITER] + 1);
    const bool is_complex = role == ARRAY_FITTED && plan->resolved.shape.is_complex;
    const emfit_type type = role == ARRAY_PASSES      ? EMFIT_INT64
                            : is_integer_output(role) ? EMFIT_INT32
                            : is_complex              ? EMFIT_COMPLEX128
                                                      : EMFIT_FLOAT64;
    *array = emfit_dense(NULL, type, shape.rank, shape.length);
    return EMFIT_OK;
}
