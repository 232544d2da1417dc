#include "host/analysis/bootstrap_rounds.h"

#include <limits.h>
#include <math.h>

enum { PART_PLACES, PART_ORIGINALS, PART_ROWS, PART_TOTALS, PART_MEANS, PART_TRUTHS };

/* A round stays in the caches on the CPU, unless it has a model's preparation to repay, or would
 * leave threads idle. It fills a GPU many times over. */
static emfit_error measure_room(const replicate_rounds *rounds, size_t longest, size_t *room) {
    const size_t bytes_on_gpu = 256 << 20, most_per_thread = 32 << 20, cached = 256 << 10;
    const size_t replicates_per_thread = 16;
    const chunked_call *call = rounds->set->call;
    emfit_context *context = call->plan->context;
    if (rounds->on_gpu) {
        RETURN_IF_ERROR(emfit_cuda_room(context, context->device.index, 0, room));
        *room = *room / 4 < bytes_on_gpu ? *room / 4 : bytes_on_gpu;
        return EMFIT_OK;
    }
    const size_t busy = max_size(cached, replicates_per_thread * longest);
    *room = call->batch.threads *
            (call->plan->model->prepare || busy > most_per_thread ? most_per_thread : busy);
    return EMFIT_OK;
}

static emfit_error size_rounds(replicate_rounds *rounds, size_t result_size) {
    const original_set *set = rounds->set;
    const size_t row_bytes = set->width * sizeof(double);
    const size_t result_bytes = result_size * sizeof(double) + sizeof(replicate_place);
    size_t longest = 1, room;
    for (int i = 0; i < set->count; i++)
        longest = max_size(longest, set->problems[i].drawn_rows);
    RETURN_IF_ERROR(measure_room(rounds, longest * row_bytes + result_bytes, &room));
    const int64_t all = set->count * (int64_t)set->call->plan->options.number[OPTION_BOOTSTRAP];
    rounds->most_replicates = min_int64(min_int64(all, set->call->batch.chunk),
                                        (int64_t)max_size(room / result_bytes, 1));
    rounds->most_rows = min_int64(rounds->most_replicates * (int64_t)longest,
                                  (int64_t)max_size(room / row_bytes, longest));
    return EMFIT_OK;
}

static shared_parts parts_of(const replicate_rounds *rounds) {
    const original_set *set = rounds->set;
    const size_t column = set->offsets[set->count] * sizeof(double);
    return (shared_parts){
        .data = {rounds->places, set->problems, set->rows, set->totals, set->means, set->truths},
        .bytes = {rounds->most_replicates * sizeof *rounds->places,
                  set->count * sizeof *set->problems, column * set->width, set->totals ? column : 0,
                  set->means ? column * set->setup.shape.features : 0,
                  set->count * sizeof(double) * set->truth_size}};
}

/* Copies the parts to the device's memory, from `*used` bytes on, and points them there. */
static emfit_error upload_parts(const replicate_rounds *rounds, shared_parts *parts, size_t *used) {
    emfit_context *context = rounds->set->call->plan->context;
    for (int part = 0; part < MAX_SHARED_PARTS; part++) {
        char *copy = (char *)rounds->device_memory + *used;
        if (parts->bytes[part] == 0)
            continue;
        RETURN_IF_ERROR(emfit_cuda_upload(context, context->device.index, copy, parts->data[part],
                                          parts->bytes[part]));
        parts->data[part] = copy;
        *used += align_up(parts->bytes[part]);
    }
    return EMFIT_OK;
}

static emfit_error reserve_rows(replicate_rounds *rounds, shared_parts *own, shared_parts *models) {
    emfit_context *context = rounds->set->call->plan->context;
    size_t used = align_up(rounds->most_rows * rounds->set->width * sizeof(double));
    if (rounds->batch.memory == EMFIT_HOST) {
        rounds->batch.rows = emfit_originals_scratch(rounds->set, used, 1);
        if (!rounds->batch.rows)
            return EMFIT_ERROR_MEMORY;
    }
    if (!rounds->on_gpu)
        return EMFIT_OK;
    const size_t bytes = used + emfit_shared_bytes(own) + emfit_shared_bytes(models);
    RETURN_IF_ERROR(
        emfit_cuda_allocate(context, context->device.index, bytes, &rounds->device_memory));
    if (rounds->batch.memory == EMFIT_DEVICE)
        rounds->batch.rows = rounds->device_memory;
    if (rounds->device_limit > 0)
        context->options.number[OPTION_DEVICE_MEMORY] =
            fmax(rounds->device_limit - (double)bytes / (1 << 20), 1e-6);
    RETURN_IF_ERROR(upload_parts(rounds, own, &used));
    return upload_parts(rounds, models, &used);
}

