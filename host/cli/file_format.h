/* What a file's name says about its format. */
#ifndef EMFIT_CLI_FILE_FORMAT_H
#define EMFIT_CLI_FILE_FORMAT_H

#include <stdbool.h>

typedef enum { FORMAT_CSV, FORMAT_JSON_LINES, FORMAT_HDF5, FORMAT_NPY, FORMAT_OTHER } file_format;

/* FORMAT_OTHER for a well-known ending that emfit does not write. Any unknown one is CSV. */
file_format format_of(const char *path);

/* The "/wells" of "plate.h5:/wells"; NULL for a path that names a whole file. */
const char *inner_path(const char *path);
/* Whether an input is an HDF5 file, by its name or else by its first bytes, or lies in one. */
bool names_hdf5(const char *path);

#endif
