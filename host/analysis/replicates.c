#include "host/analysis/replicates.h"

#include <math.h>

#include "host/analysis/matching.h"

static const char *const number_names[] = {"replicate", "iterations",    "loglik",  "reach",
                                           "distance",  "em_iterations", "em_reach"};

enum { FIXED_NUMBERS = sizeof number_names / sizeof *number_names };

table_builder emfit_replicate_table(const study_state *study, int64_t rows) {
    const int axes = study->sweep.axis_count;
    const table_builder builder =
        emfit_table_begin(rows, axes + 1, FIXED_NUMBERS + study->name_count + study->chooses, 0);
    if (!builder.table)
        return builder;
    const char **name = builder.names;
    for (int axis = 0; axis < axes; axis++)
        *name++ = emfit_sweep_column(&study->sweep.axes[axis]);
    *name++ = "status";
    for (int i = 0; i < FIXED_NUMBERS; i++)
        *name++ = number_names[i];
    for (int i = 0; i < study->name_count; i++)
        *name++ = study->names[i];
    if (study->chooses)
        *name = "chosen_k";
    return builder;
}

/* One replicate's results by one method. Those that were not asked for are NaN. */
typedef struct {
    double of[RESULT_COUNT];
} replicate;

static replicate replicate_at(double *const *results, int count, int64_t i) {
    replicate one;
    for (int result = 0; result < RESULT_COUNT; result++)
        one.of[result] = result < count ? results[result][i] : NAN;
    return one;
}

static bool is_sound(const replicate *one) {
    return one->of[RESULT_STATUS] <= EMFIT_MAX_ITER;
}

static void compare_with_em(study_point *point, const replicate *own, const replicate *em) {
    const double same_maximum = 1e-6 * point->samples;
    if (!is_sound(em))
        return;
    emfit_pairs_add(&point->iterations_against_em, own->of[RESULT_ITERATIONS],
                    em->of[RESULT_ITERATIONS]);
    if (isnan(own->of[RESULT_REACH]) || isnan(em->of[RESULT_REACH]))
        return;
    emfit_pairs_add(&point->reach_against_em, own->of[RESULT_REACH], em->of[RESULT_REACH]);
    point->lower_maximum += own->of[RESULT_MAXIMUM] < em->of[RESULT_MAXIMUM] - same_maximum;
    point->higher_maximum += own->of[RESULT_MAXIMUM] > em->of[RESULT_MAXIMUM] + same_maximum;
}

/* False when memory runs out. */
static bool tally(study_point *point, const replicate *own, const replicate *em, double max_iter) {
    point->statuses[(int)own->of[RESULT_STATUS]]++;
    const double misses = own->of[RESULT_NOISE_MISSES], reach = own->of[RESULT_REACH];
    if (!isnan(misses)) {
        emfit_moments_add(&point->draws_met, 1 - misses / point->samples);
        emfit_moments_add(&point->samples_met, misses == 0);
    }
    if (!is_sound(own))
        return true;
    compare_with_em(point, own, em);
    if (!isnan(reach)) {
        emfit_moments_add(&point->distance, own->of[RESULT_DISTANCE]);
        point->longest_distance = fmax(point->longest_distance, own->of[RESULT_DISTANCE]);
        point->unreached += reach > max_iter;
    }
    return emfit_histogram_add(&point->iterations, (int)own->of[RESULT_ITERATIONS]) &&
           (isnan(reach) || emfit_histogram_add(&point->reach, (int)reach));
}

