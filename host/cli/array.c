#include "array.h"

#include <inttypes.h>
#include <string.h>

bool type_is_complex(emfit_type type) {
    return type == EMFIT_COMPLEX128 || type == EMFIT_COMPLEX64;
}

size_t type_bytes(emfit_type type) {
    if (type == EMFIT_COMPLEX128)
        return 16;
    return type == EMFIT_FLOAT32 || type == EMFIT_INT32 ? 4 : 8;
}

bool array_is_complex(const emfit_array *array) {
    return type_is_complex((emfit_type)array->type);
}

size_t array_element_bytes(const emfit_array *array) {
    return type_bytes((emfit_type)array->type);
}

size_t array_count(const emfit_array *array, int first_axis) {
    size_t count = 1;
    for (int axis = first_axis; axis < array->rank; axis++)
        count *= (size_t)array->shape[axis];
    return count;
}

double array_element(const emfit_array *array, int64_t offset, int part) {
    switch (array->type) {
    case EMFIT_FLOAT32:
        return ((const float *)array->data)[offset];
    case EMFIT_INT64:
        return (double)((const int64_t *)array->data)[offset];
    case EMFIT_INT32:
        return ((const int32_t *)array->data)[offset];
    case EMFIT_COMPLEX128:
        return ((const double *)array->data)[2 * offset + part];
    case EMFIT_COMPLEX64:
        return ((const float *)array->data)[2 * offset + part];
    default:
        return ((const double *)array->data)[offset];
    }
}

emfit_array array_slice(emfit_array array, size_t first, size_t count) {
    array.data =
        (char *)array.data + first * (size_t)array.strides[0] * array_element_bytes(&array);
    array.shape[0] = (int64_t)count;
    return array;
}

emfit_array array_without_first_axis(emfit_array array) {
    array.rank--;
    memmove(array.shape, array.shape + 1, (size_t)array.rank * sizeof *array.shape);
    memmove(array.strides, array.strides + 1, (size_t)array.rank * sizeof *array.strides);
    return array;
}

static bool is_dense(const emfit_array *array) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] != 1 && (size_t)array->strides[axis] != array_count(array, axis + 1))
            return false;
    return true;
}

char *array_pack(emfit_array array, char *to) {
    if (is_dense(&array))
        return mempcpy(to, array.data, array_count(&array, 0) * array_element_bytes(&array));
    for (size_t i = 0; i < (size_t)array.shape[0]; i++)
        to = array_pack(array_without_first_axis(array_slice(array, i, 1)), to);
    return to;
}

const char *array_shape_text(const emfit_array *array) {
    const char *text = "";
    for (int axis = 0; axis < array->rank; axis++)
        text = lasting_text("%s%s%" PRId64, text, axis ? " x " : "", array->shape[axis]);
    return text;
}
