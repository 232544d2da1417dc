/* emfit_simulate: makes a job of a plan's truth, and hands it to a back end. */
#include <string.h>

#include "host/core/plan.h"

static emfit_error draw_batch(emfit_plan *plan, model_setup *setup, fit_batch *batch) {
    const resolved_plan *truth = &plan->truth->resolved;
    setup->truth = plan->truth_vector;
    if (plan->model->prepare_draws)
        RETURN_IF_ERROR(plan->model->prepare_draws(setup));
    simulation_job job = {
        .model = plan->model_index,
        .shape = truth->shape,
        .truth = plan->truth_vector,
        .truth_size = truth->parameter_count,
        .limit = emfit_option_limit(&plan->options),
        .seed = (uint64_t)plan->options.number[OPTION_SEED],
        .first_problem = batch->job.first_problem,
        .rows = (int)truth->rows,
        .serial = plan->model->serial || setup->draws_in_turn,
    };
    batch->parts = setup->parts;
    memcpy(job.shared, setup->parts.data, sizeof job.shared);
    /* With no rows to fit, `auto` takes a GPU only for an array that is on one. */
    device_choice device;
    RETURN_IF_ERROR(emfit_device_settle(batch, &device));
    emfit_device_name(device, plan->device, sizeof plan->device);
    emfit_report_progress(batch, 0);
    if (device.kind == DEVICE_CUDA)
        RETURN_IF_ERROR(emfit_cuda_simulate(batch, device.index, &job));
    else
        emfit_cpu_simulate(batch, &job);
    return emfit_batch_end(batch);
}

static emfit_error simulate(emfit_plan *plan, int64_t first_replicate) {
    RETURN_IF_ERROR(emfit_truth_resolve(plan));
    const int64_t replicates = (int64_t)plan->options.number[OPTION_REPLICATES];
    fit_batch batch;
    RETURN_IF_ERROR(emfit_batch_begin(plan, first_replicate, replicates, &batch));
    RETURN_IF_ERROR(emfit_plan_bind_simulated(plan, &batch.arrays[SIMULATED_ARRAY]));
    if (plan->context->stream)
        RETURN_IF_ERROR(emfit_cuda_wait(plan->context));
    model_setup setup = emfit_setup_begin(plan->truth);
    const emfit_error error = draw_batch(plan, &setup, &batch);
    emfit_setup_end(&setup);
    return error;
}

emfit_error emfit_simulate(emfit_plan *plan, int64_t first_replicate) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_SIMULATE));
    return emfit_leave(plan, simulate(plan, first_replicate));
}
