/* What follows from a truth: the blocks that it leaves out, its signal, and the Cramer-Rao bound.
 * The host works on a scene of its own, with the kernels' code. */
#include <string.h>

#include "kernels/team/cpu.h"

#include "kernels/math/random.h"
#include "kernels/models/signals/host.h"
#include "kernels/models/signals/variances.h"

typedef struct {
    signal_scene scene;
    scene_measures measures;
    double unit; /* of the scene's signals, in the caller's: the pulse's size, or 1 */
} true_scene;

static emfit_error make_scene(model_setup *setup, true_scene *own) {
    const model_shape shape = setup->shape;
    RETURN_IF_ERROR(emfit_signals_share_geometry(setup));
    const double *geometry = setup->parts.data[SIGNALS_GEOMETRY];
    const size_t rows = (setup->rows + MOST_LANES - 1) / MOST_LANES * MOST_LANES;
    own->scene = (signal_scene){
        shape, emfit_setup_scratch(setup, rows * signals_row_reals(shape), sizeof(real)),
        (int)setup->rows};
    if (!own->scene.memory)
        return EMFIT_ERROR_MEMORY;
    own->measures = scene_begin(&own->scene, geometry);
    own->unit = shape.form == SIGNALS_DELAYS ? geometry[2 * shape.unknowns] : 1;
    return EMFIT_OK;
}

/* A truth is read as the start of a plan of its own. */
static bool truth_gives(const model_setup *setup, const char *block) {
    return strstr(emfit_setup_text(setup, "start"), block);
}

static emfit_error check_one_noise(model_setup *setup) {
    if (emfit_setup_text(setup, "snr") && truth_gives(setup, "noise_variance"))
        return SETUP_REFUSE(
            setup, "option snr: it sets the noise, so leave noise_variance out of the truth");
    return EMFIT_OK;
}

static emfit_error supply_noise(model_setup *setup, double *variance) {
    true_scene own;
    RETURN_IF_ERROR(make_scene(setup, &own));
    steer_all(&own.scene, setup->truth);
    double strongest = 0;
    for (int k = 0; k < setup->shape.components; k++) {
        add_source(&own.scene, setup->truth, k, own.unit, 0, SCENE_VALUES, SCENE_HIDDEN);
        strongest = fmax(strongest, matrix_energy(&own.scene, SCENE_HIDDEN));
    }
    const double power = strongest / (double)setup->rows / count_columns(setup->shape);
    *variance = power * pow(10, -emfit_setup_number(setup, "snr") / 10);
    if (!(*variance > 0 && isfinite(*variance)))
        return SETUP_REFUSE(setup, "option snr: the truth's strongest source has the power %g",
                            power);
    return EMFIT_OK;
}

/* With no amplitudes given, each has size 1. Over several columns their phases are random, so that
 * the sources are not coherent. */
emfit_error emfit_signals_supply_truth(model_setup *setup, int block, double *values) {
    const model_shape shape = setup->shape;
    if (block == SIGNALS_LOCATION)
        return SETUP_REFUSE(setup, "option truth: %s is missing",
                            is_array(shape)                ? "angle"
                            : shape.form == SIGNALS_DELAYS ? "delay"
                                                           : "frequency");
    if (block == noise_block(shape))
        return supply_noise(setup, values);
    const random_stream stream = {(uint64_t)emfit_setup_number(setup, "seed"), PURPOSE_STATES, 0, 0,
                                  0};
    const int columns = count_columns(shape),
              count = truth_gives(setup, "amplitude") ? 0 : shape.components * columns;
    for (int i = 0; i < count; i++) {
        const double phase =
            columns > 1 ? FULL_TURN * random_uniform(&stream, i % columns, i / columns) : 0;
        const double re = amplitude_parts(shape) > 1 ? cos(phase) : copysign(1, cos(phase));
        values[i] = block == SIGNALS_AMPLITUDE ? re : sin(phase);
    }
    return EMFIT_OK;
}

emfit_error emfit_signals_prepare_draws(model_setup *setup) {
    const model_shape shape = setup->shape;
    true_scene own;
    RETURN_IF_ERROR(check_one_noise(setup));
    RETURN_IF_ERROR(make_scene(setup, &own));
    double *clean =
        emfit_setup_share(setup, SIGNALS_CLEAN, setup->rows * shape.features, sizeof *clean);
    if (!clean)
        return EMFIT_ERROR_MEMORY;
    synthesise(&own.scene, setup->truth);
    for (int row = 0; row < setup->rows; row++) {
        for (int feature = 0; feature < shape.features; feature++)
            *clean++ = own.unit * synthesised(&own.scene, row, feature);
    }
    return EMFIT_OK;
}

emfit_error emfit_signals_bound_variances(model_setup *setup, const unsigned char *held,
                                          double *variances) {
    const model_shape shape = setup->shape;
    const int sources = shape.components, place = noise_place(shape);
    const double *truth = setup->truth;
    if (sources > SIGNALS_MOST_JOINT)
        return EMFIT_OK;
    true_scene own;
    RETURN_IF_ERROR(make_scene(setup, &own));
    double *memory = emfit_setup_scratch(setup, joint_layout_for(sources).size, sizeof *memory);
    if (!memory)
        return EMFIT_ERROR_MEMORY;
    steer_all(&own.scene, truth);
    if (find_variances(&own.scene, memory, truth, held, variances) != EMFIT_SE_OK)
        return EMFIT_OK;
    for (int i = 0; i < place; i++)
        variances[i] *= truth[place] / (1 + shape.is_complex) / own.unit / own.unit;
    if (!(held && held[place]))
        variances[place] = 2 * truth[place] * truth[place] / ((double)setup->rows * shape.features);
    return EMFIT_OK;
}
