#include "library.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CAUSE_BYTES = 512, METADATA_BYTES = 1 << 18, MOST_METADATA_BYTES = 1 << 27 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
/* The work of the thread whose turn it is. */
static const char *subject;
static const output_file *written;

void require_hdf5(const char *path) {
    (void)path;
}

void begin_reading(const char *name) {
    pthread_mutex_lock(&turn);
    subject = name;
    written = NULL;
    /* A thread-safe libhdf5 keeps this setting for each thread. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void begin_writing(const output_file *output) {
    begin_reading(output->name);
    written = output;
}

void end_hdf5(void) {
    pthread_mutex_unlock(&turn);
}

typedef struct {
    int system_error;
    char text[CAUSE_BYTES];
} failure;

/* The innermost error comes first. libhdf5 gives the system's only within a description. */
static herr_t note_error(unsigned depth, const H5E_error2_t *error, void *user) {
    static const char label[] = "errno = ";
    failure *cause = user;
    const char *text = error->desc ? error->desc : "", *number = strstr(text, label);
    if (number && !cause->system_error)
        cause->system_error = (int)strtol(number + strlen(label), NULL, 10);
    if (depth == 0)
        snprintf(cause->text, sizeof cause->text, "%s", text);
    return 0;
}

static failure last_failure(void) {
    failure cause = {0};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_error, &cause);
    return cause;
}

hid_t must(hid_t result) {
    if (result >= 0)
        return result;
    const failure cause = last_failure();
    if (written)
        fail(EXIT_FAILED, "cannot write %s: %s", subject,
             cause.system_error ? strerror(cause.system_error) : cause.text);
    if (cause.system_error)
        fail(EXIT_USAGE, "cannot read %s: %s", subject, strerror(cause.system_error));
    if (strstr(cause.text, "signature not found"))
        fail(EXIT_USAGE, "cannot read %s: it is not an HDF5 file", subject);
    fail(EXIT_USAGE, "cannot read %s: it is damaged, or of a form that HDF5 %d.%d lacks (%s)",
         subject, H5_VERS_MAJOR, H5_VERS_MINOR, cause.text);
}

/* Each data set of a large group is a miss, which would make the cache grow to hundreds of
 * megabytes in vain. It still grows to hold one large entry, such as the names in such a group. */
static void limit_metadata_cache(hid_t access) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    must(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = METADATA_BYTES;
    cache.max_size = MOST_METADATA_BYTES;
    cache.incr_mode = H5C_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.flash_incr_mode = H5C_flash_incr__add_space;
    must(H5Pset_mdc_config(access, &cache));
}

hid_t open_to_read(const char *file) {
    const hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    limit_metadata_cache(access);
    hid_t opened = H5Fopen(file, H5F_ACC_RDONLY, access);
    if (opened < 0) {
        if (last_failure().system_error == EWOULDBLOCK)
            fail(EXIT_USAGE, "cannot read %s: another program has it open for writing", file);
        /* Many cluster file systems have no locks. */
        must(H5Pset_file_locking(access, false, true));
        opened = must(H5Fopen(file, H5F_ACC_RDONLY, access));
    }
    H5Pclose(access);
    return opened;
}

/* No other program knows of the temporary file, so it needs no lock. The format of HDF5 1.8 is the
 * oldest that has attributes of any size. */
static hid_t output_access(void) {
    const hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_file_locking(access, false, true));
    must(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    /* Chunks are written whole and once, so a cache would only copy them. */
    must(H5Pset_cache(access, 0, 1, 0, 1));
    return access;
}

hid_t create_output(void) {
    const hid_t access = output_access(), creation = must(H5Pcreate(H5P_FILE_CREATE));
    must(H5Pset_obj_track_times(creation, false));
    must(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    const hid_t file = must(H5Fcreate(written->temporary, H5F_ACC_TRUNC, creation, access));
    H5Pclose(creation);
    H5Pclose(access);
    return file;
}

hid_t reopen_output(void) {
    const hid_t access = output_access();
    const hid_t file = must(H5Fopen(written->temporary, H5F_ACC_RDWR, access));
    H5Pclose(access);
    return file;
}

hid_t timeless_properties(void) {
    const hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_obj_track_times(creation, false));
    return creation;
}

