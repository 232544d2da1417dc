#include <math.h>

#include "kernels/models/tomography/geometry.h"
#include "kernels/models/tomography/prepare.h"

static int describe_blocks(model_shape shape, block_description *blocks) {
    int count = 0;
    blocks[count++] = (block_description){
        .name = "intensity", .shape = {.length = {shape.unknowns, 1, 1}}, .rank = 1};
    if (scan_is_joint(shape))
        blocks[count++] = (block_description){
            .name = "survival", .shape = {.length = {shape.rows, 1, 1}}, .rank = 1};
    blocks[count++] =
        (block_description){.name = "objective", .shape = {.length = {1, 1, 1}}, .derived = true};
    return count;
}

static model_sizes measure(model_shape shape, UNUSED const fit_settings *settings) {
    /* As many entries in a row as a scanner of a square image has. */
    const double entries_per_bin = 2 * sqrt(shape.unknowns), flops_per_entry = 16;
    return (model_sizes){.parameters = scan_estimates(shape) + SCAN_STEP_STATISTICS,
                         .hidden_parameters = SCAN_STEP_STATISTICS,
                         .statistics = SCAN_STATISTICS,
                         .work = scan_work_of(shape).size,
                         .data_columns = scan_is_joint(shape) ? SCAN_COLUMNS : 1,
                         .flops_per_point = 60 + flops_per_entry * entries_per_bin,
                         .lane_per_problem = true,
                         .why_no_errors = "standard errors are not defined for tomography, whose "
                                          "images have many pixels at the bound of 0"};
}

static void complete_settings(UNUSED model_shape shape, fit_settings *settings) {
    settings->scaling = SCALING_COUNTS;
    if (settings->starts == 0)
        settings->starts = settings->most_starts = 1;
    if (settings->is_automatic)
        settings->algorithm = ALGORITHM_SAGE;
}

static bool is_bound(const model_setup *setup, int input) {
    return emfit_setup_input(setup, emfit_model_tomography.inputs[input].name).is_bound;
}

static emfit_error check_bin_input(const model_setup *setup, const char *name) {
    const setup_input input = emfit_setup_input(setup, name);
    if (!input.is_bound || input.per_problem || input.count == 1 ||
        input.count == setup->shape.rows)
        return EMFIT_OK;
    return SETUP_REFUSE(setup, "%s: it has %lld numbers; give one, or one for each of the %d bins",
                        name, (long long)input.count, setup->shape.rows);
}

/* A blank scan makes the estimate joint. The transmission scan is an input or a second column. */
static emfit_error find_form(model_setup *setup) {
    const bool joint = is_bound(setup, SCAN_BLANK);
    const bool has_input = is_bound(setup, SCAN_TRANSMISSION) && !setup->drawing;
    if (!joint && (has_input || is_bound(setup, SCAN_TRANSMISSION_BACKGROUND)))
        return SETUP_REFUSE(setup, "blank: a transmission scan needs it");
    const int columns = joint && !has_input ? 2 : 1;
    setup->shape.form = joint ? SCAN_JOINT : SCAN_EMISSION;
    if (setup->drawing)
        setup->shape.features = columns;
    if (setup->shape.features == 1 && columns == 2)
        return SETUP_REFUSE(setup, "transmission: a blank scan needs it, as an input or as a "
                                   "second column of values");
    if (setup->shape.features != columns)
        return SETUP_REFUSE(setup,
                            "values: %d columns, but tomography takes %s with a row for each bin; "
                            "each frame is a problem of its own",
                            setup->shape.features, columns == 1 ? "one" : "two");
    return EMFIT_OK;
}

static emfit_error find_shape(model_setup *setup) {
    RETURN_IF_ERROR(find_form(setup));
    RETURN_IF_ERROR(emfit_system_measure(setup));
    for (int input = 0; input < SCAN_BIN_INPUTS; input++)
        RETURN_IF_ERROR(check_bin_input(setup, emfit_model_tomography.inputs[input].name));
    image_shape image;
    RETURN_IF_ERROR(emfit_image_shape(setup, &image));
    if (emfit_setup_number(setup, "penalty") > 0 && !image.width)
        return SETUP_REFUSE(setup, "option penalty: it needs the option shape, which gives each "
                                   "pixel its neighbours");
    return EMFIT_OK;
}

