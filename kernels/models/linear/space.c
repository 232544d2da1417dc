/* A complete-data space that the caller supplies: X ~ N(C theta, Sigma), or its Fisher information
 * F_X = C' Sigma^-1 C. Some B and independent noise make y = B X + noise exactly when F_X >= F_Y.
 */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "kernels/models/linear/host.h"

emfit_error emfit_linear_read_information(model_setup *setup, const char *name,
                                          linear_space *space) {
    const int count = setup->shape.unknowns, stride = linear_stride(count);
    *space = (linear_space){0};
    if (!emfit_setup_input(setup, name).is_bound)
        return EMFIT_OK;
    space->name = name;
    RETURN_IF_ERROR(take_numbers(setup, (size_t)stride * stride, &space->information));
    return emfit_linear_read_symmetric(setup, name, count, stride, space->information);
}

static emfit_error read_complete_design(model_setup *setup, linear_space *space) {
    const setup_input input = emfit_setup_input(setup, space->name);
    const int count = setup->shape.unknowns;
    if (input.shape[1] != count || input.shape[0] < count || input.count > LINEAR_MOST_ENTRIES)
        return SETUP_REFUSE(setup,
                            "%s: the shape is %lld x %lld; it must have the design's %d columns, "
                            "as many rows or more, and at most %d entries",
                            space->name, (long long)input.shape[0], (long long)input.shape[1],
                            count, LINEAR_MOST_ENTRIES);
    linear_columns columns;
    linear_noise noise;
    linear_matrix matrix;
    RETURN_IF_ERROR(emfit_linear_read_columns(setup, NULL, &columns));
    RETURN_IF_ERROR(
        emfit_linear_read_noise(setup, "complete_covariance", (int)input.shape[0], &noise));
    RETURN_IF_ERROR(emfit_linear_read_matrix(setup, space->name, &columns, &noise, &matrix));
    RETURN_IF_ERROR(take_square(setup, &columns, &space->information));
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, count, matrix.rows, 1, matrix.values,
                matrix.stride, 0, space->information, columns.stride);
    return EMFIT_OK;
}

emfit_error emfit_linear_read_space(model_setup *setup, linear_space *space) {
    const bool has_design = emfit_setup_input(setup, "complete_design").is_bound;
    if (!has_design && emfit_setup_input(setup, "complete_covariance").is_bound)
        return SETUP_REFUSE(setup, "complete_covariance: it needs complete_design too");
    if (!has_design)
        return emfit_linear_read_information(setup, "complete_information", space);
    if (emfit_setup_input(setup, "complete_information").is_bound)
        return SETUP_REFUSE(setup, "complete_information: give it or complete_design, not both");
    *space = (linear_space){.name = "complete_design"};
    return read_complete_design(setup, space);
}

emfit_error emfit_linear_divide_by_space(model_setup *setup, const linear_columns *columns,
                                         const linear_space *space, const double *lengths,
                                         double *matrix) {
    const int size = columns->free, stride = columns->stride, *order = columns->order;
    double *factor, *diagonal;
    RETURN_IF_ERROR(take_square(setup, columns, &factor));
    RETURN_IF_ERROR(take_numbers(setup, size, &diagonal));
    for (int a = 0; a < size; a++) {
        for (int b = a; b < size; b++)
            factor[a * stride + b] = space->information[order[a] * stride + order[b]] /
                                     (lengths ? lengths[a] * lengths[b] : 1);
    }
    if (!emfit_linear_cholesky(factor, size, stride, diagonal))
        return SETUP_REFUSE(setup,
                            "%s: the space is not admissible: its information is not positive "
                            "definite",
                            space->name);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', size, size, factor, stride, matrix, stride);
    return EMFIT_OK;
}

/* R G is symmetric, and has the same eigenvalues. */
emfit_error emfit_linear_information_shares(model_setup *setup, const linear_design *design,
                                            const double *gain, double *least, double *greatest) {
    const linear_columns *columns = &design->columns;
    const int size = columns->free, work_size = lapack_work_size(size);
    double *product, *values;
    RETURN_IF_ERROR(take_square(setup, columns, &product));
    RETURN_IF_ERROR(take_numbers(setup, size + work_size, &values));
    emfit_linear_multiply(columns, design->factor, gain, product);
    const bool failed = LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'L', size, product,
                                           columns->stride, values, values + size, work_size) != 0;
    *least = failed ? NAN : values[0];
    *greatest = failed ? NAN : values[size > 0 ? size - 1 : 0];
    return EMFIT_OK;
}

emfit_error emfit_linear_space_gain(model_setup *setup, const linear_design *design,
                                    const linear_space *space, double *gain) {
    const linear_columns *columns = &design->columns;
    for (int j = 0; j < columns->free; j++)
        cblas_dcopy(j + 1, design->factor + j * columns->stride, 1, gain + j, columns->stride);
    RETURN_IF_ERROR(emfit_linear_divide_by_space(setup, columns, space, design->lengths, gain));
    double least, greatest;
    RETURN_IF_ERROR(emfit_linear_information_shares(setup, design, gain, &least, &greatest));
    if (!(greatest <= 1 + LINEAR_ADMISSIBLE_EXCESS))
        return SETUP_REFUSE(setup,
                            "%s: the space is not admissible: complete data need at least the "
                            "data's Fisher information, and in one direction these have %.7g of it",
                            space->name, 1 / greatest);
    return EMFIT_OK;
}
