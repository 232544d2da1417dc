/* Reads and checks the linear model's inputs and options. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "kernels/models/linear/host.h"

static bool is_full_matrix(setup_input covariance) {
    return covariance.shape[0] > 1 && covariance.shape[1] > 1;
}

static emfit_error check_covariance(model_setup *setup, const char *name, int64_t rows) {
    const setup_input input = emfit_setup_input(setup, name);
    const bool is_full = is_full_matrix(input);
    const bool fits = is_full ? input.shape[0] == rows && input.shape[1] == rows
                              : input.count == rows || input.count == 1;
    if (input.is_bound && !fits)
        return SETUP_REFUSE(setup,
                            "%s: the shape is %lld x %lld; for %lld rows it must be one number, a "
                            "variance for each row, or a square matrix",
                            name, (long long)input.shape[0], (long long)input.shape[1],
                            (long long)rows);
    if (is_full && rows > LINEAR_MOST_FULL_ROWS)
        return SETUP_REFUSE(setup, "%s: a full matrix of %lld rows; the limit is %d", name,
                            (long long)rows, LINEAR_MOST_FULL_ROWS);
    return EMFIT_OK;
}

emfit_error emfit_linear_find_shape(model_setup *setup) {
    const setup_input design = emfit_setup_input(setup, "design");
    const setup_input noise = emfit_setup_input(setup, "noise_covariance");
    if (!design.is_bound)
        return SETUP_REFUSE(setup, "design: linear needs this matrix, with a row for each "
                                   "observation and a column for each parameter");
    if (setup->shape.features > 1)
        return SETUP_REFUSE(setup,
                            "values: linear takes one feature, not %d; choose a single column, or "
                            "give a batch as problems x rows x 1",
                            setup->shape.features);
    const long long columns = design.shape[design.per_problem ? 2 : 1];
    if (columns < 1 || columns > LINEAR_MOST_COLUMNS)
        return SETUP_REFUSE(setup, "design: %lld columns; the limits are 1 and %d", columns,
                            LINEAR_MOST_COLUMNS);
    long long rows = design.per_problem ? 0 : design.shape[0];
    if (design.per_problem && noise.is_bound && noise.count != 1)
        rows = setup->rows > 0 ? setup->rows : noise.shape[noise.shape[0] == 1];
    if (!design.per_problem && rows == 0)
        return SETUP_REFUSE(setup, "design: it has no rows");
    if (rows > LINEAR_MOST_ENTRIES / (design.per_problem ? 1 : columns))
        return SETUP_REFUSE(setup, "design: %lld rows of %lld columns; the limit is %d entries",
                            rows, columns, LINEAR_MOST_ENTRIES);
    if (noise.is_bound && noise.count == 0)
        return SETUP_REFUSE(setup, "noise_covariance: it is empty");
    RETURN_IF_ERROR(check_covariance(setup, "noise_covariance", rows));
    setup->shape.rows = (int)rows;
    setup->shape.unknowns = (int)columns;
    setup->shape.form = (design.per_problem ? LINEAR_OWN_DESIGN : 0) |
                        (is_full_matrix(noise) ? LINEAR_FULL_NOISE : 0);
    return EMFIT_OK;
}

static emfit_error read_blocks(model_setup *setup, const unsigned char *held,
                               linear_columns *columns) {
    double *sizes, total = 0;
    int listed;
    RETURN_IF_ERROR(emfit_setup_list(setup, "blocks", ',', &sizes, &listed));
    for (int k = 0; k < listed; k++) {
        if (!(sizes[k] >= 1 && sizes[k] == floor(sizes[k])))
            return SETUP_REFUSE(setup, "option blocks: %g is not a whole number of columns above 0",
                                sizes[k]);
        total += sizes[k];
    }
    if (listed > 0 && total != columns->count)
        return SETUP_REFUSE(setup, "option blocks: they hold %g columns, but the design has %d",
                            total, columns->count);
    columns->blocks = listed > 0 ? listed : columns->count;
    for (int k = 0, column = 0; k < columns->blocks; k++) {
        const int size = listed > 0 ? (int)sizes[k] : 1;
        for (const int end = column + size; column < end; column++) {
            if (!held || !held[column])
                columns->order[columns->free++] = column;
        }
        columns->firsts[k + 1] = columns->free;
        columns->widest = size > columns->widest ? size : columns->widest;
    }
    for (int column = 0, position = columns->free; held && column < columns->count; column++) {
        if (held[column])
            columns->order[position++] = column;
    }
    return EMFIT_OK;
}

static emfit_error read_split(model_setup *setup, linear_columns *columns) {
    /* Thirds may be typed as 0.333. */
    const double slack = 1e-3 * columns->blocks, most_slack = 0.02;
    double *shares, total = 0;
    int listed;
    RETURN_IF_ERROR(emfit_setup_list(setup, "split", ',', &shares, &listed));
    if (listed > 0 && listed != columns->blocks)
        return SETUP_REFUSE(setup, "option split: %d shares for %d blocks", listed,
                            columns->blocks);
    for (int k = 0; k < listed; k++) {
        if (!(shares[k] > 0))
            return SETUP_REFUSE(setup,
                                "option split: block %d has the share %g; it must be above 0",
                                k + 1, shares[k]);
        total += shares[k];
    }
    if (listed > 0 && !(fabs(total - 1) <= fmin(slack, most_slack)))
        return SETUP_REFUSE(setup, "option split: the shares sum to %g; they must sum to 1", total);
    RETURN_IF_ERROR(take_numbers(setup, columns->blocks, &columns->shares));
    for (int k = 0; k < columns->blocks; k++)
        columns->shares[k] = listed > 0 ? shares[k] / total : 1.0 / columns->blocks;
    return EMFIT_OK;
}

