/* Turns Fortran's description of an array into emfit's. Only C can read the strides of any rank. */
#include <ISO_Fortran_binding.h>
#include <emfit.h>

/* Faults stand in for the rank, until arrays.f90 puts them into words. */
enum { NO_STORAGE = -1, UNEVEN_STRIDE = -2 };

static emfit_array view_of(const CFI_cdesc_t *source, emfit_type type) {
    emfit_array view = {.size = sizeof view, .data = source->base_addr, .type = type};
    view.rank = source->base_addr ? source->rank : NO_STORAGE;
    const CFI_index_t element = (CFI_index_t)source->elem_len;
    for (int axis = 0; axis < view.rank && axis < EMFIT_MAX_RANK; axis++) {
        const CFI_dim_t dimension = source->dim[axis];
        view.shape[axis] = dimension.extent > 0 ? dimension.extent : 0;
        view.strides[axis] = dimension.sm / element;
        if (dimension.extent > 1 && dimension.sm % element != 0)
            view.rank = UNEVEN_STRIDE;
    }
    return view;
}

/* Fortran wants a name for each type. */
#define DEFINE_VIEW(name, type)                                                                    \
    emfit_array emfit_fortran_view_##name(const CFI_cdesc_t *source) {                             \
        return view_of(source, type);                                                              \
    }

DEFINE_VIEW(float64, EMFIT_FLOAT64)
DEFINE_VIEW(float32, EMFIT_FLOAT32)
DEFINE_VIEW(int64, EMFIT_INT64)
DEFINE_VIEW(int32, EMFIT_INT32)
DEFINE_VIEW(complex128, EMFIT_COMPLEX128)
DEFINE_VIEW(complex64, EMFIT_COMPLEX64)
