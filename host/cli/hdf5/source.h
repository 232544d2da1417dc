/* The two forms that data take in HDF5. Both are opened in a turn with libhdf5. */
#ifndef EMFIT_CLI_HDF5_SOURCE_H
#define EMFIT_CLI_HDF5_SOURCE_H

#include "data_set.h"

typedef struct {
    const char *name; /* as the user gave it */
    const char *file, *inner;
} hdf5_place;

/* A data set, or a group with `values` and perhaps `offsets`, `ids` and more columns. */
array_source *open_values(hdf5_place place, bool is_in_group);
/* A group whose data sets are a problem each. */
array_source *open_members(hdf5_place place);

/* Ids lose them, as a table's keys do, so that they still match after a trip through CSV. */
const char *without_outer_spaces(const char *id, text_buffer *room);

#endif