hid_t text_type(size_t width) {
    const hid_t type = must(H5Tcopy(H5T_C_S1));
    must(H5Tset_size(type, width ? width : H5T_VARIABLE));
    must(H5Tset_strpad(type, width ? H5T_STR_NULLPAD : H5T_STR_NULLTERM));
    must(H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

hid_t complex_type(hid_t part, const char *real_name, const char *imaginary_name) {
    const hid_t type = must(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
    must(H5Tinsert(type, real_name, 0, part));
    must(H5Tinsert(type, imaginary_name, H5Tget_size(part), part));
    return type;
}

hid_t type_of_numbers(column_kind kind) {
    if (kind == COLUMN_COMPLEX)
        return complex_type(H5T_NATIVE_DOUBLE, "r", "i");
    return must(H5Tcopy(kind == COLUMN_WHOLE ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE));
}

typedef struct {
    hid_t in_file, in_memory;
} selection;

/* The two have one shape, without which libhdf5 would match them element by element. */
static selection select_entries(hid_t data_set, size_t first, size_t count) {
    const hid_t space = must(H5Dget_space(data_set));
    const hsize_t start[H5S_MAX_RANK] = {first};
    hsize_t shape[H5S_MAX_RANK] = {0};
    const int rank = (int)must(H5Sget_simple_extent_dims(space, shape, NULL));
    shape[0] = count;
    if (rank > 0)
        must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL));
    return (selection){space, must(H5Screate_simple(rank, shape, NULL))};
}

void read_entries(hid_t data_set, hid_t type, size_t first, size_t count, void *to) {
    const selection entries = select_entries(data_set, first, count);
    must(H5Dread(data_set, type, entries.in_memory, entries.in_file, H5P_DEFAULT, to));
    H5Sclose(entries.in_memory);
    H5Sclose(entries.in_file);
}

void write_entries(hid_t data_set, hid_t type, size_t first, size_t count, const void *from) {
    const selection entries = select_entries(data_set, first, count);
    must(H5Dwrite(data_set, type, entries.in_memory, entries.in_file, H5P_DEFAULT, from));
    H5Sclose(entries.in_memory);
    H5Sclose(entries.in_file);
}

static void write_in_space(hid_t object, const char *name, hid_t type, hid_t space,
                           const void *values) {
    const hid_t attribute = must(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    if (values)
        must(H5Awrite(attribute, type, values));
    must(H5Aclose(attribute));
    H5Sclose(space);
}

void write_attribute(hid_t object, const char *name, hid_t type, const void *value) {
    write_in_space(object, name, type, must(H5Screate(H5S_SCALAR)), value);
}

void write_names(hid_t object, const char *name, name_list names) {
    const hid_t type = text_type(0);
    const hsize_t count = names.count;
    write_in_space(object, name, type, must(H5Screate_simple(1, &count, NULL)),
                   count ? (const void *)names.items : NULL);
    H5Tclose(type);
}

static void read_texts(hid_t attribute, hid_t type, name_list names) {
    const bool is_variable = H5Tis_variable_str(type) > 0;
    const size_t width = is_variable ? sizeof(char *) : H5Tget_size(type) + 1;
    if (!is_variable) {
        must(H5Tset_size(type, width));
        must(H5Tset_strpad(type, H5T_STR_NULLTERM));
    }
    void *room = allocate_zeros(names.count, width);
    must(H5Aread(attribute, type, room));
    for (size_t i = 0; i < names.count; i++) {
        char *text = is_variable ? ((char **)room)[i] : (char *)room + i * width;
        names.items[i] = lasting_copy(text ? text : "");
        if (is_variable)
            H5free_memory(text);
    }
    free(room);
}

name_list read_names(hid_t object, const char *name) {
    name_list names = {0};
    if (!must(H5Aexists(object, name)))
        return names;
    const hid_t attribute = must(H5Aopen(object, name, H5P_DEFAULT));
    const hid_t stored = must(H5Aget_type(attribute)), type = must(H5Tcopy(stored));
    const hid_t space = must(H5Aget_space(attribute));
    if (H5Tget_class(type) == H5T_STRING)
        names.count = (size_t)must(H5Sget_simple_extent_npoints(space));
    names.items = lasting_zeros(names.count, sizeof(char *));
    if (names.count)
        read_texts(attribute, type, names);
    H5Sclose(space);
    H5Tclose(type);
    H5Tclose(stored);
    H5Aclose(attribute);
    return names;
}
