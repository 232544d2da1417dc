#include "host/analysis/bootstrap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static emfit_error check_drawing(const chunked_call *call, const char *option) {
    emfit_plan *plan = call->plan;
    const model_setup setup = emfit_setup_begin(plan);
    const char *obstacle = plan->model->why_no_draws ? plan->model->why_no_draws(&setup) : NULL;
    if (obstacle)
        return REFUSE(plan->context, "option %s: the parametric bootstrap cannot draw data, as %s",
                      option, obstacle);
    return EMFIT_OK;
}

static emfit_error check_intervals(const chunked_call *call) {
    const emfit_plan *plan = call->plan;
    const double *number = plan->options.number;
    const int fewest = emfit_fewest_replicates(number[OPTION_LEVEL]);
    if (number[OPTION_BOOTSTRAP] < fewest)
        return REFUSE(plan->context, "option bootstrap: the level %s needs %d replicates or more",
                      emfit_option_text(&plan->options, OPTION_LEVEL), fewest);
    if (number[OPTION_INTERVALS] == INTERVALS_PARAMETRIC)
        return check_drawing(call, "intervals");
    /* Weights and resampling both need rows that are a sample. */
    if (!plan->model->weighted)
        return REFUSE(plan->context,
                      "option intervals: %s cannot resample its rows, as each has its own place in "
                      "the model; use parametric",
                      plan->model->info.name);
    return EMFIT_OK;
}

static emfit_error begin_intervals(bootstrap_run *run) {
    chunked_call *call = run->call;
    RETURN_IF_ERROR(check_intervals(call));
    for (int side = 0; side < 2; side++) {
        for (int block = 0; block < call->plan->resolved.block_count; block++) {
            const batch_array *bound = &call->batch.arrays[(side ? ARRAY_HIGH : ARRAY_LOW) + block];
            if (!bound->view.data)
                continue;
            RETURN_IF_ERROR(emfit_call_gather(call, bound->name, false, &run->limits[side][block]));
            run->gives_intervals = true;
        }
    }
    run->gives_intervals = run->gives_intervals || emfit_bound(call->plan, "valid_replicates");
    return run->gives_intervals
               ? emfit_call_gather(call, "valid_replicates", false, &run->valid_replicates)
               : EMFIT_OK;
}

static emfit_error check_test(const chunked_call *call) {
    const emfit_plan *plan = call->plan;
    if (call->batch.job.given_blocks || plan->resolved.holds_by_name)
        return REFUSE(plan->context, "%s: it belongs to one model, and the test fits two",
                      plan->resolved.holds_by_name ? "option fix" : "a start");
    return check_drawing(call, "test");
}

static emfit_error begin_test(bootstrap_run *run) {
    chunked_call *call = run->call;
    const emfit_plan *plan = call->plan;
    const struct {
        const char *name;
        gathered_output **output;
    } outputs[] = {{"statistic", &run->statistic},
                   {"p_value", &run->p_value},
                   {"q_value", &run->q_value},
                   {"test_replicates", &run->test_replicates}};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        run->tests = run->tests || emfit_bound(plan, outputs[i].name);
        if (run->tests && plan->options.number[OPTION_TEST] == TEST_NONE)
            return REFUSE(plan->context, "%s: it needs the option test", outputs[i].name);
    }
    if (run->tests)
        RETURN_IF_ERROR(check_test(call));
    for (size_t i = 0; run->tests && i < sizeof outputs / sizeof *outputs; i++)
        RETURN_IF_ERROR(emfit_call_gather(call, outputs[i].name, false, outputs[i].output));
    if (!emfit_bound(plan, "q_value"))
        return EMFIT_OK;
    run->p_values = malloc((call->batch.problems + 1) * sizeof *run->p_values);
    return run->p_values ? EMFIT_OK : emfit_out_of_memory(plan->context);
}

