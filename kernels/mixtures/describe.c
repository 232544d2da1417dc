#include "kernels/mixtures/describe.h"

#include <math.h>
#include <stddef.h>

#include "kernels/math/cholesky.h"

/* A block with a row for each component, and then `feature_axes` axes of features. */
static block_description per_component(const char *name, model_shape shape, int feature_axes) {
    const int d = shape.features;
    return (block_description){
        .name = name,
        .shape = {.length = {shape.components, feature_axes > 0 ? d : 1, feature_axes > 1 ? d : 1},
                  .component_axes = 1,
                  .group = shape.group},
        .rank = 1 + feature_axes,
        .feature_axes = (1 << (feature_axes + 1)) - 2,
        .symmetric = feature_axes == 2,
    };
}

static void describe_weights_and_locations(const char *location, model_shape shape,
                                           block_description *blocks) {
    blocks[PART_WEIGHT] = per_component("weight", shape, 0);
    blocks[PART_WEIGHT].shape.simplex = shape.mixture_size;
    blocks[PART_LOCATION] = per_component(location, shape, 1);
    blocks[PART_LOCATION].tells_apart = true;
}

/* The filled copy, the densities' corrections, and for a prediction the imputed values. */
static int count_hole_columns(model_shape shape, const fit_settings *settings) {
    if (settings->predicts)
        return 2 * shape.features + 1;
    return shape.features > 1 ? shape.features + 1 : 0;
}

void emfit_choose_starts(model_shape shape, fit_settings *settings) {
    if (settings->starts > 0)
        return;
    /* More components have more local maxima. */
    settings->starts = shape.components == 1 ? 1 : shape.components == 2 ? 3 : 8;
    settings->most_starts = shape.components == 1 ? 1 : 16;
}

int emfit_gaussian_blocks(model_shape shape, block_description *blocks) {
    describe_weights_and_locations("mean", shape, blocks);
    block_description *spread = &blocks[PART_SPREAD];
    if (shape.covariance == COVARIANCE_SPHERICAL || shape.covariance == COVARIANCE_DIAG) {
        *spread = per_component("variance", shape, shape.covariance == COVARIANCE_DIAG);
    } else {
        *spread = per_component(shape.features > 1 ? "covariance" : "variance", shape, 2);
        spread->alias = shape.features > 1 ? NULL : "covariance";
    }
    spread->squared = spread->shape.positive = true;
    return PART_SPREAD + 1;
}

model_sizes emfit_gaussian_measure(model_shape shape, const fit_settings *settings) {
    const gaussian_sizes sizes = gaussian_sizes_of(shape);
    const double k = shape.components, d = shape.features, moments = sizes.moments;
    const int noise_columns = settings->algorithm == ALGORITHM_NEM ? shape.features : 1;
    return (model_sizes){
        .parameters = k + k * d + (double)sizes.spreads * sizes.spread_size,
        .statistics = 1 + k * (1 + d + moments),
        .work = gaussian_work_size(&sizes) + (settings->prior.is_used ? 2 * moments + 1 : 0),
        .scratch_columns = shape.components + noise_columns,
        .row_reals = sizes.full ? 2 : 0, /* a listed_row of patterns.h */
        .hole_columns = count_hole_columns(shape, settings),
        .hole_room =
            sizes.full ? gaussian_most_fillers(&sizes) * gaussian_filler_size(&sizes) + d * d : 0,
        .flops_per_point = k * (40 + 4 * d + 4 * moments),
        .has_score = true,
    };
}

void emfit_gaussian_settings(model_shape shape, fit_settings *settings) {
    settings->scaling =
        shape.covariance == COVARIANCE_SPHERICAL ? SCALING_COMMON : SCALING_EACH_FEATURE;
    emfit_choose_starts(shape, settings);
}

/* Replaces each spread with its Cholesky factor. */
const char *emfit_gaussian_truth(model_shape shape, double *parameters) {
    const gaussian_sizes sizes = gaussian_sizes_of(shape);
    const int side = sizes.spherical ? 1 : sizes.features;
    for (int k = 0; k < sizes.spreads; k++) {
        double *spread = parameters + gaussian_spread_at(&sizes, k);
        for (int a = 0; a < side; a++) {
            const double pivot = sizes.full ? cholesky_row(spread, spread, a) : spread[a];
            if (!(pivot > 0))
                return "a variance is not positive, or a covariance not positive definite";
            spread[diagonal_index(sizes.full, a)] = 1 / sqrt(pivot);
        }
        for (int a = 0; a < side; a++)
            spread[diagonal_index(sizes.full, a)] = 1 / spread[diagonal_index(sizes.full, a)];
    }
    return NULL;
}

int emfit_poisson_blocks(model_shape shape, block_description *blocks) {
    describe_weights_and_locations("rate", shape, blocks);
    blocks[PART_LOCATION].shape.positive = true;
    return PART_LOCATION + 1;
}

model_sizes emfit_poisson_measure(model_shape shape, const fit_settings *settings) {
    const double k = shape.components, d = shape.features;
    return (model_sizes){
        .parameters = k + k * d,
        .statistics = 1 + k * (1 + d),
        .work = 2 * k + 2 * k * d,
        .scratch_columns = shape.components + 1,
        .hole_columns = count_hole_columns(shape, settings),
        .flops_per_point = k * (40 + 4 * d),
        .has_score = true,
    };
}

void emfit_poisson_settings(model_shape shape, fit_settings *settings) {
    settings->scaling = SCALING_COUNTS;
    emfit_choose_starts(shape, settings);
}

const char *emfit_poisson_truth(model_shape shape, double *parameters) {
    const double most_exact_count = 1e15;
    for (int i = poisson_rate_at(shape, 0); i < poisson_rate_at(shape, shape.components); i++) {
        if (parameters[i] < 0 || parameters[i] > most_exact_count)
            return "a rate is negative or above 1e15";
    }
    return NULL;
}
