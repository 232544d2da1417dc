/* NumPy's .npy format, versions 1 to 3. */
#ifndef EMFIT_CLI_NPY_H
#define EMFIT_CLI_NPY_H

#include "source.h"

#include <emfit.h>

typedef struct {
    emfit_array view; /* problems x observations x features, whatever the stored rank */
    int stored_rank;
    double *converted; /* the caller frees it; NULL when the view points into the file */
} npy_array;

npy_array npy_read(const source *file);
/* The real (0) or imaginary (1) part of a view, in row-major order. The caller frees it. */
double *npy_dense_copy(const emfit_array *view, int part);

#endif
