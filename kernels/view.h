/* A caller's array of any type and strides, as the host and the kernels read and write it. */
#ifndef EMFIT_VIEW_H
#define EMFIT_VIEW_H

#include <stdbool.h>
#include <stdint.h>

#include "emfit.h"

#ifdef __CUDACC__
#define SHARED_FUNCTION static __host__ __device__ __forceinline__
#else
#define SHARED_FUNCTION static inline
#endif

/* For a parameter that a contract names and one implementation has no use for. */
#define UNUSED __attribute__((unused))

enum { VIEW_RANK = 5 };

typedef struct {
    void *data;     /* NULL when the array is not bound */
    int64_t origin; /* added to every offset, so that a view can show a part */
    int64_t stride[VIEW_RANK];
    int type;
} array_view;

SHARED_FUNCTION bool is_complex_type(int type) {
    return type == EMFIT_COMPLEX128 || type == EMFIT_COMPLEX64;
}

/* The real (0) or imaginary (1) parts of a complex array. Only such a view can be read or written.
 */
SHARED_FUNCTION array_view view_of_part(array_view view, int part) {
    view.type = view.type == EMFIT_COMPLEX128 ? EMFIT_FLOAT64 : EMFIT_FLOAT32;
    view.origin = 2 * view.origin + part;
    for (int axis = 0; axis < VIEW_RANK; axis++)
        view.stride[axis] *= 2;
    return view;
}

SHARED_FUNCTION double view_read(const array_view *view, int64_t offset) {
    offset += view->origin;
    if (view->type == EMFIT_FLOAT64)
        return ((const double *)view->data)[offset];
    if (view->type == EMFIT_FLOAT32)
        return ((const float *)view->data)[offset];
    if (view->type == EMFIT_INT64)
        return (double)((const int64_t *)view->data)[offset];
    return ((const int32_t *)view->data)[offset];
}

SHARED_FUNCTION void view_write(const array_view *view, int64_t offset, double value) {
    offset += view->origin;
    if (view->type == EMFIT_FLOAT64)
        ((double *)view->data)[offset] = value;
    else if (view->type == EMFIT_FLOAT32)
        ((float *)view->data)[offset] = (float)value;
    else if (view->type == EMFIT_INT64)
        ((int64_t *)view->data)[offset] = (int64_t)value;
    else
        ((int32_t *)view->data)[offset] = (int32_t)(value < INT32_MAX ? value : INT32_MAX);
}

#endif
