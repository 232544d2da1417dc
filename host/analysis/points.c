/* Turns each point of a sweep into options for the study's own plan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/analysis/matching.h"
#include "host/analysis/study.h"
#include "host/backends/slots.h"

static bool chooses_algorithm(option_id option) {
    return option == OPTION_ALGORITHM || option == OPTION_ACCELERATE || algorithm_needed_by(option);
}

/* The truth is read with the caller's own `k` and covariance, whatever a sweep makes of them. */
static bool leaves_data_alone(option_id option) {
    return option == OPTION_K || option == OPTION_COVARIANCE ||
           !(emfit_options[option].calls & EMFIT_FOR_SIMULATE);
}

static const char *text_at(const study_state *study, int point, option_id option) {
    const char *swept = emfit_sweep_value(&study->sweep, point, option);
    const bool of_context = emfit_options[option].scope == EMFIT_SCOPE_CONTEXT;
    return swept ? swept
                 : (of_context ? &study->plan->context->options : &study->plan->options)
                       ->text[option];
}

emfit_error emfit_study_configure(study_state *study, int point, bool plain_em) {
    const char *algorithm = emfit_sweep_value(&study->sweep, point, OPTION_ALGORITHM);

    emfit_plan *worker = study->worker;
    memset(worker->bindings, 0, sizeof worker->bindings);
    RETURN_IF_ERROR(emfit_copy_shared_inputs(worker, study->plan, EMFIT_FOR_STUDY));
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        const char *name = emfit_options[option].name, *text = text_at(study, point, option);
        const char *needed = algorithm_needed_by(option);
        if ((plain_em && chooses_algorithm(option)) ||
            (algorithm && needed && strcmp(algorithm, needed) != 0))
            text = option == OPTION_ALGORITHM ? "em" : NULL;
        if (plain_em && option == OPTION_INTERVALS)
            text = NULL;
        if (emfit_options[option].scope == EMFIT_SCOPE_CONTEXT)
            RETURN_IF_ERROR(emfit_context_set(study->context, name, text));
        else if (emfit_option_applies(worker->model, option))
            RETURN_IF_ERROR(emfit_plan_set(worker, name, text));
    }
    RETURN_IF_ERROR(emfit_truth_resolve(worker));
    /* Resolved without values, the plan takes its default `k` from the truth. */
    RETURN_IF_ERROR(emfit_plan_resolve(worker));
    if (emfit_option_applies(worker->model, OPTION_K) && !worker->resolved.listed_k)
        RETURN_IF_ERROR(emfit_plan_set(worker, "k", worker->resolved.components_text));
    return emfit_truth_resolve(worker);
}

emfit_error emfit_study_bind_inputs(study_state *study, const emfit_array *values) {
    emfit_plan *worker = study->worker;
    RETURN_IF_ERROR(emfit_plan_input(worker, "values", values));
    RETURN_IF_ERROR(emfit_plan_resolve(worker));
    const resolved_plan *fit = &worker->resolved, *truth = &worker->truth->resolved;
    const bool has_start = *emfit_option_text(&worker->options, OPTION_START);
    if (fit->candidate_count > 1 && (has_start || fit->holds_by_name))
        return emfit_refuse_start_in_choice(worker);
    for (int index = 0; index < fit->block_count; index++) {
        const block_description *block = &fit->blocks[index];
        const bool is_equal = worker->options.number[OPTION_WEIGHTS] == WEIGHTS_EQUAL &&
                              index == emfit_block_find(fit, emfit_span("weight"));
        if (fit->start[index] || block->derived || (is_equal && !has_start) ||
            !(has_start || emfit_block_is_held(worker, index)))
            continue;
        if (!emfit_same_block(fit, truth, index))
            return REFUSE(study->context,
                          "option start: it must give %s, since the truth's has another shape",
                          block->name);
        const int *length = block->shape.length;
        const emfit_array start =
            emfit_dense_3d(truth->start[index], EMFIT_FLOAT64, length[0], length[1], length[2]);
        RETURN_IF_ERROR(emfit_bind_start(worker, index, &start));
    }
    return EMFIT_OK;
}

typedef struct {
    const char *name;
    int place;
} known_name;

static int by_name(const void *a, const void *b) {
    return strcmp(((const known_name *)a)->name, ((const known_name *)b)->name);
}

/* Gives each of the point's parameters its place among the study's names, which it adds to.
 * `known` has room for the names of the earlier points. */
