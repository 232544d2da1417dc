/* Writes a float64 or complex128 array in NumPy's .npy format, a piece at a time. */
#ifndef EMFIT_CLI_NPY_WRITER_H
#define EMFIT_CLI_NPY_WRITER_H

#include "output_file.h"

#include <emfit.h>

void write_npy_header(const output_file *output, const emfit_array *whole);
/* The next values, from a dense array. Fails if the output could not be written. */
void write_npy_values(const output_file *output, const emfit_array *part);

#endif
