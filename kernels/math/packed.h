/* A symmetric or lower-triangular matrix is stored as its lower triangle, row after row. */
#ifndef EMFIT_MATH_PACKED_H
#define EMFIT_MATH_PACKED_H

#include <stdbool.h>

#include "kernels/view.h"

/* The size of a matrix of that many rows, and so also where the next row begins. */
SHARED_FUNCTION int packed_size(int rows) {
    return rows * (rows + 1) / 2;
}

SHARED_FUNCTION int packed_index(int a, int b) {
    return a >= b ? packed_size(a) + b : packed_size(b) + a;
}

/* For a matrix that is either packed (`full`) or stored as its diagonal alone. */
SHARED_FUNCTION int diagonal_index(bool full, int a) {
    return full ? packed_size(a) + a : a;
}

#endif