emfit_error emfit_linear_read_columns(model_setup *setup, const unsigned char *held,
                                      linear_columns *columns) {
    const int count = setup->shape.unknowns;
    *columns = (linear_columns){.count = count, .stride = linear_stride(count)};
    columns->order = emfit_setup_scratch(setup, 2 * count + 1, sizeof(int));
    if (!columns->order)
        return EMFIT_ERROR_MEMORY;
    columns->firsts = columns->order + count;
    RETURN_IF_ERROR(read_blocks(setup, held, columns));
    return read_split(setup, columns);
}

emfit_error emfit_linear_read_symmetric(model_setup *setup, const char *name, int rows, int stride,
                                        double *to) {
    setup_input input = emfit_setup_input(setup, name);
    if (input.shape[0] != rows || input.shape[1] != rows)
        return SETUP_REFUSE(setup, "%s: the shape is %lld x %lld; it must be %d x %d", name,
                            (long long)input.shape[0], (long long)input.shape[1], rows, rows);
    RETURN_IF_ERROR(emfit_setup_read(setup, name, &input));
    const double *values = input.values, single_rounding = 1e-6;
    for (int a = 0; a < rows; a++) {
        const double root = sqrt(fabs(values[a * rows + a]));
        for (int b = a; b < rows; b++) {
            const double upper = values[a * rows + b], lower = values[b * rows + a];
            if (fabs(upper - lower) > single_rounding * root * sqrt(fabs(values[b * rows + b])))
                return SETUP_REFUSE(setup, "%s: it is not symmetric at row %d, column %d", name,
                                    a + 1, b + 1);
            to[a * stride + b] = upper + (lower - upper) / 2;
        }
    }
    return EMFIT_OK;
}

static emfit_error invert_covariance(model_setup *setup, const char *name, int rows,
                                     linear_noise *noise) {
    const int stride = noise->step - 1;
    double *diagonal;
    RETURN_IF_ERROR(take_numbers(setup, rows, &diagonal));
    RETURN_IF_ERROR(emfit_linear_read_symmetric(setup, name, rows, stride, noise->whitening));
    if (!emfit_linear_cholesky(noise->whitening, rows, stride, diagonal))
        return SETUP_REFUSE(setup, "%s: it is not positive definite", name);
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', rows, noise->whitening, stride);
    return EMFIT_OK;
}

static emfit_error invert_variances(model_setup *setup, const char *name, linear_noise *noise) {
    setup_input input;
    RETURN_IF_ERROR(emfit_setup_read(setup, name, &input));
    noise->whitening[0] = 1;
    for (long long i = 0; input.values && i < input.count; i++) {
        if (!(input.values[i] > 0))
            return SETUP_REFUSE(setup, "%s: it is not positive definite: variance %lld is %g", name,
                                i + 1, input.values[i]);
        noise->whitening[i] = 1 / sqrt(input.values[i]);
    }
    return EMFIT_OK;
}

emfit_error emfit_linear_read_noise(model_setup *setup, const char *name, int rows,
                                    linear_noise *noise) {
    RETURN_IF_ERROR(check_covariance(setup, name, rows));
    const setup_input input = emfit_setup_input(setup, name);
    const int stride = linear_row_stride(rows);
    *noise = (linear_noise){.is_full = is_full_matrix(input), .step = input.count > 1};
    noise->step += noise->is_full ? stride : 0;
    noise->size = noise->is_full ? (size_t)stride * stride : noise->step ? (size_t)stride : 1;
    RETURN_IF_ERROR(take_numbers(setup, noise->size, &noise->whitening));
    RETURN_IF_ERROR(noise->is_full ? invert_covariance(setup, name, rows, noise)
                                   : invert_variances(setup, name, noise));
    const int distinct = noise->step ? rows : 1;
    for (int row = 0; row < distinct; row++)
        noise->mean_log += log(noise->whitening[(size_t)row * noise->step]);
    noise->mean_log /= distinct;
    return EMFIT_OK;
}

emfit_error emfit_linear_read_matrix(model_setup *setup, const char *name,
                                     const linear_columns *columns, const linear_noise *noise,
                                     linear_matrix *matrix) {
    setup_input input;
    RETURN_IF_ERROR(emfit_setup_read(setup, name, &input));
    const int rows = (int)input.shape[0], count = columns->count;
    *matrix = (linear_matrix){.rows = rows, .stride = linear_stride(rows > count ? rows : count)};
    RETURN_IF_ERROR(take_numbers(setup, (size_t)matrix->stride * count, &matrix->values));
    for (int row = 0; row < rows; row++) {
        const double weight = noise && !noise->is_full ? noise->whitening[row * noise->step] : 1;
        for (int j = 0; j < count; j++)
            matrix->values[j * matrix->stride + row] =
                weight * input.values[row * count + columns->order[j]];
    }
    if (noise && noise->is_full)
        cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, rows, count,
                    1, noise->whitening, noise->step - 1, matrix->values, matrix->stride);
    return EMFIT_OK;
}
