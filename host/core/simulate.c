/* emfit_simulate: makes a job of a plan's truth, and hands it to a back end. */
#include "host/core/plan.h"

emfit_error emfit_simulate(emfit_plan *plan, int64_t first_replicate) {
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    RETURN_IF_ERROR(emfit_truth_resolve(plan));
    const double *number = plan->options.number;
    fit_batch batch;
    RETURN_IF_ERROR(
        emfit_batch_begin(plan, first_replicate, (int64_t)number[OPTION_REPLICATES], &batch));
    RETURN_IF_ERROR(emfit_plan_bind_simulated(plan, &batch.arrays[SIMULATED_ARRAY]));
    const simulation_job job = {
        .model = plan->model_index,
        .shape = plan->truth->resolved.shape,
        .truth = plan->truth_vector,
        .truth_size = plan->truth->resolved.parameter_count,
        .limit = emfit_option_limit(&plan->options),
        .seed = (uint64_t)number[OPTION_SEED],
        .first_problem = first_replicate,
        .rows = (int)number[OPTION_SAMPLES],
        .serial = plan->model->serial,
    };
    /* With no rows to fit, `auto` takes a GPU only for an array that is on one. */
    device_choice device;
    RETURN_IF_ERROR(emfit_device_settle(&batch, &device));
    emfit_device_name(device, plan->device, sizeof plan->device);
    if (plan->context->stream)
        RETURN_IF_ERROR(emfit_cuda_wait(plan->context));
    emfit_report_progress(&batch, 0);
    if (device.kind == DEVICE_CUDA)
        RETURN_IF_ERROR(emfit_cuda_simulate(&batch, device.index, &job));
    else
        emfit_cpu_simulate(&batch, &job);
    return emfit_batch_end(&batch);
}
