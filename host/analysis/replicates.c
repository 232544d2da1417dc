#include "host/analysis/replicates.h"

#include <math.h>

#include "host/analysis/matching.h"

static void put_measures(const study_point *point, const batch_results *results, int64_t i,
                         double *numbers) {
    double *const *own = results->own, *const *em = results->plain_em;
    numbers[NUMBER_STATUS] = own[RESULT_STATUS][i];
    numbers[NUMBER_ITERATIONS] = own[RESULT_ITERATIONS][i];
    numbers[NUMBER_LOGLIK] = own[RESULT_LOGLIK][i];
    numbers[NUMBER_NOISE_MISSES] = own[RESULT_NOISE_MISSES][i];
    numbers[NUMBER_SECONDS] = results->seconds / (double)results->range.count;
    if (!point->compares)
        return;
    numbers[NUMBER_REACH] = own[RESULT_REACH][i];
    numbers[NUMBER_DISTANCE] = own[RESULT_DISTANCE][i];
    numbers[NUMBER_MAXIMUM] = own[RESULT_MAXIMUM][i];
    numbers[NUMBER_EM_STATUS] = em[RESULT_STATUS][i];
    numbers[NUMBER_EM_ITERATIONS] = em[RESULT_ITERATIONS][i];
    numbers[NUMBER_EM_REACH] = em[RESULT_REACH][i];
    numbers[NUMBER_EM_MAXIMUM] = em[RESULT_MAXIMUM][i];
}

/* The estimate was moved to lie near the truth, and its interval goes with it. */
static void put_interval(double truth, const double *of, int families, double *numbers) {
    if (isnan(of[FAMILY_LOW]) || isnan(of[FAMILY_HIGH]))
        return;
    const double shift = numbers[PARAMETER_ESTIMATE] - of[FAMILY_ESTIMATE];
    numbers[PARAMETER_COVERED] =
        of[FAMILY_LOW] + shift <= truth && truth <= of[FAMILY_HIGH] + shift;
    numbers[PARAMETER_WIDTH] = of[FAMILY_HIGH] - of[FAMILY_LOW];
    if (families > FAMILY_ERROR)
        numbers[PARAMETER_ERROR] = of[FAMILY_ERROR];
}

static void put_parameters(const study_point *point, label_matcher *matcher,
                           const batch_results *results, int64_t i, double *numbers) {
    const int families = emfit_count_families(point);
    const double *blocks[FAMILIES][MAX_BLOCKS] = {0};
    for (int family = 0; family < families; family++) {
        for (int block = 0; block < matcher->fit->block_count; block++)
            blocks[family][block] =
                results->blocks[family][block] + i * block_size(&matcher->fit->blocks[block].shape);
    }
    emfit_match_labels(matcher, blocks[FAMILY_ESTIMATE]);
    for (int column = 0; column < point->parameter_count; column++) {
        const studied_parameter *parameter = &point->parameters[column];
        double of[FAMILIES] = {NAN, NAN, NAN, NAN};
        for (int family = 0; family < families; family++)
            of[family] =
                emfit_matched_value(matcher, blocks[family], parameter->block, parameter->index);
        numbers[PARAMETER_ESTIMATE] =
            emfit_unwrapped(matcher, parameter->block, of[FAMILY_ESTIMATE], parameter->truth);
        put_interval(parameter->truth, of, families, numbers);
        numbers += emfit_numbers_per_parameter(point);
    }
}

emfit_error emfit_reduce_results(const study_state *study, const study_point *point,
                                 const batch_results *results, double *numbers) {
    label_matcher matcher;
    const bool has_memory = emfit_matcher_begin(&matcher, study->worker);
    for (int64_t i = 0; has_memory && i < results->range.count; i++) {
        double *own = numbers + i * study->numbers + point->first_number;
        put_measures(point, results, i, own);
        if (point->choices)
            own[NUMBER_CHOSEN_K] = results->chosen_k[i];
        else
            put_parameters(point, &matcher, results, i, own + NUMBER_PARAMETERS);
    }
    emfit_matcher_free(&matcher);
    return has_memory ? EMFIT_OK : emfit_out_of_memory(study->context);
}
