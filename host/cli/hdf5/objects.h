/* Finds the groups and data sets of an input. Close each with H5Oclose; a file closes with its
 * last. */
#ifndef EMFIT_CLI_HDF5_OBJECTS_H
#define EMFIT_CLI_HDF5_OBJECTS_H

#include "library.h"

/* What "file.h5:/path" names, or for "file.h5" the root. */
hid_t open_named(const char *path);
/* `file` is the file's name, and `inner` a path from `group`. Uses no lasting memory on success. */
hid_t open_inner(const char *file, hid_t group, const char *inner);
bool is_group(hid_t object);
/* "file.h5:/wells/a1", for a message. */
const char *place_in(const char *file, hid_t object);

/* The names of a group's members, in natural order: a2 comes before a10. */
typedef struct {
    name_list names;
    text_buffer room;
} member_list;

member_list list_members(hid_t group);
void free_members(member_list *members);
/* "/time (300), /wells/ (96 members)", for a message. */
const char *describe_members(const char *file, hid_t group);

#endif
