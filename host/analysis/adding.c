/* Adds replicates' numbers to their points' tallies. */
#include <math.h>

#include "host/analysis/study.h"

static bool is_sound(double status) {
    return status <= EMFIT_MAX_ITER;
}

static bool is_index(double number, int last) {
    return number >= 0 && number <= last && number == (int)number;
}

/* They may have come from a file, so those that index anything are not trusted. */
static bool is_plausible(const study_point *point, const double *of) {
    if (!is_index(of[NUMBER_STATUS], EMFIT_CANCELLED - 1) ||
        (point->choices && !is_index(of[NUMBER_CHOSEN_K], point->largest_k)))
        return false;
    return !is_sound(of[NUMBER_STATUS]) ||
           (is_index(of[NUMBER_ITERATIONS], point->max_iter) &&
            (isnan(of[NUMBER_REACH]) || is_index(of[NUMBER_REACH], point->max_iter + 1)));
}

static bool make_room(study_point *point, const double *of) {
    return !is_sound(of[NUMBER_STATUS]) ||
           (emfit_histogram_reserve(&point->iterations, (int)of[NUMBER_ITERATIONS]) &&
            (isnan(of[NUMBER_REACH]) ||
             emfit_histogram_reserve(&point->reach, (int)of[NUMBER_REACH])));
}

/* Does all that can fail. */
static emfit_error admit(study_state *study, emfit_context *context, long long replicate,
                         const double *numbers) {
    if (numbers[0] != (double)replicate)
        return REFUSE(context, "numbers: replicate %lld comes next, but these are of %.15g",
                      replicate, numbers[0]);
    for (study_point *point = study->points; point < study->points + study->sweep.points; point++) {
        if (replicate >= point->replicates)
            continue;
        if (!is_plausible(point, numbers + point->first_number))
            return REFUSE(context, "numbers: those of replicate %lld are not from this study",
                          replicate);
        if (!make_room(point, numbers + point->first_number))
            return emfit_out_of_memory(context);
    }
    return EMFIT_OK;
}

static void compare_with_em(study_point *point, const double *of) {
    const double same_maximum = 1e-6 * point->samples;
    if (!is_sound(of[NUMBER_EM_STATUS]))
        return;
    emfit_pairs_add(&point->iterations_against_em, of[NUMBER_ITERATIONS], of[NUMBER_EM_ITERATIONS]);
    if (isnan(of[NUMBER_REACH]) || isnan(of[NUMBER_EM_REACH]))
        return;
    emfit_pairs_add(&point->reach_against_em, of[NUMBER_REACH], of[NUMBER_EM_REACH]);
    point->lower_maximum += of[NUMBER_MAXIMUM] < of[NUMBER_EM_MAXIMUM] - same_maximum;
    point->higher_maximum += of[NUMBER_MAXIMUM] > of[NUMBER_EM_MAXIMUM] + same_maximum;
}

static void add_parameters(study_point *point, const double *of) {
    const int each = emfit_numbers_per_parameter(point);
    for (int i = 0; i < point->parameter_count; i++, of += each) {
        studied_parameter *parameter = &point->parameters[i];
        emfit_moments_add(&parameter->estimates, of[PARAMETER_ESTIMATE]);
        if (each <= PARAMETER_COVERED || isnan(of[PARAMETER_COVERED]))
            continue;
        parameter->covered += of[PARAMETER_COVERED] != 0;
        emfit_moments_add(&parameter->widths, of[PARAMETER_WIDTH]);
        if (each > PARAMETER_ERROR && !isnan(of[PARAMETER_ERROR]))
            emfit_moments_add(&parameter->errors, of[PARAMETER_ERROR]);
    }
}

static void add_to_point(study_point *point, const double *of) {
    const double misses = of[NUMBER_NOISE_MISSES], reach = of[NUMBER_REACH];
    point->statuses[(int)of[NUMBER_STATUS]]++;
    point->seconds += of[NUMBER_SECONDS];
    if (point->choices)
        point->choices[(int)of[NUMBER_CHOSEN_K]]++;
    if (!isnan(misses)) {
        emfit_moments_add(&point->draws_met, 1 - misses / point->samples);
        emfit_moments_add(&point->samples_met, misses == 0);
    }
    if (!is_sound(of[NUMBER_STATUS]))
        return;
    point->iterations.counts[(int)of[NUMBER_ITERATIONS]]++;
    compare_with_em(point, of);
    if (!isnan(reach)) {
        point->reach.counts[(int)reach]++;
        emfit_moments_add(&point->distance, of[NUMBER_DISTANCE]);
        point->longest_distance = fmax(point->longest_distance, of[NUMBER_DISTANCE]);
        point->unreached += reach > point->max_iter;
    }
    add_parameters(point, of + NUMBER_PARAMETERS);
}

emfit_error emfit_study_add(study_state *study, emfit_context *context, int64_t count,
                            const double *numbers) {
    for (int64_t i = 0; i < count; i++)
        RETURN_IF_ERROR(admit(study, context, study->tallied + i, numbers + i * study->numbers));
    for (int64_t i = 0; i < count; i++, study->tallied++) {
        for (study_point *point = study->points; point < study->points + study->sweep.points;
             point++) {
            if (study->tallied < point->replicates)
                add_to_point(point, numbers + i * study->numbers + point->first_number);
        }
    }
    return EMFIT_OK;
}
