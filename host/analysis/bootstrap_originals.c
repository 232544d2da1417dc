#include "host/analysis/bootstrap_originals.h"

#include <math.h>
#include <string.h>

/* The columns that an input takes in a row, or 0 if the problems do not each have it. */
static int input_width(const chunked_call *call, int input) {
    const batch_array *array = &call->batch.arrays[ARRAY_ROW_INPUT + input];
    return array->view.data ? (int)array->length[2] : 0;
}

static bool is_weighted(const chunked_call *call) {
    return call->batch.arrays[ARRAY_SAMPLE_WEIGHT].view.data;
}

static int row_width(const chunked_call *call) {
    int width = call->batch.job.shape.features + is_weighted(call);
    for (int input = 0; input < MAX_ROW_INPUTS; input++)
        width += input_width(call, input);
    return width;
}

size_t emfit_original_row_size(const chunked_call *call) {
    return (size_t)row_width(call) + call->batch.job.shape.features + 1;
}

void *emfit_originals_scratch(original_set *set, size_t count, size_t size) {
    return emfit_setup_scratch(&set->setup, count, size);
}

static int64_t rows_of(const chunked_call *call, int64_t member) {
    return emfit_rows_before(&call->batch, call->chunk.first + member + 1) -
           emfit_rows_before(&call->batch, call->chunk.first + member);
}

size_t emfit_original_bytes(const chunked_call *call, int64_t member) {
    return sizeof(original_problem) +
           sizeof(double) * (rows_of(call, member) * emfit_original_row_size(call) +
                             call->plan->resolved.parameter_count);
}

/* Returns where the next value goes. */
static double *copy_columns(const batch_array *array, int64_t member, int64_t row, double *to) {
    const array_view *view = &array->view;
    const int64_t first = member * view->stride[0] + row * view->stride[1];
    for (int64_t column = 0; view->data && column < array->length[2]; column++) {
        const int64_t at = first + column * view->stride[2];
        for (int part = 0; is_complex_type(view->type) && part < 2; part++) {
            const array_view reals = view_of_part(*view, part);
            *to++ = view_read(&reals, 2 * at);
        }
        if (!is_complex_type(view->type))
            *to++ = view_read(view, at);
    }
    return to;
}

/* A step of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t stir(uint64_t key, double value) {
    uint64_t bits;
    value = isnan(value) ? INFINITY : value + 0.0;
    memcpy(&bits, &value, sizeof bits);
    key = (key ^ bits) + UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 31;
}

/* A parametric replicate has a row for each observation that the weights count. */
static int count_drawn_rows(const original_set *set, int rows, double total) {
    const double most_resampled = 0x1p40, most_spelt_out = 0x1p25;
    if (set->resamples)
        return total <= most_resampled ? rows : 0;
    return total <= rows || total * set->width <= most_spelt_out ? (int)round(total) : 0;
}

/* Where rows are observations in no order, those that add nothing are left out. The values key the
 * random numbers, so a problem has the same replicates anywhere, and no two problems share their
 * Monte Carlo error. */
static void copy_rows(original_set *set, int index) {
    const chunked_call *call = set->call;
    const int64_t member = set->members[index], first = set->offsets[index];
    const int64_t base = call->offsets ? call->chunk_offsets[member] : 0;
    const int features = call->batch.job.shape.features;
    original_problem *problem = &set->problems[index];
    *problem = (original_problem){.seed = stir(0, (double)call->batch.job.settings.seed),
                                  .first_row = first};
    double total = 0;
    for (int64_t row = base; row < base + rows_of(call, member); row++) {
        double *copy = set->rows + (first + problem->rows) * set->width;
        double *end = copy_columns(&set->inputs[ARRAY_VALUES], member, row, copy);
        for (int input = 0; input < MAX_ROW_INPUTS; input++)
            end = copy_columns(&set->inputs[ARRAY_ROW_INPUT + input], member, row, end);
        copy_columns(&set->inputs[ARRAY_SAMPLE_WEIGHT], member, row, end);
        const double weight = set->totals ? *end : 1;
        int holes = 0;
        for (int feature = 0; feature < features; feature++)
            holes += isnan(copy[feature]) != 0;
        if (call->plan->model->weighted && (weight == 0 || holes == features))
            continue;
        for (int feature = 0; feature < features; feature++)
            problem->seed = stir(problem->seed, copy[feature]);
        problem->seed = weight == 1 ? problem->seed : stir(problem->seed, weight);
        problem->has_holes = problem->has_holes || holes > 0;
        total += weight;
        if (set->totals)
            set->totals[first + problem->rows] = total;
        problem->rows++;
    }
    problem->drawn_rows = count_drawn_rows(set, problem->rows, total);
    set->offsets[index + 1] = first + problem->rows;
}

