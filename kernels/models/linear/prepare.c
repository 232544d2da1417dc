/* Shares what the linear model's kernels need, and plans the panel's products. */
#include <cblas.h>
#include <string.h>

#include "kernels/models/linear/host.h"

/* The memory is the setup's scratch already. */
static void share(model_setup *setup, int part, void *data, size_t bytes) {
    setup->parts.data[part] = data;
    setup->parts.bytes[part] = bytes;
}

static emfit_error share_noise(model_setup *setup, linear_noise *noise, linear_rules **rules) {
    RETURN_IF_ERROR(emfit_linear_read_noise(setup, "noise_covariance", setup->shape.rows, noise));
    share(setup, LINEAR_WHITENING, noise->whitening, noise->size * sizeof(double));
    *rules = emfit_setup_share(setup, LINEAR_RULES, 1, sizeof **rules);
    if (!*rules)
        return EMFIT_ERROR_MEMORY;
    **rules = (linear_rules){.noise_step = noise->step,
                             .at = linear_places_of(setup->shape),
                             .mean_log_whitening = noise->mean_log};
    return EMFIT_OK;
}

static emfit_error share_columns(model_setup *setup, const linear_columns *columns) {
    share(setup, LINEAR_ORDER, columns->order, columns->count * sizeof(int));
    share(setup, LINEAR_FIRSTS, columns->firsts, (columns->blocks + 1) * sizeof(int));
    share(setup, LINEAR_SHARES, columns->shares, columns->blocks * sizeof(double));
    double *is_free = emfit_setup_share(setup, LINEAR_IS_FREE, columns->stride, sizeof *is_free);
    for (int j = 0; is_free && j < columns->free; j++)
        is_free[j] = 1;
    return is_free ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

/* The axes that count parameters, which the kernels keep in the caller's order. */
enum { ROWS_IN_ORDER = 1, COLUMNS_IN_ORDER = 2 };

static emfit_error share_square(model_setup *setup, int part, const linear_columns *columns,
                                const double *matrix, int axes) {
    const int stride = columns->stride, *order = columns->order;
    double *shared = emfit_setup_share(setup, part, square_size(columns), sizeof *shared);
    for (int j = 0; shared && j < columns->count; j++) {
        double *column = shared + (axes & COLUMNS_IN_ORDER ? order[j] : j) * stride;
        for (int i = 0; i < columns->count; i++)
            column[axes & ROWS_IN_ORDER ? order[i] : i] = matrix[j * stride + i];
    }
    return shared ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

static emfit_error choose_method(model_setup *setup, const linear_space *space, int *method) {
    fit_settings *settings = setup->settings;
    if (space->name && settings->algorithm == ALGORITHM_SAGE)
        return SETUP_REFUSE(setup, "%s: a supplied space is for the algorithm em; sage has its own",
                            space->name);
    if (space->name && emfit_setup_text(setup, "split"))
        return SETUP_REFUSE(setup, "%s: give a space or the option split, which names another",
                            space->name);
    if (settings->algorithm == ALGORITHM_SAGE)
        *method = settings->order == ORDER_SHUFFLED ? LINEAR_SHUFFLED : LINEAR_CYCLIC;
    else
        *method = space->name              ? LINEAR_SUPPLIED
                  : settings->is_automatic ? LINEAR_SOLVE
                                           : LINEAR_SPLIT;
    return EMFIT_OK;
}

static emfit_error share_inverse_space(model_setup *setup, const linear_columns *columns,
                                       const linear_space *space) {
    double *inverse;
    RETURN_IF_ERROR(take_square(setup, columns, &inverse));
    for (int j = 0; j < columns->free; j++)
        inverse[j * (columns->stride + 1)] = 1;
    RETURN_IF_ERROR(emfit_linear_divide_by_space(setup, columns, space, NULL, inverse));
    return share_square(setup, LINEAR_SPACE, columns, inverse, ROWS_IN_ORDER | COLUMNS_IN_ORDER);
}

static emfit_error make_block_gain(model_setup *setup, const linear_design *design, int method,
                                   double *gain) {
    const linear_columns *columns = &design->columns;
    double *spare;
    RETURN_IF_ERROR(take_square(setup, columns, &spare));
    RETURN_IF_ERROR(emfit_linear_invert_blocks(setup, design, gain, spare));
    if (method == LINEAR_SPLIT)
        emfit_linear_split_gain(columns, columns->shares, gain);
    if (method == LINEAR_CYCLIC)
        emfit_linear_cyclic_gain(design, gain, spare);
    if (method != LINEAR_SHUFFLED)
        return EMFIT_OK;
    emfit_linear_multiply(columns, gain, design->factor, spare);
    return share_square(setup, LINEAR_COUPLING, columns, spare, ROWS_IN_ORDER | COLUMNS_IN_ORDER);
}

/* The information is R'R, so these are the standard errors of the unit columns, by position. */
static emfit_error share_errors(model_setup *setup, const linear_design *design) {
    const linear_columns *columns = &design->columns;
    double *inverse;
    RETURN_IF_ERROR(take_square(setup, columns, &inverse));
    emfit_linear_invert(design, inverse);
    double *errors = emfit_setup_share(setup, LINEAR_ERRORS, columns->count, sizeof *errors);
    for (int j = 0; errors && j < columns->free; j++)
        errors[j] = cblas_dnrm2(columns->free, inverse + j, columns->stride);
    return errors ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

static emfit_error share_design(model_setup *setup, const linear_design *design,
                                const linear_space *space, int method) {
    const linear_columns *columns = &design->columns;
    double *gain;
    RETURN_IF_ERROR(take_square(setup, columns, &gain));
    if (method == LINEAR_SOLVE)
        emfit_linear_invert(design, gain);
    else if (method == LINEAR_SUPPLIED)
        RETURN_IF_ERROR(emfit_linear_space_gain(setup, design, space, gain));
    else
        RETURN_IF_ERROR(make_block_gain(setup, design, method, gain));
    RETURN_IF_ERROR(share_square(setup, LINEAR_GAIN, columns, gain, ROWS_IN_ORDER));
    RETURN_IF_ERROR(share_square(setup, LINEAR_FACTOR, columns, design->factor, COLUMNS_IN_ORDER));
    double *lengths = emfit_setup_share(setup, LINEAR_LENGTHS, columns->count, sizeof *lengths);
    for (int j = 0; lengths && j < columns->count; j++)
        lengths[columns->order[j]] = design->lengths[j];
    return lengths ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

/* to = M from, where the part holds M column after column. */
static panel_move product(int part, int rows, int columns, int from, int to) {
    return (panel_move){.kind = MOVE_PRODUCT,
                        .part = part,
                        .rows = rows,
                        .columns = columns,
                        .transposed = true,
                        .from = from,
                        .to = to,
                        .scale = 1};
}

static panel_move subtracted(panel_move move) {
    move.scale = -1;
    move.keep = 1;
    return move;
}

static void plan_fit(model_setup *setup, const linear_matrix *basis) {
    const model_shape shape = setup->shape;
    const linear_places at = linear_places_of(shape);
    const int work = setup->layout->model, count = shape.unknowns, stride = linear_stride(count);
    const int white = work + at.white, target = work + at.target, residual = work + at.residual;
    panel_move *load = setup->panel.loading, *step = setup->panel.step;
    if (has_full_noise(shape))
        *load++ = product(LINEAR_WHITENING, linear_row_stride(shape.rows), shape.rows,
                          work + at.raw, white);
    load[0] = product(LINEAR_BASIS, count, basis->stride, white, target);
    load[0].transposed = false;
    load[1] = subtracted(product(LINEAR_BASIS, basis->stride, count, target, white));
    step[0] = subtracted(product(LINEAR_FACTOR, stride, count, setup->layout->trial, residual));
    step[1] = product(LINEAR_GAIN, stride, count, residual, work + at.step);
}

/* Q loses the padding that only the factoring of a wide design needed. */
static void share_basis(model_setup *setup, linear_matrix *basis) {
    const int stride = linear_stride(basis->rows), count = setup->shape.unknowns;
    for (int j = 1; stride < basis->stride && j < count; j++)
        memmove(basis->values + j * stride, basis->values + j * basis->stride,
                stride * sizeof(double));
    basis->stride = stride;
    share(setup, LINEAR_BASIS, basis->values, sizeof(double) * stride * count);
}

static emfit_error read_plain_design(model_setup *setup, linear_matrix *matrix) {
    linear_columns columns;
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, NULL, &columns));
    return emfit_linear_read_matrix(setup, "design", &columns, NULL, matrix);
}

static emfit_error prepare_prediction(model_setup *setup) {
    const model_shape shape = setup->shape;
    if (has_own_design(shape))
        return EMFIT_OK;
    linear_matrix matrix;
    RETURN_IF_ERROR(read_plain_design(setup, &matrix));
    share_basis(setup, &matrix);
    setup->panel.step[0] =
        product(LINEAR_BASIS, matrix.stride, shape.unknowns, setup->layout->trial,
                setup->layout->model + linear_places_of(shape).raw);
    setup->panel.step[1] = (panel_move){.kind = MOVE_EACH};
    return EMFIT_OK;
}

emfit_error emfit_linear_prepare(model_setup *setup) {
    linear_noise noise;
    linear_rules *rules;
    RETURN_IF_ERROR(share_noise(setup, &noise, &rules));
    if (setup->settings->predicts)
        return prepare_prediction(setup);
    linear_design design;
    linear_columns *columns = &design.columns;
    linear_space space;
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, setup->held, columns));
    RETURN_IF_ERROR(emfit_linear_read_space(setup, &space));
    RETURN_IF_ERROR(choose_method(setup, &space, &rules->method));
    RETURN_IF_ERROR(share_columns(setup, columns));
    rules->free = columns->free;
    rules->blocks = columns->blocks;
    rules->band = space.name ? columns->count : columns->widest;
    rules->recurs = has_own_design(setup->shape) && !setup->settings->squarem &&
                    rules->method != LINEAR_SOLVE && rules->method != LINEAR_SHUFFLED;
    if (has_own_design(setup->shape))
        return space.name ? share_inverse_space(setup, columns, &space) : EMFIT_OK;
    linear_matrix basis;
    RETURN_IF_ERROR(emfit_linear_factor(setup, &noise, &design, &basis));
    share_basis(setup, &basis);
    plan_fit(setup, &basis);
    if (setup->finds_errors)
        RETURN_IF_ERROR(share_errors(setup, &design));
    return share_design(setup, &design, &space, rules->method);
}

