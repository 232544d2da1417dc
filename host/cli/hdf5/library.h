/* Calling libhdf5: one thread at a time, since it may not be built for more, and with each failure
 * turned into one message. */
#ifndef EMFIT_CLI_HDF5_LIBRARY_H
#define EMFIT_CLI_HDF5_LIBRARY_H

#include "hdf5_files.h"

#include <hdf5.h>

/* Every call of libhdf5, and all that follows, stands between one of the first two and the third.
 * `name` is for messages. */
void begin_reading(const char *name);
void begin_writing(const output_file *output);
void end_hdf5(void);

/* Returns a result of libhdf5's, and fails with its cause if it is negative. */
hid_t must(hid_t result);

hid_t open_to_read(const char *file);
/* These two are of the output that was begun. */
hid_t create_output(void);
hid_t reopen_output(void);
/* Properties for a new data set that keep the time out of the file. */
hid_t timeless_properties(void);

/* The caller closes these types. A width of 0 is a text of any length. */
hid_t text_type(size_t width);
hid_t complex_type(hid_t part, const char *real_name, const char *imaginary_name);
/* As h5py has them. */
hid_t type_of_numbers(column_kind kind);

/* Moves `count` entries of the data set's first axis, from `first` on. */
void read_entries(hid_t data_set, hid_t type, size_t first, size_t count, void *to);
void write_entries(hid_t data_set, hid_t type, size_t first, size_t count, const void *from);

void write_attribute(hid_t object, const char *name, hid_t type, const void *value);
void write_names(hid_t object, const char *name, name_list names);
/* An attribute of one text or of a list. Empty if there is none. The result lasts. */
name_list read_names(hid_t object, const char *name);

#endif
