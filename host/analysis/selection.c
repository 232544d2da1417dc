/* With p free parameters, n observations of weights w_i, and responsibilities r_ik:
 *
 *   BIC = -2 loglik + p log n
 *   AIC = -2 loglik + 2 p
 *   ICL = BIC - 2 sum_i w_i log max_k r_ik
 *
 * and for K signals in m real numbers, where finding a location costs as two more parameters do,
 *
 *   MAP = -2 loglik + (p + 2 K) log m
 *
 * The smallest wins, and of equals the earliest. */
#include "host/analysis/selection.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/analysis/padding.h"
#include "host/backends/slots.h"

static emfit_error gather_bound_output(model_choice *choice, const binding *bound) {
    chunked_call *call = choice->call;
    const char *tabulated = emfit_tabulated_name(bound->name);
    int role;
    RETURN_IF_ERROR(emfit_array_role(call->plan, bound->name, true, &role));
    if (bound->of_analysis || (role != ROLE_ELSEWHERE && call->batch.arrays[role].view.data))
        RETURN_IF_ERROR(emfit_call_gather(call, bound->name, !tabulated, NULL));
    if (tabulated && choice->starting_k)
        return REFUSE(call->plan->context,
                      "a start settles each problem's k, so there is no table of all candidates");
    choice->fits_all = choice->fits_all || tabulated;
    return tabulated ? emfit_call_gather(call, tabulated, true, NULL) : EMFIT_OK;
}

emfit_error emfit_choice_begin(model_choice *choice, chunked_call *call, bool keeps_parameters) {
    const emfit_plan *plan = call->plan;
    *choice = (model_choice){.call = call,
                             .fits_all = plan->options.number[OPTION_SEARCH] == SEARCH_FULL};
    RETURN_IF_ERROR(emfit_find_starting_k(call, &choice->starting_k));
    const struct {
        const char *name;
        gathered_output **output;
    } needed[] = {{"candidate", &choice->candidate},
                  {"k", &choice->k},
                  {"free_parameters", &choice->free_parameters},
                  {"status", &choice->status},
                  {"n", &choice->n},
                  {"loglik", &choice->loglik},
                  {"bic", &choice->bic},
                  {"aic", &choice->aic},
                  {"criterion", &choice->criterion}};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        RETURN_IF_ERROR(emfit_call_gather(call, needed[i].name, true, needed[i].output));
    if (plan->resolved.criterion == CRITERION_ICL || emfit_bound(plan, "icl") ||
        emfit_bound(plan, "candidate_icl")) {
        RETURN_IF_ERROR(emfit_call_gather(call, "icl", true, &choice->icl));
        call->bytes_per_row += sizeof(double) * count_groups(plan->resolved.shape);
    }
    for (int block = 0; (keeps_parameters || choice->icl) && block < plan->resolved.block_count;
         block++)
        RETURN_IF_ERROR(emfit_call_gather(call, plan->resolved.blocks[block].name, true,
                                          &choice->blocks[block]));
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && bound->is_output)
            RETURN_IF_ERROR(gather_bound_output(choice, bound));
    }
    call->bytes_per_problem += sizeof *choice->bars;
    return EMFIT_OK;
}

void emfit_choice_free(model_choice *choice) {
    free(choice->starting_k);
    free(choice->bars);
    free(choice->sources);
}

/* An output as one candidate has it. */
typedef struct {
    char name[LONGEST_ARRAY_NAME + 1];
    emfit_array array;
    int64_t size;
    bool is_diagonal; /* of matrices in the caller's output */
} own_output;

/* The length of what comes before `word` at the end of the name, or -1. */
static int stem_before(const char *name, const char *word) {
    const int stem = word ? (int)strlen(name) - (int)strlen(word) : -1;
    return stem >= 0 && strcmp(name + stem, word) == 0 && (stem == 0 || name[stem - 1] == '_')
               ? stem
               : -1;
}

/* An output that is named after a block goes by the candidate's name for it: `trace_covariance` of
 * a diagonal candidate is its `trace_variance`. */
