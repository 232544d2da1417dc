#include "npy.h"

#include "array.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, HEADER_LIMIT = 1 << 16, MAX_RANK = 3 };

typedef struct {
    char kind; /* f, i, u or b, as NumPy names them */
    size_t size;
    bool big_endian;
    bool is_complex; /* two floats of that size */
} element_type;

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

/* The header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)} */
static const char *read_header(const source *file, size_t *data_offset) {
    if (file->size < LENGTH_AT + 4)
        refuse_damaged(file);
    const int version = (unsigned char)file->bytes[VERSION_AT];
    if (version < 1 || version > 3)
        refuse(file, lasting_text(".npy version %d is not one of 1, 2 and 3", version));
    const size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    const size_t length = read_bits(file->bytes + LENGTH_AT, start - LENGTH_AT, false);
    if (length > HEADER_LIMIT || length > file->size - start)
        refuse_damaged(file);
    *data_offset = start + length;
    return lasting_text("%.*s", (int)length, file->bytes + start);
}

static const char *value_of(const source *file, const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at || !(at = strchr(at, ':')))
        refuse_damaged(file);
    return at + 1 + strspn(at + 1, " ");
}

static element_type read_type(const source *file, const char *header) {
    static const char *const known[] = {"f8", "f4", "f2", "i8", "i4", "i2", "i1",
                                        "u8", "u4", "u2", "u1", "b1", "c8", "c16"};
    const char *text = value_of(file, header, "descr");
    if (*text != '\'' && *text != '"')
        refuse(file, "the array holds records; save a plain array of numbers");
    const char *code = lasting_text("%.*s", (int)strcspn(text + 1, "'\""), text + 1);
    for (size_t i = 0; i < LENGTH(known); i++) {
        if (!*code || !strchr("<>|", *code) || strcmp(code + 1, known[i]) != 0)
            continue;
        const size_t size = strtoul(code + 2, NULL, 10);
        return code[1] == 'c' ? (element_type){'f', size / 2, *code == '>', true}
                              : (element_type){code[1], size, *code == '>', false};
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

static double read_element(const char *bytes, element_type type) {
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

/* Points the view into the file when the library can read its elements as they are. */
static void attach_elements(npy_array *array, char *bytes, size_t count, element_type type) {
    const bool native = type.big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (native && strchr("fi", type.kind) && type.size >= 4 && (uintptr_t)bytes % type.size == 0) {
        const emfit_type real = type.size == 8 ? EMFIT_FLOAT64 : EMFIT_FLOAT32;
        const emfit_type integer = type.size == 8 ? EMFIT_INT64 : EMFIT_INT32;
        const emfit_type pair = type.size == 8 ? EMFIT_COMPLEX128 : EMFIT_COMPLEX64;
        array->view.type = (int32_t)(type.is_complex ? pair : type.kind == 'f' ? real : integer);
        array->view.data = bytes;
        return;
    }
    count <<= type.is_complex;
    array->view.type = type.is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    array->view.data = array->converted = allocate_zeros(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        array->converted[i] = read_element(bytes + i * type.size, type);
}

npy_array npy_read(const source *file) {
    size_t offset = 0;
    const char *header = read_header(file, &offset);
    const element_type type = read_type(file, header);
    int64_t stored[MAX_RANK] = {1, 1, 1};
    npy_array array = {.stored_rank = read_shape(file, header, stored)};

    size_t count = 1;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (__builtin_mul_overflow(count, stored[axis], &count))
            refuse_damaged(file);
    const size_t present = (file->size - offset) / (type.size << type.is_complex);
    if (count > present)
        refuse(file, lasting_text("the file is cut short: it has %zu of the array's %zu values",
                                  present, count));

    array.view = array.stored_rank == 3
                     ? emfit_dense(NULL, EMFIT_FLOAT64, 3, stored)
                     : emfit_dense_3d(NULL, EMFIT_FLOAT64, 1, stored[0], stored[1]);
    if (count == 0) /* its other axes could be of any length */
        array.view = emfit_dense_3d(NULL, EMFIT_FLOAT64, 1, 0, 0);
    if (*value_of(file, header, "fortran_order") == 'T') {
        array.view.strides[0] = 1;
        array.view.strides[1] = array.view.shape[0];
        array.view.strides[2] = array.view.shape[0] * array.view.shape[1];
    }
    attach_elements(&array, file->bytes + offset, count, type);
    return array;
}

double *npy_dense_copy(const emfit_array *view, int part) {
    const int64_t *shape = view->shape, *strides = view->strides;
    double *copy = allocate_zeros((size_t)(shape[0] * shape[1] * shape[2]), sizeof *copy);
    double *next = copy;
    for (int64_t problem = 0; problem < shape[0]; problem++)
        for (int64_t row = 0; row < shape[1]; row++)
            for (int64_t column = 0; column < shape[2]; column++)
                *next++ = array_element(
                    view, problem * strides[0] + row * strides[1] + column * strides[2], part);
    return copy;
}