emfit_error emfit_bootstrap_begin(bootstrap_run *run, chunked_call *call) {
    const double *number = call->plan->options.number;
    *run = (bootstrap_run){.call = call};
    if (number[OPTION_INTERVALS] >= INTERVALS_PARAMETRIC)
        RETURN_IF_ERROR(begin_intervals(run));
    else if (emfit_bound(call->plan, "valid_replicates"))
        return REFUSE(call->plan->context,
                      "valid_replicates: set the option intervals to parametric or nonparametric");
    RETURN_IF_ERROR(begin_test(run));
    if (!run->gives_intervals && !run->tests)
        return EMFIT_OK;
    call->batch.further_fits = number[OPTION_BOOTSTRAP] * (run->gives_intervals + run->tests);
    call->bytes_per_row += sizeof(double) * emfit_original_row_size(call);
    call->bytes_per_problem += 4 * sizeof(double) * call->plan->resolved.parameter_count;
    return emfit_call_gather(call, "reason", true, &run->reason);
}

void emfit_bootstrap_free(bootstrap_run *run) {
    free(run->p_values);
}

/* The chunk's inputs, and the problems that have a sound fit, with those alike together. */
typedef struct {
    const model_choice *choice;
    batch_array inputs[ARRAY_BAR];
    void *fetched[ARRAY_BAR];
    int64_t *members, count;
} chunk_view;

static emfit_error fetch_input(const chunked_call *call, int role, chunk_view *chunk) {
    batch_array *array = &chunk->inputs[role];
    *array = call->batch.arrays[role];
    if (!array->view.data || role == ARRAY_OFFSETS)
        return EMFIT_OK;
    const bool by_rows = call->offsets && has_a_value_per_row(role);
    const int64_t first = by_rows ? call->offsets[call->chunk.first] : call->chunk.first;
    array->view.data = (char *)array->view.data + first * array->view.stride[by_rows] *
                                                      (int64_t)emfit_type_size(array->view.type);
    array->length[by_rows] = by_rows ? emfit_call_chunk_rows(call) : call->chunk.count;
    return array->on_device ? emfit_cuda_fetch(call->plan->context, array, &chunk->fetched[role])
                            : EMFIT_OK;
}

enum { MOST_DIGITS = 12 };

static int digits_of(const model_choice *choice, int64_t member) {
    return (int)fmin(1 + log10(fmax(choice->n->values[member], 1)), MOST_DIGITS);
}

static int kind_of(const model_choice *choice, int64_t member) {
    return (int)choice->candidate->values[member] * (MOST_DIGITS + 1) + digits_of(choice, member);
}

/* Moves members of the kind that stands at `first` together, until they would fill `room` bytes as
 * originals. Returns their end. */
static int64_t bring_together(const chunk_view *chunk, int64_t first, size_t room) {
    const int kind = kind_of(chunk->choice, chunk->members[first]);
    int64_t end = first;
    size_t bytes = 0;
    for (int64_t i = first; i < chunk->count; i++) {
        const int64_t member = chunk->members[i];
        if (kind_of(chunk->choice, member) != kind)
            continue;
        bytes += emfit_original_bytes(chunk->choice->call, member);
        if (bytes > room && end > first)
            break;
        chunk->members[i] = chunk->members[end];
        chunk->members[end++] = member;
    }
    return end;
}

static emfit_error run_set(const bootstrap_run *run, original_set set, bool tests,
                           double progress_to) {
    chunked_call *call = run->call;
    set.resamples =
        !tests && call->plan->options.number[OPTION_INTERVALS] == INTERVALS_NONPARAMETRIC;
    call->progress_to = call->progress_from;
    emfit_error error = emfit_originals_gather(&set);
    call->progress_to = progress_to;
    if (!error)
        error = (tests ? emfit_bootstrap_test : emfit_bootstrap_intervals)(run, &set);
    call->progress_from = progress_to;
    emfit_setup_end(&set.setup);
    return error;
}