static emfit_error find_own(const chunked_call *call, const gathered_output *output,
                            own_output *own) {
    const resolved_plan *padded = &call->plan->resolved, *fit = &call->worker->resolved;
    *own = (own_output){.array = {.size = sizeof own->array}, .size = 1};
    snprintf(own->name, sizeof own->name, "%s", output->name);
    for (int index = 0; index < padded->block_count; index++) {
        const block_description *block = &padded->blocks[index];
        int stem = stem_before(output->name, block->name);
        stem = stem < 0 ? stem_before(output->name, block->alias) : stem;
        if (stem < 0 || !block->squared)
            continue;
        snprintf(own->name + stem, sizeof own->name - stem, "%s", fit->blocks[index].name);
        own->is_diagonal = block->symmetric && !fit->blocks[index].symmetric;
    }
    RETURN_IF_ERROR(emfit_plan_describe(call->worker, own->name, &own->array));
    /* A trace is as long as the caller has made it. */
    for (int axis = 1; axis < own->array.rank; axis++) {
        own->array.shape[axis] = min_int64(own->array.shape[axis], output->target.length[axis]);
        own->size *= own->array.shape[axis];
    }
    own->array = emfit_dense(output->latest, EMFIT_FLOAT64, own->array.rank, own->array.shape);
    return EMFIT_OK;
}

enum { NO_SOURCE = -1 };

/* Where an element of one problem's output lies in the candidate's, whose variances serve along any
 * axes that they lack. Off the diagonal that they make, it is counted down from NO_SOURCE. */
static int64_t source_of(const gathered_output *output, const own_output *own, int64_t element) {
    int64_t index[VIEW_RANK] = {0}, source = 0;
    for (int axis = VIEW_RANK - 1; axis > 0; axis--) {
        index[axis] = element % output->target.length[axis];
        element /= output->target.length[axis];
    }
    for (int axis = 1; axis < own->array.rank && axis < VIEW_RANK; axis++) {
        if (index[axis] >= own->array.shape[axis])
            return NO_SOURCE;
        source += index[axis] * own->array.strides[axis];
    }
    const bool is_zero = own->is_diagonal && index[output->rank - 1] != index[output->rank - 2];
    return is_zero ? NO_SOURCE - 1 - source : source;
}

static double padded_value(const double *own, int64_t source) {
    if (source >= 0)
        return own[source];
    return source == NO_SOURCE || isnan(own[NO_SOURCE - 1 - source]) ? NAN : 0;
}

void emfit_chosen_block(const model_choice *choice, const emfit_plan *winner, int block,
                        int64_t problem, double *values) {
    const block_description *own = &winner->resolved.blocks[block];
    const block_description *padded = &choice->call->plan->resolved.blocks[block];
    const double *chosen = choice->blocks[block]->values + problem * choice->blocks[block]->size;
    for (int element = 0; element < block_size(&own->shape); element++) {
        block_index index = block_unravel(&own->shape, element);
        index.l = padded->symmetric && !own->symmetric ? index.j : index.l;
        values[element] = chosen[emfit_column_place(padded, index).offset];
    }
}

void emfit_pad_block(const emfit_plan *plan, const emfit_plan *winner, int block,
                     const double *values, double *padded) {
    const block_description *own = &winner->resolved.blocks[block],
                            *wide = &plan->resolved.blocks[block];
    const int *length = own->shape.length;
    for (int element = 0; element < block_size(&wide->shape); element++) {
        block_index at = block_unravel(&wide->shape, element);
        const bool is_zero = wide->symmetric && !own->symmetric && at.j != at.l;
        /* Variances serve along the axes that they lack. */
        at.j = own->rank > 1 ? at.j : 0;
        at.l = own->rank > 2 ? at.l : 0;
        padded[element] = at.i >= length[0] || at.j >= length[1] ? NAN
                          : is_zero                              ? 0
                                    : values[(at.i * length[1] + at.j) * length[2] + at.l];
    }
}

/* A prediction that takes the weights gives w_i r_ik. */
static double log_certainty(const double *shares, int64_t rows, int k) {
    double sum = 0;
    for (const double *row = shares; row < shares + rows * k; row += k) {
        double weight = 0, largest = 0;
        for (int i = 0; i < k; i++) {
            weight += row[i];
            largest = row[i] > largest ? row[i] : largest;
        }
        sum += weight == 0 ? 0 : weight * log(largest / weight);
    }
    return sum;
}

static emfit_error predict_shares(const model_choice *choice, candidate_model candidate,
                                  double *shares) {
    const chunked_call *call = choice->call;
    emfit_plan *worker = call->worker;
    RETURN_IF_ERROR(emfit_call_configure(call, worker, candidate));
    for (int block = 0; block < worker->resolved.block_count; block++) {
        own_output own;
        RETURN_IF_ERROR(find_own(call, choice->blocks[block], &own));
        RETURN_IF_ERROR(emfit_bind_start(worker, block, &own.array));
    }
    emfit_array array = {.size = sizeof array};
    RETURN_IF_ERROR(emfit_plan_describe(worker, "responsibility", &array));
    array.data = shares;
    RETURN_IF_ERROR(emfit_plan_output(worker, "responsibility", &array));
    worker->weighs_rows = true;
    return emfit_call_run(call, worker, true);
}

