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
/* A view's elements in row-major order. The caller frees them. */
double *npy_dense_copy(const emfit_array *view);

#endif
