#include "npy.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_RANK = 3 };

static _Noreturn void refuse(const source *file, const char *cause) {
    fail(EXIT_USAGE, "%s: %s", file->name, cause);
}

static _Noreturn void refuse_damaged(const source *file) {
    refuse(file, "the .npy header is damaged or cut short");
}

static uint64_t read_bits(const char *bytes, size_t size, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return bits;
}

/* The header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)}
 * The caller frees it. */
static char *copy_header(const source *file, size_t *data_offset) {
    if (file->size < LENGTH_AT + 4)
        refuse_damaged(file);
    const int version = (unsigned char)file->bytes[VERSION_AT];
    if (version < 1 || version > 3)
        refuse(file, lasting_text(".npy version %d is not one of 1, 2 and 3", version));
    const size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    const size_t length = read_bits(file->bytes + LENGTH_AT, start - LENGTH_AT, false);
    if (start + length > NPY_HEADER_BYTES || length > file->size - start)
        refuse_damaged(file);
    *data_offset = start + length;
    return memcpy(allocate_zeros(length + 1, 1), file->bytes + start, length);
}

static const char *value_of(const source *file, const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at || !(at = strchr(at, ':')))
        refuse_damaged(file);
    return at + 1 + strspn(at + 1, " ");
}

static npy_element read_type(const source *file, const char *header) {
    static const char *const known[] = {"f8", "f4", "f2", "i8", "i4", "i2", "i1",
                                        "u8", "u4", "u2", "u1", "b1", "c8", "c16"};
    const char *text = value_of(file, header, "descr");
    if (*text != '\'' && *text != '"')
        refuse(file, "the array holds records; save a plain array of numbers");
    char code[32];
    snprintf(code, sizeof code, "%.*s", (int)strcspn(text + 1, "'\""), text + 1);
    for (size_t i = 0; i < LENGTH(known); i++) {
        if (!*code || !strchr("<>|", *code) || strcmp(code + 1, known[i]) != 0)
            continue;
        const size_t size = strtoul(code + 2, NULL, 10);
        return code[1] == 'c' ? (npy_element){'f', size / 2, *code == '>', true}
                              : (npy_element){code[1], size, *code == '>', false};
    }
    refuse(file, lasting_text("the array's type is '%s'; save it as floats or integers of "
                              "at most 64 bits, or as complex128",
                              excerpt(code)));
}

static int read_shape(const source *file, const char *header, int64_t shape[MAX_RANK]) {
    const char *at = value_of(file, header, "shape");
    if (*at++ != '(')
        refuse_damaged(file);
    int rank = 0;
    for (at += strspn(at, " "); isdigit((unsigned char)*at); rank++) {
        char *end = NULL;
        const int64_t length = strtoll(at, &end, 10);
        if (rank < MAX_RANK)
            shape[rank] = length;
        at = end + strspn(end, "L, ");
    }
    if (*at != ')')
        refuse_damaged(file);
    if (rank < 1 || rank > MAX_RANK)
        refuse(file, lasting_text("the array has %d dimensions, but must have 1, 2 or 3", rank));
    return rank;
}

static double from_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    double magnitude = fraction > 0 ? NAN : INFINITY;
    if (exponent < 31)
        magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static double read_element(const char *bytes, npy_element type) {
    const uint64_t bits = read_bits(bytes, type.size, type.big_endian);
    const size_t unused_bits = 64 - 8 * type.size;
    if (type.kind == 'i')
        return (double)((int64_t)(bits << unused_bits) >> unused_bits);
    if (type.kind != 'f')
        return (double)bits;
    const union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } full = {bits};
    return type.size == 8 ? full.value : type.size == 4 ? single.value : from_half(bits);
}

bool npy_is_native(npy_element element) {
    return element.big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) &&
           strchr("fi", element.kind) && element.size >= 4;
}

emfit_type npy_type(npy_element element) {
    const bool is_narrow = npy_is_native(element) && element.size == 4;
    if (element.is_complex)
        return is_narrow ? EMFIT_COMPLEX64 : EMFIT_COMPLEX128;
    if (element.kind == 'i' && npy_is_native(element))
        return is_narrow ? EMFIT_INT32 : EMFIT_INT64;
    return is_narrow ? EMFIT_FLOAT32 : EMFIT_FLOAT64;
}

void npy_convert(const char *bytes, size_t count, npy_element element, double *to) {
    for (size_t i = 0; i < count << element.is_complex; i++)
        to[i] = read_element(bytes + i * element.size, element);
}

npy_header npy_read_header(const source *file) {
    npy_header header = {0};
    char *text = copy_header(file, &header.data_offset);
    header.element = read_type(file, text);
    int64_t stored[MAX_RANK] = {1, 1, 1};
    header.stored_rank = read_shape(file, text, stored);
    header.is_fortran = *value_of(file, text, "fortran_order") == 'T';
    free(text);

    int64_t bytes = (int64_t)header.element.size << header.element.is_complex;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (__builtin_mul_overflow(bytes, stored[axis], &bytes))
            refuse_damaged(file);
    header.data_bytes = (size_t)bytes;
    header.shape[0] = 1;
    if (bytes > 0) /* else its other axes could be of any length */
        memcpy(header.shape + (header.stored_rank < MAX_RANK), stored,
               (header.stored_rank < MAX_RANK ? 2 : 3) * sizeof *stored);
    return header;
}

void npy_require_size(const char *file, const npy_header *header, size_t size) {
    const size_t each = header->element.size << header->element.is_complex;
    const size_t present = size > header->data_offset ? size - header->data_offset : 0;
    if (present < header->data_bytes)
        fail(EXIT_USAGE, "%s: the file is cut short: it has %zu of the array's %zu values", file,
             present / each, header->data_bytes / each);
}