static emfit_error list_parameters(study_state *study, study_point *point, int64_t count,
                                   known_name *known) {
    emfit_plan *worker = study->worker;
    const resolved_plan *fit = &worker->resolved, *truth = &worker->truth->resolved;
    const int known_count = study->name_count;
    for (int place = 0; place < known_count; place++)
        known[place] = (known_name){study->names[place], place};
    qsort(known, known_count, sizeof *known, by_name);
    for (; point->parameter_count < count; point->parameter_count++) {
        emfit_column column;
        RETURN_IF_ERROR(emfit_plan_column(worker, point->parameter_count, &column));
        const known_name wanted = {column.name, study->name_count};
        const known_name *found = bsearch(&wanted, known, known_count, sizeof *known, by_name);
        if (!found) {
            study->names[wanted.place] = strdup(wanted.name);
            if (!study->names[study->name_count++])
                return emfit_out_of_memory(study->context);
        }
        const int block = emfit_block_find(fit, emfit_span(column.block));
        point->parameters[point->parameter_count] = (studied_parameter){
            .block = block,
            .name = found ? found->place : wanted.place,
            .index = block_unravel(&fit->blocks[block].shape, (int)column.offset),
            .truth = emfit_same_block(fit, truth, block) ? truth->start[block][column.offset] : NAN,
            .bound = NAN};
    }
    return EMFIT_OK;
}

static emfit_error describe_parameters(study_state *study, study_point *point) {
    const double most_cells = 1e7;
    emfit_plan *worker = study->worker;
    int64_t count;
    RETURN_IF_ERROR(emfit_plan_column_count(worker, &count));
    if ((double)count * study->sweep.points > most_cells)
        return REFUSE(study->context,
                      "option sweep: points times parameters is above the limit of 10^7");
    char **names = realloc(study->names, (study->name_count + count) * sizeof *names);
    study->names = names ? names : study->names;
    point->parameters = calloc(count, sizeof *point->parameters);
    known_name *known = malloc((study->name_count + 1) * sizeof *known);
    const emfit_error error = names && point->parameters && known
                                  ? list_parameters(study, point, count, known)
                                  : emfit_out_of_memory(study->context);
    free(known);
    return error;
}

static emfit_error describe_choices(study_state *study, study_point *point) {
    const emfit_plan *worker = study->worker;
    study->chooses = true;
    point->largest_k = count_groups(worker->resolved.shape);
    point->choices = malloc((point->largest_k + 1) * sizeof *point->choices);
    if (!point->choices)
        return emfit_out_of_memory(study->context);
    for (int k = 0; k <= point->largest_k; k++)
        point->choices[k] = NAN;
    for (int candidate = 0; candidate < worker->resolved.candidate_count; candidate++)
        point->choices[emfit_candidate_at(worker, candidate).k] = 0;
    return EMFIT_OK;
}

/* The bound is for a fit of the truth's own model, in which the held parameters are known. */
static emfit_error find_bounds(emfit_plan *worker, study_point *point) {
    const resolved_plan *fit = &worker->resolved, *truth = &worker->truth->resolved;
    if (fit->parameter_count != truth->parameter_count ||
        fit->shape.components != truth->shape.components)
        return EMFIT_OK;
    model_setup setup = emfit_setup_begin(worker->truth);
    setup.truth = worker->truth_vector;
    double *variances = emfit_setup_scratch(&setup, fit->parameter_count, sizeof *variances);
    for (int place = 0; variances && place < fit->parameter_count; place++)
        variances[place] = NAN;
    const emfit_error error = variances
                                  ? worker->model->bound_variances(&setup, fit->held, variances)
                                  : EMFIT_ERROR_MEMORY;
    for (int i = 0; !error && i < point->parameter_count; i++) {
        studied_parameter *own = &point->parameters[i];
        if (!fit->blocks[own->block].derived)
            own->bound = sqrt(variances[worker->model->locate(fit->shape, own->block, own->index)]);
    }
    emfit_setup_end(&setup);
    return error;
}

static emfit_error measure_gpu_room(study_state *study, study_point *point) {
    RETURN_IF_ERROR(emfit_cuda_room(study->context, point->device.index, 0, &point->gpu_room));
    const size_t bytes = emfit_replicate_bytes(point);
    if (bytes >= point->gpu_room)
        return FAIL(study->context, EMFIT_ERROR_MEMORY,
                    "a replicate needs over %zu MiB of device memory, and %zu MiB are at hand",
                    bytes >> 20, point->gpu_room >> 20);
    return EMFIT_OK;
}

/* `auto` chooses once, so that the points are compared on one device. It gives up a GPU that cannot
 * start, or cannot hold a replicate. */
static emfit_error settle_device(study_state *study, study_point *point) {
    const bool is_swept = emfit_sweep_value(&study->sweep, 0, OPTION_DEVICE);
    if (point->index > 0 && !is_swept)
        point->device = study->points[0].device;
    const emfit_error error =
        point->device.kind == DEVICE_CUDA ? measure_gpu_room(study, point) : EMFIT_OK;
    if (!error || study->context->device.kind != DEVICE_AUTO)
        return error;
    for (study_point *each = is_swept ? point : study->points; each <= point; each++)
        each->device = (device_choice){DEVICE_CPU, 0};
    return EMFIT_OK;
}