static const char *why_no_draws(const model_setup *setup) {
    return is_bound(setup, SCAN_TRANSMISSION)
               ? "the transmission scan must be drawn too; give it as a second column of values"
               : NULL;
}

static emfit_error supply_survival(model_setup *setup, image_shape image, double *values) {
    system_matrix system;
    RETURN_IF_ERROR(emfit_system_read(setup, false, &system));
    double *attenuation = emfit_setup_scratch(setup, system.pixel_count, sizeof(double));
    double *depths = emfit_setup_scratch(setup, system.bin_count + 1, sizeof(double));
    if (!attenuation || !depths)
        return EMFIT_ERROR_MEMORY;
    emfit_phantom_attenuation(image, attenuation);
    emfit_system_project(&system, attenuation, depths);
    for (int bin = 0; bin < system.bin_count; bin++)
        values[bin] = exp(-depths[bin]);
    return EMFIT_OK;
}

static emfit_error supply_truth(model_setup *setup, int block, double *values) {
    image_shape image;
    RETURN_IF_ERROR(emfit_image_shape(setup, &image));
    if (block == SCAN_SURVIVAL)
        return emfit_system_is_given(setup)
                   ? SETUP_REFUSE(setup, "option truth: with a system, it must give survival")
                   : supply_survival(setup, image, values);
    if (!image.width)
        return SETUP_REFUSE(setup, "option truth: give intensity, or the option shape for the "
                                   "built-in phantom");
    emfit_phantom_intensity(image, values);
    return EMFIT_OK;
}

static const char *prepare_truth(model_shape shape, double *parameters) {
    for (int i = 0; i < scan_estimates(shape); i++) {
        if (i < shape.unknowns && parameters[i] < 0)
            return "an intensity is negative";
        if (i >= shape.unknowns && (parameters[i] < 0 || parameters[i] > 1))
            return "a survival probability is not from 0 to 1";
    }
    return NULL;
}

enum {
    WITH_VALUES = EMFIT_FOR_FIT | EMFIT_FOR_PREDICT,
    EVERY_CALL = WITH_VALUES | EMFIT_FOR_SIMULATE | EMFIT_FOR_STUDY
};

const model_description emfit_model_tomography = {
    .info = {"tomography", "Poisson emission images, from counts through one system matrix"},
    .options = "shape|angles|penalty|order|hidden",
    .shape_options = "shape|angles",
    .algorithms = "sage",
    .block_names = "intensity|survival|objective",
    .predictions = "log_density|fitted",
    .has_own_truth = true,
    .is_slow_by_em = true,
    .inputs =
        {
            [SCAN_BACKGROUND] = {.name = "background",
                                 .help = "the counts to expect of an empty image: one number, or "
                                         "one for each bin",
                                 .kind = EMFIT_INPUT_ARRAY,
                                 .rank_per_problem = 2,
                                 .calls = EVERY_CALL},
            [SCAN_TRANSMISSION] = {.name = "transmission",
                                   .help = "each bin's counts in a transmission scan",
                                   .kind = EMFIT_INPUT_ARRAY,
                                   .rank_per_problem = 2,
                                   .calls = WITH_VALUES},
            [SCAN_BLANK] = {.name = "blank",
                            .help = "the transmission counts to expect with no object: one number, "
                                    "or one for each bin; with it, survival is estimated",
                            .kind = EMFIT_INPUT_ARRAY,
                            .calls = EVERY_CALL},
            [SCAN_TRANSMISSION_BACKGROUND] = {.name = "transmission_background",
                                              .help = "the transmission scan's background: one "
                                                      "number, or one for each bin",
                                              .kind = EMFIT_INPUT_ARRAY,
                                              .calls = EVERY_CALL},
            [SCAN_SYSTEM] = {.name = "system",
                             .help = "a row for each bin and a column for each pixel; without it, "
                                     "shape gives a parallel-beam scanner",
                             .kind = EMFIT_INPUT_SPARSE,
                             .calls = EVERY_CALL},
        },
    .describe_blocks = describe_blocks,
    .locate = scan_locate,
    .measure = measure,
    .complete_settings = complete_settings,
    .prepare_truth = prepare_truth,
    .why_no_draws = why_no_draws,
    .find_shape = find_shape,
    .prepare = emfit_tomography_prepare,
    .prepare_draws = emfit_tomography_prepare_draws,
    .supply_truth = supply_truth,
};
