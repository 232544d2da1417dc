/* The system matrix on the host: the caller's, dense or sparse, or the built-in geometry's. */
#ifndef EMFIT_TOMOGRAPHY_SYSTEM_H
#define EMFIT_TOMOGRAPHY_SYSTEM_H

#include "kernels/models/setup.h"
#include "kernels/models/tomography/layout.h"

enum { MOST_PIXELS = 1 << 22, MOST_BINS = 1 << 24, MOST_ENTRIES = 1 << 30 };

typedef struct {
    int height, width;
} image_shape;

/* The entries above zero, column after column, each column in the order of its bins. */
typedef struct {
    int bin_count, pixel_count;
    int *starts, *bins;
    double *weights;
    int columns_done, used;
} system_matrix;

/* From the option `shape`; 0 by 0 without it. */
emfit_error emfit_image_shape(model_setup *setup, image_shape *image);

bool emfit_system_is_given(const model_setup *setup);
/* Sets the bins and pixels of setup->shape. */
emfit_error emfit_system_measure(model_setup *setup);
/* Builds the matrix in the shared parts if the kernels need it, else in scratch. */
emfit_error emfit_system_read(model_setup *setup, bool shares, system_matrix *system);

/* There is room for one, after the last pixel's. */
void emfit_system_add_column(system_matrix *system, const double *weights);

/* `projection` must begin as zeros, and have room for the spare bin. */
void emfit_system_project(const system_matrix *system, const double *image, double *projection);

#endif
