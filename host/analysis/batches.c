#include "host/analysis/batches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/backends/slots.h"

static int forward_progress(void *user, UNUSED int64_t done, UNUSED int64_t total) {
    study_run *run = user;
    emfit_report_progress(&run->progress, run->done);
    return run->progress.cancelled;
}

static void free_data(study_run *run) {
    if (run->data && emfit_is_one_gpu(run->data_device))
        emfit_cuda_free(run->data_device.index, run->data);
    else
        free(run->data);
    run->data = NULL;
}

static emfit_error reserve_data(study_run *run, device_choice device) {
    if (run->data && run->data_device.kind == device.kind && run->data_device.index == device.index)
        return EMFIT_OK;
    free_data(run);
    run->data_device = device;
    const size_t bytes = run->batch * run->replicate_bytes;
    if (emfit_is_one_gpu(device))
        return emfit_cuda_allocate(run->study.context, device.index, bytes, &run->data);
    run->data = malloc(bytes);
    return run->data ? EMFIT_OK : emfit_out_of_memory(run->study.context);
}

/* Gives the worker the point's options and the batch's data, which it draws if they are new. */
static emfit_error prepare_worker(study_run *run, const study_point *point, bool plain_em) {
    study_state *study = &run->study;
    const problem_range range = run->results.range;
    RETURN_IF_ERROR(emfit_study_configure(study, point->index, plain_em));
    RETURN_IF_ERROR(reserve_data(run, point->device));
    study->context->device = point->device;
    emfit_array values = emfit_simulated_array(study->worker, range.count);
    values.data = run->data;
    values.memory = emfit_is_one_gpu(point->device) ? EMFIT_DEVICE : EMFIT_HOST;
    study->worker->options.number[OPTION_REPLICATES] = (double)range.count;
    /* The data and the truth take their share of a limit on device memory. */
    const size_t taken = run->batch * run->replicate_bytes +
                         align_up(sizeof(double) * study->worker->truth->resolved.parameter_count);
    double *mebibytes = &study->context->options.number[OPTION_DEVICE_MEMORY];
    if (*mebibytes > 0)
        *mebibytes = fmax(*mebibytes - (double)taken / (1 << 20), 1e-6);
    if (run->data_key != point->data_key) {
        const double began = emfit_seconds();
        RETURN_IF_ERROR(emfit_plan_output(study->worker, "simulated", &values));
        RETURN_IF_ERROR(emfit_simulate(study->worker, range.first));
        run->data_key = point->data_key;
        run->seconds_to_draw = emfit_seconds() - began;
    }
    return emfit_study_bind_inputs(study, &values);
}

static emfit_error fit_into(study_run *run, double *const *results, int count) {
    static const char *const outputs[RESULT_COUNT] = {
        "status", "iterations", "loglik", "noise_misses", "reach", "distance", "maximum_loglik"};
    for (int result = 0; result < count; result++) {
        const emfit_array array =
            emfit_dense_1d(results[result], EMFIT_FLOAT64, run->results.range.count);
        RETURN_IF_ERROR(emfit_plan_output(run->study.worker, outputs[result], &array));
    }
    return emfit_fit(run->study.worker, run->results.range.first);
}

static emfit_error bind_parameters(study_run *run, int families) {
    static const char *const prefixes[FAMILIES] = {"", "lo_", "hi_", "se_"};
    emfit_plan *worker = run->study.worker;
    const int blocks = worker->resolved.block_count;
    double *memory = run->result_memory + 2 * RESULT_COUNT * run->batch;
    for (int i = 0; i < families * blocks; i++) {
        const block_description *own = &worker->resolved.blocks[i % blocks];
        char name[LONGEST_ARRAY_NAME + 1];
        snprintf(name, sizeof name, "%s%s", prefixes[i / blocks], own->name);
        emfit_array array = {.size = sizeof array};
        RETURN_IF_ERROR(emfit_plan_describe(worker, name, &array));
        array.data = run->results.blocks[i / blocks][i % blocks] = memory;
        RETURN_IF_ERROR(emfit_plan_output(worker, name, &array));
        memory += run->batch * block_size(&own->shape);
    }
    return EMFIT_OK;
}

static emfit_error bind_choice(study_run *run) {
    run->results.chosen_k = run->result_memory + 2 * RESULT_COUNT * run->batch;
    const emfit_array array =
        emfit_dense_1d(run->results.chosen_k, EMFIT_FLOAT64, run->results.range.count);
    return emfit_plan_output(run->study.worker, "k", &array);
}

/* The same fits again, without their intervals, so that the point's time is free of further runs.
 */
static emfit_error measure_reach(study_run *run, const study_point *point) {
    RETURN_IF_ERROR(prepare_worker(run, point, false));
    double *number = run->study.worker->options.number;
    number[OPTION_INTERVALS] = INTERVALS_NONE;
    /* As their standard errors made it. */
    if (point->intervals == INTERVALS_WALD)
        number[OPTION_PRECISION] = PRECISION_FLOAT64;
    return fit_into(run, run->results.own, RESULT_COUNT);
}

static emfit_error run_point(study_run *run, const study_point *point, double *numbers) {
    if (point->compares && run->baseline_key != point->baseline_key) {
        RETURN_IF_ERROR(prepare_worker(run, point, true));
        RETURN_IF_ERROR(fit_into(run, run->results.plain_em, RESULT_COUNT));
        run->baseline_key = point->baseline_key;
    }
    RETURN_IF_ERROR(prepare_worker(run, point, false));
    RETURN_IF_ERROR(point->choices ? bind_choice(run)
                                   : bind_parameters(run, emfit_count_families(point)));
    const double began = emfit_seconds();
    RETURN_IF_ERROR(fit_into(run, run->results.own, RESULT_REACH));
    run->results.seconds = run->seconds_to_draw + emfit_seconds() - began;
    if (point->compares)
        RETURN_IF_ERROR(measure_reach(run, point));
    run->done += run->results.range.count;
    return emfit_reduce_results(&run->study, point, &run->results, numbers);
}