emfit_error emfit_linear_prepare_noise(model_setup *setup) {
    linear_noise noise;
    linear_rules *rules;
    RETURN_IF_ERROR(share_noise(setup, &noise, &rules));
    setup->draws_in_turn = noise.is_full;
    return EMFIT_OK;
}

emfit_error emfit_linear_prepare_draws(model_setup *setup) {
    linear_matrix matrix;
    RETURN_IF_ERROR(emfit_linear_prepare_noise(setup));
    RETURN_IF_ERROR(read_plain_design(setup, &matrix));
    double *mean = emfit_setup_share(setup, LINEAR_BASIS, matrix.rows, sizeof *mean);
    if (!mean)
        return EMFIT_ERROR_MEMORY;
    cblas_dgemv(CblasColMajor, CblasNoTrans, matrix.rows, setup->shape.unknowns, 1, matrix.values,
                matrix.stride, setup->truth, 1, 0, mean, 1);
    return EMFIT_OK;
}

emfit_error emfit_linear_bound_variances(model_setup *setup, const unsigned char *held,
                                         double *variances) {
    linear_noise noise;
    linear_design design;
    const linear_columns *columns = &design.columns;
    RETURN_IF_ERROR(emfit_linear_read_noise(setup, "noise_covariance", setup->shape.rows, &noise));
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, held, &design.columns));
    RETURN_IF_ERROR(emfit_linear_factor(setup, &noise, &design, NULL));
    RETURN_IF_ERROR(share_errors(setup, &design));
    const double *errors = setup->parts.data[LINEAR_ERRORS];
    for (int j = 0; j < columns->free; j++) {
        const double deviation = errors[j] / design.lengths[j];
        variances[columns->order[j]] = deviation * deviation;
    }
    return EMFIT_OK;
}