static emfit_error find_icl(const model_choice *choice, candidate_model candidate) {
    chunked_call *call = choice->call;
    double *shares = malloc((emfit_call_chunk_rows(call) * candidate.k + 1) * sizeof *shares);
    if (!shares)
        return emfit_out_of_memory(call->plan->context);
    call->progress_from = call->progress_to;
    const emfit_error error = predict_shares(choice, candidate, shares);
    const int64_t base = emfit_rows_before(&call->batch, call->chunk.first);
    for (int64_t i = 0; !error && i < call->chunk.count; i++) {
        const int64_t first = emfit_rows_before(&call->batch, call->chunk.first + i),
                      end = emfit_rows_before(&call->batch, call->chunk.first + i + 1);
        choice->icl->latest[i] =
            choice->bic->latest[i] -
            2 * log_certainty(shares + (first - base) * candidate.k, end - first, candidate.k);
    }
    free(shares);
    return error;
}

/* What the criterion adds to -2 loglik for the worker's candidate; for ICL, the least. */
static double penalty(const emfit_plan *worker, int criterion, double n) {
    const resolved_plan *fit = &worker->resolved;
    if (criterion == CRITERION_MAP)
        return (fit->free_parameters + 2.0 * count_groups(fit->shape)) *
               log(n * fit->shape.features);
    return fit->free_parameters * (criterion == CRITERION_AIC ? 2 : log(n));
}

static bool is_tried(const model_choice *choice, int64_t i, int index) {
    const chunked_call *call = choice->call;
    return !choice->starting_k ||
           choice->starting_k[call->chunk.first + i] == emfit_candidate_at(call->plan, index).k;
}

static bool is_first_tried(const model_choice *choice, int64_t i, int index) {
    return is_tried(choice, i, index) && (index == 0 || !is_tried(choice, i, index - 1));
}

/* A bar of NaN passes over a problem. */
static const double *bar_the_untried(const model_choice *choice, int index) {
    for (int64_t i = 0; i < choice->call->chunk.count; i++)
        choice->bars[i] = is_tried(choice, i, index) ? -INFINITY : NAN;
    return choice->bars;
}

/* The log-likelihood at which the worker's candidate would draw level. */
static const double *set_bars(const model_choice *choice) {
    const emfit_plan *worker = choice->call->worker;
    for (int64_t i = 0; i < choice->call->chunk.count; i++) {
        const double charge = penalty(worker, worker->resolved.criterion, choice->n->values[i]);
        choice->bars[i] = choice->candidate->values[i] < 0
                              ? -INFINITY
                              : (charge - choice->criterion->values[i]) / 2;
    }
    return choice->bars;
}

static void score_candidate(const model_choice *choice, int index) {
    const emfit_plan *worker = choice->call->worker;
    const int criterion = worker->resolved.criterion;
    const gathered_output *own = criterion == CRITERION_BIC   ? choice->bic
                                 : criterion == CRITERION_ICL ? choice->icl
                                                              : NULL;
    for (int64_t i = 0; i < choice->call->chunk.count; i++) {
        const double deviance = -2 * choice->loglik->latest[i], n = choice->n->latest[i];
        choice->candidate->latest[i] = index;
        choice->k->latest[i] = count_groups(worker->resolved.shape);
        choice->free_parameters->latest[i] = worker->resolved.free_parameters;
        choice->aic->latest[i] = deviance + penalty(worker, CRITERION_AIC, n);
        choice->criterion->latest[i] =
            own ? own->latest[i] : deviance + penalty(worker, criterion, n);
    }
}

/* Fills the `latest` of every output that follows the choice. */
static emfit_error fit_candidate(const model_choice *choice, int index) {
    const chunked_call *call = choice->call;
    const candidate_model candidate = emfit_candidate_at(call->plan, index);
    emfit_plan *worker = call->worker;
    RETURN_IF_ERROR(emfit_call_configure(call, worker, candidate));
    for (int i = 0; i < call->output_count; i++) {
        if (!call->outputs[i].follows_choice || call->outputs[i].role == ROLE_ELSEWHERE)
            continue;
        own_output own;
        RETURN_IF_ERROR(find_own(call, &call->outputs[i], &own));
        RETURN_IF_ERROR(emfit_plan_output(worker, own.name, &own.array));
    }
    RETURN_IF_ERROR(emfit_bind_padded_starts(call));
    worker->bars = choice->starting_k               ? bar_the_untried(choice, index)
                   : index > 0 && !choice->fits_all ? set_bars(choice)
                                                    : NULL;
    RETURN_IF_ERROR(emfit_call_run(call, worker, false));
    if (choice->icl)
        RETURN_IF_ERROR(find_icl(choice, candidate));
    score_candidate(choice, index);
    return EMFIT_OK;
}

