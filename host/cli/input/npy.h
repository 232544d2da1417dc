/* NumPy's .npy format, versions 1 to 3. */
#ifndef EMFIT_CLI_NPY_H
#define EMFIT_CLI_NPY_H

#include "source.h"

#include <emfit.h>

typedef struct {
    char kind; /* f, i, u or b, as NumPy names them */
    size_t size;
    bool big_endian;
    bool is_complex; /* two floats of that size */
} npy_element;

typedef struct {
    npy_element element;
    int stored_rank;
    int64_t shape[3]; /* problems x observations x features, whatever the stored rank */
    bool is_fortran;
    size_t data_offset, data_bytes;
} npy_header;

/* The magic word, the version, the header's length and the longest header. */
enum { NPY_HEADER_BYTES = 12 + (1 << 16) };

/* The file must hold its first NPY_HEADER_BYTES, if it has so many. */
npy_header npy_read_header(const source *file);
/* Fails unless a file of this size has all the values. */
void npy_require_size(const char *file, const npy_header *header, size_t size);
/* Whether the library can read the elements as they are. */
bool npy_is_native(npy_element element);
/* The type of native elements, and else the one that npy_convert gives. */
emfit_type npy_type(npy_element element);
/* The elements may lie at the end of the room for the result. */
void npy_convert(const char *bytes, size_t count, npy_element element, double *to);

#endif
