#include "kernels/models/tomography/prepare.h"

#include "kernels/models/tomography/system.h"
#include "kernels/team/cpu.h"

#include "kernels/math/random.h"

/* Each part has a number for every bin, which is 0 unless the input is bound and shared. */
static emfit_error share_bin_inputs(model_setup *setup) {
    for (int part = 0; part < SCAN_BIN_INPUTS; part++) {
        const char *name = emfit_model_tomography.inputs[part].name;
        setup_input input;
        RETURN_IF_ERROR(emfit_setup_read(setup, name, &input));
        double *values = emfit_setup_share(setup, part, setup->shape.rows, sizeof *values);
        if (!values)
            return EMFIT_ERROR_MEMORY;
        for (int bin = 0; input.values && bin < setup->shape.rows; bin++) {
            values[bin] = input.values[input.count > 1 ? bin : 0];
            if (values[bin] < 0)
                return input.count > 1
                           ? SETUP_REFUSE(setup, "%s: bin %d is negative", name, bin + 1)
                           : SETUP_REFUSE(setup, "%s: it is negative", name);
        }
    }
    return EMFIT_OK;
}

static emfit_error share_sums(model_setup *setup, system_matrix *system) {
    double *of_columns =
        emfit_setup_share(setup, SCAN_PART_COLUMN_SUMS, system->pixel_count, sizeof(double));
    double *of_rows =
        emfit_setup_share(setup, SCAN_PART_ROW_SUMS, system->bin_count + 1, sizeof(double));
    if (!of_columns || !of_rows)
        return EMFIT_ERROR_MEMORY;
    for (int pixel = 0; pixel < system->pixel_count; pixel++) {
        double sum = 0;
        for (int i = system->starts[pixel]; i < system->starts[pixel + 1]; i++) {
            sum += system->weights[i];
            of_rows[system->bins[i]] += system->weights[i];
        }
        of_columns[pixel] = sum;
    }
    emfit_system_add_column(system, of_rows);
    return EMFIT_OK;
}

/* The lanes of a group are at different iterations, so one order must serve for all of them. Any
 * single order leaves slow modes that spiral inwards, which SQUAREM cannot follow. So an update of
 * `auto` is two cycles, whose orders damp each other's. */
static emfit_error share_order(model_setup *setup, scan_method *method) {
    const fit_settings *settings = setup->settings;
    const random_stream stream = {settings->seed, PURPOSE_START, 0, 0, 0};
    const int pixels = setup->shape.unknowns;
    method->turns = settings->is_automatic ? 2 * pixels : pixels;
    int *order = emfit_setup_share(setup, SCAN_PART_ORDER, method->turns, sizeof *order);
    if (!order)
        return EMFIT_ERROR_MEMORY;
    for (int turn = 0; turn < method->turns; turn++)
        order[turn] = turn % pixels;
    int *last_cycle = order + method->turns - pixels;
    const bool shuffles = settings->is_automatic || settings->order == ORDER_SHUFFLED;
    for (int pixel = 0; shuffles && pixel < pixels; pixel++) {
        const int place = (int)(random_uniform(&stream, pixel, 0) * (pixel + 1));
        last_cycle[pixel] = last_cycle[place];
        last_cycle[place] = pixel;
    }
    return EMFIT_OK;
}

static emfit_error share_method(model_setup *setup) {
    image_shape image;
    RETURN_IF_ERROR(emfit_image_shape(setup, &image));
    scan_method *method = emfit_setup_share(setup, SCAN_PART_METHOD, 1, sizeof *method);
    if (!method)
        return EMFIT_ERROR_MEMORY;
    *method = (scan_method){
        .penalty = emfit_setup_number(setup, "penalty"),
        .moves_level = setup->settings->is_automatic && emfit_setup_number(setup, "penalty") > 0,
        .height = image.height,
        .width = image.width,
        .hidden =
            setup->settings->is_automatic ? HIDDEN_ALL : (int)emfit_setup_number(setup, "hidden"),
    };
    return share_order(setup, method);
}