static emfit_error gather_rows(original_set *set) {
    size_t rows = 0;
    for (int i = 0; i < set->count; i++)
        rows += rows_of(set->call, set->members[i]);
    set->problems = emfit_originals_scratch(set, set->count, sizeof *set->problems);
    set->offsets = emfit_originals_scratch(set, set->count + 1, sizeof *set->offsets);
    set->rows = emfit_originals_scratch(set, rows * set->width, sizeof(double));
    if (is_weighted(set->call))
        set->totals = emfit_originals_scratch(set, rows, sizeof(double));
    if (!set->problems || !set->offsets || !set->rows || (is_weighted(set->call) && !set->totals))
        return EMFIT_ERROR_MEMORY;
    for (int i = 0; i < set->count; i++)
        copy_rows(set, i);
    return EMFIT_OK;
}

static void copy_given_start(const original_set *set, int block, int index) {
    const array_view *view = &set->inputs[ARRAY_START + block].view;
    for (int element = 0; element < set->block_sizes[block]; element++) {
        const block_index at = block_unravel(&set->call->batch.job.blocks[block], element);
        set->starts[block][(int64_t)index * set->block_sizes[block] + element] =
            view_read(view, set->members[index] * view->stride[0] + at.i * view->stride[1] +
                                at.j * view->stride[2] + at.l * view->stride[3]);
    }
}

/* A model of components starts each replicate at the fit, whose maximum the intervals are about.
 * Any other starts as the caller's problem did, since it may be stopped early on purpose. */
static emfit_error gather_block(original_set *set, int block) {
    const emfit_plan *worker = set->call->worker;
    const block_description *own = &worker->resolved.blocks[block];
    const size_t size = set->block_sizes[block] = block_size(&own->shape);
    const bool has_components = emfit_option_applies(worker->model, OPTION_K);
    const bool is_given = !has_components && set->inputs[ARRAY_START + block].view.data;
    set->fits[block] = emfit_originals_scratch(set, set->count * size, sizeof(double));
    set->starts[block] = is_given ? emfit_originals_scratch(set, set->count * size, sizeof(double))
                         : has_components && !own->derived ? set->fits[block]
                                                           : NULL;
    if (!set->fits[block] || (is_given && !set->starts[block]))
        return EMFIT_ERROR_MEMORY;
    for (int i = 0; i < set->count; i++) {
        emfit_chosen_block(set->choice, worker, block, set->members[i],
                           set->fits[block] + i * size);
        if (is_given)
            copy_given_start(set, block, i);
    }
    if (own->is_noise && !emfit_block_is_held(worker, block))
        set->noise_block = block;
    return EMFIT_OK;
}

/* The residuals lack the share of the noise that the other parameters have fitted. */
static double unbiased_noise(const original_set *set, int index) {
    const resolved_plan *fit = &set->call->worker->resolved;
    const double numbers = (double)set->problems[index].rows * fit->shape.features;
    return set->fits[set->noise_block][index] * numbers / (numbers - fit->free_parameters + 1);
}

static emfit_error make_truths(original_set *set) {
    const resolved_plan *fit = &set->call->worker->resolved;
    const model_description *model = set->call->plan->model;
    const size_t size = set->truth_size = fit->parameter_count;
    set->truths = emfit_originals_scratch(set, set->count * size, sizeof(double));
    set->drawn_noise = emfit_originals_scratch(set, set->count, sizeof(double));
    if (!set->truths || !set->drawn_noise)
        return EMFIT_ERROR_MEMORY;
    for (int64_t i = 0; i < set->count; i++) {
        double *truth = set->truths + i * size;
        set->drawn_noise[i] = set->noise_block >= 0 ? unbiased_noise(set, (int)i) : 0;
        for (int block = 0; block < fit->block_count; block++) {
            const int count = fit->blocks[block].derived ? 0 : set->block_sizes[block];
            const double *values =
                block == set->noise_block ? set->drawn_noise + i : set->fits[block] + i * count;
            for (int element = 0; element < count; element++)
                truth[model->locate(fit->shape, block,
                                    block_unravel(&fit->blocks[block].shape, element))] =
                    values[element];
        }
        if (model->prepare_truth(fit->shape, truth))
            set->problems[i].drawn_rows = 0;
    }
    return model->prepare_noise ? model->prepare_noise(&set->setup) : EMFIT_OK;
}

static emfit_error predict_means(original_set *set) {
    emfit_plan *worker = set->call->worker;
    const int features = set->setup.shape.features;
    set->means = emfit_originals_scratch(set, set->offsets[set->count] * features, sizeof(double));
    if (!set->means)
        return EMFIT_ERROR_MEMORY;
    for (int64_t first = 0; first < set->count;) {
        const row_batch batch = emfit_originals_from(set, (int)first);
        RETURN_IF_ERROR(emfit_bind_rows(set, set->candidate.k, &batch));
        for (int block = 0; block < worker->resolved.block_count; block++) {
            if (!worker->resolved.blocks[block].derived)
                RETURN_IF_ERROR(emfit_bind_starts(
                    worker, block, set->fits[block] + first * set->block_sizes[block]));
        }
        RETURN_IF_ERROR(
            emfit_bind_result(worker, "fitted", set->means + set->offsets[first] * features));
        RETURN_IF_ERROR(emfit_plan_run(worker, 0, true));
        first += batch.count;
    }
    return EMFIT_OK;
}

