/* NumPy arrays and DLPack capsules as emfit_arrays over the same memory. */
#include "native.h"

#include <string.h>

/* The part of DLPack's ABI that a consumer reads. */
enum { DLPACK_INT = 0, DLPACK_FLOAT = 2, DLPACK_COMPLEX = 5, DLPACK_MAJOR_VERSION = 1 };

typedef struct {
    char *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* no strides means dense and row-major */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

static const struct {
    char numpy_code;
    int dlpack_code, bytes;
} types[] = {
    [EMFIT_FLOAT64] = {'d', DLPACK_FLOAT, 8},       [EMFIT_FLOAT32] = {'f', DLPACK_FLOAT, 4},
    [EMFIT_INT64] = {'l', DLPACK_INT, 8},           [EMFIT_INT32] = {'i', DLPACK_INT, 4},
    [EMFIT_COMPLEX128] = {'D', DLPACK_COMPLEX, 16}, [EMFIT_COMPLEX64] = {'F', DLPACK_COMPLEX, 8},
};

char numpy_type_code(int type) {
    return types[type].numpy_code;
}

static bool begin_array(const char *name, int dlpack_code, Py_ssize_t bytes, int rank,
                        emfit_array *array) {
    if (rank > EMFIT_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "%s: %d axes; the limit is %d", name, rank, EMFIT_MAX_RANK);
        return false;
    }
    for (int type = 0; type < (int)(sizeof types / sizeof *types); type++) {
        if (types[type].dlpack_code == dlpack_code && types[type].bytes == bytes) {
            *array = (emfit_array){.size = sizeof *array, .type = type, .rank = rank};
            return true;
        }
    }
    PyErr_Format(PyExc_TypeError,
                 "%s: the type must be float32, float64, int32, int64, complex64 or complex128",
                 name);
    return false;
}

/* The capsule is left unconsumed, so its maker frees the tensor when the plan lets it go. */
static const dlpack_tensor *tensor_in(const char *name, PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed && managed->major == DLPACK_MAJOR_VERSION)
        return &managed->tensor;
    PyErr_Format(PyExc_TypeError, "%s: __dlpack__ gave no tensor of DLPack 0 or 1", name);
    return NULL;
}

static bool describe_capsule(const char *name, PyObject *capsule, emfit_array *array) {
    const dlpack_tensor *tensor = tensor_in(name, capsule);
    if (!tensor ||
        !begin_array(name, tensor->code, tensor->bits / 8 * tensor->lanes, tensor->rank, array))
        return false;
    *array =
        emfit_dense(tensor->data + tensor->byte_offset, array->type, tensor->rank, tensor->shape);
    array->memory = EMFIT_DEVICE;
    for (int axis = 0; tensor->strides && axis < tensor->rank; axis++)
        array->strides[axis] = tensor->strides[axis];
    return true;
}

static int dlpack_code_of(const char *format) {
    /* Only arrays in this machine's byte order come here, but some spell it out. */
    switch (format[strspn(format, "@=<>")]) {
    case 'd':
    case 'f':
        return DLPACK_FLOAT;
    case 'i':
    case 'l':
    case 'q':
        return DLPACK_INT;
    case 'Z':
        return DLPACK_COMPLEX;
    default:
        return -1;
    }
}

static bool describe_buffer(const char *name, const Py_buffer *view, emfit_array *array) {
    if (!begin_array(name, dlpack_code_of(view->format), view->itemsize, view->ndim, array))
        return false;
    array->data = view->buf;
    for (int axis = 0; axis < view->ndim; axis++) {
        array->shape[axis] = view->shape[axis];
        array->strides[axis] = view->strides[axis] / view->itemsize;
    }
    return true;
}

bool describe_object(const char *name, PyObject *object, bool is_output, emfit_array *array) {
    if (PyCapsule_CheckExact(object))
        return describe_capsule(name, object, array);
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, is_output ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0)
        return false;
    const bool usable = describe_buffer(name, &view, array);
    /* NumPy never moves the memory of an array that has other references. */
    PyBuffer_Release(&view);
    return usable;
}
