/* Takes the place of this folder's other files in a build without libhdf5. */
#include "hdf5_files.h"

static _Noreturn void refuse(const char *path) {
    fail(EXIT_USAGE,
         "%s: this emfit was built without HDF5. Use CSV or .npy, or install libhdf5-dev "
         "(hdf5-devel on Fedora) and build it again",
         path);
}

void require_hdf5(const char *path) {
    refuse(path);
}

array_source *hdf5_open(const char *path) {
    refuse(path);
}

stored_table stored_hdf5_open(const char *flag, const char *path) {
    refuse(lasting_text("%s: %s", flag, path));
}

struct json_t *hdf5_read_record(const char *path) {
    refuse(path);
}

/* require_hdf5 stops a run before it has an output for what follows. */
const table_encoder HDF5_ENCODER = {0};

void hdf5_begin_array(const output_file *output, const char *name, const emfit_array *whole) {
    (void)name, (void)whole;
    refuse(output->name);
}

void hdf5_write_array(const output_file *output, const char *name, int64_t first,
                      const emfit_array *part) {
    (void)name, (void)first, (void)part;
    refuse(output->name);
}

void hdf5_write_record(const output_file *output, struct json_t *record) {
    (void)record;
    refuse(output->name);
}
