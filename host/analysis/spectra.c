#include "host/analysis/spectra.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* A block's rows of T R^-1 are Q_k' plus a part at right angles to the block, whose singular values
 * are the cotangents. Unlike sines or cosines, they tell small and right angles equally well. */
emfit_error emfit_principal_angles(model_setup *setup, const linear_design *design,
                                   const double *inverses, const double *triangles, double *duals,
                                   double *angles) {
    const linear_columns *columns = &design->columns;
    const int size = columns->count, stride = columns->stride, work_size = lapack_work_size(size);
    double *inverse, *across, *work;
    RETURN_IF_ERROR(take_square(setup, columns, &inverse));
    RETURN_IF_ERROR(take_square(setup, columns, &across));
    RETURN_IF_ERROR(take_numbers(setup, work_size, &work));
    emfit_linear_invert(design, inverse);
    emfit_linear_multiply(columns, triangles, inverse, duals);
    cblas_daxpy(size * stride, -1, inverses, 1, inverse, 1);
    emfit_linear_multiply(columns, triangles, inverse, across);
    for (int k = 0; k < columns->blocks; k++) {
        const int first = columns->firsts[k], width = columns->firsts[k + 1] - first;
        const bool failed =
            LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'N', 'N', width, size, across + first, stride,
                                angles + first, NULL, 1, NULL, 1, work, work_size) != 0;
        for (int j = first; j < first + width; j++)
            angles[j] = failed ? NAN : atan2(1, angles[j]) * 180 / M_PI;
    }
    return EMFIT_OK;
}

/* I - R G is similar to it, and a contraction, so its eigenvalues are the better conditioned. */
emfit_error emfit_spectral_radius(model_setup *setup, const linear_design *design,
                                  const double *gain, double *radius) {
    const linear_columns *columns = &design->columns;
    const int size = columns->count, work_size = lapack_work_size(size);
    double *map, *reals;
    RETURN_IF_ERROR(take_square(setup, columns, &map));
    RETURN_IF_ERROR(take_numbers(setup, 2 * size + work_size, &reals));
    double *imaginaries = reals + size;
    emfit_linear_multiply(columns, design->factor, gain, map);
    for (int j = 0; j < size; j++)
        map[j * (columns->stride + 1)] -= 1;
    const bool failed =
        LAPACKE_dgeev_work(LAPACK_COL_MAJOR, 'N', 'N', size, map, columns->stride, reals,
                           imaginaries, NULL, 1, NULL, 1, imaginaries + size, work_size) != 0;
    *radius = failed ? NAN : 0;
    for (int j = 0; !failed && j < size; j++)
        *radius = fmax(*radius, hypot(reals[j], imaginaries[j]));
    return EMFIT_OK;
}

void emfit_fisher_information(const linear_design *design, const double *shares,
                              double *information) {
    const linear_columns *columns = &design->columns;
    const int size = columns->count, stride = columns->stride;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, size, size, 1, design->factor, stride, 0,
                information, stride);
    for (int k = 0; k < columns->blocks; k++) {
        const int end = columns->firsts[k + 1];
        for (int a = columns->firsts[k]; a < end; a++) {
            for (int b = a; b < size; b++) {
                const double weight = !shares ? 1 : b < end ? 1 / shares[k] : 0;
                double *entry = information + a * stride + b;
                *entry = weight > 0 ? *entry * weight * design->lengths[a] * design->lengths[b] : 0;
            }
        }
    }
}

emfit_error emfit_compare_information(model_setup *setup, const linear_columns *columns,
                                      const double *a, const double *b, double *smaller,
                                      double *larger) {
    const int size = columns->count, stride = columns->stride, work_size = lapack_work_size(size);
    const size_t square = square_size(columns);
    double *copies;
    RETURN_IF_ERROR(take_numbers(setup, 2 * square + size + work_size, &copies));
    double *ratios = copies + 2 * square;
    memcpy(copies, a, square * sizeof *a);
    memcpy(copies + square, b, square * sizeof *b);
    const bool failed =
        LAPACKE_dsygv_work(LAPACK_COL_MAJOR, 1, 'N', 'L', size, copies, stride, copies + square,
                           stride, ratios, ratios + size, work_size) != 0;
    *smaller = failed ? NAN : (double)(ratios[size - 1] <= 1 + LINEAR_ADMISSIBLE_EXCESS);
    *larger = failed ? NAN : (double)(ratios[0] >= 1 - LINEAR_ADMISSIBLE_EXCESS);
    return EMFIT_OK;
}
