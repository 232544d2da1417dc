/* Makes each algorithm's G for a shared design. model.h has the equations. */
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "kernels/models/linear/host.h"

void emfit_linear_multiply(const linear_columns *columns, const double *left, const double *right,
                           double *product) {
    const int size = columns->free, stride = columns->stride;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, left, stride, right,
                stride, 0, product, stride);
}

void emfit_linear_invert(const linear_design *design, double *inverse) {
    const int size = design->columns.free, stride = design->columns.stride;
    for (int j = 0; j < size; j++)
        inverse[j * (stride + 1)] = 1;
    /* Unlike dtrtri, this makes R G the nearer to I, and that is what the residual sees. */
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, size, size, 1,
                design->factor, stride, inverse, stride);
}

emfit_error emfit_linear_invert_blocks(model_setup *setup, const linear_design *design,
                                       double *inverses, double *triangles) {
    const linear_columns *columns = &design->columns;
    const int stride = columns->stride, widest = columns->widest, size = lapack_work_size(widest);
    double *basis;
    RETURN_IF_ERROR(take_numbers(setup, (stride + 1) * widest + size, &basis));
    double *reflectors = basis + stride * widest, *work = reflectors + widest;
    for (int k = 0; k < columns->blocks; k++) {
        /* The block's columns of R are 0 from its end down. */
        const int first = columns->firsts[k], end = columns->firsts[k + 1], width = end - first;
        double *triangle = triangles + first * (stride + 1);
        memcpy(basis, design->factor + first * stride, sizeof *basis * width * stride);
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, end, width, basis, stride, reflectors, work, size);
        LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'U', width, width, basis, stride, triangle, stride);
        LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, end, width, width, basis, stride, reflectors, work,
                            size);
        for (int j = 0; j < width; j++)
            cblas_dcopy(end, basis + j * stride, 1, inverses + first + j, stride);
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, width, end, 1,
                    triangle, stride, inverses + first, stride);
    }
    return EMFIT_OK;
}

void emfit_linear_split_gain(const linear_columns *columns, const double *shares, double *gain) {
    for (int i = 0; i < columns->free; i++) {
        for (int k = 0; k < columns->blocks; k++) {
            for (int j = columns->firsts[k]; j < columns->firsts[k + 1]; j++)
                gain[i * columns->stride + j] *= shares[k];
        }
    }
}

/* (I + L) G = P, where L is the part of P R below its diagonal blocks, which are identities. */
void emfit_linear_cyclic_gain(const linear_design *design, double *gain, double *spare) {
    const linear_columns *columns = &design->columns;
    const int size = columns->free, stride = columns->stride;
    emfit_linear_multiply(columns, gain, design->factor, spare);
    for (int k = 0; k < columns->blocks; k++) {
        const int first = columns->firsts[k], width = columns->firsts[k + 1] - first;
        LAPACKE_dlaset_work(LAPACK_COL_MAJOR, 'L', width, width, 0, 1, spare + first * (stride + 1),
                            stride);
    }
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, size, size, 1, spare,
                stride, gain, stride);
}
