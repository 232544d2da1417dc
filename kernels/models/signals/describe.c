#include "kernels/models/signals/host.h"

static int describe_blocks(model_shape shape, block_description *blocks) {
    static const char *const locations[] = {"frequency", "delay", "angle", "angle"};
    static const char *const parts[] = {"amplitude_re", "amplitude_im"};
    blocks[SIGNALS_LOCATION] =
        (block_description){.name = locations[shape.form],
                            .shape = {.length = {shape.components, 1, 1}, .component_axes = 1},
                            .rank = 1,
                            .tells_apart = true};
    for (int part = 0; part < 2; part++)
        blocks[SIGNALS_AMPLITUDE + part] = (block_description){
            .name = parts[part],
            .shape = {.length = {shape.components, count_columns(shape), 1}, .component_axes = 1},
            .rank = 2,
            .feature_axes = 2};
    blocks[noise_block(shape)] =
        (block_description){.name = "noise_variance",
                            .shape = {.length = {1, 1, 1}, .positive = true},
                            .is_noise = true};
    return noise_block(shape) + 1;
}

static int locate(model_shape shape, int block, block_index index) {
    return signals_place(shape, block, index);
}

static model_sizes measure(model_shape shape, UNUSED const fit_settings *settings) {
    /* Most passes scan no grid. */
    const double scan = shape.form == SIGNALS_GIVEN_ARRAY ? shape.unknowns / 2.0 : 40;
    return (model_sizes){.parameters = noise_place(shape) + 1,
                         .work = signals_layout_for(shape).size,
                         .aligns_work = true,
                         .row_reals = signals_row_reals(shape),
                         .flops_per_point = 200 + count_columns(shape) * (60 + scan),
                         .why_no_errors = shape.components > SIGNALS_MOST_JOINT
                                              ? "the limit for standard errors is 64 sources"
                                              : NULL};
}

static void complete_settings(model_shape shape, fit_settings *settings) {
    settings->scaling = SCALING_MAGNITUDE;
    if (settings->is_automatic)
        settings->algorithm = ALGORITHM_SAGE;
    /* Newton's steps do better, where they can be taken. */
    if (settings->may_choose_squarem)
        settings->squarem = shape.components > SIGNALS_MOST_JOINT;
    /* Close sources that draw together from one start can stay apart from another. */
    if (settings->starts == 0) {
        settings->starts = 1;
        settings->most_starts = !settings->is_automatic ? 1 : may_mistake_sidelobes(shape) ? 16 : 3;
    }
}

static const char *prepare_truth(model_shape shape, double *parameters) {
    for (int k = 0; k < shape.components; k++) {
        if (!is_a_location(shape, parameters[k]))
            return is_array(shape)        ? "an angle must be from -90 to 90 degrees"
                   : is_real_tones(shape) ? "a real tone's frequency must be from 0 to 0.5"
                                          : "a frequency or a delay is above 1e9";
    }
    return parameters[noise_place(shape)] >= 0 ? NULL : "the noise variance is negative";
}

static double period(model_shape shape, int64_t rows, int block) {
    if (block != SIGNALS_LOCATION || is_array(shape) || is_real_tones(shape))
        return 0;
    return shape.form == SIGNALS_DELAYS ? (double)rows : 1;
}

enum { EVERY_CALL = EMFIT_FOR_FIT | EMFIT_FOR_SIMULATE | EMFIT_FOR_STUDY | EMFIT_FOR_PREDICT };

const model_description emfit_model_signals = {
    .info = {"signals", "superimposed tones, echoes or plane waves, in white noise"},
    .options = "k|kind|sampling|snr|split|order",
    .shape_options = "k|kind",
    .algorithms = "sage",
    .block_names = "frequency|delay|angle|amplitude_re|amplitude_im|noise_variance",
    .predictions = "log_density|fitted",
    .takes_complex = true,
    .scans_for_components = true,
    .inputs = {{.name = "pulse",
                .help = "for delays: the samples of the pulse that was sent",
                .kind = EMFIT_INPUT_ARRAY,
                .calls = EVERY_CALL},
               {.name = "positions",
                .help = "for directions: the sensors' places on their line, in wavelengths; by "
                        "default 0, 0.5, 1, ...",
                .kind = EMFIT_INPUT_ARRAY,
                .calls = EVERY_CALL}},
    .describe_blocks = describe_blocks,
    .locate = locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .find_shape = emfit_signals_find_shape,
    .prepare = emfit_signals_prepare,
    .prepare_draws = emfit_signals_prepare_draws,
    .supply_truth = emfit_signals_supply_truth,
    .bound_variances = emfit_signals_bound_variances,
    .period = period,
};