/* A batch stays in the caches on the CPU, unless it has a model's preparation to repay. It fills a
 * GPU many times over. Its numbers are of all points at once, so a long sweep shortens it. */
static void size_batch(study_run *run, int64_t longest_part) {
    const study_state *study = &run->study;
    const size_t bytes_per_thread = study->worker->model->prepare ? 32 << 20 : 2 << 20;
    const size_t bytes_on_gpu = 512 << 20, bytes_of_numbers = 128 << 20;
    const int64_t least_per_thread = 64, least_on_gpu = 1 << 16;
    size_t room = bytes_on_gpu;
    int64_t least = least_per_thread * run->progress.threads;
    for (const study_point *point = study->points; point < study->points + study->sweep.points;
         point++) {
        run->replicate_bytes = max_size(run->replicate_bytes, emfit_replicate_bytes(point));
        /* A symmetric matrix is output whole. */
        const size_t parameters = 2 * (size_t)point->parameter_count * emfit_count_families(point);
        run->result_size = max_size(run->result_size, 2 * RESULT_COUNT + max_size(parameters, 1));
        const bool is_gpu = point->device.kind == DEVICE_CUDA;
        const size_t own = is_gpu ? point->gpu_room / 4 : bytes_per_thread * run->progress.threads;
        room = own < room ? own : room;
        least = is_gpu ? least_on_gpu : least;
    }
    const size_t fitted = room / (run->replicate_bytes + 2 * sizeof(double) * run->result_size);
    const size_t kept =
        bytes_of_numbers / (sizeof(double) * study->numbers + emfit_study_row_bytes(study));
    run->batch =
        min_int64(min_int64(study->replicates, min_int64(longest_part, run->progress.chunk)),
                  (int64_t)max_size(fitted < kept ? fitted : kept, 1));
    run->least_batch = min_int64(least, run->batch);
}

emfit_error emfit_batches_begin(study_run *run, emfit_plan *plan, bool tallies,
                                int64_t longest_part) {
    *run = (study_run){0};
    RETURN_IF_ERROR(emfit_batch_begin(plan, 0, 0, &run->progress));
    RETURN_IF_ERROR(emfit_study_begin(&run->study, plan, tallies));
    run->progress.problems = emfit_study_fits(&run->study, run->study.replicates);
    emfit_context_set_progress(run->study.context, forward_progress, run);
    size_batch(run, longest_part);
    return EMFIT_OK;
}

/* Neighbours then share their data and their fits by plain EM. */
static int by_shared_work(const void *a, const void *b) {
    const study_point *first = *(const study_point *const *)a,
                      *second = *(const study_point *const *)b;
    if (first->data_key != second->data_key)
        return first->data_key - second->data_key;
    return first->baseline_key != second->baseline_key ? first->baseline_key - second->baseline_key
                                                       : first->index - second->index;
}

static emfit_error reserve_results(study_run *run) {
    const study_state *study = &run->study;
    run->result_memory = calloc(run->batch * run->result_size, sizeof(double));
    run->order = calloc(study->sweep.points, sizeof(const study_point *));
    if (!run->result_memory || !run->order)
        return emfit_out_of_memory(study->plan->context);
    for (int result = 0; result < RESULT_COUNT; result++) {
        run->results.own[result] = run->result_memory + result * run->batch;
        run->results.plain_em[result] = run->results.own[result] + RESULT_COUNT * run->batch;
    }
    for (int point = 0; point < study->sweep.points; point++)
        run->order[point] = &study->points[point];
    qsort(run->order, study->sweep.points, sizeof(const study_point *), by_shared_work);
    return EMFIT_OK;
}

static emfit_error run_batch(study_run *run, problem_range batch, double *numbers) {
    const study_state *study = &run->study;
    for (int64_t i = 0; i < batch.count; i++) {
        numbers[i * study->numbers] = (double)(batch.first + i);
        for (int place = 1; place < study->numbers; place++)
            numbers[i * study->numbers + place] = NAN;
    }
    run->data_key = run->baseline_key = -1;
    for (int i = 0; i < study->sweep.points; i++) {
        const int64_t end = emfit_replicates_at(run->order[i], batch.first + batch.count);
        run->results.range = (problem_range){batch.first, end - batch.first};
        if (end > batch.first)
            RETURN_IF_ERROR(emfit_study_pass_on(study, run_point(run, run->order[i], numbers)));
    }
    return EMFIT_OK;
}

emfit_error emfit_batches_fit(study_run *run, problem_range part, double *numbers) {
    if (!run->order)
        RETURN_IF_ERROR(reserve_results(run));
    run->done = emfit_study_fits(&run->study, part.first);
    /* Batches of one length, since a short last one would leave the device idle. */
    int64_t batches = part.count > 0 ? (part.count - 1) / run->batch + 1 : 0;
    for (int64_t done = 0; done < part.count; batches--) {
        const problem_range batch = {part.first + done, (part.count - done - 1) / batches + 1};
        RETURN_IF_ERROR(run_batch(run, batch, numbers + done * run->study.numbers));
        done += batch.count;
    }
    return EMFIT_OK;
}

void emfit_batches_free(study_run *run) {
    free_data(run);
    free(run->result_memory);
    free(run->order);
    emfit_study_free(&run->study);
}
