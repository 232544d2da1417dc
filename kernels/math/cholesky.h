/* Cholesky factors of packed matrices. One thread does one matrix. */
#ifndef EMFIT_MATH_CHOLESKY_H
#define EMFIT_MATH_CHOLESKY_H

#include "kernels/math/packed.h"

/* Fills row `a` of the factor, left of the diagonal, and returns the pivot: the variance of feature
 * `a` given those before it. The caller stores 1 / sqrt(pivot) on the diagonal. */
SHARED_FUNCTION double cholesky_row(double *factor, const double *matrix, int a) {
    double *row = factor + packed_size(a);
    double pivot = matrix[packed_index(a, a)];
    for (int b = 0; b < a; b++) {
        const double *above = factor + packed_size(b);
        double entry = matrix[packed_size(a) + b];
        for (int j = 0; j < b; j++)
            entry -= row[j] * above[j];
        row[b] = entry * above[b];
        pivot -= row[b] * row[b];
    }
    return pivot;
}

/* Turns a factor whose diagonal is already inverted into its inverse, in place. */
SHARED_FUNCTION void cholesky_invert(double *factor, int size) {
    for (int a = 1; a < size; a++) {
        double *row = factor + packed_size(a);
        for (int j = 0; j < a; j++) {
            const double *above = factor + packed_size(j);
            const double multiple = -row[j] * row[a];
            for (int b = 0; b < j; b++)
                row[b] += multiple * above[b];
            row[j] = multiple * above[j];
        }
    }
}

/* Replaces a lower triangular W with W'W, which for an inverse factor is the inverse matrix. */
SHARED_FUNCTION void cholesky_square(double *factor, int size) {
    for (int a = 0; a < size; a++) {
        for (int b = 0; b <= a; b++) {
            double sum = 0;
            for (int r = a; r < size; r++)
                sum += factor[packed_size(r) + a] * factor[packed_size(r) + b];
            factor[packed_size(a) + b] = sum;
        }
    }
}

#endif
