#include <stddef.h>

#include "kernels/mixtures/describe.h"
#include "kernels/models/kmeans/layout.h"

static int describe_blocks(model_shape shape, block_description *blocks) {
    blocks[KMEANS_MEAN] = (block_description){
        .name = "mean",
        .shape = {.length = {shape.components, shape.features, 1}, .component_axes = 1},
        .rank = 2,
        .feature_axes = 2,
        .tells_apart = true};
    blocks[KMEANS_INERTIA] =
        (block_description){.name = "inertia", .shape = {.length = {1, 1, 1}}, .derived = true};
    return KMEANS_BLOCKS;
}

/* The inertia stands for the variance among the free parameters. */
static model_sizes measure(model_shape shape, const fit_settings *settings) {
    const double k = shape.components, d = shape.features;
    const int noise_columns = settings->algorithm == ALGORITHM_NEM ? shape.features : 0;
    return (model_sizes){.parameters = k * d + 1,
                         .statistics = 1 + k * (1 + d),
                         .work = k + 2 * d,
                         .scratch_columns = shape.components + 1 + noise_columns,
                         .flops_per_point = k * (8 + 5 * d),
                         .why_no_errors = "standard errors are not defined for kmeans, which has "
                                          "no likelihood"};
}

static void complete_settings(model_shape shape, fit_settings *settings) {
    settings->scaling = SCALING_COMMON;
    /* Lloyd's steps end at a fixed point. There is no slow approach to extrapolate or to leap. */
    settings->squarem = false;
    if (settings->stop == STOP_GAIN && settings->tolerance > 0) {
        settings->stop = STOP_STEP;
        settings->tolerance = 1e-300;
    }
    settings->clean_steps = 1;
    emfit_choose_starts(shape, settings);
}

static const char *prepare_truth(UNUSED model_shape shape, UNUSED double *parameters) {
    return NULL;
}

static const char *unused_options(UNUSED model_shape shape) {
    return "accelerate";
}

static const char *why_no_draws(UNUSED const model_setup *setup) {
    return "kmeans has no distribution; use nonparametric";
}

const model_description emfit_model_kmeans = {
    .info = {"kmeans", "k-means clustering"},
    .options = "k|noise|cooling|noise_steps|noise_kind",
    .shape_options = "k",
    .algorithms = "nem",
    .block_names = "mean|inertia",
    .predictions = "label|fitted",
    .weighted = true,
    .why_no_choice = "the inertia falls with every further mean, faster than a criterion's penalty "
                     "grows; gmm with the covariance spherical can choose",
    .describe_blocks = describe_blocks,
    .locate = kmeans_locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .why_no_draws = why_no_draws,
    .unused_options = unused_options,
};
