/* The factorings that check what the batch shares. */
#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "kernels/models/linear/host.h"

bool emfit_linear_cholesky(double *matrix, int size, int stride, double *diagonal) {
    cblas_dcopy(size, matrix, stride + 1, diagonal, 1);
    bool is_definite = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, matrix, stride) == 0;
    for (int i = 0; is_definite && i < size; i++) {
        const double pivot = matrix[(size_t)i * (stride + 1)];
        is_definite = pivot * pivot > 8 * size * DBL_EPSILON * diagonal[i];
    }
    return is_definite;
}

static emfit_error give_unit_lengths(model_setup *setup, linear_design *design,
                                     const linear_matrix *matrix) {
    for (int j = 0; j < design->columns.count; j++) {
        double *column = matrix->values + j * matrix->stride;
        const double length = cblas_dnrm2(matrix->rows, column, 1);
        if (!isfinite(length * length) || (length > 0 && length * length < DBL_MIN))
            return SETUP_REFUSE(setup, "design: column %d is too large or too small to square",
                                design->columns.order[j] + 1);
        design->lengths[j] = length > 0 ? length : 1;
        cblas_dscal(matrix->rows, 1 / design->lengths[j], column, 1);
    }
    return EMFIT_OK;
}

static emfit_error check_rank(model_setup *setup, const linear_design *design, int rows) {
    const linear_columns *columns = &design->columns;
    if (rows < columns->free)
        return SETUP_REFUSE(setup, "design: it is rank-deficient: %d rows cannot settle %d columns",
                            rows, columns->free);
    for (int j = 0, block = 0; j < columns->free; j++) {
        while (j >= columns->firsts[block + 1])
            block++;
        if (!(fabs(design->factor[j * (columns->stride + 1)]) > LINEAR_LEAST_PIVOT))
            return SETUP_REFUSE(setup,
                                "design: it is rank-deficient: column %d, in block %d, is 0 or a "
                                "combination of the columns before it",
                                columns->order[j] + 1, block + 1);
    }
    return EMFIT_OK;
}

/* Sound pivots do not rule out a dependence that runs through many columns. The inverse could then
 * overflow, and LAPACK prints or stops the program when it is given a NaN. */
static emfit_error check_condition(model_setup *setup, const linear_design *design, double *work) {
    const int size = design->columns.free;
    lapack_int *signs = emfit_setup_scratch(setup, size, sizeof *signs);
    if (!signs)
        return EMFIT_ERROR_MEMORY;
    double reciprocal = 1;
    LAPACKE_dtrcon_work(LAPACK_COL_MAJOR, '1', 'U', 'N', size, design->factor,
                        design->columns.stride, &reciprocal, work, signs);
    if (!(reciprocal > 8 * DBL_EPSILON))
        return SETUP_REFUSE(setup, "design: it is rank-deficient: a combination of its columns is "
                                   "0 to within rounding");
    return EMFIT_OK;
}

emfit_error emfit_linear_factor(model_setup *setup, const linear_noise *noise,
                                linear_design *design, linear_matrix *basis) {
    const linear_columns *columns = &design->columns;
    const int count = columns->count, work_size = lapack_work_size(count);
    linear_matrix matrix;
    double *reflectors;
    RETURN_IF_ERROR(emfit_linear_read_matrix(setup, "design", columns, noise, &matrix));
    RETURN_IF_ERROR(take_square(setup, columns, &design->factor));
    RETURN_IF_ERROR(take_numbers(setup, count, &design->lengths));
    RETURN_IF_ERROR(take_numbers(setup, count + work_size, &reflectors));
    RETURN_IF_ERROR(give_unit_lengths(setup, design, &matrix));
    /* The rows of zeros that pad it change nothing. */
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, matrix.stride, count, matrix.values, matrix.stride,
                        reflectors, reflectors + count, work_size);
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'U', count, count, matrix.values, matrix.stride,
                        design->factor, columns->stride);
    RETURN_IF_ERROR(check_rank(setup, design, matrix.rows));
    RETURN_IF_ERROR(check_condition(setup, design, reflectors + count));
    if (basis) {
        LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, matrix.stride, count, count, matrix.values,
                            matrix.stride, reflectors, reflectors + count, work_size);
        *basis = matrix;
    }
    return EMFIT_OK;
}
