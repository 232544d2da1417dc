/* A fit or a prediction of one model: each makes a batch of a plan, and hands it to a back end. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"
#include "kernels/algorithms/partition/layout.h"
#include "kernels/state.h"

static int take(int *used, double doubles) {
    const int offset = *used;
    *used += (int)doubles;
    return offset;
}

static int align_if(bool wanted, int used) {
    /* Two cache lines, so that threads never share one, even through prefetching. */
    const int alignment = 16;
    return wanted ? (used + alignment - 1) / alignment * alignment : used;
}

static int count_hole_reals(model_shape shape, const model_sizes *sizes, int precision) {
    if (sizes->hole_columns == 0)
        return 0;
    const int doubles = 2 * count_hole_tallies(shape) + (int)sizes->hole_room;
    const int reals = doubles * (precision == PRECISION_FLOAT32 ? 2 : 1);
    return sizes->hole_columns * MOST_TILE_STRIDE +
           (reals + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
}

static slot_layout lay_out_slot(const fit_job *job, const model_sizes *sizes, int precision) {
    const model_shape shape = job->shape;
    /* The survey and a start use the statistics too, and the last one is the engine's own. */
    const double statistics = 1 + fmax(fmax(sizes->statistics, partition_statistics(shape)),
                                       survey_sums_at(shape.features));
    slot_layout layout = {.parameter_count = (int)sizes->parameters,
                          .statistic_count = (int)statistics,
                          .data_columns = shape.features + EXTRA_COLUMNS + sizes->data_columns,
                          .slice_reals =
                              sizes->slice_reals + count_hole_reals(shape, sizes, precision),
                          .holes = sizes->slice_reals,
                          .hole_columns = sizes->hole_columns,
                          .row_reals = sizes->row_reals,
                          .tile_columns = sizes->scratch_columns};
    int used = (sizeof(fit_state) + sizeof(double) - 1) / sizeof(double);
    layout.centre = take(&used, shape.features);
    layout.scale = take(&used, shape.features);
    layout.mean = take(&used, shape.features);
    layout.spread = take(&used, shape.features);
    layout.missing = take(&used, (double)sizeof(missing_values) / sizeof(double));
    layout.observed = take(&used, shape.features);
    layout.order = take(&used, shape.components);
    used = align_if(sizes->aligns_work, used);
    const double with_penalty = sizes->parameters + align_if(sizes->aligns_work, 1);
    layout.current = take(&used, with_penalty);
    layout.trial = take(&used, with_penalty);
    layout.spare = take(&used, sizes->parameters);
    layout.best = take(&used, with_penalty);
    layout.maximum = take(&used, job->measures_reach ? sizes->parameters : 0);
    layout.steps =
        take(&used, job->measures_rate ? (double)sizeof(step_history) / sizeof(double) : 0);
    layout.search = take(&used, (double)sizeof(search_memory) / sizeof(double));
    layout.information =
        take(&used,
             job->finds_errors && sizes->has_score ? information_size(layout.parameter_count) : 0);
    layout.statistics = take(&used, statistics);
    layout.partition = take(&used, partition_work_size(shape));
    used = align_if(sizes->aligns_work, used);
    layout.model = take(&used, sizes->work);
    layout.model_size = (int)sizes->work;
    layout.work_size = align_if(true, used);
    return layout;
}

static fit_settings polish_settings(const emfit_plan *plan, fit_settings settings) {
    settings.noise = 0;
    settings.squarem = true;
    settings.may_choose_squarem = false;
    settings.stop = STOP_GAIN;
    settings.tolerance = 1e-14;
    settings.max_iterations = 100000;
    plan->model->complete_settings(plan->resolved.shape, &settings);
    return settings;
}

emfit_error emfit_batch_begin(emfit_plan *plan, int64_t first_problem, int64_t problems,
                              fit_batch *batch) {
    const double *number = plan->context->options.number;
    if (first_problem < 0 || first_problem > MOST_PROBLEMS - problems)
        return REFUSE(plan->context, "first_problem: problems are numbered from 0 to under 2^40");
    *batch = (fit_batch){
        .context = plan->context,
        .model = plan->model_index,
        .precision = (int)plan->options.number[OPTION_PRECISION],
        .problems = problems,
        .threads =
            number[OPTION_THREADS] > 0 ? (int)number[OPTION_THREADS] : emfit_default_threads(),
        .chunk = number[OPTION_CHUNK] > 0 ? (int64_t)number[OPTION_CHUNK] : MOST_PROBLEMS,
        .job = {.first_problem = first_problem},
    };
    return EMFIT_OK;
}

emfit_error emfit_batch_end(const fit_batch *batch) {
    emfit_context *context = batch->context;
    if (batch->cancelled)
        return FAIL(context, EMFIT_ERROR_CANCELLED, "the call was cancelled");
    if (context->progress)
        context->progress(context->progress_user, batch->problems, batch->problems);
    return EMFIT_OK;
}

/* Single precision would need data that are centred, and would save little in one pass. */
static emfit_error settle_prediction(emfit_plan *plan, fit_batch *batch) {
    fit_job *job = &batch->job;
    const int missing = job->start_blocks & ~job->given_blocks;
    if (missing && batch->problems > 0)
        return REFUSE(plan->context, "start_%s: a prediction needs every block of parameters",
                      plan->resolved.blocks[__builtin_ctz(missing)].name);
    batch->precision = PRECISION_FLOAT64;
    job->settings = (fit_settings){.algorithm = ALGORITHM_EM,
                                   .predicts = true,
                                   .is_automatic = true,
                                   .starts = 1,
                                   .most_starts = 1,
                                   .limit = job->settings.limit};
    plan->model->complete_settings(job->shape, &job->settings);
    return EMFIT_OK;
}

static emfit_error make_batch(emfit_plan *plan, int64_t first_problem, bool predicts,
                              fit_batch *batch) {
    if (!emfit_bound(plan, "values"))
        return REFUSE(plan->context, "the input values is not bound");
    RETURN_IF_ERROR(emfit_plan_resolve(plan));
    const resolved_plan *resolved = &plan->resolved;
    RETURN_IF_ERROR(emfit_batch_begin(plan, first_problem, resolved->problems, batch));
    fit_job *job = &batch->job;
    job->shape = resolved->shape;
    job->block_count = resolved->block_count;
    job->held = resolved->held;
    job->holds_by_name = resolved->holds_by_name;
    job->free_parameters = resolved->free_parameters;
    job->rows = resolved->ragged ? 0 : (int)resolved->rows;
    for (int block = 0; block < resolved->block_count; block++) {
        job->blocks[block] = resolved->blocks[block].shape;
        job->start_blocks |= !resolved->blocks[block].derived << block;
    }
    job->settings.predicts = predicts;
    RETURN_IF_ERROR(emfit_plan_bind_batch(plan, batch));
    job->holds_labels = emfit_holds_labels(plan);
    for (int block = 0; block < job->block_count; block++)
        job->starts_labels |= job->blocks[block].component_axes && job->given_blocks & 1 << block;
    if (!predicts && resolved->candidate_count > 1 &&
        (*emfit_option_text(&plan->options, OPTION_START) ||
         (job->holds_by_name && !job->starts_labels)))
        return emfit_refuse_start_in_choice(plan);
    batch->keeps_outputs = predicts && plan->bars;
    if (plan->bars)
        batch->arrays[ARRAY_BAR] =
            (batch_array){.name = "bar",
                          .view = {.data = (void *)plan->bars, .stride = {batch->problems > 1}},
                          .length = {batch->problems, 1, 1, 1, 1}};
    RETURN_IF_ERROR(emfit_plan_settings(plan, job->given_blocks != 0, &job->settings));
    if (predicts)
        RETURN_IF_ERROR(settle_prediction(plan, batch));
    const model_sizes sizes = plan->model->measure(job->shape, &job->settings);
    RETURN_IF_ERROR(emfit_settle_errors(plan, &sizes, batch));
    for (int role = ARRAY_REACH; role <= ARRAY_MAXIMUM_LOGLIK; role++)
        job->measures_reach = job->measures_reach || batch->arrays[role].view.data;
    if (job->measures_reach && !(job->settings.reach > 0))
        return REFUSE(plan->context,
                      "option reach: measuring the way to the maximum needs a radius above 0");
    job->polish = polish_settings(plan, job->settings);
    job->measures_rate = batch->arrays[ARRAY_CONVERGENCE_RATE].view.data;
    job->layout = lay_out_slot(job, &sizes, batch->precision);
    batch->flops_per_point = sizes.flops_per_point;
    batch->least_cpu_slice = sizes.least_cpu_slice;
    batch->lane_per_problem = sizes.lane_per_problem;
    return EMFIT_OK;
}

static emfit_error check_offsets(const fit_batch *batch, const int64_t *offsets) {
    const long long rows = batch->arrays[ARRAY_VALUES].length[1];
    for (long long i = 0; i <= batch->problems; i++) {
        const long long offset = offsets[i], before = i ? offsets[i - 1] : offset;
        if (offset < 0 || offset > rows)
            return REFUSE(batch->context, "offsets: entry %lld is %lld, outside the %lld rows", i,
                          offset, rows);
        if (offset < before)
            return REFUSE(batch->context, "offsets: entry %lld is %lld, below the one before it", i,
                          offset);
        if (offset - before > MOST_ROWS)
            return REFUSE(batch->context, "offsets: problem %lld has %lld rows; the limit is %d",
                          i - 1, offset - before, MOST_ROWS);
    }
    return EMFIT_OK;
}

/* The host cuts the batch into chunks, so it takes its own copy of the offsets, wherever they are.
 */
static emfit_error adopt_offsets(fit_batch *batch, int64_t **copy) {
    batch_array *offsets = &batch->arrays[ARRAY_OFFSETS];
    if (!offsets->view.data)
        return EMFIT_OK;
    *copy = calloc(batch->problems + 1, sizeof **copy);
    if (!*copy)
        return emfit_out_of_memory(batch->context);
    void *fetched = NULL;
    const emfit_error error =
        offsets->on_device ? emfit_cuda_fetch(batch->context, offsets, &fetched) : EMFIT_OK;
    if (!error)
        emfit_read_offsets(offsets, *copy);
    free(fetched);
    RETURN_IF_ERROR(error);
    RETURN_IF_ERROR(check_offsets(batch, *copy));
    offsets->view = (array_view){.data = *copy, .stride = {1}, .type = EMFIT_INT64};
    offsets->on_device = false;
    batch->offsets = *copy;
    return EMFIT_OK;
}

static emfit_error prepare_model(const emfit_plan *plan, model_setup *setup, fit_batch *batch) {
    setup->settings = &batch->job.settings;
    setup->layout = &batch->job.layout;
    setup->held = batch->job.held;
    setup->finds_errors = batch->job.finds_errors;
    if (plan->model->prepare)
        RETURN_IF_ERROR(plan->model->prepare(setup));
    batch->panel = &setup->panel;
    batch->parts = setup->parts;
    memcpy(batch->job.shared, setup->parts.data, sizeof batch->job.shared);
    return EMFIT_OK;
}

static emfit_error run_batch(emfit_plan *plan, fit_batch *batch) {
    device_choice device;
    RETURN_IF_ERROR(emfit_device_settle(batch, &device));
    emfit_error error = EMFIT_OK;
    emfit_report_progress(batch, 0);
    if (device.kind == DEVICE_CUDA) {
        error = emfit_cuda_run(batch, device.index, &plan->cuda);
        const bool may_use_cpu = plan->context->device.kind == DEVICE_AUTO &&
                                 !emfit_array_on_device(batch) &&
                                 !(batch->has_results && emfit_fits_in_place(plan));
        if (error && may_use_cpu)
            device = (device_choice){DEVICE_CPU, 0};
    }
    if (device.kind == DEVICE_CPU)
        error = emfit_cpu_run(batch, device.index, &plan->cpu);
    emfit_device_name(device, plan->device, sizeof plan->device);
    return error ? error : emfit_batch_end(batch);
}

emfit_error emfit_plan_choose_device(emfit_plan *plan, int64_t problems, device_choice *device) {
    fit_batch batch;
    RETURN_IF_ERROR(make_batch(plan, 0, false, &batch));
    batch.problems = problems;
    return emfit_device_settle(&batch, device);
}

emfit_error emfit_plan_open(emfit_plan *plan, int64_t first_problem, bool predicts,
                            fit_batch *batch, int64_t **offsets) {
    *offsets = NULL;
    RETURN_IF_ERROR(make_batch(plan, first_problem, predicts, batch));
    /* The work on the caller's stream may still be writing the inputs, even those on the host. */
    if (plan->context->stream)
        RETURN_IF_ERROR(emfit_cuda_wait(plan->context));
    return adopt_offsets(batch, offsets);
}

emfit_error emfit_plan_run(emfit_plan *plan, int64_t first_problem, bool predicts) {
    fit_batch batch;
    int64_t *offsets;
    emfit_error error = emfit_plan_open(plan, first_problem, predicts, &batch, &offsets);
    model_setup setup = emfit_setup_begin(plan);
    if (!error)
        error = prepare_model(plan, &setup, &batch);
    if (!error)
        error = run_batch(plan, &batch);
    emfit_setup_end(&setup);
    free(offsets);
    return error;
}
