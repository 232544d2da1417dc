#include <stddef.h>

#include "kernels/models/description.h"
#include "kernels/models/gamma/layout.h"

static int describe_blocks(UNUSED model_shape shape, block_description *blocks) {
    const block_shape number = {.length = {1, 1, 1}, .positive = true};
    blocks[GAMMA_SHAPE] = (block_description){.name = "shape", .shape = number};
    blocks[GAMMA_SCALE] = (block_description){.name = "scale", .shape = number};
    return GAMMA_BLOCKS;
}

static int locate(UNUSED model_shape shape, int block, UNUSED block_index index) {
    return block;
}

static model_sizes measure(UNUSED model_shape shape, UNUSED const fit_settings *settings) {
    return (model_sizes){.parameters = GAMMA_BLOCKS,
                         .statistics = LOADED_STATISTICS,
                         .work = GAMMA_WORK,
                         .scratch_columns = 1,
                         .data_columns = CENSORED_COLUMNS,
                         .slice_reals = 32,
                         .flops_per_point = 60,
                         .has_score = true};
}

static void complete_settings(UNUSED model_shape shape, fit_settings *settings) {
    settings->scaling = SCALING_UNCENTRED;
    if (settings->starts == 0)
        settings->starts = settings->most_starts = 1;
}

static const char *prepare_truth(UNUSED model_shape shape, double *parameters) {
    if (!(parameters[GAMMA_SHAPE] > 0 && parameters[GAMMA_SCALE] > 0))
        return "the shape and the scale must be positive";
    return parameters[GAMMA_SHAPE] > GAMMA_MOST_SHAPE ? "the shape is above 1e10" : NULL;
}

static const char *object(model_shape shape, UNUSED const fit_settings *settings) {
    return shape.features > 1 ? "values: gamma takes one feature; choose a single column" : NULL;
}

static const char *why_no_draws(const model_setup *setup) {
    const bool is_censored =
        emfit_setup_input(setup, "event").is_bound || emfit_setup_input(setup, "upper").is_bound;
    return is_censored ? "event and upper do not say where the exact values would have been "
                         "censored; use nonparametric"
                       : NULL;
}

const model_description emfit_model_gamma = {
    .info = {"gamma", "gamma distribution, from censored data"},
    .options = "limit|noise|cooling|noise_steps",
    .shape_options = "limit",
    .algorithms = "nem",
    .block_names = "shape|scale",
    .predictions = "log_density|fitted",
    .weighted = true,
    .inputs = {[GAMMA_EVENT] = {.name = "event",
                                .help = "1 where the value is observed, 0 if censored",
                                .calls = EMFIT_FOR_FIT | EMFIT_FOR_PREDICT},
               [GAMMA_UPPER] = {.name = "upper",
                                .help = "the end of an interval that begins at the value",
                                .calls = EMFIT_FOR_FIT | EMFIT_FOR_PREDICT}},
    .describe_blocks = describe_blocks,
    .locate = locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .why_no_draws = why_no_draws,
    .object = object,
};
