/* Percentile intervals. Of m sound replicates, the limits are the order statistics of rank
 * (m + 1)(1 - level) / 2 from each end, interpolated. */
#include <math.h>
#include <string.h>

#include "host/analysis/bootstrap.h"
#include "host/analysis/bootstrap_rounds.h"
#include "host/analysis/matching.h"

typedef struct {
    const bootstrap_run *run;
    original_set *set;
    replicate_rounds rounds;
    label_matcher matcher;
    int replicates;
    double *statuses, *results[MAX_BLOCKS], *starts[MAX_BLOCKS]; /* of a round */
    /* Of the one original in progress: for each element of a block, room for every replicate. */
    double *estimates[MAX_BLOCKS];
    int valid;
    double *limits[2]; /* of one block */
} interval_run;

int emfit_fewest_replicates(double level) {
    return (int)fmin(ceil(2 / (1 - level) - 1 - 1e-6), 1e9);
}

/* Hoare's selection: puts the value of that rank in its place, with none smaller after it. */
static void select_rank(double *values, int count, int rank) {
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                const double moved = values[i];
                values[i++] = values[j];
                values[j--] = moved;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
}

static double quantile(double *values, int count, double share) {
    const double place = fmin(fmax(share * (count + 1) - 1, 0), count - 1);
    const int rank = (int)place;
    select_rank(values, count, rank);
    double next = values[count - 1];
    for (int i = rank + 1; i < count; i++)
        next = values[i] < next ? values[i] : next;
    return values[rank] + (place - rank) * (next - values[rank]);
}

/* The estimate of a noise's variance is too small by the share that the signal has fitted, and
 * percentiles would double that bias. Its ratio to the truth has the same law at any truth. */
static void invert_noise_limits(const interval_run *own, int original) {
    const original_set *set = own->set;
    const double estimate = set->fits[set->noise_block][original], lowest = *own->limits[0];
    *own->limits[0] = estimate * (set->drawn_noise[original] / *own->limits[1]);
    *own->limits[1] = estimate * (set->drawn_noise[original] / lowest);
}

static void conclude(const interval_run *own, int original) {
    const original_set *set = own->set;
    const int64_t member = set->members[original];
    const double level = set->call->plan->options.number[OPTION_LEVEL];
    own->run->valid_replicates->values[member] = own->valid;
    for (int block = 0; block < MAX_BLOCKS && own->valid >= emfit_fewest_replicates(level);
         block++) {
        if (!own->estimates[block])
            continue;
        for (int64_t element = 0; element < set->block_sizes[block]; element++) {
            double *values = own->estimates[block] + element * own->replicates;
            own->limits[0][element] = quantile(values, own->valid, (1 - level) / 2);
            own->limits[1][element] = quantile(values, own->valid, (1 + level) / 2);
        }
        if (block == set->noise_block)
            invert_noise_limits(own, original);
        for (int side = 0; side < 2; side++) {
            const gathered_output *output = own->run->limits[side][block];
            if (output)
                emfit_pad_block(set->call->plan, set->call->worker, block, own->limits[side],
                                output->values + member * output->size);
        }
    }
}

static void take_replicate(interval_run *own, int64_t replicate) {
    const original_set *set = own->set;
    const replicate_place *place = &own->rounds.places[replicate];
    const resolved_plan *fit = &set->call->worker->resolved;
    const double *blocks[MAX_BLOCKS] = {0}, *fits[MAX_BLOCKS] = {0};
    for (int block = 0; block < fit->block_count; block++) {
        blocks[block] = own->results[block] + replicate * set->block_sizes[block];
        fits[block] = set->fits[block] + (int64_t)place->original * set->block_sizes[block];
    }
    if (place->index == 0) {
        own->valid = 0;
        emfit_matcher_aim(&own->matcher, fits, set->problems[place->original].rows);
    }
    if (own->statuses[replicate] <= EMFIT_MAX_ITER) {
        emfit_match_labels(&own->matcher, blocks);
        for (int block = 0; block < fit->block_count; block++) {
            for (int i = 0; own->estimates[block] && i < set->block_sizes[block]; i++) {
                const double value = emfit_matched_value(
                    &own->matcher, blocks, block, block_unravel(&fit->blocks[block].shape, i));
                own->estimates[block][(int64_t)i * own->replicates + own->valid] =
                    emfit_unwrapped(&own->matcher, block, value, fits[block][i]);
            }
        }
        own->valid++;
    }
    if (place->index == own->replicates - 1)
        conclude(own, place->original);
}

