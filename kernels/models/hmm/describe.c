#include <stddef.h>

#include "kernels/mixtures/describe.h"
#include "kernels/models/hmm/layout.h"

static bool is_poisson(model_shape shape) {
    return shape.emission == EMISSION_POISSON;
}

static int describe_blocks(model_shape shape, block_description *blocks) {
    const int states = count_groups(shape);
    blocks[HMM_INITIAL] = (block_description){
        .name = "initial",
        .shape = {.length = {states, 1, 1}, .component_axes = 1, .simplex = states},
        .rank = 1};
    blocks[HMM_TRANSITION] = (block_description){
        .name = "transition",
        .shape = {.length = {states, states, 1}, .component_axes = 3, .simplex = states},
        .rank = 2};
    block_description parts[PART_SPREAD + 1];
    const int end =
        (is_poisson(shape) ? emfit_poisson_blocks : emfit_gaussian_blocks)(shape, parts);
    int block = HMM_FIRST_PART;
    for (; hmm_part_of(shape, block) < end; block++)
        blocks[block] = parts[hmm_part_of(shape, block)];
    return block;
}

static model_sizes measure(model_shape shape, const fit_settings *settings) {
    const int most_lanes = 32, states = count_groups(shape), chain = hmm_chain_size(states);
    model_sizes sizes =
        (is_poisson(shape) ? emfit_poisson_measure : emfit_gaussian_measure)(shape, settings);
    sizes.parameters += chain;
    sizes.statistics += chain;
    sizes.work += chain + 1;
    sizes.hidden_parameters = hmm_hidden_parts(shape) * shape.components;
    sizes.data_columns = hmm_data_columns(shape);
    sizes.slice_reals = most_lanes * (RUN_MATRIX * states + chain);
    sizes.flops_per_point += 2.0 * chain * (states + 4);
    /* Each run begins at the cube of the states, until transfer.h can factor its matrix. */
    sizes.least_cpu_slice = states > FEW_STATES ? 2048 : 0;
    return sizes;
}

static void complete_settings(model_shape shape, fit_settings *settings) {
    (is_poisson(shape) ? emfit_poisson_settings : emfit_gaussian_settings)(shape, settings);
}

static const char *prepare_truth(model_shape shape, double *parameters) {
    return (is_poisson(shape) ? emfit_poisson_truth : emfit_gaussian_truth)(shape, parameters);
}

static const char *object(model_shape shape, const fit_settings *settings) {
    /* The work on a row grows with the cube of the states. */
    if (count_groups(shape) > 64)
        return "option k: an hmm has at most 64 states";
    if (is_poisson(shape) && settings->algorithm == ALGORITHM_NEM)
        return "option algorithm: nem needs the emission gaussian or gmm";
    return NULL;
}

static const char *unused_options(model_shape shape) {
    if (is_poisson(shape))
        return "mixtures|weights|" GAUSSIAN_OPTIONS;
    return shape.emission == EMISSION_GMM ? NULL : "mixtures|weights";
}

const model_description emfit_model_hmm = {
    .info = {"hmm", "hidden Markov model"},
    .options = "k|emission|mixtures|weights|" GAUSSIAN_OPTIONS,
    .shape_options = "k|emission|mixtures|covariance",
    .algorithms = "nem",
    .block_names = "initial|transition|weight|mean|covariance|variance|rate",
    .predictions = "label|responsibility|log_density|fitted",
    .serial = true,
    .inputs = {{.name = "sequence",
                .help = "a new sequence begins wherever this changes",
                .is_label = true,
                .calls = EMFIT_FOR_FIT | EMFIT_FOR_PREDICT}},
    .describe_blocks = describe_blocks,
    .locate = hmm_locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .object = object,
    .unused_options = unused_options,
};