static emfit_error describe_point(study_state *study, int index) {
    RETURN_IF_ERROR(emfit_study_configure(study, index, false));
    const double *number = study->worker->options.number;
    study_point *point = &study->points[index];
    *point = (study_point){
        .index = index,
        .data_key = emfit_sweep_first_alike(&study->sweep, index, leaves_data_alone),
        .baseline_key = emfit_sweep_first_alike(&study->sweep, index, chooses_algorithm),
        .replicates = (int64_t)number[OPTION_REPLICATES],
        .first_number = study->numbers,
        .max_iter = (int)number[OPTION_MAX_ITER],
        .samples = (int)study->worker->truth->resolved.rows,
        .features = study->worker->truth->resolved.shape.features,
        .seed = (uint64_t)number[OPTION_SEED],
        .compares =
            number[OPTION_REACH] != OPTION_WORD &&
            (study->worker->options.text[OPTION_REACH] || !study->worker->model->is_slow_by_em),
        /* A point that chooses its model tallies no parameters. */
        .intervals = study->worker->resolved.candidate_count > 1 ? INTERVALS_NONE
                                                                 : (int)number[OPTION_INTERVALS],
        .accelerated = number[OPTION_ACCELERATE] == ACCELERATE_SQUAREM,
        .noise = number[OPTION_ALGORITHM] == ALGORITHM_NEM ? number[OPTION_NOISE] : 0,
    };
    if (number[OPTION_REACH] == 0)
        return REFUSE(study->context, "option reach: it must be above 0, or none");
    /* Stands for a replicate, which nothing reads yet. */
    double nothing[2] = {0};
    emfit_array values = emfit_simulated_array(study->worker, 1);
    values.data = nothing;
    memset(values.strides, 0, sizeof values.strides);
    RETURN_IF_ERROR(emfit_study_bind_inputs(study, &values));
    /* More would change no choice, and their rows might not be counted in 64 bits. */
    const int64_t problems = min_int64(point->replicates * study->sweep.points, INT32_MAX);
    RETURN_IF_ERROR(emfit_plan_choose_device(study->worker, problems, &point->device));
    RETURN_IF_ERROR(settle_device(study, point));
    if (study->worker->resolved.candidate_count > 1)
        return describe_choices(study, point);
    RETURN_IF_ERROR(describe_parameters(study, point));
    return study->has_bounds ? find_bounds(study->worker, point) : EMFIT_OK;
}

static emfit_error describe_points(study_state *study, emfit_plan *plan) {
    emfit_context_set_stream(study->context, plan->context->stream);
    RETURN_IF_ERROR(emfit_plan_create(study->context, plan->model->info.name, &study->worker));
    RETURN_IF_ERROR(emfit_plan_name_features(
        study->worker, (const char *const *)plan->feature_names, plan->feature_name_count));
    study->worker->truth_hints = &plan->options;
    RETURN_IF_ERROR(emfit_plan_set(study->worker, "sweep", plan->options.text[OPTION_SWEEP]));
    RETURN_IF_ERROR(emfit_sweep_read(study->worker, &study->sweep));
    study->points = calloc(study->sweep.points, sizeof *study->points);
    if (!study->points)
        return emfit_out_of_memory(study->context);
    for (int index = 0; index < study->sweep.points; index++) {
        RETURN_IF_ERROR(describe_point(study, index));
        const study_point *point = &study->points[index];
        study->numbers += emfit_numbers_of_point(point);
        study->replicates =
            point->replicates > study->replicates ? point->replicates : study->replicates;
    }
    emfit_device_name(study->points[0].device, plan->device, sizeof plan->device);
    return EMFIT_OK;
}

emfit_error emfit_study_pass_on(const study_state *study, emfit_error error) {
    return error ? FAIL(study->plan->context, error, "%s", emfit_message(study->context)) : error;
}

emfit_error emfit_study_begin(study_state *study, emfit_plan *plan, bool tallies) {
    *study = (study_state){.plan = plan,
                           .context = emfit_context_create(),
                           .has_bounds = tallies && plan->model->bound_variances,
                           .numbers = 1};
    if (!study->context)
        return emfit_out_of_memory(plan->context);
    return emfit_study_pass_on(study, describe_points(study, plan));
}

int64_t emfit_study_fits(const study_state *study, int64_t replicates) {
    int64_t fits = 0;
    for (int point = 0; point < study->sweep.points; point++)
        fits += emfit_replicates_at(&study->points[point], replicates);
    return fits;
}

void emfit_study_leave_plan(study_state *study) {
    emfit_plan_destroy(study->worker);
    emfit_context_destroy(study->context);
    study->plan = study->worker = NULL;
    study->context = NULL;
}

void emfit_study_free(study_state *study) {
    for (int point = 0; study->points && point < study->sweep.points; point++) {
        free(study->points[point].parameters);
        free(study->points[point].choices);
        free(study->points[point].iterations.counts);
        free(study->points[point].reach.counts);
    }
    for (int name = 0; name < study->name_count; name++)
        free(study->names[name]);
    free(study->names);
    free(study->points);
    emfit_sweep_free(&study->sweep);
    emfit_study_leave_plan(study);
}
