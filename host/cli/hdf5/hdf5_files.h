/* All that the rest of the command knows of HDF5. Any thread may call these. In a build without
 * libhdf5, each fails with a message that says so. */
#ifndef EMFIT_CLI_HDF5_FILES_H
#define EMFIT_CLI_HDF5_FILES_H

#include "input/array_source.h"
#include "input/stored_table.h"
#include "output/table_encoder.h"

struct json_t;

/* Fails, naming the path, if this build has no HDF5. */
void require_hdf5(const char *path);

/* These take "file.h5" or "file.h5:/path". */
array_source *hdf5_open(const char *path);
stored_table stored_hdf5_open(const char *flag, const char *path);
/* The attributes that hdf5_write_record wrote. The caller releases the result. */
struct json_t *hdf5_read_record(const char *path);

extern const table_encoder HDF5_ENCODER;

/* A file of one float64 or complex128 data set, written a piece at a time. */
void hdf5_begin_array(const output_file *output, const char *name, const emfit_array *whole);
/* The entries of the first axis from `first` on, from a dense array. */
void hdf5_write_array(const output_file *output, const char *name, int64_t first,
                      const emfit_array *part);
/* Adds each member of the record to a finished file, as an attribute. */
void hdf5_write_record(const output_file *output, struct json_t *record);

#endif