emfit_error emfit_originals_gather(original_set *set) {
    const chunked_call *call = set->call;
    const fit_job *job = &call->batch.job;
    RETURN_IF_ERROR(emfit_call_configure(call, call->worker, set->candidate));
    set->setup = emfit_setup_begin(call->worker);
    set->width = row_width(call);
    set->noise_block = -1;
    /* Only a model that shares an array with a row for each of the data's can have panels. */
    set->is_fitted_apart = job->shape.rows > 0 || job->settings.algorithm == ALGORITHM_NEM ||
                           job->settings.order == ORDER_SHUFFLED;
    RETURN_IF_ERROR(gather_rows(set));
    for (int block = 0; block < call->worker->resolved.block_count; block++)
        RETURN_IF_ERROR(gather_block(set, block));
    if (set->resamples)
        return EMFIT_OK;
    RETURN_IF_ERROR(make_truths(set));
    return call->plan->model->prepare_draws ? predict_means(set) : EMFIT_OK;
}

row_batch emfit_originals_from(const original_set *set, int first) {
    return (row_batch){set->rows, EMFIT_HOST, set->offsets + first,
                       set->is_fitted_apart ? 1 : set->count - first, set->totals != NULL};
}

static bool is_ragged(const row_batch *batch) {
    for (int64_t i = 1; i < batch->count; i++) {
        if (batch->offsets[i + 1] - batch->offsets[i] != batch->offsets[1] - batch->offsets[0])
            return true;
    }
    return false;
}

/* Problems x rows x columns, or 1 x all the rows x columns. */
static emfit_array columns_of(const original_set *set, const row_batch *batch, bool ragged,
                              int first, int count) {
    const int64_t *offsets = batch->offsets;
    emfit_array array =
        emfit_dense_3d(batch->rows + (ragged ? 0 : *offsets * set->width) + first, EMFIT_FLOAT64,
                       ragged ? 1 : batch->count,
                       ragged ? offsets[batch->count] : offsets[1] - *offsets, set->width);
    array.memory = batch->memory;
    array.shape[2] = count;
    return array;
}

static emfit_error bind_values(const original_set *set, const row_batch *batch, bool ragged) {
    const model_shape shape = set->setup.shape;
    emfit_array values = columns_of(set, batch, ragged, 0, count_columns(shape));
    values.type = shape.is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    for (int axis = 0; axis < 2; axis++) {
        values.strides[axis] = values.strides[axis + ragged] >> shape.is_complex;
        values.shape[axis] = values.shape[axis + ragged];
    }
    values.rank -= ragged;
    values.strides[values.rank - 1] = 1;
    const emfit_array offsets = emfit_dense_1d(batch->offsets, EMFIT_INT64, batch->count + 1);
    RETURN_IF_ERROR(emfit_plan_input(set->call->worker, "offsets", ragged ? &offsets : NULL));
    return emfit_plan_input(set->call->worker, "values", &values);
}

emfit_error emfit_bind_rows(const original_set *set, int k, const row_batch *batch) {
    const emfit_plan *plan = set->call->plan;
    emfit_plan *worker = set->call->worker;
    const bool ragged = is_ragged(batch);
    RETURN_IF_ERROR(
        emfit_configure_worker(worker, plan, (candidate_model){k, set->candidate.covariance}));
    RETURN_IF_ERROR(bind_values(set, batch, ragged));
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        const emfit_input_info *input =
            *bound->name && !bound->is_output ? emfit_model_input(plan->model, bound->name) : NULL;
        if (input && !emfit_is_per_problem(input, &bound->array))
            RETURN_IF_ERROR(emfit_plan_input(worker, bound->name, &bound->array));
    }
    int first = set->setup.shape.features;
    for (int i = 0; i < MAX_ROW_INPUTS; first += input_width(set->call, i++)) {
        emfit_array array = columns_of(set, batch, ragged, first, input_width(set->call, i));
        array.rank = plan->model->inputs[i].rank_per_problem == 3 ? 3 : 2;
        if (array.shape[2] > 0)
            RETURN_IF_ERROR(emfit_plan_input(worker, plan->model->inputs[i].name, &array));
    }
    if (batch->is_weighted) {
        const emfit_array weights = columns_of(set, batch, ragged, first, 1);
        RETURN_IF_ERROR(emfit_plan_input(worker, "sample_weight", &weights));
    }
    return emfit_plan_resolve(worker);
}

emfit_error emfit_bind_result(emfit_plan *worker, const char *name, double *values) {
    emfit_array array = {.size = sizeof array};
    RETURN_IF_ERROR(emfit_plan_describe(worker, name, &array));
    array.data = values;
    array.type = is_complex_type(array.type) ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    return emfit_plan_output(worker, name, &array);
}

emfit_error emfit_bind_starts(emfit_plan *worker, int block, double *values) {
    emfit_array array = {.size = sizeof array};
    RETURN_IF_ERROR(emfit_plan_describe(worker, worker->resolved.blocks[block].name, &array));
    array.data = values;
    return emfit_bind_start(worker, block, &array);
}
