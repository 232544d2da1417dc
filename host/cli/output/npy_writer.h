/* Writes a 3-D float64 array in NumPy's .npy format, a piece at a time. */
#ifndef EMFIT_CLI_NPY_WRITER_H
#define EMFIT_CLI_NPY_WRITER_H

#include "output_file.h"

void write_npy_header(const output_file *output, const int64_t shape[3]);
/* The next values in row-major order. Fails if the output could not be written. */
void write_npy_values(const output_file *output, const double *values, size_t count);

#endif