static emfit_error bind_block(const interval_run *own, int block) {
    const original_set *set = own->set;
    emfit_plan *worker = set->call->worker;
    const int64_t size = set->block_sizes[block];
    for (int64_t i = 0; set->starts[block] && i < own->rounds.batch.count; i++)
        memcpy(own->starts[block] + i * size,
               set->starts[block] + own->rounds.places[i].original * size, size * sizeof(double));
    if (set->starts[block])
        RETURN_IF_ERROR(emfit_bind_starts(worker, block, own->starts[block]));
    return emfit_bind_result(worker, worker->resolved.blocks[block].name, own->results[block]);
}

static emfit_error run_round(interval_run *own) {
    emfit_plan *worker = own->set->call->worker;
    RETURN_IF_ERROR(emfit_round_draw(&own->rounds));
    RETURN_IF_ERROR(emfit_bind_rows(own->set, own->set->candidate.k, &own->rounds.batch));
    RETURN_IF_ERROR(emfit_bind_result(worker, "status", own->statuses));
    for (int block = 0; block < worker->resolved.block_count; block++)
        RETURN_IF_ERROR(bind_block(own, block));
    RETURN_IF_ERROR(emfit_round_fit(&own->rounds));
    for (int64_t replicate = 0; replicate < own->rounds.batch.count; replicate++)
        take_replicate(own, replicate);
    return EMFIT_OK;
}

static bool reserve(original_set *set, double **numbers, size_t count) {
    *numbers = emfit_originals_scratch(set, count, sizeof **numbers);
    return *numbers;
}

static emfit_error run_rounds(interval_run *own, size_t parameters) {
    original_set *set = own->set;
    const size_t most = own->rounds.most_replicates;
    bool has_memory = reserve(set, &own->statuses, most) &&
                      reserve(set, &own->limits[0], parameters) &&
                      reserve(set, &own->limits[1], parameters) &&
                      emfit_matcher_begin(&own->matcher, set->call->worker);
    for (int block = 0; has_memory && block < MAX_BLOCKS; block++) {
        const size_t size = set->block_sizes[block];
        const bool is_wanted = own->run->limits[0][block] || own->run->limits[1][block];
        has_memory = reserve(set, &own->results[block], most * size) &&
                     reserve(set, &own->starts[block], most * size) &&
                     (!is_wanted || reserve(set, &own->estimates[block], own->replicates * size));
    }
    if (!has_memory)
        return emfit_out_of_memory(set->call->plan->context);
    for (int i = 0; i < set->count; i++) {
        own->rounds.wanted[i] = set->problems[i].drawn_rows > 0 ? own->replicates : 0;
        if (own->rounds.wanted[i] == 0)
            own->run->valid_replicates->values[set->members[i]] = 0;
    }
    while (emfit_round_plan(&own->rounds))
        RETURN_IF_ERROR(run_round(own));
    return EMFIT_OK;
}

emfit_error emfit_bootstrap_intervals(const bootstrap_run *run, original_set *set) {
    interval_run own = {.run = run,
                        .set = set,
                        .replicates = (int)set->call->plan->options.number[OPTION_BOOTSTRAP]};
    size_t parameters = 0;
    for (int block = 0; block < MAX_BLOCKS; block++)
        parameters += set->block_sizes[block];
    emfit_error error = emfit_rounds_begin(&own.rounds, set, 1 + 2 * parameters);
    if (!error)
        error = run_rounds(&own, parameters);
    emfit_rounds_end(&own.rounds);
    emfit_matcher_free(&own.matcher);
    return error;
}
