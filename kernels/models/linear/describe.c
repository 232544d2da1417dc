#include <string.h>

#include "kernels/models/linear/host.h"

static int describe_blocks(model_shape shape, block_description *blocks) {
    blocks[0] = (block_description){
        .name = "theta", .shape = {.length = {shape.unknowns, 1, 1}}, .rank = 1};
    return 1;
}

static int locate(UNUSED model_shape shape, UNUSED int block, block_index index) {
    return index.i;
}

/* A pass costs the same for any number of rows, so its share of the loading stands for it. */
static model_sizes measure(model_shape shape, const fit_settings *settings) {
    const int count = shape.unknowns, stride = linear_stride(count);
    const bool factors = has_own_design(shape) && !settings->predicts;
    const double typical_passes = 50, loading = factors ? 2.0 * count * count : 4.0 * count;
    const double iterating = settings->is_automatic ? 0 : 4.0 * count;
    return (model_sizes){.parameters = stride,
                         .hidden_parameters = stride - count,
                         .statistics = 1,
                         .work = linear_places_of(shape).size,
                         .aligns_work = true,
                         .scratch_columns = factors ? count + 1 : 1,
                         .flops_per_point = 1 + loading / typical_passes + iterating};
}

static void complete_settings(UNUSED model_shape shape, fit_settings *settings) {
    settings->scaling = settings->predicts ? SCALING_COUNTS : SCALING_MAGNITUDE;
    settings->squarem = settings->squarem && !settings->may_choose_squarem;
    if (settings->starts == 0)
        settings->starts = settings->most_starts = 1;
}

static const char *prepare_truth(UNUSED model_shape shape, UNUSED double *parameters) {
    return NULL;
}

static emfit_error describe_rate_output(model_setup *setup, const char *name, emfit_array *array) {
    if (emfit_setup_text(setup, "angle"))
        setup->shape.unknowns = 2;
    else
        RETURN_IF_ERROR(emfit_linear_find_shape(setup));
    const int64_t shape[] = {setup->shape.unknowns, setup->shape.unknowns};
    *array = emfit_dense(NULL, EMFIT_FLOAT64, strcmp(name, "principal_angles") == 0 ? 1 : 2, shape);
    return EMFIT_OK;
}

enum {
    OF_SPACES = EMFIT_FOR_FIT | EMFIT_FOR_STUDY | EMFIT_FOR_RATE,
    OF_DATA = OF_SPACES | EMFIT_FOR_SIMULATE | EMFIT_FOR_PREDICT
};

#define ARRAY_INPUT(input, for_calls, text)                                                        \
    .name = (input), .help = (text), .kind = EMFIT_INPUT_ARRAY, .calls = (for_calls)

const model_description emfit_model_linear = {
    .info = {"linear", "linear model in Gaussian noise, with its columns in blocks"},
    .options = "blocks|split|order|angle",
    .shape_options = "",
    .algorithms = "sage",
    .block_names = "theta",
    .predictions = "log_density|fitted",
    .rate_outputs = "principal_angles|fisher_data|fisher_complete",
    .inputs = {{ARRAY_INPUT("design", OF_DATA, "rows x columns, or one such for each problem"),
                .rank_per_problem = 3},
               {ARRAY_INPUT("noise_covariance", OF_DATA,
                            "one variance, one for each row, or a matrix; by default 1")},
               {ARRAY_INPUT("complete_information", OF_SPACES,
                            "the Fisher information of a complete-data space for EM to use")},
               {ARRAY_INPUT("complete_design", OF_SPACES,
                            "in its place, the C of complete data N(C theta, Sigma)")},
               {ARRAY_INPUT("complete_covariance", OF_SPACES,
                            "their Sigma, in any form of noise_covariance")},
               {ARRAY_INPUT("other_information", EMFIT_FOR_RATE,
                            "the Fisher information of a second space, to compare")}},
    .describe_blocks = describe_blocks,
    .locate = locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .find_shape = emfit_linear_find_shape,
    .prepare = emfit_linear_prepare,
    .prepare_draws = emfit_linear_prepare_draws,
    .prepare_noise = emfit_linear_prepare_noise,
    .bound_variances = emfit_linear_bound_variances,
    .describe_rate_output = describe_rate_output,
};