static emfit_error share_dense(model_setup *setup, const system_matrix *system) {
    const size_t bins = system->bin_count;
    double *transpose =
        emfit_setup_share(setup, SCAN_PART_DENSE, bins * system->pixel_count, sizeof *transpose);
    if (!transpose)
        return EMFIT_ERROR_MEMORY;
    for (int pixel = 0; pixel < system->pixel_count; pixel++) {
        for (int i = system->starts[pixel]; i < system->starts[pixel + 1]; i++) {
            if (system->weights[i] > 0)
                transpose[pixel * bins + system->bins[i]] = system->weights[i];
        }
    }
    return EMFIT_OK;
}

static panel_move product(model_shape shape, bool forwards, int from, int to) {
    return (panel_move){.kind = MOVE_PRODUCT,
                        .part = SCAN_PART_DENSE,
                        .rows = forwards ? shape.rows : shape.unknowns,
                        .columns = forwards ? shape.unknowns : shape.rows,
                        .transposed = forwards,
                        .from = from,
                        .to = to,
                        .scale = 1};
}

static panel_move across(int code) {
    return (panel_move){.kind = MOVE_ACROSS, .code = code};
}

static void plan_products(model_setup *setup) {
    const model_shape shape = setup->shape;
    const scan_work work = scan_work_of(shape);
    const int trial = setup->layout->trial, own = setup->layout->model;
    panel_move *move = setup->panel.step;
    *move++ = product(shape, true, trial, own + work.projection);
    *move++ = across(SCAN_MOVE_RATIOS);
    *move++ = product(shape, false, own + work.projection, own + work.gains);
    if (scan_is_joint(shape))
        *move++ = product(shape, false, trial + shape.unknowns, own + work.sensitivity);
    *move++ = across(SCAN_MOVE_IMAGE);
    if (scan_is_joint(shape)) {
        *move++ = product(shape, true, own + work.next, own + work.projection);
        *move = across(SCAN_MOVE_SURVIVAL);
    }
}

/* It goes by the entries, so a matrix gives the same bits however it is stored. */
static bool repays_gemm(const model_setup *setup, const system_matrix *system) {
    const double least_density = 1.0 / 3;
    return setup->settings->algorithm == ALGORITHM_EM &&
           system->starts[system->pixel_count] >=
               least_density * system->bin_count * system->pixel_count;
}

emfit_error emfit_tomography_prepare(model_setup *setup) {
    system_matrix system;
    RETURN_IF_ERROR(share_bin_inputs(setup));
    RETURN_IF_ERROR(emfit_system_read(setup, true, &system));
    RETURN_IF_ERROR(share_sums(setup, &system));
    RETURN_IF_ERROR(share_method(setup));
    setup->panel.lane_doubles = scan_lane_offset(
        setup->shape, scan_is_joint(setup->shape) ? SCAN_LANE_ARRAYS : SCAN_LANE_SURVIVAL);
    if (!repays_gemm(setup, &system)) {
        setup->panel.step[0] = across(SCAN_MOVE_SPARSE);
        return EMFIT_OK;
    }
    plan_products(setup);
    return share_dense(setup, &system);
}

emfit_error emfit_tomography_prepare_draws(model_setup *setup) {
    const double most_mean = 1e15;
    const int bins = setup->shape.rows, count = bins * setup->shape.features;
    system_matrix system;
    RETURN_IF_ERROR(share_bin_inputs(setup));
    RETURN_IF_ERROR(emfit_system_read(setup, false, &system));
    double *means = emfit_setup_share(setup, SCAN_PART_MEANS, count + 1, sizeof *means);
    if (!means)
        return EMFIT_ERROR_MEMORY;
    emfit_system_project(&system, setup->truth, means);
    const double *background = setup->parts.data[SCAN_BACKGROUND];
    const double *blank = setup->parts.data[SCAN_BLANK];
    const double *scatter = setup->parts.data[SCAN_TRANSMISSION_BACKGROUND];
    /* From the last bin back, as two scans take twice the projection's room. */
    for (int bin = bins - 1; bin >= 0; bin--) {
        const bool joint = scan_is_joint(setup->shape);
        const double survival = joint ? setup->truth[system.pixel_count + bin] : 1;
        means[bin << joint] = survival * means[bin] + background[bin];
        if (joint)
            means[2 * bin + 1] = survival * blank[bin] + scatter[bin];
    }
    for (int i = 0; i < count; i++) {
        if (!(means[i] <= most_mean))
            return SETUP_REFUSE(setup, "option truth: bin %d expects more than 1e15 counts",
                                i / setup->shape.features + 1);
    }
    return EMFIT_OK;
}