static emfit_error run_sets(const bootstrap_run *run, chunk_view *chunk) {
    chunked_call *call = run->call;
    const model_choice *choice = chunk->choice;
    const double from = call->progress_from, span = call->progress_to - from;
    for (int role = 0; role < ARRAY_BAR && chunk->count > 0; role++)
        RETURN_IF_ERROR(fetch_input(call, role, chunk));
    emfit_context *context = call->plan->context;
    size_t room = SIZE_MAX;
    if (context->device.kind == DEVICE_CUDA)
        RETURN_IF_ERROR(emfit_cuda_room(context, context->device.index, 0, &room));
    for (int64_t first = 0, end; first < chunk->count; first = end) {
        end = bring_together(chunk, first, room / 4);
        const int64_t member = chunk->members[first];
        const original_set set = {
            .choice = choice,
            .call = call,
            .inputs = chunk->inputs,
            .candidate = emfit_candidate_at(call->plan, (int)choice->candidate->values[member]),
            .digits = digits_of(choice, member),
            .count = (int)(end - first),
            .members = chunk->members + first};
        const double to = from + span * (double)end / (double)chunk->count;
        if (run->gives_intervals)
            RETURN_IF_ERROR(
                run_set(run, set, false, run->tests ? (call->progress_from + to) / 2 : to));
        if (run->tests)
            RETURN_IF_ERROR(run_set(run, set, true, to));
    }
    return EMFIT_OK;
}

static void clear_output(const chunked_call *call, const gathered_output *output) {
    for (int64_t i = 0; output && i < call->chunk.count * output->size; i++)
        output->values[i] = NAN;
}

static void clear_outputs(const bootstrap_run *run) {
    const gathered_output *outputs[] = {run->valid_replicates, run->statistic, run->p_value,
                                        run->q_value, run->test_replicates};
    for (size_t i = 0; i < sizeof outputs / sizeof(void *); i++)
        clear_output(run->call, outputs[i]);
    for (int block = 0; block < MAX_BLOCKS; block++) {
        clear_output(run->call, run->limits[0][block]);
        clear_output(run->call, run->limits[1][block]);
    }
}

/* A count is NaN until its problem is finished. */
static void settle_counts(const bootstrap_run *run, const model_choice *choice, double *counts) {
    for (int64_t i = 0; i < run->call->chunk.count; i++) {
        if (isnan(counts[i]) && choice->candidate->values[i] >= 0) {
            choice->status->values[i] = EMFIT_CANCELLED;
            run->reason->values[i] = EMFIT_REASON_CANCELLED;
        }
        counts[i] = isnan(counts[i]) ? 0 : counts[i];
    }
}

emfit_error emfit_bootstrap_chunk(bootstrap_run *run, const model_choice *choice) {
    const chunked_call *call = run->call;
    if (!run->gives_intervals && !run->tests)
        return EMFIT_OK;
    chunk_view chunk = {.choice = choice, .members = malloc(call->chunk.count * sizeof(int64_t))};
    if (!chunk.members)
        return emfit_out_of_memory(call->plan->context);
    for (int64_t i = 0; i < call->chunk.count && !call->batch.cancelled; i++) {
        if (choice->candidate->values[i] >= 0)
            chunk.members[chunk.count++] = i;
    }
    clear_outputs(run);
    const emfit_error error = run_sets(run, &chunk);
    free(chunk.members);
    for (int role = 0; role < ARRAY_BAR; role++)
        free(chunk.fetched[role]);
    if (run->gives_intervals)
        settle_counts(run, choice, run->valid_replicates->values);
    if (run->tests)
        settle_counts(run, choice, run->test_replicates->values);
    if (run->p_values)
        memcpy(run->p_values + call->chunk.first, run->p_value->values,
               call->chunk.count * sizeof(double));
    return error == EMFIT_ERROR_CANCELLED ? EMFIT_OK : error;
}

/* A cancelled call has only part of its family, and so no q-values. */
emfit_error emfit_bootstrap_finish(const bootstrap_run *run) {
    const chunked_call *call = run->call;
    if (!run->p_values || call->batch.cancelled)
        return EMFIT_OK;
    if (emfit_q_values(run->p_values, NULL, call->batch.problems, run->p_values))
        return emfit_out_of_memory(call->plan->context);
    return emfit_call_store(call, run->q_value, run->p_values,
                            (problem_range){0, call->batch.problems});
}
