#include "kernels/mixtures/describe.h"

const model_description emfit_model_gmm = {
    .info = {"gmm", "Gaussian mixture"},
    .options = "k|weights|" GAUSSIAN_OPTIONS,
    .shape_options = "k|covariance",
    .algorithms = "sage|nem",
    .block_names = "weight|mean|covariance|variance",
    .predictions = "label|responsibility|log_density|fitted",
    .weighted = true,
    .describe_blocks = emfit_gaussian_blocks,
    .locate = gaussian_locate,
    .measure = emfit_gaussian_measure,
    .complete_settings = emfit_gaussian_settings,
    .prepare_truth = emfit_gaussian_truth,
};
