/* Writes a float64 or complex128 array, a piece at a time, as .npy or HDF5. */
#ifndef EMFIT_CLI_ARRAY_WRITER_H
#define EMFIT_CLI_ARRAY_WRITER_H

#include "output_file.h"

#include <emfit.h>

/* In HDF5, `name` is the data set's. */
void begin_array(const output_file *output, const char *name, const emfit_array *whole);
/* The next entries of the first axis, which begin at `first`, from a dense array. Fails if the
 * output could not be written. */
void write_array(const output_file *output, const char *name, int64_t first,
                 const emfit_array *part);

#endif