static emfit_error tabulate(const model_choice *choice, int index) {
    chunked_call *call = choice->call;
    for (int i = 0; i < call->output_count; i++) {
        const gathered_output *table = &call->outputs[i];
        const char *name = emfit_tabulated_name(table->name);
        gathered_output *column;
        if (name)
            RETURN_IF_ERROR(emfit_call_gather(call, name, true, &column));
        const int alike = emfit_first_alike(call->plan, index);
        for (int64_t problem = 0; name && problem < call->chunk.count; problem++) {
            double *row = table->values + problem * table->size;
            row[index] = alike < index ? row[alike] : column->latest[problem];
        }
    }
    return EMFIT_OK;
}

/* The first candidate's outputs stand until a sound one is found, to say why there was none. */
static emfit_error keep_winners(const model_choice *choice, int index) {
    const chunked_call *call = choice->call;
    double *leader = choice->candidate->values;
    for (int64_t i = 0; i < call->chunk.count; i++) {
        if (!is_tried(choice, i, index))
            continue;
        const double score = choice->criterion->latest[i];
        const bool is_first = is_first_tried(choice, i, index);
        const bool leads = choice->status->latest[i] <= EMFIT_MAX_ITER &&
                           (is_first || leader[i] < 0 || score < choice->criterion->values[i]);
        leader[i] = leads ? index : is_first ? -1 : leader[i];
        choice->k->latest[i] = leads ? choice->k->latest[i] : 0;
    }
    for (const gathered_output *output = call->outputs; output < call->outputs + call->output_count;
         output++) {
        if (!output->follows_choice || output == choice->candidate)
            continue;
        own_output own;
        RETURN_IF_ERROR(find_own(call, output, &own));
        for (int64_t element = 0; element < output->size; element++)
            choice->sources[element] = source_of(output, &own, element);
        for (int64_t i = 0; i < call->chunk.count; i++) {
            const bool is_kept = is_first_tried(choice, i, index) ||
                                 (is_tried(choice, i, index) && leader[i] == index);
            for (int64_t element = 0; is_kept && element < output->size; element++)
                output->values[i * output->size + element] =
                    padded_value(output->latest + i * own.size, choice->sources[element]);
        }
    }
    return EMFIT_OK;
}

static emfit_error reserve(model_choice *choice) {
    const chunked_call *call = choice->call;
    size_t largest = 1;
    for (int i = 0; i < call->output_count; i++)
        largest = max_size(largest, call->outputs[i].size);
    choice->bars = malloc(call->most_problems * sizeof *choice->bars);
    choice->sources = malloc(largest * sizeof *choice->sources);
    return choice->bars && choice->sources ? EMFIT_OK : emfit_out_of_memory(call->plan->context);
}

/* After a cancellation the worker only marks its problems, so no choice is made from a part of the
 * candidates. */
static emfit_error go_through_candidates(const model_choice *choice, double from, double to) {
    chunked_call *call = choice->call;
    const int count = call->plan->resolved.candidate_count;
    for (int index = 0; index < count; index++) {
        call->progress_from = from + (to - from) * index / count;
        call->progress_to = from + (to - from) * (index + 1) / count;
        const bool is_new = emfit_first_alike(call->plan, index) == index;
        if (is_new)
            RETURN_IF_ERROR(fit_candidate(choice, index));
        RETURN_IF_ERROR(tabulate(choice, index));
        if (is_new)
            RETURN_IF_ERROR(keep_winners(choice, index));
    }
    return EMFIT_OK;
}

emfit_error emfit_choose(model_choice *choice) {
    const chunked_call *call = choice->call;
    if (!choice->sources)
        RETURN_IF_ERROR(reserve(choice));
    const double from = call->progress_from, to = call->progress_to;
    const bool was_cancelled = call->batch.cancelled;
    RETURN_IF_ERROR(go_through_candidates(choice, from, to));
    return call->batch.cancelled && !was_cancelled ? go_through_candidates(choice, from, to)
                                                   : EMFIT_OK;
}
