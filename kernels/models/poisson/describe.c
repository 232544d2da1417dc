#include "kernels/mixtures/describe.h"

const model_description emfit_model_poisson = {
    .info = {"poisson", "Poisson mixture"},
    .options = "k|weights",
    .shape_options = "k",
    .algorithms = "sage",
    .block_names = "weight|rate",
    .predictions = "label|responsibility|log_density|fitted",
    .weighted = true,
    .describe_blocks = emfit_poisson_blocks,
    .locate = poisson_locate,
    .measure = emfit_poisson_measure,
    .complete_settings = emfit_poisson_settings,
    .prepare_truth = emfit_poisson_truth,
};
