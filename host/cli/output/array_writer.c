#include "array_writer.h"

#include "array.h"
#include "file_format.h"
#include "hdf5/hdf5_files.h"

#include <inttypes.h>

/* The prefix is the magic text, the version and the dictionary's length. Any 3-D shape fits in this
 * header, and the values after it are aligned. */
enum { HEADER_BYTES = 128, PREFIX_BYTES = 10, DICTIONARY_BYTES = HEADER_BYTES - PREFIX_BYTES };

static void write_npy_header(const output_file *output, const emfit_array *whole) {
    const char *shape = "";
    for (int axis = 0; axis < whole->rank; axis++)
        shape = lasting_text("%s%s%" PRId64, shape, axis ? ", " : "", whole->shape[axis]);
    const char *dictionary =
        lasting_text("{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
                     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                     array_is_complex(whole) ? "c16" : "f8", shape, whole->rank == 1 ? "," : "");
    fprintf(output->stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, DICTIONARY_BYTES, 0,
            DICTIONARY_BYTES - 1, dictionary);
}

void begin_array(const output_file *output, const char *name, const emfit_array *whole) {
    if (format_of(output->name) == FORMAT_HDF5)
        hdf5_begin_array(output, name, whole);
    else
        write_npy_header(output, whole);
}

void write_array(const output_file *output, const char *name, int64_t first,
                 const emfit_array *part) {
    if (format_of(output->name) == FORMAT_HDF5)
        hdf5_write_array(output, name, first, part);
    else
        fwrite(part->data, array_element_bytes(part), array_count(part, 0), output->stream);
    output_check(output);
}
