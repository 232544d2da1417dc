/* emfit_study: draws and fits the replicates, batch by batch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/analysis/replicates.h"
#include "host/backends/slots.h"

typedef struct {
    study_state study;
    emfit_row_sink sink;
    void *sink_user;
    table_builder rows;

    int64_t batch;                          /* replicates at a time */
    size_t replicate_bytes, parameter_size; /* the most of any point */
    batch_results results;
    double *result_memory;

    /* The replicates last drawn, and what they and the results of plain EM belong to. */
    void *data;
    device_choice data_device;
    int data_key, baseline_key;
    double seconds_to_draw;

    fit_batch progress; /* counts replicates times points */
    int64_t done;
} study_run;

static int forward_progress(void *user, UNUSED int64_t done, UNUSED int64_t total) {
    study_run *run = user;
    emfit_report_progress(&run->progress, run->done);
    return run->progress.cancelled;
}

static void free_data(study_run *run) {
    if (run->data && run->data_device.kind == DEVICE_CUDA)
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
    if (device.kind == DEVICE_CUDA)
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
    values.memory = point->device.kind == DEVICE_CUDA ? EMFIT_DEVICE : EMFIT_HOST;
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

static emfit_error run_point(study_run *run, study_point *point) {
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
    point->seconds += run->seconds_to_draw + emfit_seconds() - began;
    if (point->compares)
        RETURN_IF_ERROR(measure_reach(run, point));
    RETURN_IF_ERROR(
        emfit_take_replicates(&run->study, point, &run->results, run->sink ? &run->rows : NULL));
    run->done += run->results.range.count;
    if (run->sink && run->sink(run->sink_user, run->rows.table))
        return FAIL(run->study.context, EMFIT_ERROR_CANCELLED, "the call was cancelled");
    return EMFIT_OK;
}

/* A batch stays in the caches on the CPU, unless it has a model's preparation to repay. It fills a
 * GPU many times over. */
static emfit_error size_batch(study_run *run) {
    study_state *study = &run->study;
    const size_t bytes_per_thread = study->worker->model->prepare ? 32 << 20 : 2 << 20;
    const size_t bytes_on_gpu = 512 << 20;
    size_t room = bytes_on_gpu;
    int64_t most = 1;
    run->progress.problems = 0;
    for (const study_point *point = study->points; point < study->points + study->sweep.points;
         point++) {
        run->replicate_bytes = max_size(run->replicate_bytes, emfit_replicate_bytes(point));
        /* A symmetric matrix is output whole. */
        run->parameter_size = max_size(run->parameter_size, 2 * (size_t)point->parameter_count *
                                                                emfit_count_families(point));
        run->progress.problems += point->replicates;
        most = point->replicates > most ? point->replicates : most;
        const size_t own = point->device.kind == DEVICE_CUDA
                               ? point->gpu_room / 4
                               : bytes_per_thread * run->progress.threads;
        room = own < room ? own : room;
    }
    const size_t result_size = 2 * RESULT_COUNT + max_size(run->parameter_size, study->chooses);
    const size_t each = run->replicate_bytes + sizeof(double) * (result_size + study->name_count);
    run->batch = min_int64(min_int64(most, run->progress.chunk), (int64_t)max_size(room / each, 1));

    run->result_memory = calloc(run->batch * result_size, sizeof(double));
    if (run->sink)
        run->rows = emfit_replicate_table(study, run->batch);
    if (!run->result_memory || (run->sink && !run->rows.table))
        return emfit_out_of_memory(study->context);
    for (int result = 0; result < RESULT_COUNT; result++) {
        run->results.own[result] = run->result_memory + result * run->batch;
        run->results.plain_em[result] = run->results.own[result] + RESULT_COUNT * run->batch;
    }
    return EMFIT_OK;
}

/* Neighbours then share their data and their fits by plain EM. */
static int by_shared_work(const void *a, const void *b) {
    const study_point *first = a, *second = b;
    if (first->data_key != second->data_key)
        return first->data_key - second->data_key;
    return first->baseline_key != second->baseline_key ? first->baseline_key - second->baseline_key
                                                       : first->index - second->index;
}

static int by_index(const void *a, const void *b) {
    return ((const study_point *)a)->index - ((const study_point *)b)->index;
}

static emfit_error run_batches(study_run *run) {
    study_state *study = &run->study;
    RETURN_IF_ERROR(size_batch(run));
    emfit_context_set_progress(study->context, forward_progress, run);
    qsort(study->points, study->sweep.points, sizeof *study->points, by_shared_work);
    for (int64_t first = 0; run->done < run->progress.problems; first += run->batch) {
        run->data_key = run->baseline_key = -1;
        for (study_point *point = study->points; point < study->points + study->sweep.points;
             point++) {
            run->results.range =
                (problem_range){first, min_int64(run->batch, point->replicates - first)};
            if (run->results.range.count > 0)
                RETURN_IF_ERROR(run_point(run, point));
        }
    }
    qsort(study->points, study->sweep.points, sizeof *study->points, by_index);
    emfit_device_name(study->points[0].device, study->plan->device, sizeof study->plan->device);
    study->plan->summary = emfit_study_summary(study);
    return study->plan->summary ? EMFIT_OK : emfit_out_of_memory(study->context);
}

static emfit_error run_study(emfit_plan *plan, emfit_row_sink sink, void *user) {
    free(plan->summary);
    plan->summary = NULL;
    study_run run = {.sink = sink, .sink_user = user};
    RETURN_IF_ERROR(emfit_batch_begin(plan, 0, 0, &run.progress));
    emfit_error error = emfit_study_begin(&run.study, plan);
    if (!error)
        error = run_batches(&run);
    if (error)
        emfit_set_message(plan->context, "%s",
                          run.study.context ? emfit_message(run.study.context) : "out of memory");
    free_data(&run);
    free(run.result_memory);
    free(run.rows.table);
    emfit_study_free(&run.study);
    RETURN_IF_ERROR(error);
    return emfit_batch_end(&run.progress);
}

emfit_error emfit_study(emfit_plan *plan, emfit_row_sink sink, void *user,
                        const emfit_table **summary) {
    if (!summary)
        return plan ? REFUSE(plan->context, "emfit_study: the summary is NULL")
                    : EMFIT_ERROR_ARGUMENT;
    *summary = NULL;
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_STUDY));
    emfit_relay_sink(plan->context, &sink, &user);
    RETURN_IF_ERROR(emfit_leave(plan, run_study(plan, sink, user)));
    *summary = plan->summary;
    return EMFIT_OK;
}
