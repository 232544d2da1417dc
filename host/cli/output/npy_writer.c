#include "npy_writer.h"

#include <inttypes.h>

/* The prefix is the magic text, the version and the dictionary's length. Any shape fits in this
 * header, and the values after it are aligned. */
enum { HEADER_BYTES = 128, PREFIX_BYTES = 10, DICTIONARY_BYTES = HEADER_BYTES - PREFIX_BYTES };

void write_npy_header(const output_file *output, const int64_t shape[3]) {
    const char *dictionary = lasting_text(
        "{'descr': '%cf8', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 ", %" PRId64
        "), }",
        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', shape[0], shape[1], shape[2]);
    fprintf(output->stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, DICTIONARY_BYTES, 0,
            DICTIONARY_BYTES - 1, dictionary);
}

void write_npy_values(const output_file *output, const double *values, size_t count) {
    fwrite(values, sizeof *values, count, output->stream);
    output_check(output);
}