/* Returns where the row's parameters go. */
static double *begin_row(const study_state *study, const study_point *point, table_builder *rows,
                         int64_t row, int64_t index, const replicate *own, const replicate *em) {
    const char **text = rows->texts + row * rows->table->text_columns;
    for (int axis = 0; axis < study->sweep.axis_count; axis++)
        *text++ = emfit_sweep_value(&study->sweep, point->index, study->sweep.axes[axis].option);
    *text = emfit_status_name((int)own->of[RESULT_STATUS]);
    const double fixed[FIXED_NUMBERS] = {
        (double)index,         own->of[RESULT_ITERATIONS], own->of[RESULT_LOGLIK],
        own->of[RESULT_REACH], own->of[RESULT_DISTANCE],   em->of[RESULT_ITERATIONS],
        em->of[RESULT_REACH]};
    double *numbers = rows->numbers + row * rows->table->number_columns;
    for (int i = 0; i < rows->table->number_columns; i++)
        numbers[i] = i < FIXED_NUMBERS ? fixed[i] : NAN;
    return numbers + FIXED_NUMBERS;
}

/* The estimate was moved by `shift` to lie near the truth, and its interval goes with it. */
static void take_interval(studied_parameter *parameter, const double *of, double shift) {
    if (isnan(of[FAMILY_LOW]) || isnan(of[FAMILY_HIGH]))
        return;
    emfit_moments_add(&parameter->widths, of[FAMILY_HIGH] - of[FAMILY_LOW]);
    parameter->covered +=
        of[FAMILY_LOW] + shift <= parameter->truth && parameter->truth <= of[FAMILY_HIGH] + shift;
    if (!isnan(of[FAMILY_ERROR]))
        emfit_moments_add(&parameter->errors, of[FAMILY_ERROR]);
}

static void take_parameters(study_point *point, label_matcher *matcher,
                            const batch_results *results, int64_t i, bool sound, double *row) {
    const int families = emfit_count_families(point);
    const double *blocks[FAMILIES][MAX_BLOCKS] = {0};
    for (int family = 0; family < families; family++) {
        for (int block = 0; block < matcher->fit->block_count; block++)
            blocks[family][block] =
                results->blocks[family][block] + i * block_size(&matcher->fit->blocks[block].shape);
    }
    emfit_match_labels(matcher, blocks[FAMILY_ESTIMATE]);
    for (int column = 0; column < point->parameter_count; column++) {
        studied_parameter *parameter = &point->parameters[column];
        double of[FAMILIES] = {NAN, NAN, NAN, NAN};
        for (int family = 0; family < families; family++)
            of[family] =
                emfit_matched_value(matcher, blocks[family], parameter->block, parameter->index);
        const double value =
            emfit_unwrapped(matcher, parameter->block, of[FAMILY_ESTIMATE], parameter->truth);
        if (sound) {
            emfit_moments_add(&parameter->estimates, value);
            take_interval(parameter, of, value - of[FAMILY_ESTIMATE]);
        }
        if (row)
            row[parameter->name] = value;
    }
}

/* `k` is 0 if no candidate was sound. */
static void take_choice(const study_state *study, study_point *point, double k, double *row) {
    point->choices[(int)k]++;
    if (row && k > 0)
        row[study->name_count] = k;
}

emfit_error emfit_take_replicates(study_state *study, study_point *point,
                                  const batch_results *results, table_builder *rows) {
    const emfit_plan *worker = study->worker;
    label_matcher matcher;
    bool has_memory = emfit_matcher_begin(&matcher, worker);
    for (int64_t i = 0; has_memory && i < results->range.count; i++) {
        const replicate own =
            replicate_at(results->own, point->compares ? RESULT_COUNT : RESULT_REACH, i);
        const replicate em = replicate_at(results->plain_em, point->compares ? RESULT_COUNT : 0, i);
        has_memory = tally(point, &own, &em, worker->options.number[OPTION_MAX_ITER]);
        double *row =
            rows ? begin_row(study, point, rows, i, results->range.first + i, &own, &em) : NULL;
        if (point->choices)
            take_choice(study, point, results->chosen_k[i], row);
        else
            take_parameters(point, &matcher, results, i, is_sound(&own), row);
    }
    if (rows)
        rows->table->rows = results->range.count;
    emfit_matcher_free(&matcher);
    return has_memory ? EMFIT_OK : emfit_out_of_memory(study->context);
}
