#include "kernels/models/description.h"
#include "kernels/models/gmm/layout.h"

static int describe_blocks(model_shape shape, block_description *blocks) {
    const int k = shape.components, d = shape.features;
    const gmm_sizes sizes = gmm_sizes_of(shape);
    blocks[GMM_WEIGHT] = (block_description){
        .name = "weight", .shape = {{k, 1, 1}, 1}, .rank = 1, .sums_to_one = true};
    blocks[GMM_MEAN] = (block_description){
        .name = "mean", .shape = {{k, d, 1}, 1}, .rank = 2, .feature_axes = 2, .tells_apart = true};
    if (sizes.spherical)
        blocks[GMM_SPREAD] =
            (block_description){.name = "variance", .shape = {{k, 1, 1}, 1}, .rank = 1};
    else if (shape.covariance == COVARIANCE_DIAG)
        blocks[GMM_SPREAD] = (block_description){
            .name = "variance", .shape = {{k, d, 1}, 1}, .rank = 2, .feature_axes = 2};
    else
        blocks[GMM_SPREAD] = (block_description){.name = d > 1 ? "covariance" : "variance",
                                                 .alias = d > 1 ? NULL : "covariance",
                                                 .shape = {{k, d, d}, 1},
                                                 .rank = 3,
                                                 .feature_axes = 2 | 4,
                                                 .symmetric = true};
    return GMM_BLOCKS;
}

static model_sizes measure(model_shape shape, const fit_settings *settings) {
    const gmm_sizes sizes = gmm_sizes_of(shape);
    const double k = shape.components, d = shape.features, moments = sizes.moments;
    const int noise_columns = settings->algorithm == ALGORITHM_NEM ? shape.features : 1;
    return (model_sizes){
        .parameters = k + k * d + (double)sizes.spreads * sizes.spread_size,
        .statistics = 1 + k * (1 + d + moments),
        /* The arrays of gmm_arrays, counting each real as a double. */
        .work = 2 * k + moments + (k + sizes.spreads) * moments + 2 * k * d + 2 * d,
        .scratch_columns = shape.components + noise_columns,
        .flops_per_point = k * (40 + 4 * d + 4 * moments),
    };
}

static void complete_settings(model_shape shape, fit_settings *settings) {
    settings->common_scale = shape.covariance == COVARIANCE_SPHERICAL;
    if (settings->starts > 0)
        return;
    /* More components have more local maxima. */
    settings->starts = shape.components == 1 ? 1 : shape.components == 2 ? 3 : 8;
    settings->most_starts = shape.components == 1 ? 1 : 16;
}

const model_description emfit_model_gmm = {
    .info = {"gmm", "Gaussian mixture"},
    .options = "k|covariance|regularize|noise|cooling|noise_steps|noise_kind",
    .block_names = "weight|mean|covariance|variance",
    .shape_options = "k|covariance",
    .describe_blocks = describe_blocks,
    .locate = gmm_locate,
    .measure = measure,
    .complete_settings = complete_settings,
};