static void make_job(replicate_rounds *rounds, const shared_parts *own,
                     const shared_parts *models) {
    const int rows_per_cpu_task = 1024;
    const original_set *set = rounds->set;
    const emfit_plan *plan = set->call->plan;
    const bool serial =
        plan->model->serial || set->setup.draws_in_turn || rounds->batch.is_weighted;
    rounds->job = (simulation_job){
        .model = plan->model_index,
        .shape = set->setup.shape,
        .truth = own->data[PART_TRUTHS],
        .truth_size = set->truth_size,
        .limit = emfit_option_limit(&plan->options),
        .rows_per_task = serial           ? INT_MAX
                         : rounds->on_gpu ? 1
                                          : rows_per_cpu_task,
        .values = rounds->on_gpu ? rounds->device_memory : rounds->batch.rows,
        .stride = {0, set->width, 1 << set->setup.shape.is_complex},
        .source = {.places = own->data[PART_PLACES],
                   .originals = own->data[PART_ORIGINALS],
                   .rows = own->data[PART_ROWS],
                   .totals = own->data[PART_TOTALS],
                   .means = own->data[PART_MEANS],
                   .resamples = set->resamples},
    };
    for (int part = 0; part < MAX_SHARED_PARTS; part++)
        rounds->job.shared[part] = models->data[part];
}

emfit_error emfit_rounds_begin(replicate_rounds *rounds, original_set *set, size_t result_size) {
    const emfit_context *context = set->call->plan->context;
    const bool on_gpu = context->device.kind == DEVICE_CUDA;
    *rounds = (replicate_rounds){
        .set = set,
        .batch = {.memory = emfit_is_one_gpu(context->device) ? EMFIT_DEVICE : EMFIT_HOST,
                  .is_weighted = set->resamples && set->totals},
        .on_gpu = on_gpu,
        .device_limit = context->options.number[OPTION_DEVICE_MEMORY],
        .progress_from = set->call->progress_from,
        .progress_to = set->call->progress_to};
    set->call->progress_to = set->call->progress_from;
    RETURN_IF_ERROR(size_rounds(rounds, result_size));
    const size_t most = rounds->most_replicates;
    rounds->drawn = emfit_originals_scratch(set, set->count, sizeof(int));
    rounds->wanted = emfit_originals_scratch(set, set->count, sizeof(int));
    rounds->places = emfit_originals_scratch(set, most, sizeof *rounds->places);
    rounds->batch.offsets = rounds->offsets =
        emfit_originals_scratch(set, most + 1, sizeof *rounds->offsets);
    if (!rounds->drawn || !rounds->wanted || !rounds->places || !rounds->offsets)
        return EMFIT_ERROR_MEMORY;
    shared_parts own = parts_of(rounds), models = set->setup.parts;
    RETURN_IF_ERROR(reserve_rows(rounds, &own, &models));
    make_job(rounds, &own, &models);
    return EMFIT_OK;
}

void emfit_rounds_end(replicate_rounds *rounds) {
    emfit_context *context = rounds->set->call->plan->context;
    context->options.number[OPTION_DEVICE_MEMORY] = rounds->device_limit;
    if (rounds->device_memory)
        emfit_cuda_free(context->device.index, rounds->device_memory);
}

/* False when the round is full. */
static bool place_replicates(replicate_rounds *rounds, int original) {
    simulation_job *job = &rounds->job;
    const int rows = rounds->set->problems[original].drawn_rows;
    for (int *index = &rounds->drawn[original]; *index < rounds->wanted[original]; ++*index) {
        const int64_t first_row = rounds->offsets[job->problems];
        if (job->problems == rounds->most_replicates || first_row + rows > rounds->most_rows)
            return false;
        rounds->places[job->problems] =
            (replicate_place){original, *index, first_row, job->source.tasks};
        rounds->offsets[++job->problems] = first_row + rows;
        job->source.tasks += 1 + (rows - 1) / job->rows_per_task;
    }
    return !rounds->set->is_fitted_apart;
}

bool emfit_round_plan(replicate_rounds *rounds) {
    const int count = rounds->set->count;
    while (rounds->first_open < count &&
           rounds->drawn[rounds->first_open] >= rounds->wanted[rounds->first_open])
        rounds->first_open++;
    rounds->job.problems = rounds->job.source.tasks = 0;
    for (int original = rounds->first_open; original < count && place_replicates(rounds, original);)
        original++;
    rounds->batch.count = rounds->job.problems;

    chunked_call *call = rounds->set->call;
    const double span = rounds->progress_to - rounds->progress_from;
    call->progress_from = call->progress_to =
        fmax(call->progress_from, rounds->progress_from + span * rounds->first_open / count);
    return rounds->batch.count > 0;
}

emfit_error emfit_round_draw(const replicate_rounds *rounds) {
    const chunked_call *call = rounds->set->call;
    emfit_context *context = call->plan->context;
    if (!rounds->on_gpu) {
        emfit_cpu_draw(&rounds->job, call->batch.threads);
        return EMFIT_OK;
    }
    RETURN_IF_ERROR(emfit_cuda_upload(context, context->device.index,
                                      (void *)rounds->job.source.places, rounds->places,
                                      rounds->batch.count * sizeof *rounds->places));
    RETURN_IF_ERROR(emfit_cuda_draw(context, context->device.index, &rounds->job));
    if (rounds->batch.memory == EMFIT_DEVICE)
        return EMFIT_OK;
    const size_t values = rounds->offsets[rounds->batch.count] * rounds->set->width;
    return emfit_cuda_download(context, context->device.index, rounds->batch.rows,
                               rounds->device_memory, values * sizeof(double));
}

emfit_error emfit_round_fit(const replicate_rounds *rounds) {
    return emfit_plan_run(rounds->set->call->worker, rounds->places[0].index, false);
}
